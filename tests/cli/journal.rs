//! The journal, added up and exported.
