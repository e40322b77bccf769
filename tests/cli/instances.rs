//! When a policy gets a fresh instance, and which compiler's code it runs.

use serde_json::json;

use crate::probing::{call, probe_alone, project};
use crate::support::{Project, rules};

#[test]
fn only_a_policy_that_allows_it_keeps_its_instance() {
    for (reusable, second) in [(false, "1"), (true, "2")] {
        let project = project(json!({"settings": {"reusable": reusable}}));
        let mut server = project.serve();
        let seen = [(); 2].map(|()| server.send(call("calls"))["context"].take());
        assert_eq!(seen, ["1", second]);
    }
}

#[test]
fn a_kept_instance_has_only_its_own_calls_state_and_is_dropped_at_a_fault() {
    let project = project(json!({"settings": {"reusable": true}, "grants": {"write": ["**"]}}));
    let mut server = project.serve();
    server.send(call("count; count; append log a"));
    let other = crate::probing::with(call("count"), json!({"session": "other"}));
    assert_eq!(server.send(other)["context"], "1");
    assert_eq!(project.read("log"), "a");
    for fault in ["panic", "refuse", "spin", "bomb"] {
        assert_eq!(rules(&server.send(call(&format!("calls; {fault}")))), ["policy-failed"]);
        assert_eq!(server.send(call("calls"))["context"], "1", "{fault}");
    }
}

fn kept(project: &Project) -> [usize; 2] {
    ["quick", "cwasm"].map(|extension| {
        let files = project.cache.join("harness-host").read_dir().unwrap().flatten();
        files.filter(|file| file.path().extension().is_some_and(|it| it == extension)).count()
    })
}

#[test]
fn quickly_compiled_code_is_held_to_the_same_limits() {
    let project = probe_alone(json!({}));
    for (fault, cause) in [("spin", "deadline"), ("bomb", "memory"), ("recurse", "stack")] {
        let verdict = project.serve().send(call(fault));
        assert!(verdict["findings"][0]["message"].as_str().unwrap().contains(cause), "{verdict}");
    }
    assert_eq!(kept(&project), [1, 0]);
}

#[test]
fn a_stop_has_better_code_made() {
    let project = probe_alone(json!({}));
    project.serve().send(json!({"type": "agent_stop", "session": "s", "message": ""}));
    let is_done = (0..3000).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        kept(&project) == [0, 1]
    });
    assert!(is_done);
}

#[test]
fn a_resident_host_notices_any_change_to_files_that_had_long_been_still() {
    const RULES: &str = ".harness/house-rules.toml";
    let rule = |program: &str| format!("[rule.no]\ncommand = '{program}'\n");
    let projects = [(); 3].map(|()| Project::new());
    projects[..2].iter().for_each(|project| drop(project.write(RULES, rule("aa"))));
    let mut servers = projects.each_ref().map(Project::serve);
    let mut decisions = || {
        let call = json!({"type": "tool_call", "tool": "bash", "input": {"command": "aa"}});
        servers.each_mut().map(|server| server.send(call.clone())["decision"].take())
    };
    std::thread::sleep(std::time::Duration::from_secs(5));
    assert_eq!(decisions(), ["block", "block", "pass"]);

    projects[0].write(RULES, rule("bb"));
    std::fs::remove_file(projects[1].root.join(RULES)).unwrap();
    projects[2].write(RULES, rule("aa"));
    assert_eq!(decisions(), ["pass", "pass", "block"]);
}
