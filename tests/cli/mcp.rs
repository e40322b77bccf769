//! `mcp`: the policies' tools over stdio.

use std::io::Write;

use serde_json::{Value, json};

use crate::support::{Project, Server, probe};

fn connect(project: &Project) -> Server {
    let mut server = Server::start(&mut project.command(&["mcp"]));
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    assert_eq!(request(&mut server, "initialize", hello)["serverInfo"]["name"], "harness-host");
    let initialized = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    writeln!(server.child.stdin.as_mut().unwrap(), "{initialized}").unwrap();
    server
}

fn request(server: &mut Server, method: &str, params: Value) -> Value {
    server.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))["result"]
        .take()
}

fn call(server: &mut Server, name: &str, arguments: Value) -> (bool, String) {
    let result = request(server, "tools/call", json!({"name": name, "arguments": arguments}));
    (result["isError"] == true, result["content"][0]["text"].as_str().unwrap().to_owned())
}

fn with_probe() -> Project {
    let project = Project::new();
    project.configure(
        json!({"policies": {"probe": {"component": probe(), "settings": {"activeWhen": ["on"]}}}}),
    );
    project
}

#[test]
fn only_an_active_policy_lists_its_tools() {
    let project = with_probe();
    let listed = || {
        let tools = request(&mut connect(&project), "tools/list", json!({}))["tools"].take();
        tools.as_array().unwrap().iter().find(|tool| tool["name"] == "probe_do").cloned()
    };
    assert_eq!(listed(), None);
    project.write("on", "");
    assert_eq!(listed().unwrap()["inputSchema"]["required"], json!(["steps"]));
}

#[test]
fn a_call_runs_in_the_session_whose_hook_announced_it() {
    let project = with_probe();
    project.write("on", "");
    let mut server = connect(&project);
    let announced = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "agent_id": "a", "agent_type": "critic",
        "tool_name": "mcp__harness-host__probe_do", "tool_input": {"steps": "who"}, "tool_use_id": "1",
    });
    project.pipe(&["hook", "claude"], announced.to_string()).ok();
    let who = r#"s Some("a") Some("critic") Some("tool")"#;
    assert_eq!(call(&mut server, "probe_do", json!({"steps": "who"})), (false, who.to_owned()));
}

#[test]
fn a_bad_call_is_an_error_that_the_model_can_read_and_the_server_goes_on() {
    let project = with_probe();
    project.write("on", "");
    let mut server = connect(&project);
    for (tool, arguments, cause) in [
        ("probe_doo", json!({}), "did you mean `probe_do`"),
        ("probe_do", json!({}), "steps"),
        ("probe_do", json!({"steps": "refuse"}), "told to refuse"),
        ("probe_do", json!({"steps": "panic"}), "policy-failed"),
    ] {
        let (is_error, text) = call(&mut server, tool, arguments);
        assert!(is_error && text.contains(cause), "{text}");
    }
    assert_eq!(
        call(&mut server, "probe_do", json!({"steps": "say alive"})),
        (false, "alive".to_owned())
    );
}

#[test]
fn a_client_that_leaves_at_once_is_no_error() {
    assert_eq!(Project::new().run(&["mcp"]).ok().stdout, "");
}
