use std::borrow::Cow;

use harness_policy::{Finding, rule};
use policy_common::text::{self, BOM};

use crate::harness::Fates;
use crate::harness::Harness::{Copilot, OpenCode};
use crate::report::Report;

rule! {
    /// The file is not UTF-8.
    ///
    /// Codex drops a skill for one stray byte. No harness reads UTF-16, which Windows PowerShell
    /// writes by default.
    ///
    /// Example: A skill with the word "café" is saved as Latin-1.
    ///
    /// Instead: Save the file as UTF-8, without a byte order mark.
    pub NOT_UTF8 = "not-utf8";

    /// The file starts with a UTF-8 byte order mark.
    ///
    /// Codex then finds no frontmatter.
    ///
    /// Example: The file was saved as "UTF-8 with BOM", and begins with the bytes EF BB BF.
    ///
    /// Instead: Remove the mark, as `--fix` does.
    pub BYTE_ORDER_MARK = "byte-order-mark";
}

/// The file's text, of the file's own length. `None` for UTF-16.
pub fn decode<'a>(contents: &'a [u8], report: &mut Report) -> Option<Cow<'a, str>> {
    const HELP: &str = "save the file as UTF-8, without a byte order mark";
    if matches!(contents, [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..])
    {
        let finding = Finding::error(NOT_UTF8, "the file is UTF-16, not UTF-8");
        report.spec_fault(Fates::UNREADABLE.and(&[Copilot, OpenCode]), finding.at(0..0).help(HELP));
        return None;
    }
    let text = text::decode(contents).map(Cow::Borrowed).unwrap_or_else(|error| {
        let message = format!("the byte 0x{:02X} is not UTF-8", contents[error.offset]);
        let finding = Finding::error(NOT_UTF8, message).at(error.offset..error.offset + 1);
        report.loader_fault(Fates::CODEX_DROPS, finding.help(HELP));
        let mut text = String::with_capacity(contents.len());
        for chunk in contents.utf8_chunks() {
            text.push_str(chunk.valid());
            text.extend(chunk.invalid().iter().map(|_| '?'));
        }
        Cow::Owned(text)
    });
    let marks = 0..text.len() - text.trim_start_matches(BOM).len();
    if !marks.is_empty() {
        let fates = if marks.len() == BOM.len() { Fates::CODEX_DROPS } else { Fates::UNREADABLE };
        let finding =
            Finding::error(BYTE_ORDER_MARK, "the file starts with a byte order mark (BOM)");
        report.loader_fault(fates, finding.at(marks.clone()).help(HELP).fix(marks, ""));
    }
    Some(text)
}
