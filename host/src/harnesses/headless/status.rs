//! Whether each provider could start a run, for `doctor`.

use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

use super::{Provider, UNSUPPORTED, providers, unsupported};
use crate::harnesses::doctor::{Check, Status};
use crate::process;
use crate::store::Folders;

const DEADLINE: Duration = Duration::from_secs(20);

/// No provider is needed for hooks to work, so none of these is a problem.
pub fn examine(folders: &Folders) -> Vec<Check> {
    let mut checks: Vec<Check> = thread::scope(|scope| {
        let asked: Vec<_> =
            providers().into_iter().map(|it| scope.spawn(|| it.status(folders))).collect();
        asked.into_iter().filter_map(|answer| answer.join().ok()).collect()
    });
    checks.extend(
        UNSUPPORTED
            .map(|name| Check::new(&format!("runs: {name}"), Status::Absent, unsupported(name))),
    );
    checks
}

impl Provider {
    fn status(&self, folders: &Folders) -> Check {
        let subject = format!("runs: {}", self.name);
        let program = match self.program() {
            Ok(program) => program,
            Err(missing) => return Check::new(&subject, Status::Absent, missing.to_string()),
        };
        let keys: Vec<String> = self.capabilities.iter().map(ToString::to_string).collect();
        let message = |state| format!("{state}; supports {}", keys.join(", "));
        match (self.login_check)(folders)
            .and_then(|words| succeeds(&program, &words, &folders.home))
        {
            Some(true) => Check::new(&subject, Status::Ok, message("logged in")),
            None => Check::new(&subject, Status::Ok, message("installed, login not checked")),
            Some(false) => Check::new(&subject, Status::Absent, message("not logged in"))
                .help(self.how_to_log_in),
        }
    }
}

/// None where the program gives no answer.
fn succeeds(program: &Path, arguments: &[String], folder: &Path) -> Option<bool> {
    let mut command = Command::new(program);
    command.args(arguments).current_dir(folder);
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Some(process::within(DEADLINE, &mut command, Child::wait).ok()?.success())
}
