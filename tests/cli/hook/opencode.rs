//! OpenCode, as far as that needs no plugin to run.

use super::callers::{are_beyond_any_grant, comes_and_goes, diagnosis, replayed};
use crate::support::Project;

#[test]
fn it_is_installed_examined_guarded_and_replayed() {
    comes_and_goes("opencode", ".opencode/plugins/harness-host.ts", None);
    are_beyond_any_grant(&["opencode.json", ".opencode/plugins/a.ts", "~/.config/opencode/a.json"]);
    let events = replayed("opencode.json");
    assert!(events.starts_with("sscrcr") && events.ends_with("ccrr.s"), "{events}");

    let project = Project::new();
    project.run(&["install", "opencode"]).ok();
    assert_eq!(diagnosis(&project, "opencode", "calls harness-host"), 0);
    std::fs::remove_file(project.root.join(".opencode/harness-host/protocol.ts")).unwrap();
    assert_eq!(diagnosis(&project, "opencode", "skips our plugin"), 1);
}
