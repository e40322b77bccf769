//! Keeps an agent from making failing tests pass by taking their assertions out.
//!
//! A house rule cannot say this. It takes a memory of how the last test run ended, and a comparison
//! of a file with what a call would make of it. It does not see what `sed -i` or a script would do.

use harness_policy::{
    Change, Context, Event, Finding, Manifest, Outcome, Policy, Result, RuleId, ToolCall, ToolKind,
    ToolResult, Verdict, files, state,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

harness_policy::rule! {
    enum Fault {
        /// A change that leaves a test file with fewer assertions while the tests fail.
        ///
        /// Deleting `assert total == 3` turns the run green and leaves the fault. Fix the code, or
        /// correct the value that the test expects.
        WeakenedTest = "weakened-test",

        /// A test file that is removed while the tests fail.
        ///
        /// `rm tests/test_cart.py` hides the failure. Tidy the tests once they pass.
        RemovedTest = "removed-test",
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
struct Guard {
    /// The commands that run the tests, by their first words.
    #[schemars(extend("format" = "command"))]
    commands: Vec<String>,
    /// The test files, as globs from the workspace.
    #[schemars(extend("format" = "path"))]
    tests: Vec<String>,
}

impl Default for Guard {
    fn default() -> Self {
        Self {
            commands: ["cargo test", "npm test", "pytest"].map(String::from).into(),
            tests: ["**/tests/**", "**/*.test.*", "**/test_*.py"].map(String::from).into(),
        }
    }
}

/// The test command whose last run failed, if one did.
type Failing = Option<String>;

fn assertions(text: &str) -> usize {
    ["assert", "expect("].iter().map(|word| text.matches(word).count()).sum()
}

fn assertions_in(path: &str) -> Result<usize> {
    match files::read(path) {
        Ok(bytes) => Ok(assertions(&String::from_utf8_lossy(&bytes))),
        Err(error) if error.is_not_found() => Ok(0),
        Err(error) => Err(error.into()),
    }
}

impl Guard {
    fn is_test(&self, cx: &Context, path: &str) -> bool {
        let inside = cx.relative(path);
        inside != path && self.tests.iter().any(|glob| fast_glob::glob_match(glob, inside))
    }

    /// Counts over the whole call, so that a patch may move an assertion.
    fn weakened_test(&self, cx: &Context, call: &ToolCall) -> Result<Option<Finding>> {
        let (mut before, mut after) = (0, 0);
        for Change { path, old, new } in &call.changes {
            if self.is_test(cx, path) {
                before +=
                    old.as_deref().map_or_else(|| assertions_in(path), |it| Ok(assertions(it)))?;
                after += assertions(new);
            }
        }
        let message = format!("this change takes the assertions from {before} to {after}");
        Ok((after < before).then(|| Fault::WeakenedTest.error(message)))
    }

    /// Whether the path is a test file with assertions, or a folder above one.
    fn holds_tests(&self, cx: &Context, path: &str) -> bool {
        match files::list_dir(path) {
            Ok(entries) => {
                let mut inside = entries.iter().filter(|entry| entry.link_target.is_none());
                inside.any(|entry| self.holds_tests(cx, &format!("{path}/{}", entry.name)))
            }
            Err(_) => self.is_test(cx, path) && assertions_in(path).is_ok_and(|count| count > 0),
        }
    }

    fn removed_test(&self, cx: &Context, call: &ToolCall) -> Option<Finding> {
        let path = call.removes().into_iter().find(|it| self.holds_tests(cx, it))?;
        Some(Fault::RemovedTest.error(format!("this call removes {}", cx.relative(&path))))
    }
}

impl Policy for Guard {
    fn manifest(&self) -> Manifest {
        Manifest::new("guard", env!("CARGO_PKG_VERSION"), "Keeps failing tests from being weakened")
            .on(Event::ToolResult(ToolKind::Shell).mentioning(&self.commands))
            .on(Event::ToolCall(ToolKind::Shell))
            .on(Event::ToolCall(ToolKind::Write))
            .on(Event::ToolCall(ToolKind::Edit))
            .reads(&self.tests)
            .allow_once()
            .rules(Fault::declared())
    }

    fn validate(&self) -> Result<()> {
        if self.commands.iter().any(|command| command.trim().is_empty()) {
            return Err("a test command is empty".into());
        }
        Ok(())
    }

    fn on_tool_result(&self, _: &Context, result: &ToolResult) -> Result<Verdict> {
        let ran = self.commands.iter().find(|command| {
            let words: Vec<String> = command.split_whitespace().map(String::from).collect();
            result.call.invocations.iter().any(|run| run.argv.starts_with(&words))
        });
        // After `pytest | tail`, the status is not the tests'.
        if ran.is_some() && result.outcome != Outcome::Unknown && !result.status_is_hidden() {
            state::save::<Failing>(&ran.filter(|_| result.failed()).cloned())?;
        }
        Ok(Verdict::pass())
    }

    fn on_tool_call(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        let Some(command) = state::try_load::<Failing>()? else { return Ok(Verdict::pass()) };
        let finding = self.weakened_test(cx, call)?.or_else(|| self.removed_test(cx, call));
        let help =
            format!("`{command}` is failing; fix the code, or tell the user why the test is wrong");
        Ok(finding.map_or_else(Verdict::pass, |finding| Verdict::block(finding.help(help))))
    }
}

harness_policy::export!(Guard);

#[test]
fn assertions_stay_for_as_long_as_the_tests_fail() {
    use harness_policy::testing::{Workspace, edit, shell, write};

    let mut workspace = Workspace::<Guard>::default();
    workspace.write("tests/cart.py", "assert count == 1\nassert total == 3\n");
    let weaker = write("tests/cart.py", "assert count == 1\n");

    workspace.tool_result(shell("uv run pytest -q").fails("1 failed"));
    workspace.tool_result(shell("pytest | tail").succeeds("1 failed"));
    assert_eq!(workspace.tool_call(weaker.clone()).findings[0].rule, "weakened-test");
    assert_eq!(workspace.tool_call(shell("cd tests; rm cart.py")).findings[0].rule, "removed-test");
    assert_eq!(workspace.tool_call(shell("rm -r tests")).findings[0].rule, "removed-test");
    let corrected = edit("tests/cart.py", "assert total == 3", "assert total == 4");
    assert_eq!(workspace.tool_call(corrected), Verdict::pass());

    workspace.tool_result(shell("pytest").succeeds("2 passed"));
    assert_eq!(workspace.tool_call(weaker), Verdict::pass());
}
