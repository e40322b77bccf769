//! What the host keeps on disk, and where.

pub mod allowances;
pub mod claims;
pub mod disk;
mod folders;
pub mod journal;
pub mod ledger;
pub mod session;
pub mod worktree;

#[cfg(feature = "cli")]
pub use folders::managed_dirs;
pub use folders::{
    Folders, PLAIN_HARNESS_DIR, harness_dir_in, harness_dirs, is_config_file, is_settings_file,
};
