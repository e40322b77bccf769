//! A configuration that is newer or older than the host.

use serde_json::json;

use super::{CONFIG, RULES, Source, bash, extended, forbid, problems, stops, text, verdict};
use crate::probing::{call, entry, with};
use crate::support::{Project, probe};

#[test]
fn an_older_host_says_so_once_a_session_and_keeps_on_what_it_can_read() {
    let project = Project::new();
    let settings = json!({"mentions": ["probe"], "always": "say read", "ofTheFuture": 1});
    project.write(project.home.join("later.wasm"), "no component that this host knows");
    project.configure(json!({
        "minVersion": "999.1",
        "aLaterKey": true,
        "policies": {
            "probe": entry(json!({"onFailure": "block", "aLaterKey": 1, "settings": settings})),
            "later": {"component": "~/later.wasm", "onFailure": "block"},
            "bundled-later": {},
        },
    }));
    let rules = forbid(&["npm"]) + "[rule.new]\nlaterTrigger = 'x'";
    project.write(project.home.join(".config/harness-host/house-rules.toml"), rules);

    let told = |session| {
        let verdict = verdict(&project, with(call(""), json!({"session": session})));
        assert_eq!((text(&verdict, "decision"), text(&verdict, "context")), ("pass", "read"));
        text(&verdict, "notice").matches("needs harness-host 999.1 or later").count()
    };
    assert_eq!(["a", "a", "b"].map(told), [1, 0, 1]);
    assert!(stops(&project, "npm i") && !stops(&project, "ls"));
    project.run(&["house-rules", "try", "ls"]).ok();
    let problems = problems(&project.run(&["doctor", "--json"]));
    for part in ["999.1", "aLaterKey", "ofTheFuture", "laterTrigger", "bundled-later"] {
        assert!(problems.contains(part), "{part}: {problems}");
    }
}

#[test]
fn a_version_that_is_met_draws_no_word_and_one_that_is_none_is_an_error() {
    let project = Project::new();
    project.write(CONFIG, json!({"minVersion": env!("CARGO_PKG_VERSION")}).to_string());
    assert_eq!(project.run(&["policy", "list"]).ok().stderr, "");
    for least in [json!(">=0.1"), json!(0.2)] {
        project.write(CONFIG, json!({"minVersion": least}).to_string());
        project.run(&["policy", "list"]).fails_with("config.json:1: `minVersion` must be");
    }
}

#[test]
fn raising_the_version_needs_no_trust_in_a_project_or_a_set() {
    let source = Source::forbidding(&["npm"]);
    let project = extended(&source);
    project.run(&["policy", "add", probe().to_str().unwrap(), "--yes"]).ok();
    let raised = with(project.read(CONFIG).parse().unwrap(), json!({"minVersion": "998"}));
    project.write(CONFIG, raised.to_string());
    source.publish(CONFIG, json!({"minVersion": "999"}).to_string());
    source.publish(RULES, forbid(&["yarn", "npm"]) + "laterOption = 'x'");
    project.run(&["extend", "--update"]).fails_with("needs harness-host 999 or later; upgrade");
    assert!(stops(&project, "npm i"));
    source.publish(RULES, forbid(&["yarn"]));
    project.run(&["extend", "--update"]).ok();
    let refusal = verdict(&project, bash("yarn"));
    let notice = text(&refusal, "notice");
    assert!(
        notice.contains(" 998 ") && notice.contains(" 999 ") && !notice.contains("trust"),
        "{notice}"
    );
    assert_eq!(refusal["decision"], "block");
}

#[test]
fn a_policy_keeps_a_name_that_became_a_command_and_no_new_one_gets_it() {
    for name in ["allow", "extend", "init", "report"] {
        let project = Project::new();
        let add = ["policy", "add", probe().to_str().unwrap(), "--name", name, "--user"];
        project.run(&add).fails_with("one of the host's commands");
        project.run(&["policy", "new", name]).fails_with("one of the host's commands");

        project.configure(json!({"policies": {name: entry(json!({}))}}));
        project.run(&add).ok();
        let refusal = verdict(&project, call("block"));
        assert_eq!((text(&refusal["findings"][0], "policy"), text(&refusal, "notice")), (name, ""));

        assert_eq!(
            project.run(&["--workspace", ".", name, "do", "say mine"]).ok().stdout,
            "mine\n"
        );
        let agent_may = |words| !stops(&project, &format!("harness-host {name} {words}"));
        assert!(agent_may("do x") && !agent_may("approve x"), "{name}");
    }
}
