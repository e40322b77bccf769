//! Readers of the text formats that several bundled policies share.
