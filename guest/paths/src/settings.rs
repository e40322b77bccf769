use harness_policy::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Paths {
    /// The folder that holds all runs, as `<client>/<skill>/<run id>/`.
    #[schemars(extend("format" = "path"))]
    pub root: String,
    /// Folders where evidence gets lost.
    #[schemars(extend("format" = "path"))]
    pub stray_places: Vec<String>,
    /// The folder of the old `<task>-evidence` folders, and of the links that stand in for them.
    #[schemars(extend("format" = "path"))]
    pub legacy_dir: String,
    /// Whether to block an agent's writes to `blockedPlaces` while a task is active.
    pub block_writes: bool,
    /// The folders that `blockWrites` guards.
    #[schemars(extend("format" = "path"))]
    pub blocked_places: Vec<String>,
}

impl Default for Paths {
    fn default() -> Self {
        Self {
            root: "~/projects".into(),
            stray_places: vec!["/tmp".into(), "~/Public".into(), "~/Downloads".into()],
            legacy_dir: "/tmp".into(),
            block_writes: false,
            blocked_places: vec!["~/Public".into(), "~/Downloads".into()],
        }
    }
}

impl Paths {
    pub fn check_places(&self) -> Result<()> {
        let places = [("root", &self.root), ("legacyDir", &self.legacy_dir)]
            .into_iter()
            .chain(self.stray_places.iter().map(|place| ("strayPlaces", place)))
            .chain(self.blocked_places.iter().map(|place| ("blockedPlaces", place)));
        for (setting, place) in places {
            let unexpanded =
                place.starts_with(['$', '~']) && !format!("{place}/").starts_with("~/");
            if unexpanded || place.trim().trim_matches('/').is_empty() {
                return Err(format!(
                    "`{setting}` cannot be {place:?}: name a folder below `/`, `~/` or the workspace"
                )
                .into());
            }
        }
        Ok(())
    }
}
