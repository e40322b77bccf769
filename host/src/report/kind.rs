//! What the bundled policies' findings mean to a reader. Any other policy's are of the kind `Other`.

use serde::Serialize;

use crate::engine::rules::POLICY_FAILED;
use crate::events::Finding;

const SAFETY: &str = "safety";
pub const SECRET_IN_OUTPUT: &str = "secret-in-output";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    Loop,
    Risky,
    Secret,
    Other,
}

impl Kind {
    pub const ALL: [Self; 4] = [Self::Loop, Self::Risky, Self::Secret, Self::Other];

    pub fn of(policy: &str, rule: &str) -> Self {
        match policy {
            _ if rule == POLICY_FAILED => Self::Other,
            "drift" => Self::Loop,
            SAFETY if rule.starts_with("secret-") => Self::Secret,
            SAFETY => Self::Risky,
            _ => Self::Other,
        }
    }

    pub fn title(self) -> &'static str {
        ["Loop alarms", "Risky commands", "Secrets", "Other rules"][self as usize]
    }
}

/// Whether the finding rests on how the files were, which a replay cannot know. The host finds a line in today's file.
pub fn is_unsure(finding: &Finding) -> bool {
    finding.line.is_some() || (finding.policy == SAFETY && finding.rule == "lost-work")
}

/// Whether it says that a rule could not be applied, as one that holds only on some branch.
pub fn is_gap(finding: &Finding) -> bool {
    finding.policy == "house-rules" && finding.rule == "not-applied"
}
