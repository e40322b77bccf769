//! `log --otlp URL`, against a collector on loopback.

use std::fs::{self, File};
use std::net::TcpListener;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use serde_json::{Value, json};

use super::files::{frozen, released_line};
use super::records::{attributes, records};
use super::{allow, append, bash, folder, live, ruled, state, turn_over};
use crate::loopback::{Request, listen};
use crate::support::{Output, Project};

/// A status, headers and a body.
type Reply<'a> = (u16, &'a str, &'a [u8]);

pub const OK: Reply = (200, "", b"");
const HANG_UP: Reply = (0, "", b"");
const SILENCE: Reply = (1, "", b"");
const PROTOBUF: &str = "content-type: application/x-protobuf\r\n";

pub struct Collector {
    listener: TcpListener,
    url: String,
}

pub struct Posted {
    pub head: String,
    pub bytes: Vec<u8>,
    body: Value,
    at: Instant,
}

impl Collector {
    pub fn new() -> Self {
        let (listener, url) = listen();
        listener.set_nonblocking(true).unwrap();
        Self { listener, url }
    }

    pub fn command(&self, project: &Project) -> Command {
        project.command(&["log", "--otlp", &self.url])
    }

    /// Runs the command, and gives its requests these replies in turn, and then the last again.
    pub fn answer(&self, command: &mut Command, replies: &[Reply]) -> (Output, Vec<Posted>) {
        std::thread::scope(|scope| {
            let (export, mut posted) = (scope.spawn(|| Output::of(command, "")), Vec::new());
            let mut unanswered = Vec::new();
            while !export.is_finished() {
                let Ok((stream, _)) = self.listener.accept() else {
                    std::thread::sleep(Duration::from_millis(2));
                    continue;
                };
                stream.set_nonblocking(false).unwrap();
                let (request, reply) =
                    (Request::read(stream), replies[posted.len().min(replies.len() - 1)]);
                let Request { head, bytes, body, .. } = &request;
                posted.push(Posted {
                    head: head.clone(),
                    bytes: bytes.clone(),
                    body: body.clone(),
                    at: Instant::now(),
                });
                match reply {
                    HANG_UP => {}
                    SILENCE => unanswered.push(request),
                    (status, headers, body) => request.reply_with(status, headers, body),
                }
            }
            (export.join().unwrap(), posted)
        })
    }

    /// Exports as JSON, with the commands.
    fn export(&self, project: &Project, more: &[&str], replies: &[Reply]) -> (Output, Vec<Posted>) {
        let mut command = self.command(project);
        command
            .env("OTEL_EXPORTER_OTLP_PROTOCOL", "http/json")
            .env("OTEL_BLRP_MAX_EXPORT_BATCH_SIZE", "2");
        self.answer(command.arg("--with-commands").args(more), replies)
    }

    /// One attribute of the records that an export now sends.
    #[track_caller]
    fn gets(&self, project: &Project, key: &str, more: &[&str]) -> Vec<Value> {
        let (output, posted) = self.export(project, more, &[OK]);
        output.ok();
        values(&posted, key)
    }
}

const COMMAND: &str = "harness_host.command";

fn values(posted: &[Posted], key: &str) -> Vec<Value> {
    let all = posted.iter().flat_map(|it| records(&it.body));
    all.filter_map(|it| attributes(it).get(key).cloned()).collect()
}

fn refused(lines: &[&str]) -> (Project, Collector) {
    let project = ruled();
    live(&project, &lines.iter().map(|line| bash(line)).collect::<Vec<_>>());
    (project, Collector::new())
}

#[test]
fn each_collector_gets_what_is_new_to_it_once() {
    let (project, collector) = refused(&["deploy a", "deploy b"]);
    assert_eq!(collector.gets(&project, COMMAND, &[]), ["deploy a", "deploy b"]);
    let (again, posted) = collector.export(&project, &[], &[OK]);
    assert!(posted.is_empty() && again.ok().stderr.contains("nothing new"));

    let refusal = &live(&project, &[bash("deploy c")])[0];
    assert_eq!(collector.gets(&project, COMMAND, &[]), ["deploy c"]);
    allow(&project, refusal);
    assert_eq!(collector.gets(&project, "harness_host.rule", &[]), ["no-deploy"]);
    assert_eq!(Collector::new().gets(&project, "harness_host.calls", &[]), ["1", "1", "1"]);
}

#[test]
fn nothing_is_sent_until_it_is_asked_for() {
    let (project, collector) = refused(&["deploy"]);
    let call = json!({"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "deploy"}});
    for arguments in [&["hook", "claude"][..], &["log"], &["log", "--otlp"]] {
        let mut command = project.command(arguments);
        let output = Output::of(
            command.env("OTEL_EXPORTER_OTLP_ENDPOINT", &collector.url),
            call.to_string(),
        );
        assert!(output.ok().stdout.contains("no-deploy"));
    }
    assert!(collector.listener.accept().is_err());
}

#[test]
fn the_address_and_headers_follow_the_variables() {
    let collector = Collector::new();
    let url = |path: &str| format!("{}{path}", collector.url);
    let head = |given: &str, variables: &[(&str, String)]| {
        let project = ruled();
        live(&project, &[bash("deploy")]);
        let mut command = project.command(&["log", "--otlp", given]);
        command.envs(
            variables.iter().map(|(name, value)| (format!("OTEL_EXPORTER_OTLP_{name}"), value)),
        );
        let (output, mut posted) = collector.answer(&mut command, &[OK]);
        (output.ok().stderr, posted.remove(0).head)
    };
    for (given, variables, path) in [
        (url("/"), vec![("LOGS_ENDPOINT", url("/unused"))], "/v1/logs"),
        (url("/a/v1/logs?key=k"), vec![], "/a/v1/logs?key=k"),
        (
            "env".into(),
            vec![("ENDPOINT", url("/base/")), ("LOGS_ENDPOINT", String::new())],
            "/base/v1/logs",
        ),
        ("env".into(), vec![("ENDPOINT", url("/base")), ("LOGS_ENDPOINT", url(""))], "/"),
    ] {
        let (said, head) = head(&given, &variables);
        assert!(
            head.starts_with(&format!("post {path} http")) && !said.contains("key=k"),
            "{head}"
        );
    }

    let variables = [
        ("HEADERS", "x-general=1"),
        ("LOGS_HEADERS", "Authorization=Basic%20ab==, x-team = web"),
        ("PROTOCOL", "grpc"),
        ("LOGS_PROTOCOL", "HTTP/JSON"),
        ("COMPRESSION", "gzip"),
        ("TIMEOUT", "0"),
    ];
    let (said, head) =
        head(&collector.url, &variables.map(|(name, value)| (name, value.to_owned())));
    for header in ["authorization: basic ab==", "x-team: web", "content-type: application/json"] {
        assert!(head.contains(&format!("\r\n{header}\r\n")), "{head}");
    }
    assert!(!head.contains("x-general") && !head.contains("content-encoding"), "{head}");
    assert!(
        said.contains("OTEL_EXPORTER_OTLP_COMPRESSION is `gzip`; harness-host does not compress")
    );
}

#[test]
fn a_setting_that_cannot_be_honoured_is_named_before_anything_is_sent() {
    let (project, collector) = refused(&["deploy"]);
    let secure = collector.url.replace("http", "https");
    for (name, value, cause) in [
        ("PROTOCOL", "grpc", "speaks only http/protobuf and http/json"),
        ("LOGS_TIMEOUT", "10s", "LOGS_TIMEOUT is `10s`; give a whole number of milliseconds"),
        ("HEADERS", "a=1,Bearer sesame", "item 2 of OTEL_EXPORTER_OTLP_HEADERS is not KEY=VALUE"),
        (
            "HEADERS",
            "a=sesame%0D%0Ab: c",
            "item 1 of OTEL_EXPORTER_OTLP_HEADERS cannot be an HTTP header",
        ),
        (
            "CERTIFICATE",
            "missing.pem",
            "cannot read missing.pem, which OTEL_EXPORTER_OTLP_CERTIFICATE names",
        ),
        ("CERTIFICATE", ".git/HEAD", "holds no certificate in PEM form"),
        ("CLIENT_KEY", "key.pem", "needs both its certificate and its key"),
    ] {
        let mut command = project.command(&["log", "--otlp", &secure]);
        let output = Output::of(command.env(format!("OTEL_EXPORTER_OTLP_{name}"), value), "");
        assert!(!output.fails_with(cause).stderr.contains("sesame"));
    }
    project.run(&["log", "--otlp", "env"]).fails_with("neither OTEL_EXPORTER_OTLP_ENDPOINT nor");
    project
        .run(&["log", "--otlp", &collector.url["http://".len()..]])
        .fails_with("begins with http://");
    project
        .run(&["log", "--otlp", &collector.url, "--policy", "drift"])
        .fails_with("all that is new");
    assert!(collector.listener.accept().is_err());
}

#[test]
fn a_passing_failure_is_tried_again_after_the_pause_that_was_asked_for() {
    let (project, collector) = refused(&["deploy"]);
    let replies = [HANG_UP, (503, "retry-after: 2\r\n", b""), (429, "retry-after: 1\r\n", b""), OK];
    let mut command = collector.command(&project);
    let (output, posted) =
        collector.answer(command.env("OTEL_EXPORTER_OTLP_TIMEOUT", "60000"), &replies);
    assert!(output.ok().stderr.contains("sent 2 records"));
    assert!(posted.len() == 4 && posted.iter().all(|it| it.bytes == posted[0].bytes));
    assert!(posted[2].at - posted[1].at >= Duration::from_secs(2));
}

#[test]
fn what_a_collector_does_not_take_waits_for_the_next_export() {
    let (project, collector) = refused(&["deploy a", "deploy b", "deploy c"]);
    let (output, posted) =
        collector.export(&project, &[], &[OK, (500, "", b"{\"message\": \"disk\"}")]);
    output.fails_with("HTTP 500 Internal Server Error: disk");
    assert_eq!(values(&posted, COMMAND), ["deploy a", "deploy b"]);

    let redirect = format!("location: {}/elsewhere\r\n", collector.url);
    for (reply, cause) in [
        ((400, PROTOBUF, &b"\x08\x03\x12\x07too old"[..]), "400 Bad Request: too old;"),
        ((401, "", b"no such key: open-sesame\x1b[2J"), "no such key: [redacted]\\u{1b}"),
        ((413, "", b""), "lower OTEL_BLRP_MAX_EXPORT_BATCH_SIZE"),
        ((307, &redirect, b""), "give the address that it redirects to"),
        ((200, "content-type: text/html\r\n", b"<p>Sign in"), "no collector"),
        ((502, "retry-after: 3600\r\n", b""), "it asks for a pause of 3600 s"),
        ((504, "retry-after: Fri, 01 Jan 2100 00:00:00 GMT\r\n", b""), "it asks for a pause of"),
        (SILENCE, "no answer within OTEL_EXPORTER_OTLP_TIMEOUT"),
    ] {
        let mut command = collector.command(&project);
        command.env("OTEL_EXPORTER_OTLP_HEADERS", "authorization=Bearer%20open-sesame");
        command.env("OTEL_EXPORTER_OTLP_TIMEOUT", if reply == SILENCE { "1000" } else { "" });
        let (output, posted) = collector.answer(&mut command, &[reply]);
        output.fails_with(cause).fails_with("waits for the next export");
        assert_eq!(posted.len(), 1, "{cause}");
    }
    assert_eq!(collector.gets(&project, COMMAND, &[]), ["deploy b", "deploy c"]);
}

#[test]
fn a_partial_success_is_told_and_not_sent_again() {
    let json = br#"{"partialSuccess": {"rejectedLogRecords": "1", "errorMessage": "stale"}}"#;
    for (reply, code, said) in [
        (
            (200, PROTOBUF, &b"\x0a\x09\x08\x01\x12\x05stale"[..]),
            1,
            "rejected 1 of 2 records, which are not sent again: stale",
        ),
        ((200, "content-type: application/json\r\n", json), 1, "rejected 1 of 2 records"),
        ((200, PROTOBUF, b"\x0a\x06\x12\x04slow"), 0, "says: slow"),
        ((200, PROTOBUF, b"\x0a\x00"), 0, "sent 2 records"),
    ] {
        let (project, collector) = refused(&["deploy"]);
        let (output, posted) = collector.answer(&mut collector.command(&project), &[reply]);
        assert!(
            posted.len() == 1 && output.code == code && output.stderr.contains(said),
            "{output:?}"
        );
        assert_eq!(collector.gets(&project, COMMAND, &[]), [""; 0]);
    }
}

#[test]
fn the_journal_keeps_what_a_collector_has_yet_to_take() {
    let (project, collector) = refused(&["deploy 0"]);
    let down = || {
        collector.export(&project, &[], &[(503, "retry-after: 3600\r\n", b"")]).0.fails_with("503")
    };
    let lines: Vec<String> = (0..=5).map(|n| format!("deploy {n}")).collect();
    down();
    lines[1..].iter().for_each(|line| turn_over(&project, line));
    assert_eq!(collector.gets(&project, COMMAND, &[]), lines);
    turn_over(&project, "deploy 6");
    assert!(
        !folder(&project).join("3.jsonl").exists() && folder(&project).join("4.jsonl").exists()
    );

    // A collector that nobody has tried for a month holds nothing back, and is told when it returns.
    let sent = folder(&project).join("sent").read_dir().unwrap().next().unwrap().unwrap().path();
    File::open(sent)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(31 * 86_400))
        .unwrap();
    (7..=10).for_each(|n| turn_over(&project, &format!("deploy {n}")));
    let (output, posted) = collector.export(&project, &[], &[OK]);
    output.fails_with("were removed before all in them was sent");
    assert_eq!(values(&posted, COMMAND)[0], "deploy 7");
}

#[test]
fn release_1s_projects_are_sent_one_at_a_time_or_all() {
    let (project, collector) = refused(&["ls"]);
    let lines = [("other", "a"), ("project", "b"), ("other", "c")]
        .map(|(it, session)| released_line(&project, it, session));
    project.write(state(&project).join("journal.jsonl"), lines.concat());
    assert_eq!(collector.gets(&project, "session.id", &[]), ["b", "s"]);
    assert_eq!(collector.gets(&project, "session.id", &["--all"]), ["a", "c"]);
    assert_eq!(collector.gets(&project, "session.id", &["--all"]), [""; 0]);
}

#[test]
fn since_passes_over_old_lines_and_damage_stops_nothing_but_a_later_release_does() {
    let (project, collector) = refused(&["deploy old"]);
    let (output, posted) = collector.export(&project, &["--since", "2100-01-01"], &[OK]);
    assert!(posted.is_empty() && output.ok().stderr.contains("passed over 2 earlier lines"));
    append(&project, "{\"version\":1,\"ti");
    live(&project, &[bash("deploy new")]);
    append(&project, "{\"version\":2}\n");
    for expected in [&["deploy new"][..], &[]] {
        let (output, posted) = collector.export(&project, &[], &[OK]);
        output.fails_with("a later release has written");
        assert_eq!(values(&posted, COMMAND), expected);
    }
}

#[test]
fn release_2s_note_of_what_was_sent_opens_and_a_later_one_is_left_alone() {
    let (project, collector) = refused(&["ls"]);
    collector.gets(&project, COMMAND, &[]);
    let sent = folder(&project).join("sent").read_dir().unwrap().next().unwrap().unwrap().path();
    project.write(folder(&project).join("current.jsonl"), frozen("2/journal/current.jsonl"));
    project.write(&sent, frozen("2/journal/sent.json"));
    assert_eq!(collector.gets(&project, COMMAND, &[]), ["git stash", "git stash"]);

    let later = frozen("2/journal/sent.json").replace("\"version\":1", "\"version\":2");
    project.write(&sent, &later);
    collector.export(&project, &[], &[OK]).0.fails_with("a later release wrote it");
    assert_eq!(fs::read_to_string(sent).unwrap(), later);
}

#[test]
fn a_damaged_note_of_what_was_sent_holds_up_no_other_project() {
    let (mut project, collector) = refused(&["ls"]);
    collector.gets(&project, COMMAND, &[]);
    let sent = folder(&project).join("sent").read_dir().unwrap().next().unwrap().unwrap().path();
    project.write(sent, "");
    project.root = project.root.with_file_name("second");
    project.write(".harness/house-rules.toml", super::RULES);
    live(&project, &[bash("deploy second")]);
    let (output, posted) = collector.export(&project, &["--all"], &[OK]);
    output.fails_with("if you delete it");
    assert_eq!(values(&posted, COMMAND), ["deploy second"]);
}
