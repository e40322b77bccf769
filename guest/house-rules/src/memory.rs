//! What is kept between the events of a session.

use std::collections::BTreeMap;

use harness_policy::{Result, state};
use serde::{Deserialize, Serialize};

use crate::afterwards::Tree;
use crate::require::Dues;

/// Subagents edit and test the same files, so they share what is due.
const DUES: &str = "house-rules.due";

#[derive(Default, Serialize, Deserialize)]
pub struct Memory {
    /// By workspace, since a session may move between worktrees.
    pub trees: BTreeMap<String, Tree>,
    pub dues: Dues,
    /// Times that the agent was sent back since the user's last prompt.
    pub send_backs: u8,
    /// The user has heard what the agent left unmended.
    pub has_let_go: bool,
    /// The time of the last prompt or result.
    pub last_ms: Option<u64>,
    /// Digests of the causes that the user has heard for a look that failed.
    pub told: Vec<u64>,
}

impl Memory {
    pub fn load() -> Self {
        let own: Self = state::load();
        // Under `observe` no fact is published, and the agent's own copy stands.
        let shared = state::fact(DUES).and_then(|fact| serde_json::from_str(&fact).ok());
        Self { dues: shared.unwrap_or(own.dues), ..own }
    }

    pub fn save(&self, dues_before: &Dues) -> Result<()> {
        if self.dues != *dues_before {
            state::publish(DUES, &serde_json::to_string(&self.dues)?);
        }
        state::save(self)
    }
}
