//! The checks of a project with a `package.json`.

use serde_json::Value;

use super::{Tools, any_exists, read};

/// Bare `npx` may fetch a namesake of the tool.
pub const NPM: &str = "npx --no-install ";
pub const PNPM: &str = "pnpm exec ";
pub const YARN: &str = "yarn run ";
pub const BUN: &str = "bun run ";

struct Manager {
    name: &'static str,
    locks: &'static [&'static str],
    launcher: &'static str,
    test: &'static str,
}

const MANAGERS: [Manager; 4] = [
    Manager { name: "npm", locks: &[], launcher: NPM, test: "npm test --" },
    Manager { name: "pnpm", locks: &["pnpm-lock.yaml"], launcher: PNPM, test: "pnpm test" },
    Manager { name: "yarn", locks: &["yarn.lock"], launcher: YARN, test: "yarn test" },
    Manager { name: "bun", locks: &["bun.lock", "bun.lockb"], launcher: BUN, test: "bun run test" },
];
/// Each package, and its command.
const LINTERS: [(&str, &str); 3] =
    [("@biomejs/biome", "biome check ."), ("eslint", "eslint ."), ("oxlint", "oxlint")];
const TEST_RUNNERS: [(&str, &str); 2] = [("vitest", "vitest run"), ("jest", "jest")];
const TYPE_SCRIPTS: [&str; 3] = ["typecheck", "type-check", "check-types"];
/// A script with one of these edits the work, or never ends.
const NO_CHECK: [&str; 5] = ["--fix", "--write", "--apply", "--watch", "--watchAll"];
/// And so does one of these tools with its word.
const NO_CHECK_WITH: [(&str, &str); 5] =
    [("tsc", "-w"), ("prettier", "-w"), ("vitest", "-w"), ("vitest", "watch"), ("mocha", "-w")];
/// How far scripts that run other scripts are followed.
const MOST_NESTED: u8 = 4;
/// In the stand-in that `npm init` writes.
const NO_TESTS: &str = "no test specified";

struct Package(Value);

impl Package {
    fn read() -> Option<Self> {
        Some(Self(serde_json::from_str(&read("package.json")?).ok()?))
    }

    fn has(&self, name: &str) -> bool {
        ["dependencies", "devDependencies"].iter().any(|kind| self.0[kind].get(name).is_some())
    }

    fn check_script(&self, name: &str) -> Option<&str> {
        self.script_within(name, MOST_NESTED)
    }

    fn script_within(&self, name: &str, depth: u8) -> Option<&str> {
        let script = self.0["scripts"][name].as_str()?;
        let is_check = script.split([';', '&', '|']).all(|command| {
            let words: Vec<&str> = command.split_whitespace().collect();
            let has = |word| words.contains(&word);
            let runs_no_check = |pair: &[&str]| {
                pair[0] == "run"
                    && self.0["scripts"][pair[1]].is_string()
                    && depth
                        .checked_sub(1)
                        .and_then(|left| self.script_within(pair[1], left))
                        .is_none()
            };
            !(NO_CHECK.into_iter().any(has)
                || NO_CHECK_WITH.into_iter().any(|(tool, word)| has(tool) && has(word))
                || words.windows(2).any(runs_no_check))
        });
        (is_check && !script.contains(NO_TESTS)).then_some(script)
    }

    fn manager(&self) -> &'static Manager {
        let named = self.0["packageManager"].as_str().and_then(|it| it.split('@').next());
        let chosen = MANAGERS.iter().find(|manager| Some(manager.name) == named);
        chosen.or_else(|| MANAGERS.iter().find(|it| any_exists(it.locks))).unwrap_or(&MANAGERS[0])
    }
}

pub fn has_package(name: &str) -> bool {
    Package::read().is_some_and(|package| package.has(name))
}

/// Only `-b` follows references; without it, a root that has no files of its own always passes.
fn has_references() -> bool {
    let config = read("tsconfig.json").unwrap_or_default();
    let mut lines = config.lines().filter(|line| !line.trim_start().starts_with("//"));
    lines.any(|line| line.contains("\"references\""))
}

pub fn tsc() -> String {
    if has_references() { "tsc -b" } else { "tsc --noEmit --skipLibCheck" }.to_owned()
}

pub fn find() -> Option<Tools> {
    let package = Package::read()?;
    let manager = package.manager();
    let tool = |command: &str| format!("{}{command}", manager.launcher);
    let script = |name: &str| format!("{} run {name}", manager.name);
    let installed = |tools: &[(&str, &str)]| -> Vec<String> {
        tools.iter().filter(|(name, _)| package.has(name)).map(|(_, it)| tool(it)).collect()
    };

    let lint_script = package.check_script("lint");
    let mut lint = lint_script.map_or_else(|| installed(&LINTERS), |_| vec![script("lint")]);
    if !lint_script.is_some_and(|script| script.contains("prettier")) {
        lint.extend(installed(&[("prettier", "prettier --check .")]));
    }

    let checks_nothing = |script: &str| {
        let follows = script.contains(" -b") || script.contains("--build");
        let names_config = script.contains(" -p") || script.contains("--project");
        script.contains("tsc") && !follows && !names_config && has_references()
    };
    let svelte = package.has("svelte-check").then_some("check");
    let own = TYPE_SCRIPTS.into_iter().chain(svelte);
    let mut own = own.filter(|it| package.check_script(it).is_some_and(|it| !checks_nothing(it)));
    let compiler = || {
        let vue = if package.has("vue-tsc") { "vue-" } else { "" };
        any_exists(&["tsconfig.json"]).then(|| tool(&format!("{vue}{}", tsc())))
    };
    let types = own.next().map(script).or_else(compiler).into_iter().collect();

    let tests = match package.check_script("test") {
        Some(_) => vec![manager.test.to_owned()],
        None => installed(&TEST_RUNNERS),
    };
    Some(Tools { preset: None, lint, types, tests })
}
