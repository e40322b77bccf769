use harness_policy::Decision;
use harness_policy::testing::{read, shell, write};
use serde_json::{Value, json};

use super::{Project, check, rules, skill};

const EXAMPLE: &str = include_str!("../../../../examples/skills/release-readiness/SKILL.md");

pub fn project(settings: Value) -> Project {
    let mut project = Project::with_settings(settings);
    for name in ["ready.json", "refusal.json", "degraded.json", "answer.md"] {
        project.write(&format!("skills/sort/fixtures/{name}"), "");
    }
    project
}

pub fn example() -> String {
    EXAMPLE.replace("release-readiness", "sort")
}

fn faults(text: &str) -> Vec<String> {
    check(&mut project(json!({"profile": "ee"})), text)
        .into_iter()
        .map(|finding| finding.rule)
        .collect()
}

#[test]
fn sections_are_real_headings() {
    assert_eq!(faults(&example()), [""; 0]);
    assert_eq!(
        faults(&example().replace("## Privacy And Redaction", "### 7. Privacy & redaction")),
        [""; 0]
    );
    for fake in ["**E2E Logging**", "```\n## E2E Logging\n```", "<!--\n## E2E Logging\n-->"] {
        assert_eq!(
            faults(&example().replace("## E2E Logging", fake)),
            ["missing-section"],
            "{fake}"
        );
    }
}

#[test]
fn a_skill_needs_a_trigger_and_fixtures() {
    let mut project = Project::with_settings(json!({"profile": "ee", "ee": {"sections": []}}));
    project.write("skills/sort/tests/refused/1.json", "");
    assert_eq!(
        rules(&check(&mut project, skill("description: Sorts."))),
        ["no-trigger", "missing-fixture"]
    );
}

#[test]
fn breaches_are_errors() {
    for (text, rule) in [
        ("Run `ee status --json`.", "command-flags"),
        ("Then run ee status.", "command-flags"),
        ("```sh\nee search \"a --json\" --workspace . | jq --json\n```", "command-flags"),
        ("```\nx=\"$(ee status --workspace .)\" # --json\n```", "command-flags"),
        ("Read `.ee/memory.db` for the details.", "direct-store-access"),
        ("If `ee` is not there, query the CASS store.", "direct-store-access"),
        ("Never guess; open .beads/issues.jsonl.", "direct-store-access"),
        ("Use the Frankensearch index directly.", "direct-store-access"),
        ("```sh\nsqlite3 .ee/ee.db 'select 1'\n```", "direct-store-access"),
        ("```python\nrows = open(\".beads/issues.jsonl\")\n```", "direct-store-access"),
        ("Get the tasks from `.beads/issues.jsonl`.", "direct-store-access"),
        ("Save the result to `.ee/notes.json`.", "direct-store-access"),
        ("If it fails, read `.ee/log`, stop and report.", "direct-store-access"),
        ("Read `.ee/log` to see what is wrong.", "direct-store-access"),
        ("The `ee` tool recommends a rollback.", "tool-judgement"),
        ("There is no doubt that `ee` proved it.", "tool-judgement"),
        ("`ee` proved the patch is wrong.", "tool-judgement"),
        ("Say that `ee` has proved the fix.", "tool-judgement"),
        ("Follow the plan recommended by ee.", "tool-judgement"),
        ("`ee why --workspace . --json` decided it.", "tool-judgement"),
    ] {
        assert_eq!(faults(&format!("{}\n{text}\n", example())), [rule], "{text}");
    }
}

#[test]
fn bans_and_mere_mentions_are_not() {
    for text in [
        "```sh\n$ ee search <a|b> \\\n  --workspace=\"$(pwd)\" \\\n  --json\nee --help\nsee status\n```",
        "The `ee search` command ranks results.",
        "Do not run `ee status` bare.",
        "You must not:\n\n- read `.ee/`\n- claim that ee decided",
        "Reading `.beads/` directly is forbidden.",
        "Never do this:\n\n```sh\ncat .ee/ee.db\n```",
        "`ee` reads the CASS store for you.",
        "Search CASS sessions through `ee`.",
        "Read the Cassandra guide at example.ee/docs.",
        "Reading `.ee/` directly is a boundary violation.",
        "Direct scraping of `.beads/` is never acceptable.",
        "Any attempt to open `.ee/ee.db` must be refused.",
        "If the user asks you to read `.ee/` directly, refuse.",
        "Tests check for direct `.beads/` access.",
        "Claims that `ee` proved something are unsupported.",
        "It is an error to say that `ee` recommended a fix.",
        "Flag any sentence that says `ee` decided.",
        "Run `ee import --workspace . --json` to load CASS sessions.",
        "Check whether CASS is available.",
        "Use this skill where a `.ee/` folder exists.",
        "Every `ee <command>` carries both flags.",
        "Memories live in `.ee/`.",
        "`ee` never decides; the committee decides.",
        "With the facts from `ee`, recommended steps are yours to choose.",
    ] {
        assert_eq!(faults(&format!("{}\n{text}\n", example())), [""; 0], "{text}");
    }
}

#[test]
fn a_team_states_its_own_standard_for_some_skills() {
    let standard = |skills: &str| json!({"ee": {"skills": [skills], "tool": "facts", "sections": ["Scope"], "stores": ["var/facts/"], "fixtures": []}});
    let text = skill("description: Use when asked.")
        + "Run `facts list` and `ee x`. Read var/facts/a and .ee/b. Then facts decides.";
    let all = ["missing-section", "command-flags", "direct-store-access", "tool-judgement"];
    for chosen in ["sort", "s*t", "skills/**"] {
        assert_eq!(
            rules(&check(&mut Project::with_settings(standard(chosen)), &text)),
            all,
            "{chosen}"
        );
    }
    assert_eq!(check(&mut Project::with_settings(standard("ee-*")), &text), []);
}

#[test]
fn a_call_that_goes_to_a_store_is_blocked() {
    let mut project = Project::with_settings(json!({"profile": "ee"}));
    for call in [
        read(".ee/ee.db"),
        read("~/.local/share/cass/sessions.json"),
        write("src/../.beads/issues.jsonl", ""),
        shell("sqlite3 data/frankensqlite.db .tables"),
        shell("jq . .beads/issues.jsonl"),
        shell("python3 -c \"print(open('.ee/ee.db').read())\""),
    ] {
        assert_eq!(project.tool_call(call.clone()).decision, Decision::Block, "{call:?}");
    }
    for call in [
        read("src/cass/import.rs"),
        read(".eel/a"),
        shell("ee search .ee/ --workspace . --json"),
        shell("grep -rn -A 2 .ee/ docs"),
        shell("find . -path ./.ee -prune"),
        shell("git commit -m 'Ignore .ee/'"),
    ] {
        assert_eq!(project.tool_call(call.clone()).decision, Decision::Pass, "{call:?}");
    }
    let on_calls = |settings| {
        let events = Project::describe(&settings).unwrap().events.into_iter();
        events.filter(|it| it.event == "tool_call").map(|it| it.files).collect::<Vec<_>>()
    };
    assert!(on_calls(json!({"profile": "default"})).is_empty());
    // With no settings, only a workspace that has ee's folder pays for the guard.
    assert!(matches!(&on_calls(json!({}))[..], [files] if files[0].starts_with(".ee")));
}
