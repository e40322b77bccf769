//! The SDK as a policy's own tests meet it.

use harness_policy::testing::{Workspace, read, shell, tool};
use harness_policy::{
    Arguments, Checked, Command, Context, Event, Finding, Manifest, Policy, Reply, Result, RuleId,
    ToolCall, ToolKind, Verdict, files, state,
};
use serde_json::json;

harness_policy::rule! {
    /// What the echo says.
    enum Said {
        /// A call, which
        /// is heard.
        ///
        /// Why.
        Call = "call",
        /// A file.
        File = "file",
    }
}

/// Reports whatever reaches it.
#[derive(Default, serde::Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct Echo {
    mentions: Vec<String>,
}

impl Policy for Echo {
    fn manifest(&self) -> Manifest {
        Manifest::new("echo", "1.0.0", "")
            .on(Event::ToolCall(ToolKind::Shell).mentioning(&self.mentions))
            .checks(["docs/*.md"])
            .commands([Command::new::<Echo>("known", "")])
            .rules(Said::declared())
    }

    fn on_tool_call(&self, _: &Context, call: &ToolCall) -> Result<Verdict> {
        Ok(Verdict::report(call.writes.iter().map(|path| Said::Call.note(path))))
    }

    fn check_file(&self, _: &Context, path: &str, _: &[u8]) -> Result<Checked> {
        Ok(Checked::new([Said::File.warning(path)]))
    }

    fn run_command(&self, _: &Context, name: &str, _: &Arguments) -> Result<Reply> {
        Reply::new(name, &())
    }
}

fn messages(findings: Vec<Finding>) -> Vec<String> {
    findings.into_iter().map(|it| it.message.replace("/home/user/project/", "")).collect()
}

#[test]
fn a_shell_line_is_read() {
    let call = shell("make; git push -f");
    assert_eq!(Vec::from_iter(call.invocations.iter().map(|run| run.program())), ["make", "git"]);
    assert_eq!(shell("rm .env").removes(), ["/home/user/project/.env"]);
}

#[test]
fn a_call_is_read_where_it_is_raised_unless_the_test_changed_it() {
    let mut workspace = Workspace::<Echo>::default();
    workspace.cx.cwd = workspace.cx.absolute("src");
    assert_eq!(messages(workspace.tool_call(shell("touch a")).findings), ["src/a"]);
    let changed = ToolCall { writes: vec!["/b".to_owned()], ..shell("touch a") };
    assert_eq!(messages(workspace.tool_call(changed).findings), ["/b"]);

    let line = "touch $(git rev-parse --show-toplevel)/a";
    assert_eq!(workspace.tool_call(shell(line)), Verdict::pass());
    assert_eq!(messages(workspace.commit("main").tool_call(shell(line)).findings), ["a"]);
}

#[test]
fn only_what_the_manifest_asks_for_reaches_the_policy() {
    let mut workspace = Workspace::<Echo>::default();
    assert_eq!(workspace.tool_call(tool("write", json!({"path": "a"}))), Verdict::pass());
    assert_eq!(messages(workspace.tool_call(shell("touch a")).findings), ["a"]);
    workspace.cx.settings = json!({"mentions": ["rm"]}).to_string();
    assert_eq!(workspace.tool_call(shell("touch a")), Verdict::pass());

    workspace.write("docs/a.MD", "").write("b.md", "");
    assert_eq!(messages(workspace.check(&["docs/a.MD", "b.md"])), ["docs/a.MD"]);
    assert_eq!(workspace.command("known", json!({})).unwrap().text, "known");
    assert_eq!(workspace.command("other", json!({})).unwrap_err(), "there is no command `other`");
}

#[test]
fn each_kind_is_the_hosts() {
    let names = ["read", "write", "edit", "grep", "bash", "fetch", "mcp__a__b", "todo"];
    assert_eq!(names.map(|name| tool(name, json!({})).kind()), ToolKind::ALL);
    assert_eq!(ToolCall { kind: "later".to_owned(), ..read("a") }.kind(), ToolKind::Other);
}

#[test]
fn an_enum_declares_all_its_rules_with_their_pages() {
    let rules = Workspace::<Echo>::describe(&json!({})).unwrap().rules;
    let pages = rules.iter().map(|rule| [&*rule.name, &rule.summary, &rule.explanation]);
    assert_eq!(
        Vec::from_iter(pages),
        [["call", "A call, which is heard.", "Why."], ["file", "A file.", ""]]
    );
}

#[test]
fn state_of_another_type_is_an_error_and_is_kept() {
    let _workspace = Workspace::<Echo>::default();
    assert_eq!(state::load::<u8>(), 0);
    state::save(&(7_u8, 8_u8)).unwrap();
    let error = state::try_load::<u8>().unwrap_err().to_string();
    assert_eq!(error, "cannot load the saved state as u8: bytes are left over");
    assert!(state::try_load::<String>().is_err());
    assert!(std::panic::catch_unwind(state::load::<bool>).is_err());
    assert_eq!(state::load::<(u8, u8)>(), (7, 8));
}

#[test]
fn a_path_may_start_at_the_policys_own_folder() {
    let workspace = Workspace::<Echo>::default();
    files::write("$own/a", "text").unwrap();
    assert_eq!(workspace.read(&format!("{}/a", workspace.cx.own_dir().unwrap())).unwrap(), "text");
}
