use std::collections::BTreeMap;
use std::ops::Range;

use harness_policy::{Context, Finding, Result, rule};
use serde::{Deserialize, Serialize};

use crate::harness::Harness;
use crate::report::shown;
use crate::skill::{Skill, split_path};

rule! {
    /// Two skills have one name.
    ///
    /// pi keeps the first that it finds and drops the other. Copies for different harnesses, as in
    /// `.claude/skills` and `.agents/skills`, do not clash.
    ///
    /// Example: `skills/notes/SKILL.md` and `skills/old/notes/SKILL.md` both say `name: notes`.
    ///
    /// Instead: Rename or remove one.
    pub DUPLICATE_NAME = "duplicate-name";
}

/// A skill's name, and its place in the file.
#[derive(Deserialize, Serialize)]
pub struct Summary(String, Range<usize>);

impl Summary {
    pub fn of(skill: &Skill) -> Self {
        Self(
            skill.name().to_owned(),
            skill.field("name").map_or(skill.top(), |name| name.span.clone()),
        )
    }
}

pub fn check(
    cx: &Context,
    harnesses: &[Harness],
    skills: &[(String, String)],
) -> Result<Vec<Finding>> {
    let mut sorted: Vec<_> = skills.iter().collect();
    sorted.sort();
    let mut first_by_name = BTreeMap::new();
    let mut findings = Vec::new();
    for (path, summary) in sorted {
        let Some(Summary(name, span)) = serde_json::from_str(summary)? else { continue };
        let firsts = audiences(path, harnesses)
            .into_iter()
            .map(|audience| *first_by_name.entry((name.clone(), audience)).or_insert(path));
        let firsts: Vec<&String> = firsts.collect();
        if let Some(first) = firsts.into_iter().find(|first| *first != path) {
            let message = format!(
                "the name {} is also that of {}; a harness may use either",
                shown(&name),
                cx.relative(first)
            );
            findings.push(
                Finding::warning(DUPLICATE_NAME, message)
                    .path(path)
                    .at(span)
                    .help("rename or remove one"),
            );
        }
    }
    Ok(findings)
}

/// Who lists the skill: a project and a harness, or the hidden folder of some other tool. All
/// skills outside such folders count as one collection.
fn audiences<'a>(path: &'a str, harnesses: &[Harness]) -> Vec<(&'a str, &'a str)> {
    let hidden_root = path.rmatch_indices("/skills/").find_map(|(at, _)| {
        let (project, tool) = split_path(&path[..at]);
        tool.starts_with('.').then(|| (project, &path[project.len() + 1..at + "/skills".len()]))
    });
    let Some((project, root)) = hidden_root else { return vec![("", "")] };
    let readers = harnesses.iter().filter(|harness| harness.roots().contains(&root));
    readers.map(|harness| harness.title()).chain([root]).map(|reader| (project, reader)).collect()
}
