//! What a line throws away, and how much of that is saved nowhere.

mod discards;
mod disposable;
mod removals;
mod saved;

pub use discards::{Discard, discard};
pub use disposable::{Disposable, is_temporary};
pub use removals::{Removal, Target, removals};
pub use saved::{AtRisk, Saved};
