use super::Hit;
use crate::activity::Activity;
use crate::ladder::Alarm;
use crate::settings::{Level, Preset};
use crate::step::Step;
use crate::window::Window;

harness_policy::rule! {
    /// The same call keeps giving the same result.
    ///
    /// Running `make` a fourth time, with nothing edited, cannot end differently. Reads may come in
    /// between, and times, ids and addresses in the result may differ. Under `strict`, any three
    /// identical calls in a row count, whatever they return.
    pub REPETITION = "repetition";
}

pattern_settings!(Repetition {
    /// Identical calls: 4, or 3 under `strict`.
    count,
});

impl Repetition {
    pub(super) fn find(&self, preset: Preset, window: &Window, step: &Step) -> Option<Hit> {
        let count = match preset {
            Preset::Tuned if step.activity == Activity::Wait => return None,
            Preset::Tuned => window.repeats(),
            Preset::Strict => window.streak(|earlier| earlier.call == step.call),
        };
        if count < self.count.unwrap_or(preset.pick(4, 3)) {
            return None;
        }
        let (call, advice) =
            (&step.label, "Running it again will not help; change something first.");
        let message = match preset {
            Preset::Tuned if step.failed() => format!("`{call}` failed the same way {count} times"),
            Preset::Tuned => format!("`{call}` gave the same result {count} times"),
            Preset::Strict => format!("`{call}` ran {count} times in a row"),
        };
        Alarm::new(REPETITION, message, step, advice).at(Level::Alarm)
    }
}
