//! End to end, through the built binary.

mod authoring;
mod check;
mod completions;
mod config;
mod contract;
mod drift;
mod embed;
mod faults;
mod gates;
mod hook;
mod install;
mod jobs;
mod layout;
mod mcp;
mod model;
mod paths;
mod pipeline;
mod probing;
mod released;
mod run;
mod skill_lint;
mod snapshots;
mod stays_on;
mod support;
mod toolchains;
mod wiki;
