//! Hostile guests, and damage to what the host stores.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, symlink};
use std::os::unix::net::UnixListener;

use serde_json::json;

use crate::probing::{call, entry, probe_alone, project, sees, with};
use crate::support::{Output, Project, Server, lines, rules};

#[test]
fn a_hostile_guest_is_named_loses_its_changes_and_spares_the_rest() {
    let project = Project::new();
    let hostile = entry(json!({"grants": {"write": ["out/**"]}}));
    project.configure(json!({"policies": {"hostile": hostile, "other": entry(json!({"settings": {"always": "say fine"}}))}}));
    let mut server = project.serve();
    for (step, cause) in [
        ("spin", "deadline"),
        ("bomb", "256 MB of memory"),
        ("recurse", "stack"),
        ("panic", "panicked"),
        ("exit", "exit"),
        ("refuse", "told to refuse"),
        ("flood 2", "larger than the limit of 1 MB"),
        ("flood 40", "bad reply"),
        ("sleep", "sleep"),
        ("hoard", "1 MB of state"),
    ] {
        let verdict = server.send(call(&format!("count; write out/a x; publish k v; {step}")));
        assert_eq!(
            (rules(&verdict), &verdict["findings"][0]["policy"]),
            (vec!["policy-failed"], &json!("hostile")),
            "{step}"
        );
        assert!(
            verdict["findings"][0]["message"]
                .as_str()
                .unwrap()
                .to_lowercase()
                .contains(&cause.to_lowercase()),
            "{verdict}"
        );
        assert_eq!(
            (&verdict["decision"], &verdict["context"]),
            (&json!("pass"), &json!("fine")),
            "{step}"
        );
    }
    assert_eq!(server.send(call("count; fact k"))["context"], "1; None\nfine");
    assert!(!project.root.join("out").exists());
}

#[test]
fn a_process_that_lives_for_one_event_keeps_the_deadline_too() {
    assert!(project(json!({})).run(&["mc-ready", "7", "spin"]).ok().stderr.contains("deadline"));
}

#[test]
fn a_failure_is_told_to_the_user_once_and_blocks_only_when_asked_to() {
    let lenient = project(json!({}));
    let mut server = lenient.serve();
    let first = server.send(call("panic"));
    assert!(
        first["notice"].as_str().unwrap().contains("probe")
            && first["findings"][0]["help"].as_str().unwrap().contains("told to panic")
    );
    assert_eq!(server.send(call("panic")).get("notice"), None);

    let verdict = &project(json!({"onFailure": "block"})).replay(&[call("panic")])[0];
    assert_eq!(verdict["decision"], "block");
    assert!(verdict["reason"].as_str().unwrap().contains("panicked"));
    assert_eq!(
        project(json!({"onFailure": "block", "mode": "observe"})).replay(&[call("panic")])[0]["decision"],
        "pass"
    );
}

#[test]
fn what_is_no_policy_is_refused_by_name() {
    let project = Project::new();
    let whole = fs::read(crate::support::probe()).unwrap();
    for (bytes, cause) in [
        (wat::parse_str("(module)").unwrap(), "core module"),
        (wat::parse_str("(component)").unwrap(), "does not fit the contract"),
        (b"#!/bin/sh\n".to_vec(), "not WebAssembly"),
        (
            wat::parse_str(r#"(component (import "harness:policy/new@1.9.0" (instance)))"#)
                .unwrap(),
            "needs version 1.9 of the contract harness:policy, and this host has 1.1; upgrade",
        ),
        (whole[..whole.len() / 2].to_vec(), "not a valid component"),
    ] {
        let file = project.write("odd.wasm", bytes);
        project.configure(
            json!({"policies": {"odd": {"component": file}, "probe": entry(json!({}))}}),
        );
        let verdict = &project.replay(&[call("say fine")])[0];
        let message = verdict["findings"][0]["message"].as_str().unwrap();
        assert!(message.contains("odd.wasm") && message.contains(cause), "{message}");
        assert_eq!(verdict["context"], "fine");
    }
}

#[test]
fn wasi_holds_nothing() {
    let project = project(json!({"grants": {"read": ["**"], "env": ["GRANTED"]}}));
    let file = project.write("a.txt", "text");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let steps = format!(
        "print; env; granted-env; clock; open {}; connect {}",
        file.display(),
        listener.local_addr().unwrap()
    );
    let mut server =
        Server::start(project.command(&["serve"]).env("GRANTED", "yes").env("API_KEY", "secret"));
    let verdict = server.send(with(call(&steps), json!({"time": "1970-01-01T00:01:40Z"})));
    assert_eq!(
        verdict["context"],
        r#"(); []; [("GRANTED", "yes")]; 100s; opened: false; connected: false"#
    );
    assert!(listener.accept().is_err());
}

#[test]
fn reads_stay_within_the_grant() {
    let project = project(json!({"grants": {"read": ["docs/**", "linked/**"]}}));
    project.write("docs/a.md", "a");
    project.write("docs/big", vec![0; 17 << 20]);
    let secret = project.write(project.home.join("secret"), "key");
    project.write(".env", "key");
    symlink(&secret, project.root.join("docs/out")).unwrap();
    symlink("..", project.root.join("docs/up")).unwrap();
    symlink("loop", project.root.join("docs/loop")).unwrap();
    symlink(&project.home, project.root.join("linked")).unwrap();
    Output::of(std::process::Command::new("mkfifo").arg(project.root.join("docs/fifo")), "").ok();
    let _socket = UnixListener::bind(project.root.join("docs/socket")).unwrap();

    assert_eq!(
        sees(&project, "read docs/a.md; read docs/none; list ."),
        r#""a"; NotFound; ["docs", "linked"]"#
    );
    for path in
        [".env", "docs/../.env", "docs/out", "docs/up/.env", "linked/secret", "~/secret", "~/none"]
    {
        assert_eq!(sees(&project, &format!("read {path}")), "Denied", "{path}");
    }
    assert_eq!(
        sees(&project, "stat .env; list ~; list linked; write docs/a.md x"),
        "Denied; Denied; Denied; Denied"
    );
    assert_eq!(
        sees(&project, "read docs/big; read docs/fifo"),
        r#"TooLarge; Other("not a regular file")"#
    );
    assert!(
        sees(&project, "read docs/socket").starts_with("Other")
            && sees(&project, "read docs/loop").contains("links")
    );
}

#[test]
fn no_write_grant_reaches_git_the_configuration_or_a_harness() {
    let project = project(json!({"grants": {"write": ["**", "~/**"]}}));
    symlink(".git", project.root.join("innocent")).unwrap();
    for path in [
        ".git/hooks/pre-commit",
        "sub/.GIT/config",
        "innocent/config",
        ".harness/config.json",
        ".pi/harness/config.json",
        ".pi/settings.json",
        ".claude/settings.json",
        ".mcp.json",
        "~/.codex/hooks.json",
        "~/.config/harness-host/config.json",
        "~/.local/state/harness-host/trust/x",
        "policies/mine.wasm",
    ] {
        assert_eq!(sees(&project, &format!("write {path} x")), "Denied", "{path}");
    }
    assert_eq!(
        sees(&project, "link .harness elsewhere; link hooks .git/hooks; link etc /etc"),
        "Denied; Denied; Denied"
    );
    assert_eq!(sees(&project, "write .harness/notes.json x"), "()");
}

#[test]
fn damaged_compiled_code_is_compiled_again_and_moved_code_is_not() {
    let project = probe_alone(json!({}));
    assert_eq!(sees(&project, "count"), "1");
    let compiled: Vec<_> = fs::read_dir(project.cache.join("harness-host"))
        .unwrap()
        .map(|file| file.unwrap().path())
        .filter(|file| file.extension().is_some_and(|it| it == "quick"))
        .collect();
    let inodes = || compiled.iter().map(|it| it.metadata().unwrap().ino()).collect::<Vec<_>>();
    assert!(!compiled.is_empty());

    for file in &compiled {
        fs::copy(file, file.with_extension("copy")).unwrap();
        fs::rename(file.with_extension("copy"), file).unwrap();
    }
    let copies = inodes();
    assert_eq!((sees(&project, "count").as_str(), inodes()), ("2", copies));

    for file in &compiled {
        let (mut code, before) = (fs::read(file).unwrap(), file.metadata().unwrap());
        let machine_code = code.len() / 16..code.len() / 2;
        code[machine_code].fill(0xf4);
        fs::write(file, code).unwrap();
        fs::File::open(file).unwrap().set_modified(before.modified().unwrap()).unwrap();
    }
    assert_eq!(sees(&project, "count"), "3");
}

#[test]
#[cfg(target_os = "linux")]
fn policies_work_and_keep_their_limits_in_two_gigabytes_of_address_space() {
    let project = probe_alone(json!({}));
    let mut limited =
        project.command_within(&["sh", "-c", "ulimit -v 2000000 && exec \"$@\"", "-"]);
    let mut server = Server::start(limited.arg("serve"));
    assert_eq!(server.send(call("block"))["decision"], "block");
    let bombed = server.send(call("bomb"));
    assert!(bombed["notice"].as_str().unwrap().contains("256 MB of memory"), "{bombed}");
}

#[test]
fn truncated_cache_entries_and_state_heal() {
    let project = probe_alone(json!({}));
    assert_eq!([sees(&project, "count"), sees(&project, "count")], ["1", "2"]);
    let truncate = |folder: std::path::PathBuf| {
        let files: Vec<_> =
            fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
        assert!(!files.is_empty());
        files.iter().for_each(|file| {
            fs::write(file, fs::read(file).map(|bytes| bytes[..bytes.len() / 3].to_vec()).unwrap())
                .unwrap()
        });
    };
    truncate(project.cache.join("harness-host"));
    assert_eq!(sees(&project, "count"), "3");
    truncate(project.home.join(".local/state/harness-host/sessions"));
    assert_eq!([sees(&project, "count"), sees(&project, "count")], ["1", "2"]);
}

#[test]
fn a_ten_megabyte_output_is_read_and_a_line_past_the_limit_is_skipped() {
    let output = |megabytes: usize| json!({"type": "tool_result", "tool": "bash", "input": {"command": "make"}, "output": "line 1\n".repeat((megabytes << 20) / 7)});
    let events = lines(&[output(10), output(65), json!({"type": "agent_stop"})]);
    let output = Project::new()
        .pipe(&["run", "--json", "-"], events)
        .fails_with("line 2: longer than the limit of 64 MB");
    assert_eq!(
        output.json_lines().iter().map(|verdict| rules(verdict).len()).collect::<Vec<_>>(),
        [0, 0]
    );
}
