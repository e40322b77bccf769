use harness_policy::{Manifest, Policy};

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Drift {}

impl Policy for Drift {
    fn manifest(&self) -> Manifest {
        Manifest::new("drift", env!("CARGO_PKG_VERSION"), "")
    }
}

harness_policy::export!(Drift);
