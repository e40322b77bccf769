use harness_policy::{Manifest, Policy};

#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct SkillLint {}

impl Policy for SkillLint {
    fn manifest(&self) -> Manifest {
        Manifest::new("skill-lint", env!("CARGO_PKG_VERSION"), "")
    }
}

harness_policy::export!(SkillLint);
