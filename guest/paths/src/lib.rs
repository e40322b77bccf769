use harness_policy::{Manifest, Policy};

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Paths {}

impl Policy for Paths {
    fn manifest(&self) -> Manifest {
        Manifest::new("paths", env!("CARGO_PKG_VERSION"), "")
    }
}

harness_policy::export!(Paths);
