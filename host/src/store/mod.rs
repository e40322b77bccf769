//! What the host keeps on disk, and where.

pub mod claims;
pub mod disk;
mod folders;
pub mod journal;
pub mod ledger;
pub mod session;

pub use folders::{Folders, PLAIN_HARNESS_DIR, harness_dirs};
