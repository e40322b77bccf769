use harness_policy::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::store::Store;

/// What the `ee` profile asks of a skill.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Standard {
    /// The skills that the profile is for, by name or folder; `*` stands for any text. Naming some turns
    /// the profile on, for those alone.
    pub skills: Vec<String>,
    /// The name of the mechanical tool.
    pub tool: String,
    /// The flags that each of the tool's commands must carry.
    pub flags: Vec<String>,
    /// The headings that a skill must have.
    pub sections: Vec<String>,
    /// What a skill must ship fixtures for. Each is a word in a fixture's path.
    pub fixtures: Vec<String>,
    /// What only the tool may touch: a folder such as `.ee/`, a file, or a product's name.
    pub stores: Vec<String>,
    /// The sections that `skill-lint output` asks of an answer.
    pub output_sections: Vec<String>,
    /// The Markdown file with the command-boundary matrix, for `skill-lint log`.
    #[schemars(extend("format" = "path"))]
    pub matrix: String,
    /// The Markdown file with the workflow table, for `skill-lint log`.
    #[schemars(extend("format" = "path"))]
    pub readme: String,
}

impl Default for Standard {
    fn default() -> Self {
        let strings = |items: &[&str]| items.iter().map(|&item| item.to_owned()).collect();
        Self {
            skills: Vec::new(),
            tool: "ee".to_owned(),
            flags: strings(&["--workspace", "--json"]),
            sections: strings(&[
                "Trigger Conditions",
                "Mechanical Command Boundary",
                "Evidence Gathering",
                "Stop/Go Gates",
                "Output Template",
                "Uncertainty Handling",
                "Privacy And Redaction",
                "Degraded Behavior",
                "Unsupported Claims",
                "Testing Requirements",
                "E2E Logging",
            ]),
            fixtures: strings(&["refusal", "degraded"]),
            stores: strings(&[".ee/", ".beads/", "FrankenSQLite", "Frankensearch", "CASS"]),
            output_sections: strings(&[
                "Decision",
                "Evidence",
                "Uncertainty",
                "Degraded State",
                "Recommended Explicit Commands",
            ]),
            matrix: "docs/command-boundary-matrix.md".to_owned(),
            readme: "README.md".to_owned(),
        }
    }
}

impl Standard {
    pub fn validate(&self) -> Result<()> {
        if self.tool.is_empty() || self.tool.contains(|c: char| c.is_whitespace() || c == '/') {
            return Err("`ee.tool` must be a program's name, without a folder or spaces".into());
        }
        let lists = [
            ("flags", &self.flags),
            ("sections", &self.sections),
            ("fixtures", &self.fixtures),
            ("stores", &self.stores),
            ("outputSections", &self.output_sections),
        ];
        match lists
            .iter()
            .find(|(_, items)| items.iter().any(|item| !item.contains(char::is_alphanumeric)))
        {
            Some((name, _)) => {
                Err(format!("`ee.{name}` has an item with no letter or digit").into())
            }
            None => Ok(()),
        }
    }

    pub fn stores(&self) -> impl Iterator<Item = Store<'_>> {
        self.stores.iter().map(|store| Store::new(store))
    }

    /// Whether `skills` names a skill that goes by any of these.
    pub fn names(&self, aliases: &[&str]) -> bool {
        let mut patterns = self.skills.iter().map(|it| {
            it.trim_start_matches("./").trim_end_matches("/SKILL.md").trim_end_matches('/')
        });
        patterns.any(|pattern| aliases.iter().any(|alias| fits(pattern, alias)))
    }
}

fn fits(pattern: &str, text: &str) -> bool {
    let Some((head, tail)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = tail.rsplit_once('*').unwrap_or(("", tail));
    let inner = text.strip_prefix(head).and_then(|rest| rest.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle.split('*').try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))
        })
        .is_some()
}
