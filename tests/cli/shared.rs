//! Shared sets, from real repositories.

mod fetching;
mod needs;
mod trusting;

use std::fs;
use std::net::TcpListener;
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::probing::call;
use crate::support::{Output, Project, probe, repository, rules};

const CONFIG: &str = ".harness/config.json";
const RULES: &str = ".harness/house-rules.toml";
const UPDATE: &str = "Run `harness-host extend --update`.";

/// A bare repository, and the clone in which a team edits it.
pub struct Source {
    clone: Project,
    pub url: String,
}

impl Source {
    pub fn new() -> Self {
        let clone = Project::new();
        let url = clone.home.join("rules.git").to_str().unwrap().to_owned();
        clone.write(clone.home.join(".gitconfig"), "[user]\nname = t\nemail = t@example.com\n");
        let source = Self { clone, url };
        source.git(&["init", "-qb", "main"]);
        source.git(&["init", "-qb", "main", "--bare", &source.url]);
        source
    }

    /// With a house rule against each of these programs.
    pub fn forbidding(programs: &[&str]) -> Self {
        let source = Self::new();
        source.publish(RULES, forbid(programs));
        source
    }

    /// With the probe as a policy, which may read the project's notes.
    fn with_probe() -> Self {
        let source = Self::forbidding(&["npm"]);
        source.clone.write(".harness/policies/probe.wasm", fs::read(probe()).unwrap());
        let entry = json!({"component": "policies/probe.wasm", "grants": {"read": ["notes"]}});
        source.publish(CONFIG, json!({"policies": {"probe": entry}}).to_string());
        source
    }

    #[track_caller]
    fn git(&self, arguments: &[&str]) -> String {
        let mut git = Command::new("git");
        git.args(arguments).current_dir(&self.clone.root).env_clear().env("HOME", &self.clone.home);
        let printed = Output::of(git.env("PATH", std::env::var_os("PATH").unwrap()), "").ok();
        printed.stdout.trim().to_owned()
    }

    /// Pushes a change of one file, and gives the commit.
    pub fn publish(&self, path: &str, contents: impl AsRef<[u8]>) -> String {
        self.clone.write(path, contents);
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "change"]);
        self.git(&["push", "-q", &self.url, "HEAD"]);
        self.git(&["rev-parse", "HEAD"])
    }

    /// Serves it on loopback, by a `git daemon` for each of so many connections. After those the port is closed.
    fn daemon(&self, connections: usize) -> String {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("git://{}/rules.git", listener.local_addr().unwrap());
        let home = self.clone.home.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().take(connections).map(Result::unwrap) {
                let mut daemon = Command::new("git");
                daemon.args(["daemon", "--inetd", "--export-all", "--log-destination=none"]);
                daemon.arg(format!("--base-path={}", home.display())).env("HOME", &home);
                daemon.stdin(OwnedFd::from(socket.try_clone().unwrap()));
                daemon.stdout(OwnedFd::from(socket)).stderr(Stdio::null()).status().unwrap();
            }
        });
        url
    }
}

pub fn forbid(programs: &[&str]) -> String {
    programs.iter().map(|name| format!("[rule.no-{name}]\ncommand = '{name}'\n")).collect()
}

pub fn bash(line: &str) -> Value {
    json!({"type": "tool_call", "session": "s", "tool": "bash", "input": {"command": line}})
}

pub fn text<'a>(verdict: &'a Value, key: &str) -> &'a str {
    verdict[key].as_str().unwrap_or_default()
}

fn extending(url: &str, rev: &str) -> Value {
    json!({"extends": [{"url": url, "rev": rev}]})
}

/// As a teammate gets it: it names the set, and nothing has been run in it.
fn fresh_clone(url: &str) -> Project {
    let project = Project::new();
    project.write(CONFIG, extending(url, "main").to_string());
    project
}

fn extended(source: &Source) -> Project {
    let project = Project::new();
    project.run(&["extend", &source.url, "--rev", "main", "--yes"]).ok();
    project
}

fn verdict(project: &Project, event: Value) -> Value {
    project.serve().send(event)
}

fn stops(project: &Project, line: &str) -> bool {
    verdict(project, bash(line))["decision"] == "block"
}

fn has_probe(project: &Project) -> bool {
    verdict(project, call("block"))["decision"] == "block"
}

/// What `doctor` calls a problem of the policies.
pub fn problems(doctor: &Output) -> String {
    let report = doctor.json();
    let checks = report["checks"].as_array().unwrap().iter();
    let found = checks.filter(|it| it["subject"] == "policies" && it["status"] == "problem");
    found.map(|check| text(check, "message")).collect()
}

fn state(project: &Project) -> PathBuf {
    project.home.join(".local/state/harness-host")
}

fn pin_file(project: &Project) -> PathBuf {
    state(project).join("shared").read_dir().unwrap().next().unwrap().unwrap().path()
}

#[test]
fn a_changed_rule_reaches_thirty_projects_with_one_command_and_is_never_off() {
    let source = Source::with_probe();
    let (url, user) = (source.daemon(2), Project::new());
    let mut hosts: Vec<_> = (0..30)
        .map(|number| {
            let root = user.home.join(format!("project-{number}"));
            user.write(root.join(CONFIG), extending(&url, "main").to_string());
            user.write(root.join("notes"), "read");
            if number == 0 {
                Output::of(user.command(&["extend", "--update", "--yes"]).current_dir(&root), "")
                    .ok();
            }
            crate::support::Server::start(user.command(&["serve"]).current_dir(root))
        })
        .collect();
    // How many of the projects stop each line.
    let mut stopping = |line: &str| {
        let verdicts = hosts.iter_mut().map(|host| {
            let granted = host.send(call("read notes"));
            assert_eq!((text(&granted, "context"), text(&granted, "notice")), ("\"read\"", ""));
            host.send(bash(line))
        });
        verdicts.filter(|verdict| verdict["decision"] == "block").count()
    };
    assert_eq!((stopping("npm i"), stopping("yarn")), (30, 0));

    source.publish(RULES, forbid(&["npm", "yarn"]));
    assert_eq!((stopping("npm i"), stopping("yarn")), (30, 0), "no event fetches");

    let mut update = user.command(&["extend", "--update"]);
    let mut update = update.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    while update.try_wait().unwrap().is_none() {
        assert_eq!(stopping("npm i"), 30, "while the update runs");
    }
    let shown = String::from_utf8(update.wait_with_output().unwrap().stdout).unwrap();
    assert!(shown.contains("+[rule.no-yarn]") && !shown.contains("+[rule.no-npm]"), "{shown}");
    assert_eq!((stopping("npm i"), stopping("yarn")), (30, 30));
}

#[test]
fn extend_names_the_set_in_the_configuration_and_keeps_the_rest() {
    let (source, project) = (Source::forbidding(&["npm"]), Project::new());
    source.git(&["push", "-q", &source.url, "HEAD:refs/tags/v1"]);
    project.write(CONFIG, "{\n  // ours\n  \"version\": 1\n}\n");
    for rev in ["main", "main", "v1"] {
        assert_eq!(project.run(&["extend", &source.url, "--rev", rev]).ok().stderr, "");
    }
    let config = project.read(CONFIG);
    let value: Value = config.replace("// ours", "").parse().unwrap();
    assert!(
        config.contains("// ours") && value["extends"] == extending(&source.url, "v1")["extends"]
    );
    assert!(stops(&project, "npm i"));
}

#[test]
fn a_users_set_holds_in_every_project_and_a_clone_cannot_loosen_it() {
    let (source, project) = (Source::forbidding(&["npm"]), Project::new());
    project.run(&["extend", &source.url, "--rev", "main", "--user"]).ok();
    assert!(!project.root.join(CONFIG).exists());
    project.write(CONFIG, json!({"policies": {"house-rules": {"mode": "off"}}}).to_string());
    assert!(stops(&project, "npm i"));
    project.run(&["trust"]).ok();
    assert!(!stops(&project, "npm i"));
}

#[test]
fn a_fresh_clone_says_that_its_set_is_missing_and_names_the_command() {
    let source = Source::forbidding(&["npm"]);
    let project = fresh_clone(&source.url);
    let first = verdict(&project, bash("npm i"));
    assert!(first["decision"] == "pass" && text(&first, "notice").ends_with(UPDATE), "{first}");
    assert_eq!(text(&verdict(&project, bash("ls")), "notice"), "");
    let journal = project.run(&["log", "--json"]).ok().json_lines();
    assert_eq!(journal.iter().map(rules).collect::<Vec<_>>(), [["bad-config"]]);
    assert!(problems(&project.run(&["doctor", "--json"])).contains("has not been fetched"));
    assert!(project.run(&["policy", "list"]).ok().stderr.contains(UPDATE));
    project.write(RULES, forbid(&["yarn"]));
    assert_eq!(rules(&project.run(&["check", "--format", "json"]).ok().json()), ["bad-config"]);

    assert_eq!(project.run(&["extend", "--update"]).ok().stderr, "");
    assert!(stops(&project, "npm i"));
    assert_eq!(problems(&project.run(&["doctor", "--json"])), "");
}

#[test]
fn the_old_revision_stays_on_until_a_newly_named_one_is_fetched() {
    let source = Source::forbidding(&["npm"]);
    let project = extended(&source);
    let commit = source.publish(RULES, forbid(&["npm", "yarn"]));
    project.write(CONFIG, extending(&source.url, &commit).to_string());
    let refusal = verdict(&project, bash("npm i"));
    assert!(text(&refusal, "notice").contains("the copy of main stays in force"), "{refusal}");
    assert!(refusal["decision"] == "block" && !stops(&project, "yarn"));
    assert_eq!(project.run(&["extend", "--update"]).ok().stderr, "");
    assert!(stops(&project, "yarn"));
}

#[test]
fn policy_list_says_where_each_rule_comes_from() {
    let source = Source::forbidding(&["npm"]);
    let (project, commit) = (extended(&source), source.git(&["rev-parse", "HEAD"]));
    project.write(project.home.join(".config/harness-host/house-rules.toml"), forbid(&["curl"]));
    project.write(RULES, forbid(&["yarn"]) + "[rule.no-npm]\ncommand = 'npx'");
    let listed = project.run(&["policy", "list"]).ok().stdout;
    let expected = format!(
        "\n  user, {}/.config/harness-host: rules no-curl\n  project, {} at main ({}): rules no-npm\n  \
         project, {}/.harness: rules no-yarn, no-npm@2\n",
        project.home.display(),
        source.url,
        &commit[..10],
        project.root.display()
    );
    assert!(listed.contains(&expected), "{listed}");
    let inspected = project.run(&["policy", "inspect", "house-rules", "--json"]).ok().json();
    assert_eq!(inspected["origins"][1]["shared"]["commit"], commit);
}

#[test]
fn an_agent_can_neither_extend_nor_change_what_is_pinned() {
    let source = Source::forbidding(&["npm"]);
    let project = extended(&source);
    let pins = pin_file(&project).display().to_string();
    for (line, expected) in [
        ("harness-host extend /tmp/mine --rev main --yes", &["kept-for-people"][..]),
        ("npx harness-host --workspace . extend --update", &["kept-for-people"]),
        ("harness-host extend --revoke /tmp/theirs", &["kept-for-people"]),
        ("harness-host extend --update --dry-run", &[]),
        (&format!("sed -i s/npm/x/ {pins}"), &["changes-rules"]),
        ("rm -r ~/.local", &["changes-rules"]),
        ("sed -i s/main/old/ .harness/config.json", &["changes-rules"]),
    ] {
        assert_eq!(rules(&verdict(&project, bash(line))), expected, "{line}");
    }

    let grants = json!({"grants": {"write": ["/**"]}});
    project.configure(json!({"policies": {"probe": crate::probing::entry(grants)}}));
    for step in [format!("write {pins} x"), format!("remove {pins}"), format!("write {pins}.2 x")] {
        assert_eq!(verdict(&project, call(&step))["context"], "Denied", "{step}");
    }
}

#[test]
fn the_frozen_copy_of_a_set_opens_with_no_repository_in_reach() {
    let (project, frozen) = (Project::new(), repository("tests/cli/fixtures/released/2/shared"));
    let copy = |from: &Path, to: &Path| project.write(to, fs::read(from).unwrap());
    copy(&frozen.join("config.json"), Path::new(CONFIG));
    for file in frozen.join("pins").read_dir().unwrap().map(Result::unwrap) {
        copy(&file.path(), &state(&project).join("shared").join(file.file_name()));
    }
    let refusal = verdict(&project, bash("npm install"));
    assert_eq!((rules(&refusal), text(&refusal, "notice")), (vec!["use-pnpm"], ""));
}

#[test]
fn a_second_revision_acts_once_fetched_and_can_be_dropped_alone() {
    let source = Source::forbidding(&["npm"]);
    let project = extended(&source);
    source.git(&["switch", "-qc", "trial"]);
    source.publish(RULES, forbid(&["yarn"]));
    project.write(CONFIG, extending(&source.url, "trial").to_string());
    project.run(&["trust"]).ok();
    assert!(stops(&project, "yarn"));

    project.write(CONFIG, extending(&source.url, "main").to_string());
    source.git(&["push", "-q", &source.url, ":trial"]);
    project.run(&["extend", "--update"]).fails_with("--revoke URL --rev REV");
    project.run(&["extend", "--revoke", &source.url, "--rev", "trial"]).ok();
    project.run(&["extend", "--update"]).ok();
    assert!(stops(&project, "npm i"));
}

#[test]
fn a_token_in_place_of_a_users_name_is_never_stored() {
    let project = Project::new();
    let url = "http://0123456789abcdef01234567@127.0.0.1:1/rules.git";
    project.run(&["extend", url, "--rev", "main"]).fails_with("a password or a token");
}
