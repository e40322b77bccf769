//! The managed layer. The machine's own folder is never written: the variable adds folders that act in the same way.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::probing::{call, entry, result, with};
use crate::shared::{Source, bash, forbid, problems, text};
use crate::support::{Output, Project, Server, probe, rules};

const CONFIG: &str = ".harness/config.json";
const RULES: &str = ".harness/house-rules.toml";

struct Machine {
    project: Project,
    /// The stronger one first.
    managed: [PathBuf; 2],
}

impl Machine {
    fn with(file: &str, contents: impl ToString) -> Self {
        let project = Project::new();
        let managed = ["etc", "more"].map(|name| project.root.with_file_name(name));
        project.write(managed[0].join(file), contents.to_string());
        Self { project, managed }
    }

    fn forbidding_npm() -> Self {
        Self::with("house-rules.toml", forbid(&["npm"]))
    }

    fn with_probe(more: Value) -> Self {
        Self::with("config.json", json!({"policies": {"probe": entry(more)}}))
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.project.command(arguments);
        command.env("HARNESS_HOST_MANAGED", std::env::join_paths(&self.managed).unwrap());
        command
    }

    fn disabled(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(arguments);
        command.env("HARNESS_HOST_DISABLE", "1");
        command
    }

    fn run(&self, arguments: &[&str]) -> Output {
        Output::of(&mut self.command(arguments), "")
    }

    fn verdict(&self, event: Value) -> Value {
        Server::start(&mut self.command(&["serve"])).send(event)
    }

    fn stops(&self, line: &str) -> bool {
        self.verdict(bash(line))["decision"] == "block"
    }
}

#[test]
fn no_weaker_layer_loosens_a_managed_rule() {
    let rule = |entry: Value| json!({"policies": {"house-rules": entry}});
    let attempts = [
        (rule(json!({"mode": "off"})), "house-rules.mode"),
        (rule(json!({"mode": "observe"})), "house-rules.mode"),
        (rule(json!({"rules": {"no-npm": "note"}})), "house-rules.rules.no-npm"),
        (rule(json!({"ignore": {"**": ["*"]}})), "house-rules.ignore"),
        (rule(json!({"component": probe()})), "house-rules.component"),
        (rule(json!({"sha256": "00"})), "house-rules.sha256"),
        (json!({"wrappers": ["npm"]}), "wrappers"),
    ];
    for layer in ["user", "project", "--config", "a later folder"] {
        let machine = Machine::forbidding_npm();
        let (project, mut serve) = (&machine.project, machine.command(&["serve"]));
        let file = match layer {
            "user" => project.home.join(".config/harness-host/config.json"),
            "project" => project.root.join(CONFIG),
            "--config" => project.home.join("chosen/config.json"),
            _ => machine.managed[1].join("config.json"),
        };
        if layer == "--config" {
            serve.arg(layer).arg(&file);
        }
        for (config, key) in &attempts {
            project.write(&file, config.to_string());
            if layer == "project" {
                machine.run(&["trust"]).ok();
            }
            let event = with(bash("npm i"), json!({"session": config.to_string()}));
            let refusal = Server::start(&mut serve).send(event);
            assert_eq!(
                (text(&refusal, "decision"), rules(&refusal)),
                ("block", vec!["no-npm"]),
                "{layer}: {key}"
            );
            assert!(
                text(&refusal, "notice").contains(&format!("managed rules: {key} in")),
                "{refusal}"
            );
        }
    }
}

#[test]
fn weaker_layers_add_rules_which_remain_theirs_to_lift() {
    let machine = Machine::forbidding_npm();
    let same_name = "[rule.no-npm]\ncommand = 'npm'\nunless = 'npm i'\n";
    machine.project.write(RULES, forbid(&["yarn", "curl"]) + same_name);
    let lifted = json!({"rules": {"no-curl": "off"}});
    machine.project.write(CONFIG, json!({"policies": {"house-rules": lifted}}).to_string());
    machine.run(&["trust"]).ok();
    assert_eq!(["npm i", "yarn", "curl x"].map(|line| machine.stops(line)), [true, true, false]);

    let listed = machine.run(&["policy", "list"]).ok();
    let line = format!("\n  managed, {}: rules no-npm\n", machine.managed[0].display());
    assert!(listed.stdout.contains(&line) && listed.stderr.is_empty(), "{listed:?}");
}

#[test]
fn allow_lets_no_call_past_a_managed_rule() {
    let machine = Machine::forbidding_npm();
    assert!(!text(&machine.verdict(bash("npm i")), "reason").contains("harness-host allow"));

    // The leave for a call is the same whichever rule refused it.
    let project = &machine.project;
    project.write(RULES, forbid(&["npm", "yarn"]));
    for (line, stays_refused) in [("npm i", true), ("yarn", false)] {
        let refusal = project.serve().send(bash(line));
        let (_, id) = text(&refusal, "reason").rsplit_once("harness-host allow ").unwrap();
        machine.run(&["allow", id]).ok();
        assert_eq!(machine.stops(line), stays_refused, "{line}");
    }
}

#[test]
fn settings_stay_as_managed_and_the_mode_can_be_raised() {
    let machine = Machine::with_probe(json!({"mode": "observe"}));
    assert_eq!(machine.verdict(call("block"))["decision"], "pass");
    let users = json!({"mode": "enforce", "settings": {"always": "say nothing"}});
    machine.project.configure(json!({"policies": {"probe": users}}));
    assert_eq!(machine.verdict(call("block"))["decision"], "block");
    assert!(machine.run(&["policy", "list"]).ok().stderr.contains("probe.settings.always"));
}

#[test]
fn other_words_for_a_hand_in_count_only_where_no_managed_policy_listens_for_one() {
    for (event, line) in [("mc-ready", "mc.js ready 7 block"), ("agent_stop", "hand-in 7 block")] {
        let machine =
            Machine::with_probe(json!({"settings": {"events": [event], "always": "block"}}));
        let own = entry(json!({"settings": {"events": ["mc-ready"], "always": "block"}}));
        machine
            .project
            .configure(json!({"mcReady": {"command": "hand-in"}, "policies": {"own": own}}));
        assert!(machine.stops(line), "{line}");
    }
}

#[test]
fn a_policy_that_the_managed_layer_leaves_off_is_the_users() {
    let machine = Machine::with_probe(json!({"mode": "off"}));
    assert_eq!(machine.verdict(call("block"))["decision"], "pass");
    let users = json!({"mode": "enforce", "settings": {"always": "say mine"}});
    machine.project.configure(json!({"policies": {"probe": users}}));
    assert_eq!(machine.verdict(call(""))["context"], "mine");
}

#[test]
fn a_weaker_layers_fault_or_crash_costs_no_managed_rule() {
    let machine = Machine::with_probe(json!({"settings": {"always": "block"}}));
    for added in ["[rule.a]\nsteps = 'panic'", "[rule.a]\nsteps = ''", "rule = 3", "[rule"] {
        machine.project.write(".harness/probe.toml", added);
        assert_eq!(machine.verdict(call(""))["decision"], "block", "{added}");
    }
}

#[test]
fn a_comment_in_a_file_silences_no_managed_rule() {
    let machine = Machine::with_probe(json!({}));
    machine.project.write("a.probe", "bad harness-host-ignore-file: said");
    assert_eq!(rules(&machine.run(&["check", "--format", "json"]).json()), ["said"]);
}

#[test]
fn a_managed_component_is_never_taken_from_the_project() {
    let machine = Machine::with_probe(json!({"component": "probe.wasm", "onFailure": "block"}));
    machine.project.write("probe.wasm", fs::read(probe()).unwrap());
    let refusal = machine.verdict(call(""));
    assert_eq!((text(&refusal, "decision"), rules(&refusal)), ("block", vec!["policy-failed"]));
}

#[test]
fn the_disabling_variable_leaves_just_the_managed_layer() {
    let machine = Machine::forbidding_npm();
    machine.project.write(RULES, forbid(&["yarn"]));
    machine.project.configure(json!({"policies": {"probe": entry(json!({}))}}));
    let mut whole = Server::start(&mut machine.command(&["serve"]));
    assert_eq!(whole.send(bash("yarn"))["decision"], "block");

    let mut server = Server::start(&mut machine.disabled(&["serve"]));
    for (line, is_stopped) in [("npm i", true), ("yarn", false)] {
        let verdict = server.send(with(bash(line), json!({"session": "judge"})));
        assert_eq!((verdict["decision"] == "block", text(&verdict, "notice")), (is_stopped, ""));
        let payload = json!({"hook_event_name": "PreToolUse", "session_id": "judge", "tool_name": "Bash", "tool_input": {"command": line}});
        let reply = Output::of(&mut machine.disabled(&["hook", "claude"]), payload.to_string());
        assert_eq!(reply.ok().stdout.contains("deny"), is_stopped, "{line}");
    }
    assert_eq!(server.send(json!({"type": "list_tools"}))["tools"], json!([]));

    let mut serve = machine.project.command(&["serve"]);
    let mut unmanaged = Server::start(serve.env("HARNESS_HOST_DISABLE", "1"));
    for line in ["yarn", "harness-host trust"] {
        assert_eq!(
            unmanaged.send(bash(line)),
            json!({"event": "tool_call", "decision": "pass", "findings": []})
        );
    }
}

#[test]
fn the_judges_own_harness_asks_no_model_and_a_user_cannot_swap_a_managed_one() {
    let model = |word| json!({"command": ["echo", word]});
    let policies = json!({"probe": entry(json!({"grants": {"model": true}}))});
    let machine =
        Machine::with("config.json", json!({"policies": policies, "model": model("managed")}));
    machine.project.configure(json!({"model": model("mine")}));
    let judge = Server::start(&mut machine.disabled(&["serve"])).send(result("ask-model x"));
    assert_eq!(judge["context"], "false");
    let agent = machine.verdict(result("ask-model x"));
    assert!(agent["context"] == "true" && text(&agent, "notice").contains("model in"), "{agent}");
}

#[test]
fn an_agent_cannot_change_the_managed_files_even_with_a_yes() {
    let machine = Machine::forbidding_npm();
    let verdict = |line| machine.verdict(with(bash(line), json!({"interactive": true})));
    for line in ["echo {} > ../etc/config.json", "rm -r ../etc", "sudo rm ../e*/*.toml"] {
        let refusal = verdict(line);
        assert_eq!(
            (text(&refusal, "decision"), rules(&refusal)),
            ("block", vec!["changes-rules"]),
            "{line}"
        );
        assert!(!text(&refusal, "reason").contains("harness-host allow"));
    }
    for line in ["cat ../etc/house-rules.toml", "echo > ../etc.txt"] {
        assert_eq!(verdict(line)["decision"], "pass", "{line}");
    }
}

#[test]
fn a_file_that_anyone_can_write_still_acts_and_is_a_problem() {
    let machine = Machine::forbidding_npm();
    let file = machine.managed[0].join("house-rules.toml");
    for (mode, is_problem) in [(0o644, false), (0o666, true), (0o644, false)] {
        fs::set_permissions(&file, Permissions::from_mode(mode)).unwrap();
        assert_eq!(
            problems(&machine.run(&["doctor", "--json"])).contains("users can change it"),
            is_problem
        );
        assert!(machine.stops("npm i"));
    }
}

#[test]
fn a_managed_set_is_pinned_out_of_the_users_reach() {
    let (machine, source) = (Machine::forbidding_npm(), Source::forbidding(&["curl"]));
    machine.run(&["extend", &source.url, "--rev", "main", "--managed"]).ok();
    assert!(machine.stops("curl x"));

    source.publish(RULES, forbid(&["wget"]));
    machine.run(&["extend", &source.url, "--rev", "main", "--user"]).ok();
    fs::remove_dir_all(machine.project.home.join(".local")).unwrap();
    assert!(machine.stops("curl x") && !machine.stops("wget x"));

    machine.run(&["extend", "--update", "--managed"]).ok();
    assert!(machine.stops("wget x"));
    fs::remove_dir_all(machine.managed[1].join("shared")).unwrap();
    assert!(problems(&machine.run(&["doctor", "--json"])).contains("extend --update --managed"));
}

#[test]
fn no_write_grant_reaches_the_managed_files() {
    let machine = Machine::forbidding_npm();
    let grants = json!({"grants": {"write": ["/**"]}});
    machine.project.configure(json!({"policies": {"probe": entry(grants)}}));
    let step = format!("write {}/house-rules.toml x", machine.managed[0].display());
    assert_eq!(machine.verdict(call(&step))["context"], "Denied");
}
