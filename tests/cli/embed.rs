use std::fs;
use std::path::Path;
use std::process::Command;

use harness_host::{Decision, Host, Options};
use serde_json::json;

use crate::probing;
use crate::support::{BINARY, Output, Project, repository};

fn options(project: &Project) -> Options {
    Options::default()
        .workspace(&project.root)
        .home(&project.home)
        .cache_dir(project.cache.join("harness-host"))
}

#[test]
fn the_embedding_example_tells_the_model_what_the_binary_would() {
    let example = Path::new(BINARY).with_file_name("examples").join("embed");
    assert!(example.exists(), "`cargo test` builds the example only when it names no target");
    let project = Project::new();
    let session = fs::read(repository("examples/sessions/stuck-build.jsonl")).unwrap();
    let mut embed = Command::new(example);
    embed.current_dir(&project.root).env_clear();
    embed.env("HOME", &project.home).env("XDG_CACHE_HOME", &project.cache);
    let said = Output::of(&mut embed, &session).ok().stdout;

    let verdicts = project.pipe(&["run", "--json", "-"], &session).ok().json_lines();
    let told: Vec<_> = verdicts.iter().filter_map(|verdict| verdict["context"].as_str()).collect();
    assert!(told.iter().any(|text| text.contains("npm run build")), "{told:?}");
    for text in told {
        assert!(said.contains(&format!("to the model: {text}\n")), "{said}");
    }
}

#[test]
fn a_policy_that_prints_and_panics_does_not_take_an_async_embedder_down() {
    let project = probing::project(json!({}));
    let verdict = tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        Host::open(options(&project))
            .unwrap()
            .handle(&probing::call("print; panic").try_into().unwrap())
    });
    assert_eq!(verdict.findings[0].rule, "policy-failed");
}

#[test]
fn an_embedder_chooses_the_folders() {
    let project = Project::new();
    let (config, state) = (project.home.join("mine"), project.home.join("kept"));
    project.write(
        config.join("config.json"),
        json!({"policies": {"probe": probing::entry(json!({}))}}).to_string(),
    );
    let mut host = Host::open(options(&project).config_dir(config).state_dir(&state)).unwrap();
    assert_eq!(host.handle(&probing::call("block").try_into().unwrap()).decision, Decision::Block);
    assert!(state.join("sessions").is_dir() && !project.home.join(".local").exists());
}

#[test]
fn an_embedder_checks_files_with_or_without_the_bundled_policies() {
    let project = probing::project(json!({}));
    project.write("a.probe", "so bad");
    project.write(".claude/skills/broken/SKILL.md", "no frontmatter");
    let check = |options| Host::open(options).unwrap().check(&[&project.root]).unwrap();
    assert!(check(options(&project)).findings.iter().any(|finding| finding.policy == "skill-lint"));

    let report = check(options(&project).without_bundled());
    let [finding] = &report.findings[..] else { panic!("{report:?}") };
    let fix = &finding.fix[0];
    assert_eq!((report.files, fix.start, fix.end, fix.replacement.as_str()), (1, 3, 6, "good"));
    assert_eq!(project.read("a.probe"), "so bad");

    let missing = Host::open(options(&project)).unwrap().check(&["/no/such"]).unwrap_err();
    assert!(missing.to_string().contains("/no/such"), "{missing}");
}

#[test]
fn json_and_sarif_carry_fixes() {
    let project = probing::project(json!({}));
    project.write("a.probe", "é bad");
    let report = |format| project.run(&["check", "--format", format]).json();
    assert_eq!(
        report("json")["findings"][0]["fix"],
        json!([{"start": 3, "end": 6, "replacement": "good"}])
    );
    let change = report("sarif")["runs"][0]["results"][0]["fixes"][0]["artifactChanges"][0].take();
    assert_eq!(change["artifactLocation"]["uri"], "a.probe");
    assert_eq!(change["replacements"][0]["insertedContent"]["text"], "good");
}
