//! Reads one commit of another repository, through the user's own `git`. Nothing is checked out, so none of the
//! repository's filters or hooks can run.

use std::io::{self, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use tempfile::TempDir;

use super::file::SharedSet;
use crate::{limits, process, text};

/// A git hook that runs us has these set for its own repository.
const OF_ANOTHER_REPOSITORY: [&str; 6] = [
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
];

pub struct Commit {
    scratch: TempDir,
    pub id: String,
}

impl Commit {
    pub fn fetch(SharedSet { url, rev }: &SharedSet) -> Result<Self> {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
        let mut commit = Self { scratch, id: String::new() };
        commit.git(&["init", "--quiet", "--bare", "--template="], "")?;
        let fetch = |options: &[&str], what: &[&str]| {
            let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
            commit.git(&[&fetch, options, &["--", url], what].concat(), "")
        };
        let resolve = |name: &str| {
            let name = format!("{name}^{{commit}}");
            commit.git(&["rev-parse", "--verify", "--end-of-options", &name], "")
        };
        let is_hash = rev.len() >= 7 && rev.bytes().all(|digit| digit.is_ascii_hexdigit());
        let id = match fetch(&["--depth=1"], &[rev]) {
            Ok(_) => resolve("FETCH_HEAD")?,
            // A server knows no abbreviation, and may refuse a commit that is no branch's tip.
            Err(_) if is_hash => {
                fetch(&[], &["refs/heads/*:refs/all/heads/*", "refs/tags/*:refs/all/tags/*"])?;
                resolve(rev).ok().with_context(|| format!("it has no commit {rev}"))?
            }
            // A plain web server cannot leave the history out.
            Err(error) if error.to_string().contains("shallow") => {
                fetch(&[], &[rev]).and_then(|_| resolve("FETCH_HEAD"))?
            }
            Err(error) => return Err(error),
        };
        commit.id = String::from_utf8(id)?.trim().to_owned();
        Ok(commit)
    }

    /// What is in a folder; nothing where there is none.
    pub fn entries(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let inside = format!("{}/", folder.display());
        let names = self.git(&["ls-tree", "--name-only", "-z", &self.id, "--", &inside], "")?;
        Ok(String::from_utf8_lossy(&names).split_terminator('\0').map(PathBuf::from).collect())
    }

    /// A file of at most `limit` bytes. A link is followed within the commit, and never out of it.
    pub fn read(&self, path: &Path, limit: usize) -> Result<Vec<u8>> {
        let (name, missing) = (path.display().to_string(), "is not a file in the repository");
        ensure!(
            !name.contains('\n') && !name.starts_with(['/', '~']) && !path.starts_with(".."),
            "{name} {missing}"
        );
        let question = format!("{}:{name}\n", self.id);
        let found = self.git(&["cat-file", "--batch-check", "--follow-symlinks"], &question)?;
        let found = String::from_utf8_lossy(&found);
        let [id, "blob", size] = found.trim().split(' ').collect::<Vec<_>>()[..] else {
            bail!("{name} {missing}");
        };
        ensure!(
            size.parse().is_ok_and(|size: usize| size <= limit),
            "{name} is larger than the limit of {} MB",
            limit / limits::MB
        );
        self.git(&["cat-file", "blob", "--end-of-options", id], "")
    }

    fn git(&self, arguments: &[&str], input: &str) -> Result<Vec<u8>> {
        let mut git = Command::new("git");
        git.args(["-c", "maintenance.auto=false", "-c", "gc.auto=0"]).args(arguments);
        git.current_dir(self.scratch.path()).env("GIT_DIR", self.scratch.path());
        git.env("LC_ALL", "C");
        for variable in OF_ANOTHER_REPOSITORY {
            git.env_remove(variable);
        }
        git.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let talk = |child: &mut Child| -> io::Result<_> {
            // A git that has ended says why on stderr.
            let _ = child.stdin.take().map(|mut stdin| stdin.write_all(input.as_bytes()));
            let (stdout, stderr, mut printed) = (child.stdout.take(), child.stderr.take(), vec![]);
            let complaint = std::thread::spawn(|| stderr.map(io::read_to_string));
            stdout.map(|mut it| it.read_to_end(&mut printed)).transpose()?;
            Ok((child.wait()?, printed, complaint.join().ok().flatten().and_then(Result::ok)))
        };
        // Only a program in the terminal's foreground can ask for a password, and a person can interrupt it.
        let ran = match io::stdin().is_terminal() {
            true => git.spawn().and_then(|mut child| talk(&mut child)),
            false => process::within(limits::FETCH_TIME, git.env("GIT_TERMINAL_PROMPT", "0"), talk),
        };
        let (status, printed, complaint) = ran.context("cannot run git")?;
        ensure!(status.success(), "git: {}", text::one_line(&complaint.unwrap_or_default(), 400));
        Ok(printed)
    }
}
