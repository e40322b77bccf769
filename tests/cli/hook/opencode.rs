//! OpenCode, as far as that needs no plugin to run.

use super::callers::{are_beyond_any_grant, comes_and_goes, diagnosis, replayed};
use crate::support::{BINARY, Project};

#[test]
fn it_is_installed_examined_guarded_and_replayed() {
    comes_and_goes("opencode", ".opencode/plugins/harness-host.ts", None);
    are_beyond_any_grant(&["opencode.json", ".opencode/plugins/a.ts", "~/.config/opencode/a.json"]);
    let events = replayed("opencode.json");
    assert!(events.starts_with("sscrcr") && events.ends_with("ccrr.s"), "{events}");

    let project = Project::new();
    project.run(&["install", "opencode"]).ok();
    assert_eq!(diagnosis(&project, "opencode", "calls harness-host"), 0);
    let plugin = ".opencode/plugins/harness-host.ts";
    project.write(plugin, project.read(plugin).replace(BINARY, "/gone/harness-host"));
    assert_eq!(diagnosis(&project, "opencode", "/gone/harness-host"), 1);
}
