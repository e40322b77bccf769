//! Whether each provider could start a run, for `doctor`.

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};

use super::{ALL, CURSOR_IS_UNSUPPORTED, Provider};
use crate::harness::doctor::{Check, Status};
use crate::jobs::TICK;
use crate::store::Place;

const DEADLINE: Duration = Duration::from_secs(20);

/// No provider is needed for hooks to work, so none of these is a problem.
pub fn examine(place: &Place) -> Vec<Check> {
    let mut checks: Vec<Check> = thread::scope(|scope| {
        let asked = ALL.map(|provider| scope.spawn(|| provider.status(place)));
        asked.into_iter().filter_map(|answer| answer.join().ok()).collect()
    });
    checks.push(Check::new("runs: cursor", Status::Absent, CURSOR_IS_UNSUPPORTED));
    checks
}

impl Provider {
    fn status(&self, place: &Place) -> Check {
        let subject = format!("runs: {}", self.name());
        let program = match self.program() {
            Ok(program) => program,
            Err(missing) => return Check::new(&subject, Status::Absent, missing.to_string()),
        };
        let keys: Vec<&str> = self.capabilities.iter().map(|it| it.key()).collect();
        let message = |state| format!("{state}; supports {}", keys.join(", "));
        match (self.login_check)(place).and_then(|words| succeeds(&program, &words, &place.home)) {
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
    command.args(arguments).current_dir(folder).process_group(0);
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok()?;
    let began = Instant::now();
    while began.elapsed() < DEADLINE {
        if let Some(status) = child.try_wait().ok()? {
            return Some(status.success());
        }
        thread::sleep(TICK);
    }
    let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    let _ = child.wait();
    None
}
