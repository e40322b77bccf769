use harness_policy::{Manifest, Policy};

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Probe {}

impl Policy for Probe {
    fn manifest(&self) -> Manifest {
        Manifest::new("probe", env!("CARGO_PKG_VERSION"), "")
    }
}

harness_policy::export!(Probe);
