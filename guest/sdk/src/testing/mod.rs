//! Tests a policy natively, in a workspace that lives in memory.
//!
//! The fake checks no grants and routes nothing by manifest; `harness-host policy test` runs the
//! built component with both.

mod calls;
pub(crate) mod fake_host;
mod fake_repo;
mod workspace;

pub use calls::{edit, read, search, shell, tool, write};
pub use fake_host::Question;
pub use workspace::Workspace;
