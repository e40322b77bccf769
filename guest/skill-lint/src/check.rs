//! Runs the rules over one file.

use crate::report::Report;
use crate::rules::{self, location};
use crate::skill::Skill;

/// Reports whatever bears on loading. `None` where the file is no skill, or no text.
pub fn loading<'a>(path: &'a str, contents: &'a [u8], report: &mut Report) -> Option<Skill<'a>> {
    if let Some(name) = location::miscased_name(path) {
        let skill = Skill::read(path, contents, &mut Report::new(report.harnesses));
        if !location::is_meant_as_skill(path, skill.as_ref()) {
            return None;
        }
        location::report_case(path, &name, report);
    }
    let skill = Skill::read(path, contents, report)?;
    rules::check_loading(&skill, report);
    Some(skill)
}

/// Reports everything in the default profile.
pub fn default_profile<'a>(
    path: &'a str,
    contents: &'a [u8],
    report: &mut Report,
) -> Option<Skill<'a>> {
    let skill = loading(path, contents, report)?;
    rules::check_contents(&skill, report);
    Some(skill)
}
