//! The rules' pages: each has an example and what to do instead, and examples that can be tried are true.

use serde_json::json;

use crate::support::{Project, rules};

struct Page {
    policy: String,
    rule: String,
    summary: String,
    explanation: String,
}

impl Page {
    fn example(&self) -> Option<&str> {
        let (_, rest) = self.explanation.split_once("\n\nExample: ")?;
        let (example, instead) = rest.split_once("\n\nInstead: ")?;
        (!example.trim().is_empty() && !instead.trim().is_empty()).then_some(example)
    }

    /// The example's code block, if it is in this language.
    fn block(&self, language: &str) -> Option<&str> {
        self.example()?.split_once(&format!("```{language}\n"))?.1.strip_suffix("```")
    }
}

fn with_every_policy() -> (Project, Vec<Page>) {
    let project = Project::new();
    project.configure(json!({"policies": {"safety": {}}}));
    let listed = project.run(&["explain", "--json"]).ok().json();
    let pages = listed.as_array().unwrap().iter().map(|page| {
        let [policy, rule, summary, explanation] = ["policy", "rule", "summary", "explanation"]
            .map(|key| page[key].as_str().unwrap().to_owned());
        Page { policy, rule, summary, explanation }
    });
    (project, pages.collect())
}

#[test]
fn every_rule_has_an_example_and_what_to_do_instead() {
    let (_, pages) = with_every_policy();
    let mut policies: Vec<&str> = pages.iter().map(|page| page.policy.as_str()).collect();
    policies.dedup();
    policies.sort_unstable();
    assert_eq!(policies.join(" "), "drift gates host house-rules paths pipeline safety skill-lint");

    let lacking = pages.iter().filter(|page| page.example().is_none());
    let lacking: Vec<&str> = lacking.map(|page| page.rule.as_str()).collect();
    assert!(lacking.is_empty(), "no `Example: ` and `Instead: ` paragraphs in {lacking:?}");
}

#[test]
fn a_skill_that_is_written_as_the_example_breaks_the_rule() {
    const SOUND: [&str; 2] = ["name: notes\n", "description: Use when a release is due.\n"];
    let (project, pages) = with_every_policy();
    let mut tried = 0;
    for page in pages.iter().filter(|page| page.policy == "skill-lint") {
        let skill = match (page.block("yaml"), page.block("markdown")) {
            (Some(fields), _) => {
                let kept = SOUND.into_iter().filter(|field| !fields.starts_with(&field[..4]));
                format!("---\n{}{fields}---\nList the changes.\n", kept.collect::<String>())
            }
            (_, Some(whole)) if page.example().unwrap().contains("`SKILL.md`") => whole.to_owned(),
            (_, Some(body)) => format!("---\n{}---\n{body}", SOUND.concat()),
            (None, None) => continue,
        };
        let profile = if page.summary.contains("`ee` profile") { "ee" } else { "default" };
        project.configure(json!({"policies": {"skill-lint": {"settings": {"profile": profile}}}}));
        project.write(".claude/skills/notes/SKILL.md", &skill);
        let report = project.run(&["check", "--notes", "--format", "json"]).json();
        assert!(rules(&report).contains(&page.rule.as_str()), "{}:\n{skill}{report:#}", page.rule);
        tried += 1;
    }
    assert!(tried >= 25, "only {tried} examples were tried");
}

/// Each command is an event; none is run.
#[test]
fn a_command_that_is_given_as_the_example_breaks_the_safety_rule() {
    let (project, pages) = with_every_policy();
    let mut tried = 0;
    for page in pages.iter().filter(|page| page.policy == "safety") {
        let Some(code) = page.example().and_then(|it| it.strip_prefix('`')) else { continue };
        let command = code.split('`').next();
        let call = json!({"type": "tool_call", "tool": "bash", "input": {"command": command}});
        let verdict = &project.replay(&[call])[0];
        assert!(rules(verdict).contains(&page.rule.as_str()), "{}: {verdict:#}", page.rule);
        tried += 1;
    }
    assert!(tried >= 9, "only {tried} examples were tried");
}
