//! End to end, through the built binary.

mod hook;
mod install;
mod mcp;
mod paths;
mod pipeline;
mod skill_lint;
mod drift;
mod support;
