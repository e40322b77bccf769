//! A tool call, as the rules see it.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;

use harness_policy::{Context, Details, Invocation, ToolCall, files};
use serde_json::{Value, json};

use crate::glob::Glob;
use crate::settings::Safety;
use crate::words::{below, upwards};
use crate::work::{self, Removal};

pub struct Call<'a> {
    pub cx: &'a Context,
    pub settings: &'a Safety,
    pub tool: &'a ToolCall,
    pub runs: &'a [Invocation],
    /// One for each of `runs`.
    pub details: Vec<Details>,
    /// For each folder named like output that git was asked about, whether it tracks files there.
    pub source_folders: RefCell<BTreeMap<String, bool>>,
    removals: OnceCell<Vec<Removal>>,
}

impl<'a> Call<'a> {
    pub fn new(cx: &'a Context, settings: &'a Safety, tool: &'a ToolCall) -> Self {
        let details = tool.detailed().map(|(_, details)| details).collect();
        Self {
            cx,
            settings,
            tool,
            runs: &tool.invocations,
            details,
            source_folders: RefCell::default(),
            removals: OnceCell::new(),
        }
    }

    pub fn line(&self) -> &'a str {
        self.tool.command.as_deref().unwrap_or_default()
    }

    pub fn removals(&self) -> &[Removal] {
        self.removals.get_or_init(|| work::removals(self))
    }

    /// A word of an invocation as an absolute path.
    pub fn path(&self, run: &Invocation, word: &str) -> String {
        let start = if word.starts_with('/') { "" } else { &run.cwd };
        self.cx.absolute(&format!("{start}/{word}"))
    }

    /// A path as a message gives it.
    pub fn shown(&self, path: &str) -> String {
        match (below(path, &self.cx.workspace), below(path, &self.cx.home)) {
            (Some(rest), _) if !rest.is_empty() => rest.to_owned(),
            (None, Some(rest)) => format!("~/{rest}"),
            _ => path.to_owned(),
        }
    }

    /// Whether one of the user's globs covers a path. As in `.gitignore`, one with no slash in it
    /// is a name at any depth.
    pub fn is_listed(&self, path: &str, globs: &[String]) -> bool {
        globs.iter().any(|glob| match glob.trim_end_matches('/') {
            name if !name.contains('/') && name != "~" => {
                let inside = below(path, &self.cx.workspace).unwrap_or(path);
                Glob::of_tool(format!("/**/{name}")).covers(inside)
            }
            glob => Glob::of_tool(self.cx.absolute(glob)).covers(path),
        })
    }

    /// The strings that a tool which the host does not know in full is given under such keys.
    pub fn inputs(&self, is_wanted: fn(&str) -> bool) -> Vec<String> {
        if !matches!(self.tool.kind.as_str(), "mcp" | "other" | "web" | "search") {
            return Vec::new();
        }
        let Ok(Value::Object(fields)) = serde_json::from_str(&self.tool.input) else {
            return Vec::new();
        };
        let wanted = fields.iter().filter(|(key, _)| is_wanted(&key.to_ascii_lowercase()));
        let values = wanted.flat_map(|(_, value)| match value {
            Value::Array(items) => &items[..],
            one => std::slice::from_ref(one),
        });
        values.filter_map(|value| Some(value.as_str()?.to_owned())).collect()
    }

    /// Whether the tool's name has one of these words in it.
    pub fn is_named(&self, words: &str) -> bool {
        let name = self.tool.name.to_ascii_lowercase();
        words.split(' ').any(|word| name.contains(word))
    }
}

/// What the host makes of a line that runs in `folder`.
pub fn describe(line: &str, folder: &str) -> ToolCall {
    ToolCall::describe("bash", &json!({"command": line, "workdir": folder}))
}

/// The words as a line that the shell splits into them again.
pub fn quoted<'w>(words: impl IntoIterator<Item = &'w str>) -> String {
    let quote = |word: &str| format!("'{}'", word.replace('\'', r"'\''"));
    words.into_iter().map(quote).collect::<Vec<_>>().join(" ")
}

pub fn arguments(run: &Invocation) -> impl Iterator<Item = &str> {
    run.arguments().iter().map(String::as_str)
}

pub fn is_folder(path: &str) -> bool {
    files::stat(path).is_ok_and(|entry| entry.is_dir())
}

/// The path with each link on the way to its last name followed, as git gives it.
pub fn through_links(path: &str) -> String {
    const MAX_LINKS: usize = 8;
    let followed = |path: &String| {
        upwards(path)
            .skip(1)
            .find_map(|folder| Some(files::stat(folder).ok()?.link_target? + &path[folder.len()..]))
    };
    let steps = std::iter::successors(Some(path.to_owned()), followed);
    steps.take(MAX_LINKS).last().unwrap_or_default()
}

/// The top folder of the repository that a path is in. This starts no `git`.
pub fn repository(path: &str) -> Option<&str> {
    // An empty `.git`, such as Codex's sandbox leaves in `/tmp`, is none.
    upwards(path).find(|folder| {
        files::stat(&format!("{folder}/.git"))
            .is_ok_and(|it| it.is_file() || files::stat(&format!("{folder}/.git/HEAD")).is_ok())
    })
}
