use super::Hit;
use crate::ladder::Alarm;
use crate::settings::{Level, Preset};
use crate::step::Step;
use crate::window::Window;

harness_policy::rule! {
    /// One region of a file is edited over and over.
    ///
    /// Making the very same edit a third time means that it was undone twice, and is an alarm.
    /// Refining a region with different edits is ordinary work, and is only noted. Under `strict`,
    /// any second edit of a region counts.
    ///
    /// Example: The agent changes `<` to `<=` in one line, changes it back, and so on, until it
    /// makes the first edit a third time.
    ///
    /// Instead: Work out what the code has to do before editing it again.
    pub REWORK = "rework";
}

pattern_settings!(Rework {
    /// Edits of one region: 3, or 2 under `strict`.
    count,
});

impl Rework {
    pub(super) fn find(&self, preset: Preset, window: &Window, step: &Step) -> Option<Hit> {
        if !step.is_edit() {
            return None;
        }
        let (limit, call) = (self.count.unwrap_or(preset.pick(3, 2)), &step.label);
        let advice = "Work out what this code has to do before you edit it again.";
        let count = window.same_edits();
        if count >= limit {
            let message = format!("`{call}` made the same edit {count} times");
            // The error that the edits are after says more than the edit does.
            let failure = window.recent(4).iter().rfind(|step| step.failed());
            return Alarm::new(REWORK, message, failure.unwrap_or(step), advice).at(Level::Alarm);
        }
        let count = step.region_edits;
        if count < limit {
            return None;
        }
        let message = format!("`{call}` edited one region {count} times");
        Alarm::new(REWORK, message, step, advice).at(preset.pick(Level::Note, Level::Alarm))
    }
}
