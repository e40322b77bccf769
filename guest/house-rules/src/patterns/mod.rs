//! The four languages of a rule's values.

pub mod command;
pub mod glob;
pub mod name;
mod options;
mod spellings;
pub mod text;
