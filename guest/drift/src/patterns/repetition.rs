use super::Hit;
use crate::activity::Activity;
use crate::ladder::Alarm;
use crate::settings::{Level, Preset};
use crate::step::Step;
use crate::window::Window;

harness_policy::rule! {
    /// The same call keeps giving the same result.
    ///
    /// With nothing edited, another try cannot end differently. Reads may come in between, a
    /// comment, label or range in the call may differ, and so may times, ids and addresses in the
    /// result. Under `strict`, any three identical calls in a row count, whatever they return.
    ///
    /// Example: `npm run build` fails four times with the same error, and no file is edited in
    /// between.
    ///
    /// Instead: Change something first. If you are waiting, sleep between tries.
    pub REPETITION = "repetition";
}

pattern_settings!(Repetition {
    /// Identical calls: 4, or 3 under `strict`.
    count,
});

/// So many more repeats are allowed to a call that may be a poll.
const BENEFIT_OF_DOUBT: u32 = 6;
/// And to one that works and is reworded, since the new wording might have shown more.
const REWORDINGS: u32 = 2;

impl Repetition {
    pub(super) fn find(&self, preset: Preset, window: &Window, step: &Step) -> Option<Hit> {
        let (count, allowance) = match (preset, step.activity) {
            (Preset::Tuned, Activity::Wait) if step.doubtful_poll => {
                (window.repeats(), BENEFIT_OF_DOUBT)
            }
            (Preset::Tuned, Activity::Wait) => return None,
            (Preset::Tuned, _) if step.call != step.wording && !step.failed() => {
                (window.repeats(), REWORDINGS)
            }
            (Preset::Tuned, _) => (window.repeats(), 0),
            (Preset::Strict, _) => (window.streak(|earlier| earlier.wording == step.wording), 0),
        };
        if count < self.count.unwrap_or(preset.pick(4, 3)) + allowance {
            return None;
        }
        let call = &step.label;
        let advice = match preset == Preset::Tuned && step.doubtful_poll {
            true => "If you are waiting, sleep between tries; if not, change something first.",
            false => "Running it again will not help; change something first.",
        };
        let message = match preset {
            Preset::Tuned if step.failed() => format!("`{call}` failed the same way {count} times"),
            Preset::Tuned => format!("`{call}` gave the same result {count} times"),
            Preset::Strict => format!("`{call}` ran {count} times in a row"),
        };
        Alarm::new(REPETITION, message, step, advice).at(Level::Alarm)
    }
}
