//! Tests a policy natively, in a workspace that lives in memory.
//!
//! A call is read by the host's own code, and an event reaches the policy only if its manifest
//! subscribes to it. Each method of [`Workspace`] calls one hook and gives the policy's own verdict.
//!
//! The rest is left to `harness-host policy test`, which runs the built component in the host:
//! grants, limits, what a decision comes to at each event, the `mc-ready` that a shell line raises,
//! and the check of a file that a tool has written.

mod calls;
pub(crate) mod fake_host;
mod fake_repo;
pub(crate) mod folders;
mod routing;
mod workspace;

pub use calls::{edit, read, search, shell, tool, write};
pub use fake_host::Question;
pub use workspace::Workspace;
