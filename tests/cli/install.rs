//! `install`, `uninstall`, and what `doctor` can tell without a harness.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{BINARY, Output, Project, repository};

const HARNESSES: [&str; 3] = ["pi", "claude", "codex"];
const SETTINGS: &str = ".claude/settings.json";

/// Every folder and file below `root`, with a file's text.
pub fn tree(root: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let entries =
        ignore::WalkBuilder::new(root).standard_filters(false).build().map(Result::unwrap);
    entries
        .map(|entry| {
            (
                entry.path().strip_prefix(root).unwrap().to_owned(),
                fs::read_to_string(entry.path()).ok(),
            )
        })
        .collect()
}

fn read_json(project: &Project, path: &str) -> Value {
    project.read(path).trim_start_matches('\u{feff}').parse().unwrap()
}

#[test]
fn installing_twice_changes_nothing_and_uninstalling_leaves_nothing() {
    let project = Project::new();
    fs::create_dir(project.root.join(".codex")).unwrap();
    let before = tree(&project.root);
    for harness in HARNESSES {
        assert!(
            project.run(&["install", harness, "--dry-run"]).ok().stdout.contains("would create")
        );
    }
    assert_eq!(tree(&project.root), before);

    for harness in HARNESSES {
        project.run(&["install", harness]).ok();
        let once = tree(&project.root);
        assert!(project.run(&["install", harness]).ok().stdout.contains("is set up already"));
        assert!(
            project.run(&["uninstall", harness, "--dry-run"]).ok().stdout.contains("would remove")
        );
        assert_eq!(tree(&project.root), once);
    }
    for harness in HARNESSES {
        project.run(&["uninstall", harness]).ok();
    }
    assert_eq!(tree(&project.root), before);
}

#[test]
fn settings_as_people_save_them_gain_our_entries_and_come_back_byte_for_byte() {
    let theirs = r#"{"hooks": [{"type": "command", "command": "notify"}]}"#;
    for saved in [
        "".to_owned(),
        "{}".to_owned(),
        r#"{"z":1e3,"hooks":{"Stop":[]},"a":["é\u00e9",12345678901234567890123]}"#.to_owned(),
        format!(
            "{{\n\t\"hooks\": {{\n\t\t\"Stop\": [\n\t\t\t{theirs}\n\t\t]\n\t}},\n\t\"a\": [1, 2]\n}}\n"
        ),
        "\u{feff}{\r\n    \"model\": \"opus\",\r\n    \"hooks\": {}\r\n}\r\n".to_owned(),
    ] {
        let project = Project::new();
        project.write(SETTINGS, &saved);
        project.run(&["install", "claude"]).ok();
        let stop = read_json(&project, SETTINGS)["hooks"]["Stop"].take();
        assert_eq!(
            stop.as_array().unwrap().last().unwrap()["hooks"][0]["command"],
            format!(
                "command -v {BINARY} >/dev/null || exec cat >/dev/null; exec {BINARY} hook claude"
            )
        );
        project.run(&["uninstall", "claude"]).ok();
        assert_eq!(project.read(SETTINGS), saved);
    }
}

#[test]
fn codex_configuration_keeps_its_comments_and_other_servers() {
    for saved in [
        "# mine\nmodel = 'x'  # why\n\n[mcp_servers.docs]\ncommand = \"docs\"\n\n[tui]\ntheme = \"dark\"\n",
        "\u{feff}model = \"x\"\r\n",
        "mcp_servers.docs.command = \"docs\"\n",
        "# only a comment\n",
        "a = 1\r\nb = 2\nc = 3",
    ] {
        let project = Project::new();
        project.write(".codex/config.toml", saved);
        project.run(&["install", "codex"]).ok();
        let config: toml_edit::DocumentMut = project.read(".codex/config.toml").parse().unwrap();
        assert_eq!(config["mcp_servers"]["harness-host"]["command"].as_str(), Some(BINARY));
        project.run(&["uninstall", "codex"]).ok();
        assert_eq!(project.read(".codex/config.toml"), saved);
    }
}

#[test]
fn codex_servers_written_inline_gain_and_lose_ours() {
    let project = Project::new();
    project.write(".codex/config.toml", "mcp_servers = { docs = { command = \"docs\" } }\n");
    for (command, servers) in [("install", 2), ("install", 2), ("uninstall", 1)] {
        project.run(&[command, "codex"]).ok();
        let config: toml_edit::DocumentMut = project.read(".codex/config.toml").parse().unwrap();
        assert_eq!(config["mcp_servers"].as_inline_table().unwrap().len(), servers);
        assert_eq!(config["mcp_servers"]["docs"]["command"].as_str(), Some("docs"));
    }
}

#[test]
fn what_the_user_adds_later_survives_an_uninstall() {
    let project = Project::new();
    project.run(&["install", "claude"]).ok();
    let (mut settings, theirs) =
        (read_json(&project, SETTINGS), json!({"type": "command", "command": "notify"}));
    settings["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(theirs.clone());
    project.write(SETTINGS, settings.to_string());
    project.write(".claude/agents/critic.md", "edited");

    assert!(
        project
            .run(&["uninstall", "claude"])
            .ok()
            .stdout
            .contains("kept your own .claude/agents/critic.md")
    );
    assert_eq!(read_json(&project, SETTINGS), json!({"hooks": {"Stop": [{"hooks": [theirs]}]}}));
    assert_eq!(project.read(".claude/agents/critic.md"), "edited");
}

#[test]
fn a_users_own_skill_is_left_whole() {
    let project = Project::new();
    project.write(".claude/skills/harness-plan/SKILL.md", "mine");
    assert!(project.run(&["install", "claude"]).ok().stdout.contains("kept your own"));
    assert_eq!(project.read(".claude/skills/harness-plan/SKILL.md"), "mine");
    assert!(!project.root.join(".claude/skills/harness-plan/reference.md").exists());
    assert!(project.root.join(".claude/skills/harness-spec/reference.md").exists());
}

#[test]
fn settings_that_cannot_be_merged_stop_everything() {
    for (file, saved, cause) in [
        (SETTINGS, "{\n  // a comment\n}", "line 2"),
        (SETTINGS, "[]", "does not hold a JSON object"),
        (SETTINGS, r#"{"hooks": {"Stop": "x"}}"#, "`/hooks/Stop` is not a list"),
        (
            ".mcp.json",
            r#"{"mcpServers": {"harness-host": {"command": "other"}}}"#,
            "another MCP server",
        ),
    ] {
        let project = Project::new();
        project.write(file, saved);
        let before = tree(&project.root);
        project.run(&["install", "claude"]).fails_with(file).fails_with(cause);
        assert_eq!(tree(&project.root), before);
    }
}

#[test]
fn user_settings_keep_their_link_and_their_mode() {
    let project = Project::new();
    let real = project.write(project.home.join("dotfiles/claude.json"), "{\"theme\": \"dark\"}");
    fs::set_permissions(&real, Permissions::from_mode(0o600)).unwrap();
    symlink(&real, project.home.join(".claude.json")).unwrap();
    let before = tree(&project.root);

    project.run(&["install", "claude", "--user"]).ok();
    assert!(project.read(&real).contains("mcpServers") && project.home.join(SETTINGS).exists());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(tree(&project.root), before);
}

#[test]
fn a_moved_program_is_noticed_and_its_new_path_is_quoted() {
    let project = Project::new();
    project.run(&["install", "claude"]).ok();
    project.write(SETTINGS, project.read(SETTINGS).replace(BINARY, "/gone/harness-host"));
    let report = project.run(&["doctor", "claude"]);
    assert!(
        report.code == 1 && report.stdout.contains("`/gone/harness-host`, which cannot be found"),
        "{report:?}"
    );

    let folder = tempfile::Builder::new()
        .prefix("it's $here")
        .tempdir_in(env!("CARGO_TARGET_TMPDIR"))
        .unwrap();
    let moved = folder.path().join("harness-host");
    fs::hard_link(BINARY, &moved).unwrap();
    let in_shell = |line: &str, input: &str| {
        let mut shell = std::process::Command::new("/bin/sh");
        shell.args(["-c", line]).arg(&moved).current_dir(&project.root).env_clear();
        Output::of(shell.env("HOME", &project.home).env("XDG_CACHE_HOME", &project.cache), input)
            .ok()
    };
    in_shell("\"$0\" install claude", "");
    let stop = read_json(&project, SETTINGS)["hooks"]["Stop"].take();
    assert_eq!(stop.as_array().unwrap().len(), 1);
    in_shell(stop[0]["hooks"][0]["command"].as_str().unwrap(), "{}");
}

#[test]
fn a_newer_receipt_is_refused() {
    let project = Project::new();
    project.write(
        project.home.join(".local/share/harness-host/installs/user.json"),
        r#"{"version": 2, "files": 0}"#,
    );
    project.run(&["install", "pi", "--user"]).fails_with("newer harness-host");
}

#[test]
fn doctor_names_what_keeps_a_harness_from_calling() {
    let project = Project::new();
    let diagnosis = |harness, code, cause: &str| {
        let report = project.run(&["doctor", harness, "--json"]);
        assert_eq!((report.code, report.json()["ok"] == true), (code, code == 0), "{report:?}");
        assert!(report.stdout.contains(cause), "{report:?}");
    };
    diagnosis("claude", 1, "harness-host install claude");
    project.run(&["install", "claude"]).ok();
    diagnosis("claude", 0, "calls harness-host");
    project.run(&["install", "claude", "--user"]).ok();
    diagnosis("claude", 0, "more than once");
    project.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    diagnosis("claude", 1, "disableAllHooks");

    project.run(&["install", "pi"]).ok();
    diagnosis("pi", 1, "does not trust this project");
    project.write(
        project.home.join(".pi/agent/trust.json"),
        json!({project.root.to_str().unwrap(): true}).to_string(),
    );
    diagnosis("pi", 0, "calls harness-host");
    project.write(".harness/config.json", "{\"polices\": {}}");
    diagnosis("pi", 1, "polices");
}

#[test]
fn the_plugins_have_the_current_version() {
    for manifest in
        ["plugin/.claude-plugin/plugin.json", "plugin/.codex-plugin/plugin.json", "pi/package.json"]
    {
        let manifest: Value =
            fs::read_to_string(repository("integrations").join(manifest)).unwrap().parse().unwrap();
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
    }
}
