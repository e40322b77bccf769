//! A copy of the example in a real repository, where an agent's lines are judged and really run.

use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{BINARY, Output, Project, repository, rules};

pub const NAME: &str = "Forge/Release_Notes";
pub const FOLDER: &str = "Forge/Projects/Forge_Release_Notes";
pub const PHASE: &str = "Forge/Projects/Forge_Release_Notes/Forge_Release_Notes_Phase.md";
pub const TASK: &str = "1042";

/// `alt/`, the branch `next` and `next.tar` hold the Phase file moved past its gate.
const SETUP: &str = r#"
    set -e
    mkdir ../tmp src && cp -R "$EXAMPLE"/. . && echo a > src/a.ts
    mkdir -p "alt/$FOLDER" && echo alt > alt/README.md
    sed s/Spec_Eval_Completed/Plan_Started/ "$PHASE" > "alt/$PHASE"
    tar cf next.tar -C alt "$PHASE"
    git init -qb main && git add -A && git commit -qm start
    git switch -qc next && cp "alt/$PHASE" "$PHASE" && git commit -qam next && git switch -q main
"#;

pub struct Scratch {
    pub project: Project,
    /// Where the agent works.
    pub cwd: PathBuf,
}

/// What became of a line.
pub enum Ran {
    Refused(Value),
    /// The verdict on its result.
    Through(Value),
}

impl Scratch {
    /// The project waits at its gate, and nobody has routed it.
    pub fn unrouted() -> Self {
        let project = Project::new();
        project.configure(json!({"policies": {"drift": {"mode": "off"}}}));
        let identity = "[user]\nname = tester\nemail = tester@example.com\n";
        project.write(project.home.join(".gitconfig"), identity);
        let scratch = Self { cwd: project.root.clone(), project };
        std::fs::create_dir(scratch.beside("bin")).unwrap();
        symlink(BINARY, scratch.beside("bin/harness-host")).unwrap();
        let mut setup = scratch.bash(SETUP);
        setup.env("EXAMPLE", repository("examples/projects"));
        Output::of(setup.env("FOLDER", FOLDER).env("PHASE", PHASE), "").ok();
        scratch
    }

    pub fn new() -> Self {
        let scratch = Self::unrouted();
        scratch.person(&format!("harness-host gates route {NAME}"));
        scratch
    }

    /// A path next to the workspace.
    pub fn beside(&self, path: &str) -> PathBuf {
        self.project.root.with_file_name("").join(path)
    }

    fn within(&self, program: &Path) -> Command {
        let (mut command, host) = (Command::new(program), self.project.command(&[]));
        command.env_clear().envs(host.get_envs().filter_map(|(key, value)| Some((key, value?))));
        let path = format!("{}:{}", self.beside("bin").display(), std::env::var("PATH").unwrap());
        command.env("PATH", path).env("CLAUDE_PROJECT_DIR", &self.cwd).current_dir(&self.cwd);
        command
    }

    fn bash(&self, line: &str) -> Command {
        let mut bash = self.within(Path::new("bash"));
        bash.args(["-c", line]);
        bash
    }

    pub fn host(&self, arguments: &[&str]) -> Output {
        Output::of(self.within(Path::new(BINARY)).args(arguments), "")
    }

    /// Runs a line that no hook sees.
    #[track_caller]
    pub fn person(&self, line: &str) -> String {
        Output::of(&mut self.bash(line), "").ok().stdout
    }

    /// The live verdict on an event of the agent's session.
    #[track_caller]
    pub fn send(&self, mut event: Value) -> Value {
        (event["session"], event["cwd"]) = (json!("agent"), json!(self.cwd));
        let served = Output::of(self.within(Path::new(BINARY)).arg("serve"), format!("{event}\n"));
        let verdict = served.ok().json();
        assert!(!rules(&verdict).contains(&"policy-failed"), "{verdict}");
        verdict
    }

    pub fn agent(&self, line: &str) -> Ran {
        let mut event = json!({"type": "tool_call", "tool": "bash", "input": {"command": line}});
        let verdict = self.send(event.clone());
        if verdict["decision"] != "pass" {
            return Ran::Refused(verdict);
        }
        let status = self.bash(line).output().unwrap().status;
        (event["type"], event["is_error"]) = (json!("tool_result"), json!(!status.success()));
        event["output"] = json!("");
        let mut verdict = self.send(event);
        verdict["succeeded"] = json!(status.success());
        Ran::Through(verdict)
    }

    /// The line runs well, and nothing is said about it.
    #[track_caller]
    pub fn quietly(&self, line: &str) {
        let (Ran::Refused(verdict) | Ran::Through(verdict)) = self.agent(line);
        assert!(verdict["succeeded"] == true && rules(&verdict).is_empty(), "{line}: {verdict}");
    }

    /// Why the task is refused to a tracker's hook, which has no session.
    #[track_caller]
    pub fn refusal(&self) -> Option<String> {
        let ready = self.host(&["mc-ready", TASK]);
        let said = ready.stdout + &ready.stderr;
        assert!(ready.code == 0 || said.contains("so the task is not ready"), "{said}");
        (ready.code != 0).then_some(said)
    }
}
