//! End to end, through the built binary.

mod support;
