//! What the exported records hold.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde_json::{Value, json};

use super::export::{Collector, OK};
use super::{TOKEN, allow, bash, live, log, ran, ruled};
use crate::probing::with;
use crate::support::{Output, Project, repository};

const PACKAGES: &str =
    "opentelemetry-proto==1.45.2 ruff==0.17.5 mypy==2.4.1 types-protobuf==7.35.1.20260906";
const DECODER: &str = "tests/cli/journal/decode.py";

fn python() -> Command {
    static INSTALLED: OnceLock<PathBuf> = OnceLock::new();
    Command::new(INSTALLED.get_or_init(|| {
        let venv = Path::new(env!("CARGO_TARGET_TMPDIR")).join("otlp-venv");
        let (python, installed) = (venv.join("bin/python"), venv.join("installed"));
        if fs::read_to_string(&installed).ok().as_deref() != Some(PACKAGES) {
            Output::of(Command::new("python3").args(["-m", "venv", "--clear"]).arg(&venv), "").ok();
            let mut pip = Command::new(&python);
            Output::of(pip.args(["-m", "pip", "install", "--quiet"]).args(PACKAGES.split(' ')), "")
                .ok();
            fs::write(installed, PACKAGES).unwrap();
        }
        python
    }))
}

fn decode(encoding: &str, request: &[u8]) -> Output {
    Output::of(python().arg(repository(DECODER)).arg(encoding), request)
}

/// A record's or a resource's attributes, as a plain object.
pub fn attributes(holder: &Value) -> Value {
    let pair = |it: &Value| {
        let value = it["value"].as_object().unwrap().values().next().unwrap();
        (it["key"].as_str().unwrap().to_owned(), value.clone())
    };
    Value::Object(holder["attributes"].as_array().unwrap().iter().map(pair).collect())
}

pub fn records(request: &Value) -> &Vec<Value> {
    request["resourceLogs"][0]["scopeLogs"][0]["logRecords"].as_array().unwrap()
}

fn eventful() -> Project {
    let project = ruled();
    let origin =
        json!({"id": "c1", "time": "2026-05-01T10:00:00.5Z", "transcript": "/t/private.jsonl"});
    let refused = with(bash(&format!("deploy private-café {TOKEN}")), origin);
    let later = with(bash("npm install private"), json!({"time": "2026-05-01T10:59:00Z"}));
    allow(&project, &live(&project, &[refused, later])[0]);
    live(&project, &ran("ls", json!({"exit_code": 0})));
    project
}

#[test]
fn both_encodings_decode_to_the_same_with_the_official_definitions() {
    let (project, collector) = (eventful(), Collector::new());
    let printed = log(&project, &["--otlp", "--with-commands"]);
    let (_, posted) = collector.answer(collector.command(&project).arg("--with-commands"), &[OK]);
    assert!(posted[0].head.contains("content-type: application/x-protobuf\r\n"));

    assert_eq!(decode("protobuf", &posted[0].bytes).ok().json(), printed.json());
    assert_eq!(decode("json", printed.stdout.as_bytes()).ok().json(), printed.json());
    decode("protobuf", &[&posted[0].bytes[..], b"\x78\x01"].concat()).fails_with("unknown fields");
    decode("json", printed.stdout.replace("eventName", "name").as_bytes()).fails_with("no field");
}

#[test]
fn the_decoder_passes_its_linters() {
    for linter in ["ruff check --no-cache", "mypy --strict --cache-dir /dev/null"] {
        Output::of(python().arg("-m").args(linter.split(' ')).arg(repository(DECODER)), "").ok();
    }
}

#[test]
fn a_record_is_a_rule_a_leave_or_an_hours_calls() {
    let request = log(&eventful(), &["--otlp"]).json();
    let records = records(&request);
    let said = |it: &Value| {
        format!("{} {} {}", it["eventName"], it["severityNumber"], it["body"]["stringValue"])
            .replace('"', "")
    };
    assert_eq!(
        records.iter().map(said).collect::<Vec<_>>(),
        [
            "harness_host.finding 17 house-rules/no-deploy: block",
            "harness_host.finding 13 house-rules/use-pnpm: pass",
            "harness_host.allowed 9 house-rules/no-deploy: a person allowed it",
            "harness_host.calls 9 2 calls",
            "harness_host.calls 9 1 call",
        ]
    );
    assert_eq!(records[0]["timeUnixNano"], "1777629600500000000");
    let mut first = attributes(&records[0]);
    let uid = first.as_object_mut().unwrap().remove("log.record.uid").unwrap();
    assert!(records[1..].iter().all(|it| attributes(it)["log.record.uid"] != uid));
    assert_eq!(
        first,
        json!({
            "event.name": "harness_host.finding", "harness_host.project": "project", "harness_host.harness": "unknown",
            "harness_host.event": "tool_call", "harness_host.policy": "house-rules", "harness_host.rule": "no-deploy",
            "harness_host.decision": "block", "harness_host.observed": false, "session.id": "s",
            "gen_ai.tool.name": "bash", "gen_ai.tool.call.id": "c1", "vcs.ref.head.name": "fix/cart",
        })
    );
    assert_eq!(attributes(&records[2])["harness_host.by"], "allow");
    assert_eq!(attributes(&records[3])["harness_host.calls"], "2");
}

#[test]
fn commands_messages_and_paths_go_only_when_asked_for_and_secrets_never() {
    let project = eventful();
    let plain = log(&project, &["--otlp"]).stdout;
    assert!(
        !plain.contains("private") && !plain.contains(project.root.to_str().unwrap()),
        "{plain}"
    );
    let full = log(&project, &["--otlp", "--with-commands"]);
    let first = attributes(&records(&full.json())[0]);
    assert_eq!(first["harness_host.command"], "deploy private-café [redacted]");
    assert_eq!(first["harness_host.transcript"], "/t/private.jsonl");
    assert!(first["harness_host.message"].is_string() && !full.stdout.contains(TOKEN));
}

#[test]
fn the_resource_is_this_machine_unless_the_variables_say_otherwise() {
    let project = eventful();
    let resource = |variables: &[(&str, &str)]| {
        let printed =
            Output::of(project.command(&["log", "--otlp"]).envs(variables.iter().copied()), "");
        attributes(&printed.ok().json()["resourceLogs"][0]["resource"])
    };
    let own = resource(&[("OTEL_SERVICE_NAME", "")]);
    let machine = Output::of(Command::new("uname").arg("-n"), "").stdout;
    assert_eq!([&own["service.name"], &own["host.name"]], ["harness-host", machine.trim()]);

    let listed =
        ("OTEL_RESOURCE_ATTRIBUTES", "team = web%2C%20shop, service.name=listed,host.name=a=b,");
    let set = resource(&[listed]);
    assert_eq!(
        [&set["team"], &set["service.name"], &set["host.name"]],
        ["web, shop", "listed", "a=b"]
    );
    assert_eq!(resource(&[listed, ("OTEL_SERVICE_NAME", "named")])["service.name"], "named");
}
