use harness_policy::{Manifest, Policy};

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Pipeline {}

impl Policy for Pipeline {
    fn manifest(&self) -> Manifest {
        Manifest::new("pipeline", env!("CARGO_PKG_VERSION"), "")
    }
}

harness_policy::export!(Pipeline);
