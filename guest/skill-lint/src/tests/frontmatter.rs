//! The outcomes here are those of the real pi, Codex and Claude Code on the same frontmatter.

use harness_policy::Severity;
use policy_common::{frontmatter, text};
use proptest::prelude::*;
use serde_json::json;

use super::{PATH, Project, check, rules, skill};

const PI: &str = "pi will not load the skill";
const CODEX: &str = "Codex will not load the skill";
const BOTH: &str = "pi and Codex will not load the skill";
const ALL: &str =
    "pi and Codex will not load the skill, and Claude Code will list it without its description";
const SPEC: &str = "this breaks the Agent Skills specification";

#[test]
fn one_fault_gives_one_error_with_its_line_and_harnesses() {
    let long = format!("description: {}", "é".repeat(1025));
    for (fields, rule, line, outcome) in [
        ("description: Use for: lists", "unquoted-colon", 3, PI),
        ("description: Use\n  Triggers: lists", "unquoted-colon", 4, ALL),
        ("description:\n  Use for: lists", "unquoted-colon", 4, ALL),
        ("description: `sort` lists", "unquoted-value", 3, PI),
        ("description: **Sorts** lists", "unquoted-value", 3, BOTH),
        ("description: a\nargument-hint: [a [b]]", "unquoted-value", 4, PI),
        ("description: \"say \"hi\" now\"", "broken-quotes", 3, ALL),
        ("description: \"never closed\nlicense: MIT", "broken-quotes", 3, ALL),
        ("description: Posts to #news\n  and more", "description-cut", 3, ALL),
        ("description:Sorts", "invalid-yaml", 3, ALL),
        ("description:\u{a0}Sorts", "invalid-yaml", 3, ALL),
        ("description: a\n  author: Ada King", "invalid-yaml", 4, ALL),
        ("description: a\nwrapped", "invalid-yaml", 4, ALL),
        ("description: a\n  license: MIT", "invalid-yaml", 4, ALL),
        ("description: a\nmetadata:\n\ta: b\n\tc: d", "tab-indent", 5, BOTH),
        ("description: a\ndescription: b", "duplicate-key", 4, BOTH),
        ("description: a\nlicense: a\nlicense: b", "duplicate-key", 5, PI),
        ("description: a\u{92}b", "unportable-yaml", 3, CODEX),
        ("description: a\n\t\nlicense: b", "unportable-yaml", 4, CODEX),
        ("description: a\nmetadata:\n  a: [\n    b\n]", "unportable-yaml", 7, PI),
        ("description: a\nmetadata: text", "invalid-metadata", 4, CODEX),
        ("description: 123", "description-not-text", 3, PI),
        ("description: [a, b]", "description-not-text", 3, ALL),
        ("description:", "missing-description", 3, ALL),
        ("license: MIT", "missing-description", 1, ALL),
        ("description: a\ncompatibility: [a]", "invalid-compatibility", 4, SPEC),
        (&long, "description-too-long", 3, SPEC),
    ] {
        for text in [skill(fields), skill(fields).replace('\n', "\r\n")] {
            let mut findings = check(&mut Project::default(), &text);
            findings.retain(|finding| finding.severity == Severity::Error);
            assert_eq!(rules(&findings), [rule], "{text}");
            assert_eq!(findings[0].message.rsplit_once("; ").unwrap().1, outcome, "{text}");
            assert_eq!(
                text::line_number(&text, findings[0].span.unwrap().start as usize),
                line,
                "{text}"
            );
        }
    }
}

#[test]
fn what_every_harness_loads_is_left_alone() {
    for fields in [
        "description: See http://a.b/c, C# and <50 items",
        "description: >\n  Use for: lists # all of them",
        "description: \"Sorts\n  lists\" # why",
        "description: a\u{feff}b",
        "description: yes",
        "description: a\n  # why\n#license: MIT",
        "description: a # harness-host-ignore name-mismatch",
        "description: a\nallowed-tools: Bash(git:*), Read\nargument-hint: <a> [b]",
        "description: a\nmetadata: {\n  \"a\": \"b\"\n}",
        "description: a\nmetadata:\ncompatibility:",
        "description: &text a\nlicense: *text",
    ] {
        assert_eq!(check(&mut Project::default(), skill(fields)), [], "{fields}");
    }
    let text = skill("description: a").replace("sort", "技能");
    assert_eq!(Project::default().write("技能/SKILL.md", text).check(&["技能/SKILL.md"]), []);
}

#[test]
fn a_fault_does_not_hide_the_next() {
    let text = format!("\u{feff}\n{}", skill("description: Use for: a\nauthor: @me\nmetadata: b"))
        .replace("sort", "Sort");
    let expected = [
        "byte-order-mark",
        "blank-first-line",
        "unquoted-colon",
        "unquoted-value",
        "invalid-name",
        "invalid-metadata",
    ];
    assert_eq!(rules(&check(&mut Project::default(), text)), expected);
}

#[test]
fn a_fault_of_a_harness_that_does_not_matter_is_a_note() {
    let text = format!("\u{feff}{}", skill("description: Use for: a"));
    let errors =
        |harness: &str| check(&mut Project::with_settings(json!({"harnesses": [harness]})), &text);
    assert_eq!(rules(&errors("pi")), ["unquoted-colon"]);
    assert_eq!(rules(&errors("codex")), ["byte-order-mark"]);
    assert_eq!(errors("claude"), []);
}

fn fixed(text: &str) -> String {
    let mut edits: Vec<_> =
        check(&mut Project::default(), text).into_iter().flat_map(|finding| finding.fix).collect();
    edits.sort_by_key(|edit| std::cmp::Reverse(edit.span.start));
    let mut text = text.to_owned();
    for edit in edits {
        text.replace_range(edit.span.start as usize..edit.span.end as usize, &edit.replacement);
    }
    text
}

#[test]
fn a_fix_changes_only_the_fault() {
    for (before, after) in [
        ("description: Use for: é  ", "description: \"Use for: é\"  "),
        ("description: Say \"it's\": C:\\x #1", "description: 'Say \"it''s\": C:\\x #1'"),
        ("description: Posts to #news", "description: \"Posts to #news\""),
        ("description: To #news\n  and more", "description: \"To #news\n  and more\""),
        ("description: To\n  #news or\n  #help", "description: \"To\n  #news or\n  #help\""),
        (
            "description: For\n  example: a list of names",
            "description: \"For\n  example: a list of names\"",
        ),
        ("description: #1 sorter", "description: \"#1 sorter\""),
        (
            "description: Use for: a\n  and b\n\nlicense: c",
            "description: \"Use for: a\n  and b\"\n\nlicense: c",
        ),
        (
            "description: a\nargument-hint: [a] [b] # why",
            "description: a\nargument-hint: \"[a] [b]\" # why",
        ),
        ("description: a\nmetadata:\n\ta: b", "description: a\nmetadata:\n  a: b"),
    ] {
        for line_end in ["\n", "\r\n"] {
            let after = skill(after).replace('\n', line_end);
            assert_eq!(
                fixed(&format!("\u{feff}\n{}", skill(before)).replace('\n', line_end)),
                after
            );
            assert_eq!(check(&mut Project::default(), after), []);
        }
    }
}

#[test]
fn bombs_are_refused() {
    let levels = (1..30).map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9)));
    let bomb = format!("a0: &a0 [x]\n{}", levels.collect::<String>());
    for fields in
        [bomb, format!("a: {}", "[".repeat(50_000)), format!("a: {}", "b".repeat(300_000))]
    {
        assert_eq!(rules(&check(&mut Project::default(), skill(&fields))), ["yaml-limit"]);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 500, rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_mended_description_is_whole(text in "Use (a|é|: |:| #|\"|'|\\\\|\\[|, | b){1,8}c") {
        let (fields, _) = frontmatter::parse(&fixed(&skill(&format!("description: {text}")))).unwrap();
        prop_assert_eq!(fields.get("description").unwrap().as_str(), Some(text.as_str()));
    }

    #[test]
    fn any_text_gives_findings_inside_it(
        text in "(---\n|\u{feff})?(é|a|description|name|metadata|: |:|- |\n|\n  |\r\n|\r|\t| |#|\\[|\\]|\\{|\\}|\"|'|\\||&a |\\*a|\n---\n|`|```\n|ee |\\.ee/|\\(|\\)|\\\\|<|\u{feff}|read |run ){0,24}"
    ) {
        let mut project = Project::with_settings(json!({"profile": "ee"}));
        for text in [skill(&text), skill("description: a") + &text, text.clone()] {
            for finding in project.write(PATH, &text).check(&[PATH]) {
                for span in finding.span.into_iter().chain(finding.fix.iter().map(|edit| edit.span)) {
                    prop_assert!(text.get(span.start as usize..span.end as usize).is_some());
                }
            }
        }
        prop_assert!(project.command("output", json!({"file": text})).is_ok(), "the answer is read");
    }
}
