//! Every bound that the host sets. `docs/reference/security.md` lists them for users.

use std::time::Duration;

pub const MB: usize = 1 << 20;

/// One line of events, or one hook's input.
pub const EVENT: usize = 64 * MB;
/// One file that a policy reads, writes or checks.
pub const FILE: usize = 16 * MB;
/// All that one call stages.
pub const STAGED: usize = 64 * MB;
pub const STAGED_CHANGES: usize = 10_000;
/// What one policy remembers for one agent.
pub const STATE: usize = MB;
/// One fact or question.
pub const MESSAGE: usize = 64 << 10;
/// The facts and questions of one call.
pub const MESSAGES: usize = 64;
/// The text of one policy's verdict.
pub const VERDICT: usize = MB;
/// Any other value that leaves a component.
pub const REPLY: usize = 32 * MB;
pub const MEMORY: usize = 256 * MB;
pub const CONFIG: usize = MB;
pub const COMPONENT: usize = 128 * MB;
/// A file of the journal is full at this size.
pub const JOURNAL: usize = 4 * MB;
/// The files that each repository keeps, and the most while a collector has yet to take them.
pub const JOURNAL_FILES: u32 = 4;
pub const JOURNAL_FILES_UNSENT: u32 = 64;

/// Deadlines count CPU time, so that a busy machine raises no false alarm.
pub const EVENT_TIME: Duration = Duration::from_millis(600);
/// Added for each megabyte that a policy is handed or reads, up to a command's time.
pub const TIME_PER_MB: Duration = Duration::from_secs(1);
pub const COMMAND_TIME: Duration = Duration::from_secs(20);
/// All that `git` may take for one event.
pub const GIT_TIME: Duration = Duration::from_secs(5);
/// One run of `git` for a shared set, where nobody is there to interrupt it.
pub const FETCH_TIME: Duration = Duration::from_secs(300);
/// The settings files and the components of one shared set, each.
pub const SHARED_FILES: usize = 256;
/// How long a policy that writes waits for another.
pub const LOCK_WAIT: Duration = Duration::from_secs(4);

/// Times that policies can send an agent back to work after one prompt.
pub const SEND_BACKS: u32 = 8;
/// How long unused session state and compiled code are kept.
pub const KEPT_FOR: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The time that a policy has for an event of so many bytes.
pub fn time_for(bytes: usize) -> Duration {
    (EVENT_TIME + TIME_PER_MB.mul_f64(bytes as f64 / MB as f64)).min(COMMAND_TIME)
}

/// A call holds a here-document four times: in its input, command, changes and details.
pub fn memory_for(bytes: usize) -> usize {
    MEMORY + 4 * bytes
}
