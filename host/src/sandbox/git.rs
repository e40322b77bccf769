//! Asks `git`, within a time limit, taking no lock and running no program that the repository configures.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use crate::{limits, process, text};

/// What git printed; `None` where it quietly said no. An error says why there is no answer.
pub type Answer = Result<Option<Arc<[u8]>>, String>;

type Question = (PathBuf, Vec<String>);

/// The answers of one event, which all its policies share, as they do its time.
#[derive(Default)]
pub struct Git(Mutex<(HashMap<Question, Answer>, Duration)>);

impl Git {
    pub fn ask(&self, folder: &Path, arguments: &[&str]) -> Answer {
        let (answers, spent) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let question = (folder.to_owned(), arguments.iter().map(|&word| word.to_owned()).collect());
        let answer = answers.entry(question).or_insert_with(|| {
            let began = Instant::now();
            let answer = run(folder, arguments, limits::GIT_TIME.saturating_sub(*spent));
            *spent += began.elapsed();
            answer
        });
        answer.clone()
    }

    /// The answer's parts between zero bytes, or its one line.
    pub fn fields(&self, folder: &Path, arguments: &[&str]) -> Result<Vec<String>, String> {
        let printed = self.ask(folder, arguments)?.unwrap_or_default();
        let printed = String::from_utf8_lossy(printed.strip_suffix(b"\n").unwrap_or(&printed));
        Ok(printed.split_terminator('\0').map(str::to_owned).collect())
    }

    /// Each setting's scope, key and value. A later one overrides an earlier.
    pub fn settings(&self, folder: &Path) -> Result<Vec<[String; 3]>, String> {
        let fields = self.fields(folder, &["config", "--list", "--show-scope", "-z"])?;
        let setting = |[scope, entry]: &[String; 2]| {
            let (key, value) = entry.split_once('\n').unwrap_or((entry, "true"));
            [scope, key, value].map(str::to_owned)
        };
        Ok(fields.as_chunks().0.iter().map(setting).collect())
    }

    /// Options that turn the repository's own filters off. `status` would run them on changed files.
    pub fn without_filters(&self, folder: &Path) -> Result<Vec<String>, String> {
        let mut options = Vec::new();
        for [scope, key, _] in self.settings(folder)? {
            if let Some((filter, _)) = key.rsplit_once('.').filter(|_| key.starts_with("filter."))
                && matches!(scope.as_str(), "local" | "worktree")
            {
                let off = |key| format!("--config-env={filter}.{key}={EMPTY}");
                options.extend(["clean", "process", "required"].map(off));
            }
        }
        Ok(options)
    }
}

/// Also keeps a partial clone from fetching.
const EMPTY: &str = "GIT_ALLOW_PROTOCOL";

fn run(folder: &Path, arguments: &[&str], time: Duration) -> Answer {
    let mut git = Command::new("git");
    git.args(["--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor="])
        .args(arguments);
    git.current_dir(folder).env(EMPTY, "").env("LC_ALL", "C");
    // A git hook that runs us has these set for its own repository.
    for variable in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        git.env_remove(variable);
    }
    git.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let ran = process::within(time, &mut git, |child| {
        let (stdout, stderr) = (child.stdout.take(), child.stderr.take());
        let complaint = std::thread::spawn(|| stderr.map(std::io::read_to_string));
        let mut printed = Vec::new();
        stdout.map(|it| it.take(limits::FILE as u64 + 1).read_to_end(&mut printed)).transpose()?;
        if printed.len() > limits::FILE {
            return Err(std::io::Error::other(format!(
                "it printed more than {} MB",
                limits::FILE / limits::MB
            )));
        }
        Ok((child.wait()?, printed, complaint.join().ok().flatten().and_then(Result::ok)))
    });
    let (status, printed, complaint) =
        ran.map_err(|error| format!("git gave no answer: {error}"))?;
    match status.code() {
        Some(0) => Ok(Some(printed.into())),
        // A broken git exits with 1 too, and that must not read as "nothing has changed".
        Some(1) if arguments.contains(&"--quiet") => Ok(None),
        _ => Err(format!("git failed: {}", text::one_line(&complaint.unwrap_or_default(), 200))),
    }
}
