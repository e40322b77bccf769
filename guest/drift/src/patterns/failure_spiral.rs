use super::Hit;
use crate::activity::Activity;
use crate::ladder::Alarm;
use crate::settings::{Level, Preset};
use crate::step::Step;
use crate::window::Window;

harness_policy::rule! {
    /// One error keeps coming back, whatever is tried.
    ///
    /// When an error survives three fixes, or three ways of spelling a command, the guess at its
    /// cause is wrong. So it is when a test stays red through four, whatever else it prints.
    /// Failures that differ are progress, so a long row of them is only noted. Under `strict`, any
    /// three failures in a row count.
    ///
    /// Example: `npm test`, `npx jest`, `npx jest cart` and `yarn jest` all fail with "Cannot find
    /// module '@shop/money'".
    ///
    /// Instead: Find the cause of the error before the next attempt.
    pub FAILURE_SPIRAL = "failure-spiral";
}

pattern_settings!(FailureSpiral {
    /// Returns of one error within three times as many calls, or one more in the window: 4.
    /// Under `strict`, failures in a row: 3.
    count,
});

/// An attempt is an edit, a run, and a look at what went wrong.
const CALLS_AN_ATTEMPT: u32 = 3;

impl FailureSpiral {
    pub(super) fn find(&self, preset: Preset, window: &Window, step: &Step) -> Option<Hit> {
        let (limit, call) = (self.count.unwrap_or(preset.pick(4, 3)), &step.label);
        let advice = "Find the cause of this error before the next attempt.";
        if preset == Preset::Tuned {
            // Polls, and one call made over and over, have rules and counts of their own.
            if step.activity == Activity::Wait || window.repeats() >= limit {
                return None;
            }
            let count = window.same_errors(u32::MAX);
            // Spread thinly over the window, it takes one more.
            if count > limit
                || count == limit && window.same_errors(limit * CALLS_AN_ATTEMPT) == limit
            {
                let message = format!("the same error came back {count} times, last from `{call}`");
                return Alarm::new(FAILURE_SPIRAL, message, step, advice).at(Level::Alarm);
            }
            let fixes = window.fixes_outlasted();
            if fixes >= limit {
                let message =
                    format!("the same failure outlasted {fixes} changes, last from `{call}`");
                return Alarm::new(FAILURE_SPIRAL, message, step, advice).at(Level::Alarm);
            }
        }
        let count = window.streak(|step| preset.pick(step.failed(), step.reported_failed));
        if count < preset.pick(limit + 1, limit) {
            return None;
        }
        let message = format!("{count} calls in a row failed, last `{call}`");
        Alarm::new(FAILURE_SPIRAL, message, step, advice).at(preset.pick(Level::Note, Level::Alarm))
    }
}
