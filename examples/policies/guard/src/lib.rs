//! Keeps an agent off protected paths and forbidden commands.

use harness_policy::{Context, Finding, Invocation, Manifest, Policy, Result, ToolCall, Verdict};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

harness_policy::rule! {
    /// A change to a file that agents must leave alone.
    ///
    /// Secrets and lock files are a person's to edit, or their own tool's.
    PROTECTED_PATH = "protected-path";

    /// A command that agents must not run.
    ///
    /// It does something that cannot be undone.
    FORBIDDEN_COMMAND = "forbidden-command";
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Guard {
    /// Globs from the workspace.
    #[schemars(extend("format" = "path"))]
    protected: Vec<String>,
    /// Each is a program, and words that must all be among its arguments.
    #[schemars(extend("format" = "command"))]
    forbidden: Vec<String>,
}

impl Default for Guard {
    fn default() -> Self {
        Self {
            protected: ["**/.env", "**/*.pem"].map(String::from).into(),
            forbidden: ["git push --force", "git push -f", "git reset --hard"]
                .map(String::from)
                .into(),
        }
    }
}

impl Guard {
    fn protected_path(&self, cx: &Context, call: &ToolCall) -> Option<Finding> {
        let mut written = call.writes.iter().map(|path| cx.relative(path));
        let path = written
            .find(|path| self.protected.iter().any(|glob| fast_glob::glob_match(glob, path)))?;
        Some(
            Finding::error(PROTECTED_PATH, format!("{path} is protected"))
                .help("tell the user what should change in it"),
        )
    }

    fn forbidden_command(&self, call: &ToolCall) -> Option<Finding> {
        let command = self
            .forbidden
            .iter()
            .find(|command| call.invocations.iter().any(|run| is_use_of(run, command)))?;
        Some(
            Finding::error(FORBIDDEN_COMMAND, format!("`{command}` is forbidden here"))
                .help("find another way, or ask the user to run it"),
        )
    }
}

fn is_use_of(run: &Invocation, command: &str) -> bool {
    let mut words = command.split_whitespace();
    words.next() == Some(run.program())
        && words.all(|word| run.arguments().iter().any(|argument| argument == word))
}

impl Policy for Guard {
    fn manifest(&self) -> Manifest {
        Manifest::new("guard", env!("CARGO_PKG_VERSION"), "Protected paths and forbidden commands")
            .on("tool_call:shell")
            .on("tool_call:write")
            .on("tool_call:edit")
            .rules(harness_policy::rules![PROTECTED_PATH, FORBIDDEN_COMMAND])
    }

    fn validate(&self) -> Result<()> {
        if self.forbidden.iter().any(|command| command.trim().is_empty()) {
            return Err("a forbidden command is empty".into());
        }
        Ok(())
    }

    fn on_tool_call(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        let finding = self.protected_path(cx, call).or_else(|| self.forbidden_command(call));
        Ok(finding.map_or_else(Verdict::pass, Verdict::block))
    }
}

harness_policy::export!(Guard);

#[test]
fn a_protected_file_may_be_read_and_not_written() {
    use harness_policy::testing::{Workspace, read, write};

    let mut workspace = Workspace::<Guard>::default();
    assert_eq!(
        workspace.tool_call(write("api/.env", "A=1")).findings[0].message,
        "api/.env is protected"
    );
    assert_eq!(workspace.tool_call(read("api/.env")), Verdict::pass());
}
