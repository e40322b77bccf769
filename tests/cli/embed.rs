use std::fs;
use std::path::Path;
use std::process::Command;

use crate::support::{BINARY, Output, Project, repository};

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
    const INNER: &str = "EMBEDDED_IN_TOKIO";
    // The library reads the user's folders from the environment, so it gets a process of its own.
    if std::env::var_os(INNER).is_none() {
        let project = crate::probing::project(serde_json::json!({}));
        let mut inner = std::process::Command::new(std::env::current_exe().unwrap());
        inner.arg("an_async_embedder").env_clear().env(INNER, "1").env("HOME", &project.home);
        inner.env("XDG_CACHE_HOME", &project.cache).current_dir(&project.root);
        return assert!(
            crate::support::Output::of(&mut inner, "").ok().stdout.contains("1 passed")
        );
    }
    let verdict = tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let mut host = harness_host::Host::open(harness_host::Options::default()).unwrap();
        host.handle(&crate::probing::call("print; panic").try_into().unwrap())
    });
    assert_eq!(verdict.findings[0].rule, "policy-failed");
}
