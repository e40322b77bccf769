use super::Hit;
use crate::ladder::Alarm;
use crate::settings::{Level, Preset};
use crate::step::Step;
use crate::window::Window;

harness_policy::rule! {
    /// Search after search finds nothing.
    ///
    /// What is sought is elsewhere, or has another name. Making sure that old names are gone looks
    /// just the same, so this is only noted, except under `strict`.
    ///
    /// Example: Eight greps in a row, for `getTotal`, `calcTotal`, `sumCart` and so on, find
    /// nothing.
    ///
    /// Instead: List the folder, or read its entry point.
    pub FRUITLESS_SEARCH = "fruitless-search";
}

pattern_settings!(FruitlessSearch {
    /// Searches in a row that find nothing: 8.
    count,
});

impl FruitlessSearch {
    pub(super) fn find(&self, preset: Preset, window: &Window, step: &Step) -> Option<Hit> {
        let count = window.empty_searches;
        if count < self.count.unwrap_or(8) {
            return None;
        }
        let message = format!("{count} searches in a row found nothing, last `{}`", step.label);
        let advice = "List the folder or read its entry point instead of guessing names.";
        Alarm::new(FRUITLESS_SEARCH, message, step, advice)
            .at(preset.pick(Level::Note, Level::Alarm))
    }
}
