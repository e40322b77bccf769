//! Runs the manual's commands.
