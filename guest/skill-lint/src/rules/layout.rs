//! Faults in how a skills folder is laid out. No one file shows them, and `check` may never reach the file.

use std::collections::BTreeSet;

use harness_policy::files::{self, Entry};
use harness_policy::{Context, Finding, rule};

use super::ignore_files::IgnoreFiles;
use super::location::NESTED_TOO_DEEP;
use crate::harness::Harness::{self, Codex, Copilot, Gemini, Pi};
use crate::harness::{ROOTS, listed};
use crate::report::{Report, shown};
use crate::skill::{FILE_NAME, Skill, split_path};
use crate::walk;

rule! {
    /// `SKILL.md` is itself a link.
    ///
    /// Codex follows a link to a folder, and passes over a link to a file.
    ///
    /// Example: `.agents/skills/notes/SKILL.md` is a link to `docs/notes.md`.
    ///
    /// Instead: Give the skill a folder with a real `SKILL.md`, and link that folder.
    pub LINKED_FILE = "linked-file";

    /// A link in a skills folder leads nowhere.
    ///
    /// No harness says that the skill is gone.
    ///
    /// Example: `.claude/skills/notes` is a link to `../../skills/notes`, which was renamed.
    ///
    /// Instead: Mend or remove the link.
    pub DANGLING_LINK = "dangling-link";

    /// An ignore file inside a skills folder hides the skill.
    ///
    /// pi obeys `.gitignore`, `.ignore` and `.fdignore` there. It does not read the project's own `.gitignore`.
    ///
    /// Example: `.agents/skills/.gitignore` has the line `notes/`, and `.agents/skills/notes/` is a
    /// skill.
    ///
    /// Instead: Move that pattern to the project's own `.gitignore`.
    pub IGNORED_SKILL = "ignored-skill";

    /// The skill lies in a folder whose name starts with a dot.
    ///
    /// Of the harnesses that search subfolders, only OpenCode looks into those.
    ///
    /// Example: `.agents/skills/.drafts/notes/SKILL.md`
    ///
    /// Instead: Take the dot from the folder's name, if the skill is to be used.
    pub HIDDEN_FOLDER = "hidden-folder";

    /// A skill is a `NAME.md` in a skills folder, and not `NAME/SKILL.md`.
    ///
    /// Only pi loads that, and only from `.pi/skills`.
    ///
    /// Example: `.claude/skills/notes.md`, with a `description` in its frontmatter.
    ///
    /// Instead: Move it to `.claude/skills/notes/SKILL.md`.
    pub FLAT_FILE = "flat-file";
}

/// How many folders below its skills folder a harness finds a skill, where that is limited.
const DEPTHS: [(Harness, usize); 2] = [(Codex, 6), (Gemini, 1)];

/// Reports the faults below one of a project's `ROOTS`, and gives the folder names of the skills without any.
pub fn check(cx: &Context, project: &str, root: &str, report: &mut Report) -> Vec<String> {
    let (top, mut ignores, mut sound) =
        (format!("{project}{root}"), IgnoreFiles::default(), Vec::new());
    let readers: Vec<Harness> =
        Harness::ALL.into_iter().filter(|it| it.roots().contains(&root)).collect();
    let harnesses = report.harnesses;
    walk::folders_below(&top, |folder, entries| {
        let below = format!("{}/", &folder[top.len()..])[1..].to_owned();
        ignores.add(folder, &below, entries);
        let (before, skill) = (report.findings.len(), walk::skill_among(entries));
        let mut fault = |entry: &Entry, droppers: &[Harness], mut finding: Finding| {
            let hit = Harness::ALL.into_iter().filter(|it| {
                droppers.contains(it) && readers.contains(it) && harnesses.contains(it)
            });
            if let Some(names) = listed(&hit.map(Harness::title).collect::<Vec<_>>()) {
                finding.message += &format!("; {names} will not load the skill");
                report.add(finding.path(format!("{folder}/{}", entry.name)).at(0..0));
            }
        };
        let Some(file) = skill else {
            for entry in entries {
                if let Some(target) =
                    entry.link_target.as_ref().filter(|_| entry.kind == files::EntryKind::Missing)
                {
                    let finding = Finding::warning(
                        DANGLING_LINK,
                        format!(
                            "the link leads to {}, which is not there",
                            shown(cx.relative(target))
                        ),
                    );
                    fault(entry, &Harness::ALL, finding.help("mend or remove the link"));
                } else if below.is_empty() && is_flat_skill(folder, entry) {
                    let name = &entry.name[..entry.name.len() - ".md".len()];
                    let finding = Finding::warning(FLAT_FILE, "the skill has no folder of its own");
                    fault(
                        entry,
                        if root == Pi.roots()[0] { &[] } else { &Harness::ALL },
                        finding.help(format!("move it to `{name}/{FILE_NAME}`")),
                    );
                }
            }
            return;
        };
        if file.link_target.is_some() {
            let finding = Finding::error(LINKED_FILE, format!("`{FILE_NAME}` is a link"));
            fault(file, &[Codex], finding.help("link the skill's folder instead"));
        }
        if let Some(hidden) = below.split('/').find(|name| name.starts_with('.')) {
            let finding =
                Finding::warning(HIDDEN_FOLDER, format!("{} is a hidden folder", shown(hidden)));
            fault(
                file,
                &[Pi, Codex, Copilot, Gemini],
                finding.help("take the dot from its name, if the skill is to be used"),
            );
        }
        let depth = below.matches('/').count();
        let too_shallow: Vec<Harness> =
            DEPTHS.into_iter().filter(|(_, most)| depth > *most).map(|(it, _)| it).collect();
        let finding =
            Finding::error(NESTED_TOO_DEEP, format!("the skill is {depth} levels below `{root}`"));
        fault(file, &too_shallow, finding.help("move it up"));
        if let Some(by) = ignores.hiding(&format!("{below}{}", file.name)) {
            let finding = Finding::error(
                IGNORED_SKILL,
                format!("{} hides the skill", shown(cx.relative(by))),
            );
            fault(file, &[Pi], finding.help("move that pattern to the project's own .gitignore"));
        }
        sound.extend((report.findings.len() == before).then(|| split_path(folder).1.to_owned()));
    });
    sound
}

fn is_flat_skill(folder: &str, entry: &Entry) -> bool {
    let (path, name) = (format!("{folder}/{}", entry.name), entry.name.to_ascii_lowercase());
    let is_page = name.ends_with(".md") && name != "readme.md";
    is_page
        && files::read(&path).is_ok_and(|contents| {
            Skill::read(&path, &contents, &mut Report::new(&[]))
                .is_some_and(|it| it.field("description").is_some())
        })
}

/// The faults of the skills that were checked. Where those are all that a folder has without fault, it was
/// checked as a whole, and the rest count too.
pub fn check_around(
    cx: &Context,
    harnesses: &[Harness],
    checked: &[(String, String)],
) -> Vec<Finding> {
    let name = |path: &str| split_path(split_path(path).0).1.to_owned();
    let names: BTreeSet<String> = checked.iter().map(|(path, _)| name(path)).collect();
    let workspace = format!("{}/", cx.workspace);
    let mut projects = BTreeSet::from([workspace.as_str()]);
    projects.extend(
        checked
            .iter()
            .flat_map(|(path, _)| ROOTS.iter().filter_map(|root| Some(path.split_once(root)?.0))),
    );
    let mut findings = Vec::new();
    for (project, root) in
        projects.into_iter().flat_map(|project| ROOTS.map(|root| (project, root)))
    {
        let mut report = Report::new(harnesses);
        let is_whole =
            check(cx, project, root, &mut report).iter().all(|name| names.contains(name));
        let was_checked = |finding: &Finding| {
            finding.path.as_deref().is_some_and(|path| names.contains(&name(path)))
        };
        findings
            .extend(report.findings.into_iter().filter(|finding| is_whole || was_checked(finding)));
    }
    findings
}
