use super::Hit;
use crate::ladder::Alarm;
use crate::settings::{Level, Preset};
use crate::step::Step;
use crate::window::Window;

harness_policy::rule! {
    /// Many reads and searches in a row, with nothing edited or run.
    ///
    /// The first turns after a prompt are free, and the allowance shrinks later. A review or a
    /// question looks just the same, so this is only noted, except under `strict`.
    ///
    /// Example: After its thirtieth turn, the agent reads 16 files in a row.
    ///
    /// Instead: Act on what you know, or say what you are looking for.
    pub READING_WITHOUT_ACTING = "reading-without-acting";
}

pattern_settings!(Reading {
    /// Reading is free up to this turn after the prompt: 8.
    free_turns,
    /// `earlyCount` holds up to this turn: 30, or 15 under `strict`.
    early_turns,
    /// Reads in a row in the early turns: 24, or 12 under `strict`.
    early_count,
    /// Reads in a row after the early turns: 16, or 6 under `strict`.
    count,
});

impl Reading {
    pub(super) fn find(&self, preset: Preset, window: &Window, step: &Step) -> Option<Hit> {
        let limit = if step.turn <= self.free_turns.unwrap_or(8) {
            return None;
        } else if step.turn <= self.early_turns.unwrap_or(preset.pick(30, 15)) {
            self.early_count.unwrap_or(preset.pick(24, 12))
        } else {
            self.count.unwrap_or(preset.pick(16, 6))
        };
        if window.looks < limit {
            return None;
        }
        let message =
            format!("{} reads in a row with nothing done, last `{}`", window.looks, step.label);
        let advice = "Act on what you know, or say what you are looking for.";
        Alarm::new(READING_WITHOUT_ACTING, message, step, advice)
            .at(preset.pick(Level::Note, Level::Alarm))
    }
}
