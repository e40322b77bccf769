//! End to end, through the built binary.

mod completions;
mod embed;
mod hook;
mod install;
mod mcp;
mod gates;
mod paths;
mod pipeline;
mod skill_lint;
mod drift;
mod authoring;
mod check;
mod config;
mod contract;
mod faults;
mod model;
mod paths;
mod probing;
mod run;
mod support;
mod toolchains;
