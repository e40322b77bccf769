//! A project and a home of its own for each test, and the built binary run in them.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::OnceLock;

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_harness-host");

/// A path in this repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// The policy in `guest/probe`, which does what its input says, however hostile.
pub fn probe() -> &'static Path {
    static BUILT: OnceLock<PathBuf> = OnceLock::new();
    BUILT.get_or_init(|| {
        let folder = std::env::var_os("HARNESS_HOST_GUEST_DIR")
            .map_or_else(|| repository("guest/target"), PathBuf::from);
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args([
            "build",
            "--quiet",
            "--release",
            "--target",
            "wasm32-wasip2",
            "--package",
            "probe",
            "--target-dir",
        ]);
        assert!(cargo.arg(&folder).current_dir(repository("guest")).status().unwrap().success());
        folder.join("wasm32-wasip2/release/probe.wasm")
    })
}

pub struct Project {
    _folder: TempDir,
    pub home: PathBuf,
    /// The workspace, marked by `.git`.
    pub root: PathBuf,
    /// Shared between tests unless changed, so that each component is compiled once.
    pub cache: PathBuf,
}

#[derive(Debug)]
pub struct Output {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    pub fn of(command: &mut Command, input: impl AsRef<[u8]>) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input));
            child.wait_with_output().unwrap()
        });
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, 0, "{self:#?}");
        self
    }

    /// Exit code 1, with this on stderr.
    #[track_caller]
    pub fn fails_with(self, cause: &str) -> Self {
        assert!(self.code == 1 && self.stderr.contains(cause), "expected {cause:?}: {self:#?}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// The rules of a verdict's or a report's findings, in order.
pub fn rules(verdict: &Value) -> Vec<&str> {
    verdict["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["rule"].as_str().unwrap())
        .collect()
}

pub fn lines(events: &[Value]) -> String {
    events.iter().map(|event| format!("{event}\n")).collect()
}

impl Project {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [home, root] =
            ["home", "project"].map(|name| folder.path().canonicalize().unwrap().join(name));
        fs::create_dir_all(&home).unwrap();
        fs::create_dir_all(root.join(".git")).unwrap();
        Self {
            _folder: folder,
            home,
            root,
            cache: Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
        }
    }

    /// Writes a file, by a path from the workspace or an absolute one.
    pub fn write(&self, path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, path: impl AsRef<Path>) -> String {
        fs::read_to_string(self.root.join(path)).unwrap()
    }

    /// Writes the user's configuration, which needs no trust.
    pub fn configure(&self, config: Value) {
        self.write(self.home.join(".config/harness-host/config.json"), format!("{config:#}"));
    }

    /// The binary in the workspace, with nothing of this machine's environment but `PATH`.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.command_within(&[]);
        command.args(arguments);
        command
    }

    /// As `command`, started by a program that takes it as its last arguments.
    pub fn command_within(&self, wrapper: &[&str]) -> Command {
        let words = [wrapper, &[BINARY]].concat();
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(&self.root).env_clear();
        command.env("HOME", &self.home).env("XDG_CACHE_HOME", &self.cache).env("USER", "tester");
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Output {
        self.pipe(arguments, "")
    }

    pub fn pipe(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Output {
        Output::of(&mut self.command(arguments), input)
    }

    /// The verdicts of `run`, which changes nothing.
    #[track_caller]
    pub fn replay(&self, events: &[Value]) -> Vec<Value> {
        self.pipe(&["run", "--json", "-"], lines(events)).ok().json_lines()
    }

    /// A live host.
    pub fn serve(&self) -> Server {
        Server::start(&mut self.command(&["serve"]))
    }
}

pub struct Server {
    pub child: Child,
    replies: BufReader<ChildStdout>,
}

impl Server {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        Self { replies: BufReader::new(child.stdout.take().unwrap()), child }
    }

    pub fn send(&mut self, message: Value) -> Value {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
        let mut reply = String::new();
        self.replies.read_line(&mut reply).unwrap();
        serde_json::from_str(&reply).unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
