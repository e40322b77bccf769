//! The machine's own layer.
