use std::process::Command;

use crate::support::{Output, Project};

/// What bash offers for the last word of the line.
fn offered(project: &Project, line: &str) -> Vec<String> {
    let script =
        project.write("completions.bash", project.run(&["completions", "bash"]).ok().stdout);
    let complete = r#"source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        registered=$(complete -p "$1"); function=${registered#*-F }
        ${function%% *} "$1" "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        printf '%s\n' "${COMPREPLY[@]}""#;
    let mut bash = Command::new("bash");
    bash.args(["-c", complete]).arg(script).args(line.split(' '));
    Output::of(&mut bash, "").ok().stdout.lines().map(str::to_owned).collect()
}

#[test]
fn bash_completes_the_commands_of_the_host_and_of_its_policies() {
    let project = Project::new();
    for (line, word) in [
        ("harness-host expl", "explain"),
        ("harness-host check --format sa", "sarif"),
        ("harness-host skill-l", "skill-lint"),
        ("harness-host skill-lint evi", "evidence"),
        ("harness-host paths resolve --leg", "--legacy-link"),
    ] {
        assert_eq!(offered(&project, line), [word], "{line}");
    }
}

#[test]
fn every_shell_gets_a_script_whatever_the_configuration_says() {
    let project = Project::new();
    project.write(".harness/config.json", "{ not JSON");
    for shell in ["bash", "zsh", "fish", "elvish", "PowerShell"] {
        let output = project.run(&["completions", shell]).ok();
        assert!(output.stdout.contains("prune-links") && output.stderr.is_empty(), "{shell}");
    }
    project.run(&["completions", "csh"]).fails_with("possible values: bash");
}
