//! Rules that many repositories share.
