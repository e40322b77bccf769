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
