//! The report on past sessions.
