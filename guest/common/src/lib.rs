//! Readers of the text formats that several bundled policies share.
//!
//! Every span is a range of bytes in the text that was passed in. Each reader passes over a leading
//! byte order mark and takes CRLF, so a span can go straight into a finding.

pub mod frontmatter;
pub mod git;
pub mod hash;
pub mod markdown;
pub mod outcome;
pub mod prose;
pub mod secrets;
pub mod spelling;
pub mod text;
pub mod time;
pub mod yaml;
