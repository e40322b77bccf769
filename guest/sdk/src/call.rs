use crate::{Invocation, Outcome, ToolResult};

impl Invocation {
    /// The program's name without its folder.
    pub fn program(&self) -> &str {
        self.argv.first().and_then(|word| word.rsplit('/').next()).unwrap_or_default()
    }

    /// The words after the program.
    pub fn arguments(&self) -> &[String] {
        self.argv.get(1..).unwrap_or_default()
    }
}

impl ToolResult {
    /// Whether the call is known to have failed.
    pub fn failed(&self) -> bool {
        self.outcome == Outcome::Failed
    }
}
