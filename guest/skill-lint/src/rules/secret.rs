use harness_policy::{Finding, rule};
use policy_common::secrets;

use crate::report::Report;
use crate::skill::Skill;

rule! {
    /// The skill holds an access token or a private key.
    ///
    /// Whoever has the skill, and every model that loads it, has the secret. Placeholders such as
    /// `ghp_xxxx…` are passed over.
    pub SECRET = "secret";
}

pub fn check(skill: &Skill, report: &mut Report) {
    for secret in secrets::find(&skill.text) {
        let finding =
            Finding::warning(SECRET, format!("the skill holds what looks like {}", secret.kind));
        report.add(
            finding
                .at(secret.span)
                .help("revoke it, and name an environment variable in its place"),
        );
    }
}
