//! End to end, through the built binary.

mod paths;
mod skill_lint;
mod support;
