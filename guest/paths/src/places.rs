//! Tells the places where evidence belongs from those where it gets lost.

use std::cell::OnceCell;

use harness_policy::{Context, files};

use crate::path;
use crate::run::{EVIDENCE, Run};
use crate::settings::Paths;
use crate::task::{LEGACY_SUFFIX, Task};

/// The settings' folders, made absolute.
pub struct Places<'a> {
    cx: &'a Context,
    pub root: String,
    /// Where the root leads, if it is a link.
    root_target: OnceCell<Option<String>>,
    pub legacy_dir: String,
    pub stray: Vec<String>,
    pub blocked: Vec<String>,
}

impl<'a> Places<'a> {
    pub fn new(settings: &Paths, cx: &'a Context) -> Self {
        let absolute = |places: &[String]| places.iter().map(|place| cx.absolute(place)).collect();
        Self {
            cx,
            root: cx.absolute(&settings.root),
            root_target: OnceCell::new(),
            legacy_dir: cx.absolute(&settings.legacy_dir),
            stray: absolute(&settings.stray_places),
            blocked: if settings.block_writes {
                absolute(&settings.blocked_places)
            } else {
                vec![]
            },
        }
    }

    /// Whether a rule could have something to say of a mention of this absolute path.
    pub fn concern(&self, path: &str) -> bool {
        self.stray.iter().chain([&self.legacy_dir]).any(|place| path::below(path, place).is_some())
            || self.spelled_from_root(path).is_some()
    }

    /// `path` as spelled from the root, if it lies there or a legacy link leads it there.
    pub fn in_root(&self, path: &str) -> Option<String> {
        self.spelled_from_root(path).or_else(|| self.spelled_from_root(&self.through_link(path)?))
    }

    fn spelled_from_root(&self, path: &str) -> Option<String> {
        let target = || self.root_target.get_or_init(|| files::stat(&self.root).ok()?.link_target);
        let rest =
            path::below(path, &self.root).or_else(|| path::below(path, target().as_ref()?))?;
        Some(format!("{}{rest}", self.root))
    }

    fn through_link(&self, path: &str) -> Option<String> {
        let rest = path::below(path, &self.legacy_dir)?.strip_prefix('/')?;
        let (name, inside) = rest.split_once('/').unwrap_or((rest, ""));
        let target = files::stat(&format!("{}/{name}", self.legacy_dir)).ok()?.link_target?;
        Some(self.cx.absolute(&format!("{target}/{inside}")))
    }

    /// The one of `places` that `path` lies in. The root is in none, and neither is a home or a
    /// workspace further down, as a container's may be in `/tmp`.
    pub fn lost_in<'p>(&self, places: &'p [String], path: &str) -> Option<&'p str> {
        let shelters = |folder: &str, place: &str| {
            path::below(path, folder).is_some()
                && path::below(folder, place).is_some_and(|rest| !rest.is_empty())
        };
        let place = places.iter().find(|place| {
            path::below(path, place).is_some()
                && !shelters(&self.cx.home, place)
                && !shelters(&self.cx.workspace, place)
        })?;
        self.in_root(path).is_none().then_some(place)
    }

    pub fn legacy_link(&self, task: &Task) -> String {
        format!("{}/{task}{LEGACY_SUFFIX}", self.legacy_dir)
    }

    /// Where a task's evidence belongs, given its runs with the last begun first.
    pub fn right_place(&self, task: Option<&Task>, runs: &[Run]) -> String {
        if let Some(run) = runs.first() {
            return format!("{}/", run.file(EVIDENCE));
        }
        let task = task.map_or_else(|| "<task>".to_owned(), Task::to_string);
        format!(
            "{}/<client>/mc-{task}/{EVIDENCE}/ (made by `harness-host paths resolve --client <client> \
             --skill mc-{task} --mc {task}`)",
            self.root
        )
    }
}
