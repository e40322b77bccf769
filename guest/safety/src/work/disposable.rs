//! Build output, caches and temporary files.

use std::collections::BTreeSet;

use harness_policy::repo::{Changes, FileState};
use harness_policy::{Context, files};

use crate::call::Call;
use crate::secrets;
use crate::words::{below, fits, is_among, name, upwards};

const TEMPORARY_PLACES: &str = "/tmp /private/tmp /var/tmp /private/var/tmp /var/folders \
    /private/var/folders /dev/shm /var/cache /var/lib/apt/lists ~/.cache ~/Library/Caches ~/.npm \
    ~/.cargo/registry ~/.gradle/caches ~/.m2/repository ~/Library/Developer/Xcode/DerivedData";

/// Only tools write these.
const MADE_BY_TOOLS: &str = "node_modules __pycache__ .*_cache .*-cache .cache .next .nuxt .turbo \
    .svelte-kit .astro .vite .angular .gradle .dart_tool .tox .nox .venv .nyc_output .coverage \
    .hypothesis .ipynb_checkpoints .eslintcache *.egg-info *.pyc *.pyo *.o *.class *.tsbuildinfo \
    .DS_Store Thumbs.db *.swp";
/// Folders of output, unless git tracks what is in them.
const OUTPUT_FOLDERS: &str = "build _build .build dist dist-* out .output target obj coverage \
    htmlcov tmp .tmp temp venv _site cmake-build-* test-results playwright-report storybook-static \
    DerivedData";
const OUTPUT_FILES: &str = "*.tmp *.temp *.bak *.orig *.rej *~ *.log *.pid *.out *.prof *.pprof \
    *.test *.exe *.so *.dylib *.a *.whl *-wal *-shm coverage.{xml,json,html,txt} lcov.info *.lock \
    *-lock.json *-lock.yaml";
/// Folders of output, if git ignores them.
const IGNORED_FOLDERS: &str = "bin lib libs pkg vendor deps gen generated __generated__ public site \
    static env log logs cache *build* *dist* *-out output artifacts reports release Release debug \
    Debug Pods bower_components .yarn .pnpm-store .terraform .docusaurus .expo .vercel .wrangler \
    .serverless .bundle .eggs .stack-work bazel-*";
/// Ignored files that no build makes again.
const PRECIOUS_FILES: &str =
    "*.local *.local.* local_* *.db *.sqlite *.sqlite3 *.md *.csv *.sql *.ipynb";

/// When a path may be lost, by its name. Strongest last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Disposable {
    Never,
    IfIgnored,
    UnlessTracked,
    Always,
}

impl Disposable {
    /// A folder's path ends with `/`. Only the names below `top` count.
    pub fn of(call: &Call, path: &str, top: &str) -> Self {
        let inside = below(path, top).unwrap_or(path).trim_end_matches('/');
        let (last, names) = (name(path), || inside.split('/'));
        let mut outside_source = names().take_while(|name| *name != "src");
        if names().any(|name| fits(name, MADE_BY_TOOLS))
            || call.is_listed(path, &call.settings.disposable)
        {
            Self::Always
        } else if secrets::is_secret_file(call, path) {
            Self::Never
        } else if outside_source.any(|name| fits(name, OUTPUT_FOLDERS)) || fits(last, OUTPUT_FILES)
        {
            Self::UnlessTracked
        } else if names().any(|name| fits(name, IGNORED_FOLDERS) || fits(name, OUTPUT_FOLDERS))
            || !path.ends_with('/') && !fits(last, PRECIOUS_FILES)
        {
            Self::IfIgnored
        } else {
            Self::Never
        }
    }

    /// Whether only its folder's name makes a file output, and git tracks other files there.
    pub fn is_among_source(call: &Call, path: &str, top: &str) -> bool {
        let mut inside = upwards(path).take_while(|it| it.len() > top.len());
        let folder = inside.find(|it| fits(name(it), OUTPUT_FOLDERS));
        folder.filter(|it| *it != path && !fits(name(path), OUTPUT_FILES)).is_some_and(|folder| {
            let mut known = call.source_folders.borrow_mut();
            *known.entry(folder.to_owned()).or_insert_with(|| holds_tracked(top, folder))
        })
    }
}

/// A file that git lists neither as untracked nor as ignored is tracked. A `.gitkeep` does not count.
fn holds_tracked(top: &str, folder: &str) -> bool {
    const MAX_FOLDERS: usize = 200;
    let mut folders = vec![folder.to_owned()];
    let Ok(listed) = Changes::around(top).within(&folders).with_ignored().list() else {
        return false;
    };
    let loose =
        listed.iter().filter(|it| matches!(it.state, FileState::Untracked | FileState::Ignored));
    let loose: BTreeSet<&str> = loose.map(|it| it.path.trim_end_matches('/')).collect();
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = folders.pop() else { break };
        for entry in files::list_dir(&folder).unwrap_or_default() {
            let path = format!("{folder}/{}", entry.name);
            if fits(&entry.name, ".* README*") || loose.contains(path.as_str()) {
                continue;
            } else if !entry.is_dir() {
                return true;
            }
            folders.push(path);
        }
    }
    false
}

/// A project or a home that lies in `/tmp` is not temporary, nor is what holds one.
pub fn is_temporary(cx: &Context, path: &str) -> bool {
    let is_in = |place: &str| {
        let place = cx.absolute(place);
        let is_near = |own: &str| {
            below(own, &place).is_some() && below(path, own).or(below(own, path)).is_some()
        };
        below(path, &place).is_some() && !is_near(&cx.workspace) && !is_near(&cx.home)
    };
    TEMPORARY_PLACES.split(' ').any(is_in) || is_temporary_word(path)
}

/// A path that only the shell can expand, and that is sure to be a temporary one.
pub fn is_temporary_word(word: &str) -> bool {
    let from_variable = word.find('$').map_or("", |at| &word[at + 1..]);
    let (variable, rest) = from_variable.split_once('/').unzip();
    let variable = variable.unwrap_or(from_variable);
    let variable = variable.trim_start_matches('{').split([':', '}']).next().unwrap_or_default();
    // Were the variable empty, `$TMPDIR/*` would be `/*`.
    let is_anchored =
        rest.is_none_or(|it| it.starts_with(|c: char| c.is_alphanumeric() || c == '.'));
    let is_given = is_among(variable, "TMPDIR TMP TEMP RUNNER_TEMP XDG_RUNTIME_DIR") && is_anchored;
    let is_made = word.contains("$(mktemp") || word.contains("`mktemp");
    (is_made || is_given) && !word.split('/').any(|name| name == "..")
}
