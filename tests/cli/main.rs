//! End to end, through the built binary.

mod paths;
mod support;
