use harness_policy::{Finding, files, rule};

use crate::harness::{CLAUDE_ROOT, Fate, Fates, Harness, SHARED_ROOT};
use crate::report::{Report, shown};
use crate::skill::{FILE_NAME, Skill, split_path};

rule! {
    /// The file's name is not `SKILL.md`, letter for letter.
    ///
    /// Most harnesses do not see `skill.md` on Linux, even if it works on its author's Mac.
    ///
    /// Example: `.claude/skills/notes/skill.md`
    ///
    /// Instead: Rename it `SKILL.md`. Where the file system ignores case, use `git mv`.
    pub FILE_NAME_CASE = "file-name-case";

    /// A skill lies deeper in a skills folder than a harness looks.
    ///
    /// Claude Code and Gemini CLI look one level deep, and Codex six.
    ///
    /// Example: `.claude/skills/release/notes/SKILL.md`
    ///
    /// Instead: Move or link its folder to `.claude/skills/notes`.
    pub NESTED_TOO_DEEP = "nested-too-deep";

    /// A skill in `.agents/skills` has no copy or link in `.claude/skills`.
    ///
    /// pi and Codex read the shared folder, and Claude Code does not.
    ///
    /// Example: `.agents/skills/notes/` is a skill, and there is no `.claude/skills/notes`.
    ///
    /// Instead: Link it: `ln -s ../../.agents/skills/notes .claude/skills/notes`.
    pub SHARED_FOLDER = "shared-folder";
}

/// The file's name as its folder lists it, where that is not `SKILL.md`.
///
/// On a file system that ignores case, the path that was asked for proves nothing.
pub fn miscased_name(path: &str) -> Option<String> {
    let (folder, asked) = split_path(path);
    if asked != FILE_NAME {
        return Some(asked.to_owned());
    }
    files::stat(&format!("{folder}/skill.md")).ok()?;
    let names: Vec<_> = files::list_dir(folder).ok()?.into_iter().map(|entry| entry.name).collect();
    let is_listed = names.iter().any(|name| name == FILE_NAME);
    names.into_iter().find(|name| !is_listed && name.eq_ignore_ascii_case(FILE_NAME))
}

/// Whether a `skill.md` is meant as a skill, and is not just a page about skills.
pub fn is_meant_as_skill(path: &str, skill: Option<&Skill>) -> bool {
    let folder = split_path(path).0;
    let has_real_one = files::list_dir(folder)
        .is_ok_and(|entries| entries.iter().any(|entry| entry.name == FILE_NAME));
    let has_name = skill.is_some_and(|skill| skill.field("name").is_some());
    !has_real_one && (has_name || split_path(folder).0.ends_with("/skills"))
}

pub fn report_case(path: &str, name: &str, report: &mut Report) {
    let finding = Finding::error(
        FILE_NAME_CASE,
        format!("the file is named {}, not `{FILE_NAME}`", shown(name)),
    );
    // In the shared folder, pi takes any Markdown file for a skill.
    let fates = Fates { pi: Fate::Drops.unless(path.contains(SHARED_ROOT)), ..Fates::UNSEEN };
    report.spec_fault(fates, finding.at(0..0).help(format!("rename it to `{FILE_NAME}`")));
}

pub fn check(skill: &Skill, report: &mut Report) {
    if !report.harnesses.contains(&Harness::Claude) {
        return;
    }
    let is_absent = |project: &str, below: &str| {
        files::stat(&format!("{project}{CLAUDE_ROOT}/{below}"))
            .is_err_and(|error| error.is_not_found())
    };
    let name = skill.folder_name();
    if let Some((project, below)) = skill.folder().rsplit_once(CLAUDE_ROOT)
        && let Some((group, _)) = below.strip_prefix('/').and_then(|below| below.split_once('/'))
    {
        // A skill inside a skill is a template, and a plugin's skills are found through its manifest.
        let excuses =
            [format!("{group}/{FILE_NAME}"), format!("{group}/.claude-plugin"), name.to_owned()];
        if excuses.iter().all(|path| is_absent(project, path)) {
            let finding = Finding::error(
                NESTED_TOO_DEEP,
                format!("the skill is more than one level below `{CLAUDE_ROOT}`"),
            );
            let finding =
                finding.at(skill.top()).help(format!("move or link it to `{CLAUDE_ROOT}/{name}`"));
            report.loader_fault(Fates::CLAUDE_DROPS, finding);
        }
    } else if let Some((project, _)) = skill.folder().rsplit_once(SHARED_ROOT)
        && is_absent(project, name)
    {
        let finding =
            Finding::note(SHARED_FOLDER, format!("Claude Code does not look in `{SHARED_ROOT}`"));
        report.add(
            finding.at(skill.top()).help(format!("link the skill from `{CLAUDE_ROOT}/{name}`")),
        );
    }
}
