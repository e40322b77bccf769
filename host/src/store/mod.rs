//! What the host keeps on disk, and where.

pub mod claims;
pub mod disk;
pub mod journal;
mod place;
pub mod session;

pub use place::Place;
