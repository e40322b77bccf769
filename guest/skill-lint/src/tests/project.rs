use harness_policy::{Severity, Verdict};

use super::{Project, check, rules, skill, token};

#[test]
fn only_real_links_to_missing_files_are_broken() {
    let mut project = Project::default();
    project.write("skills/sort/my notes.md", "").write("skills/other/SKILL.md", "");
    let fine = "[a](my%20notes.md#top) [b](<my notes.md>) [c](../other/SKILL.md) [d](https://a.b/c) [e](#top) \
                [f](url) [g]({base}/x.md) `[h](no.md)`\n\n```\n[i](no.md)\n```\n<!-- [j](no.md) -->\n";
    assert_eq!(check(&mut project, skill("description: a") + fine), []);
    for broken in ["[a](gone.md)", "![a](./gone.png \"title\")", "[a][b]\n\n[b]: gone.md"] {
        assert_eq!(
            rules(&check(&mut project, skill("description: a") + broken)),
            ["broken-link"],
            "{broken}"
        );
    }
}

#[test]
fn a_secret_is_reported_and_not_repeated() {
    let findings =
        check(&mut Project::default(), skill(&format!("description: Posts #key {}", token())));
    assert_eq!(rules(&findings), ["description-cut", "secret"]);
    assert!(!format!("{findings:?}").contains(&token()));
}

#[test]
fn names_clash_only_where_one_harness_sees_both() {
    let clashes = |one: &str, other: &str| {
        let paths = [one, other].map(|root| format!("{root}/sort/SKILL.md"));
        let mut project = Project::default();
        project.write(&paths[0], skill("description: a")).write(&paths[1], skill("description: b"));
        project
            .check(&[&paths[0], &paths[1]])
            .iter()
            .filter(|finding| finding.rule == "duplicate-name")
            .count()
    };
    assert_eq!(clashes(".pi/skills", ".agents/skills"), 1);
    assert_eq!(clashes("skills/a", "skills/b"), 1);
    assert_eq!(clashes(".claude/skills", ".agents/skills"), 0);
    assert_eq!(clashes("a/.pi/skills", "b/.pi/skills"), 0);
}

#[test]
fn a_page_about_skills_is_no_skill() {
    let mut project = Project::default();
    project.write("docs/skill.md", "# Skills").write("sort/Skill.md", skill("description: a"));
    assert_eq!(rules(&project.check(&["docs/skill.md", "sort/Skill.md"])), ["file-name-case"]);
}

#[test]
fn claude_code_looks_one_level_deep() {
    let nested = ".claude/skills/lists/sort/SKILL.md";
    let mut project = Project::default();
    assert_eq!(
        rules(&project.write(nested, skill("description: a")).check(&[nested])),
        ["nested-too-deep"]
    );
    assert_eq!(project.write(".claude/skills/lists/SKILL.md", "").check(&[nested]), []);
}

#[test]
fn advice_is_a_note() {
    let text = skill("description: a\nversion: 1\nmetadata:\n  v: 1.0") + &"line\n".repeat(500);
    let findings = Project::default().write("sort/SKILL.md", text).check(&["sort/SKILL.md"]);
    assert_eq!(rules(&findings), ["unportable-field", "metadata-value", "long-body"]);
    assert!(findings.iter().all(|finding| finding.severity == Severity::Note));
}

#[test]
fn the_user_hears_once_of_what_this_harness_drops() {
    let mut project = Project::default();
    project.write(".agents/skills/lists/sort/SKILL.md", skill("description: Use for: a"));
    project.write(".codex/skills/sort/SKILL.md", skill("description: a"));
    let mut first_prompt = |harness: &str| {
        project.new_session(harness);
        project.cx.harness = harness.to_owned();
        let verdict = project.prompt("hello");
        assert_eq!(project.prompt("again"), Verdict::pass());
        verdict
    };
    let pi = first_prompt("pi");
    assert_eq!(pi.context.as_deref(), Some(""));
    assert!(
        pi.notice
            .unwrap()
            .contains(".agents/skills/lists/sort: the unquoted `description` holds a colon")
    );
    assert_eq!(first_prompt("codex"), Verdict::pass());
    assert!(
        first_prompt("claude")
            .notice
            .unwrap()
            .contains("Claude Code does not look in `.agents/skills`")
    );
}

#[test]
fn a_command_in_a_code_block_is_an_example_unless_it_is_allowed_or_its_output_is_meant() {
    for (tools, language, severity) in [
        ("Read", "md", Some(Severity::Error)),
        ("Bash(git status:*)", "md", Some(Severity::Error)),
        ("Bash(git:*) Bash(npm run:*)", "md", None),
        ("Read, Bash", "md", None),
        ("Read", "", Some(Severity::Warning)),
        ("Read", "diff", None),
    ] {
        let text = skill(&format!("description: a\nallowed-tools: {tools}"))
            + &format!("\n```{language}\nLog: !`npm run x`\n```\n");
        let findings = check(&mut Project::default(), text);
        assert_eq!(findings.first().map(|it| it.severity), severity, "{tools} {language}");
    }
}
