use harness_policy::{Context, Finding, Manifest, Policy, Result, ToolCall, Verdict};

harness_policy::rule! {
    /// A push that overwrites a remote branch.
    ///
    /// It can destroy other people's commits. `--force-with-lease` refuses when it would.
    FORCE_PUSH = "force-push";
}

/// The policy is its own settings, read from its entry in the configuration.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Settings {
    /// Let the user decide, instead of blocking.
    ask: bool,
}

impl Policy for Settings {
    fn manifest(&self) -> Manifest {
        Manifest::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"), "Stops force pushes")
            .on("tool_call:shell")
            .rules(harness_policy::rules![FORCE_PUSH])
    }

    fn on_tool_call(&self, _: &Context, call: &ToolCall) -> Result<Verdict> {
        let forces = call.invocations.iter().any(|run| {
            let has = |word: &str| run.arguments().iter().any(|argument| argument == word);
            run.program() == "git" && has("push") && (has("--force") || has("-f"))
        });
        if !forces {
            return Ok(Verdict::pass());
        }
        let finding = Finding::error(FORCE_PUSH, "this push would overwrite the remote branch")
            .help("use --force-with-lease");
        Ok(if self.ask { Verdict::ask(finding) } else { Verdict::block(finding) })
    }
}

harness_policy::export!(Settings);

#[test]
fn only_a_force_push_is_blocked() {
    use harness_policy::Decision;
    use harness_policy::testing::{Workspace, shell};

    let mut workspace = Workspace::<Settings>::default();
    assert_eq!(workspace.tool_call(shell("git push --force")).decision, Decision::Block);
    assert_eq!(workspace.tool_call(shell("git push --force-with-lease")), Verdict::pass());
}
