use std::collections::BTreeSet;

use harness_policy::{Context, Event, Manifest, Policy, Result, RuleId, ToolCall, Verdict, state};

harness_policy::rule! {
    enum Fault {
        /// One prompt that changes many files.
        ///
        /// A small request that spreads through the project is hard to review. With `maxFiles` at 2,
        /// `touch a b c` is put to the user. Finish the part that was asked for, and propose the rest.
        WideChange = "wide-change",
    }
}

/// The policy is its own settings, read from its entry in the configuration.
#[derive(serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Settings {
    /// How many files one prompt may change before the user is asked.
    max_files: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self { max_files: 20 }
    }
}

/// The files that calls have set out to change since the last prompt.
type Changed = BTreeSet<String>;

impl Policy for Settings {
    fn manifest(&self) -> Manifest {
        Manifest::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"), "Keeps changes small")
            .on(Event::BeforeAgentStart)
            .on(Event::AnyToolCall)
            .rules(Fault::declared())
    }

    fn before_agent_start(&self, _: &Context, _: &str) -> Result<Verdict> {
        state::save(&Changed::new())?;
        Ok(Verdict::pass())
    }

    fn on_tool_call(&self, cx: &Context, call: &ToolCall) -> Result<Verdict> {
        let mut changed: Changed = state::try_load()?;
        let in_workspace = |path: &&String| cx.relative(path) != *path;
        changed.extend(call.writes.iter().filter(in_workspace).cloned());
        if changed.len() > self.max_files {
            let message = format!("this prompt would change more than {} files", self.max_files);
            return Ok(Verdict::ask(
                Fault::WideChange.warning(message).help("propose the rest first"),
            ));
        }
        state::save(&changed)?;
        Ok(Verdict::pass())
    }
}

harness_policy::export!(Settings);

#[test]
fn files_add_up_until_the_next_prompt() {
    use harness_policy::Decision;
    use harness_policy::testing::{Workspace, shell, write};

    let mut workspace = Workspace::<Settings>::default();
    assert_eq!(workspace.tool_call(shell("touch page{1..20}.md /tmp/log")), Verdict::pass());
    assert_eq!(workspace.tool_call(write("page1.md", "again")), Verdict::pass());
    assert_eq!(workspace.tool_call(shell("make; rm old.md")).decision, Decision::Ask);
    workspace.prompt("go on");
    assert_eq!(workspace.tool_call(shell("make; rm old.md")), Verdict::pass());
}
