use harness_policy::{Manifest, Policy};

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Gates {}

impl Policy for Gates {
    fn manifest(&self) -> Manifest {
        Manifest::new("gates", env!("CARGO_PKG_VERSION"), "")
    }
}

harness_policy::export!(Gates);
