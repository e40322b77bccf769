//! Questions for the model, against a server on loopback.

use std::net::TcpListener;
use std::time::Duration;

use serde_json::{Value, json};

use crate::loopback::{Request, listen};
use crate::probing::{entry, result, with};
use crate::support::{Project, Server};

fn start(model: Value) -> (Project, Server) {
    start_with(model, &[])
}

fn start_with(model: Value, variables: &[(&str, &str)]) -> (Project, Server) {
    let project = Project::new();
    project.configure(json!({"policies": {"drift": {"mode": "off"}, "probe": entry(json!({"grants": {"model": true}}))}, "model": model}));
    let server = Server::start(
        project.command(&["serve"]).env("KEY", "dummy-key").envs(variables.iter().copied()),
    );
    (project, server)
}

/// Sends events until one has something to say.
fn next_word(server: &mut Server, event: impl Fn(usize) -> Value) -> Value {
    let attempt = |n| {
        std::thread::sleep(Duration::from_millis(50));
        Some(server.send(event(n))).filter(|verdict| verdict["context"].is_string())
    };
    (0..1200).find_map(attempt).expect("an answer")
}

fn answer(server: &mut Server) -> String {
    next_word(server, |_| result(""))["context"].as_str().unwrap().to_owned()
}

#[test]
fn anthropics_api_is_asked_and_the_event_does_not_wait() {
    let (listener, url) = listen();
    let (_project, mut server) = start(json!({"url": url, "keyEnv": "KEY", "maxCalls": 1}));
    assert_eq!(
        server.send(result("ask-model is-dummy-key-safe; granted-env"))["context"],
        "true; []"
    );
    let request = Request::accept(&listener);
    assert!(
        request.head.starts_with("post /v1/messages ")
            && request.head.contains("x-api-key: dummy-key")
    );
    assert_eq!(
        (&request.body["model"], &request.body["messages"][0]["content"]),
        (&json!("claude-haiku-4-5"), &json!("is-[masked]-safe"))
    );
    assert_eq!(server.send(result("ask-model again"))["context"], "false");
    request.reply(200, r#"{"content": [{"type": "text", "text": "yes"}]}"#);
    assert_eq!(answer(&mut server), r#"model on q: Ok("yes")"#);
}

#[test]
fn an_openai_server_is_asked() {
    let (listener, url) = listen();
    let (_project, mut server) = start(
        json!({"api": "openai", "url": format!("{url}/v1/"), "name": "local", "keyEnv": "KEY"}),
    );
    server.send(result("ask-model hello"));
    let request = Request::accept(&listener);
    assert!(
        request.head.starts_with("post /v1/chat/completions ")
            && request.head.contains("authorization: bearer dummy-key")
    );
    request.reply(200, r#"{"choices": [{"message": {"content": "yes"}}]}"#);
    assert_eq!(answer(&mut server), r#"model on q: Ok("yes")"#);
}

#[test]
fn a_server_gets_the_token_limit_under_the_name_that_it_takes() {
    let (listener, url) = listen();
    let (_project, mut server) = start(json!({"api": "openai", "url": url, "name": "gpt-5"}));
    server.send(result("ask-model hello"));
    let limits = |request: &Request| {
        ["max_completion_tokens", "max_tokens"].map(|key| request.body[key].is_u64())
    };
    let first = Request::accept(&listener);
    assert_eq!(limits(&first), [true, false]);
    first.reply(422, r#"{"detail": [{"loc": ["body", "max_completion_tokens"]}]}"#);
    let second = Request::accept(&listener);
    assert_eq!(limits(&second), [false, true]);
    second.reply(200, r#"{"choices": [{"message": {"content": "yes"}}]}"#);
    assert_eq!(answer(&mut server), r#"model on q: Ok("yes")"#);
}

/// Fails where the request goes elsewhere, rather than wait for it.
fn head_of_request(listener: &TcpListener, server: &mut Server) -> String {
    server.send(result("ask-model hello"));
    assert!(answer(server).contains("timeout"));
    listener.set_nonblocking(true).unwrap();
    Request::accept(listener).head
}

#[test]
fn the_address_keeps_its_query_and_loopback_skips_the_proxy() {
    let ((listener, url), (proxy, proxy_url)) = (listen(), listen());
    for url in [url.clone(), url.replace("127.0.0.1", "localhost")] {
        let url = format!("{url}/deployments/m/?api-version=1/2");
        let model = json!({"api": "openai", "url": url, "name": "m", "timeoutSeconds": 2});
        let (_project, mut server) = start_with(model, &[("ALL_PROXY", &proxy_url)]);
        let head = head_of_request(&listener, &mut server);
        assert!(
            head.starts_with("post /deployments/m/chat/completions?api-version=1/2 "),
            "{head}"
        );
    }
    proxy.set_nonblocking(true).unwrap();
    assert!(proxy.accept().is_err());
}

#[test]
fn a_gateways_key_goes_to_the_gateway() {
    // Should the variable be ignored, the request ends at this proxy.
    let ((listener, url), (_proxy, proxy_url)) = (listen(), listen());
    let gateway = format!("{url}/gateway");
    let variables =
        [("ANTHROPIC_BASE_URL", &*gateway), ("ANTHROPIC_API_KEY", "k"), ("ALL_PROXY", &proxy_url)];
    for (url, path) in [(None, "/gateway/v1/messages"), (Some(&url), "/v1/messages")] {
        let (_project, mut server) =
            start_with(json!({"url": url, "timeoutSeconds": 2}), &variables);
        assert!(head_of_request(&listener, &mut server).starts_with(&format!("post {path} ")));
    }
}

#[test]
fn a_command_is_asked_with_its_own_hooks_off() {
    let (_project, mut server) =
        start(json!({"command": ["sh", "-c", "cat; printf \" $HARNESS_HOST_DISABLE\""]}));
    server.send(result("ask-model $(hello)"));
    assert_eq!(answer(&mut server), r#"model on q: Ok("$(hello) 1")"#);
    for (script, cause) in [
        ("echo log in >&2; exit 3", "exit status: 3: log in"),
        ("true", "no answer"),
        ("sleep 600", "timeout"),
    ] {
        let (_project, mut server) = start(
            json!({"command": ["sh", "-c", script], "timeoutSeconds": if cause == "timeout" { 1 } else { 60 }}),
        );
        server.send(result("ask-model hello"));
        assert!(answer(&mut server).contains(cause), "{script}");
    }
}

#[test]
fn each_failure_reaches_the_policy_and_the_log() {
    for api in ["anthropic", "openai"] {
        for (reply, cause) in [
            (Some((429, "{}")), "HTTP 429"),
            (Some((503, "")), "HTTP 503"),
            (Some((200, "<html>")), "not JSON"),
            (Some((502, "no upstream for dummy-key")), "no upstream for [masked]"),
            (Some((404, r#"{"error": "pull the model"}"#)), "Not Found: pull the model"),
            (Some((200, r#"{"error": {"message": "out of credit"}}"#)), "out of credit"),
            (Some((200, r#"{"content": [], "stop_reason": "max_tokens"}"#)), "on reasoning"),
            (
                Some((
                    200,
                    r#"{"choices": [{"message": {"content": ""}, "finish_reason": "length"}]}"#,
                )),
                "on reasoning",
            ),
            (None, "timeout"),
        ] {
            let (listener, url) = listen();
            let timeout = if reply.is_some() { 60 } else { 1 };
            let (project, mut server) = start(
                json!({"api": api, "url": url, "name": "m", "keyEnv": "KEY", "timeoutSeconds": timeout}),
            );
            server.send(result("ask-model hello"));
            reply
                .into_iter()
                .for_each(|(status, body)| Request::accept(&listener).reply(status, body));
            assert!(answer(&mut server).contains(cause), "{api} {cause}");
            assert!(project.run(&["log"]).ok().stdout.contains(cause), "{api} {cause}");
        }
    }
}

#[test]
fn nobody_is_asked_without_a_model_a_grant_or_a_live_session() {
    assert_eq!(start(Value::Null).1.send(result("ask-model hello"))["context"], "false");
    let (project, mut server) = start(json!({"command": ["cat"]}));
    assert_eq!(project.replay(&[result("ask-model hello")])[0]["context"], "false");
    project
        .configure(json!({"policies": {"probe": entry(json!({}))}, "model": {"command": ["cat"]}}));
    assert_eq!(server.send(result("ask-model hello"))["context"], "false");
}

fn varied_work(n: usize) -> Value {
    let event = json!({"type": "tool_result", "session": "s", "tool": "write", "output": "ok", "is_error": false});
    with(event, json!({"input": {"path": format!("file{n}.txt"), "content": format!("text {n}")}}))
}

#[test]
fn drifts_judge_nudges_at_a_later_event() {
    let (listener, url) = listen();
    let (project, mut server) = start(Value::Null);
    project.configure(json!({"model": {"url": url, "keyEnv": "KEY", "maxCalls": 1}}));
    server.send(json!({"type": "before_agent_start", "session": "s", "prompt": "mend the parser"}));
    assert!((0..8).all(|n| server.send(varied_work(n)).get("context").is_none()));
    let request = Request::accept(&listener);
    assert!(request.body["messages"][0]["content"].as_str().unwrap().contains("mend the parser"));
    let judged =
        json!({"drifted": true, "patterns": ["off task"], "confidence": 0.95, "action": "nudge"});
    request.reply(
        200,
        &json!({"content": [{"type": "text", "text": judged.to_string()}]}).to_string(),
    );
    assert_eq!(next_word(&mut server, |n| varied_work(n + 8))["findings"][0]["policy"], "drift");
}

#[test]
fn a_hook_ends_while_the_server_hangs_and_a_later_hook_gets_the_answer() {
    let (listener, url) = listen();
    let (project, _) = start(json!({"api": "openai", "url": url, "name": "m"}));
    let hook = |id: usize, steps: &str| {
        let payload = json!({"hook_event_name": "PostToolUse", "session_id": "s", "cwd": project.root, "tool_use_id": id.to_string(), "tool_name": "probe", "tool_input": {"steps": steps}});
        project.pipe(&["hook", "claude"], payload.to_string()).ok().stdout
    };
    assert!(hook(0, "ask-model hello").contains("true"));
    Request::accept(&listener).reply(200, r#"{"choices": [{"message": {"content": "late"}}]}"#);
    assert!((1..1200).any(|id| hook(id, "").contains("late")));
}
