use super::Hit;
use crate::activity::Activity;
use crate::ladder::Alarm;
use crate::settings::{Level, Preset};
use crate::step::Step;
use crate::window::Window;

harness_policy::rule! {
    /// Polling goes on although nothing changes.
    ///
    /// Waiting is sound, so a call that sleeps, looks in on a job or reports it as pending is left
    /// alone for a long time, unless it meets an error that waiting will not mend. Any news starts
    /// the count again. Under `strict` a poll is a call like any other, and this rule is off.
    ///
    /// Example: `sleep 30; kubectl get pod web` prints the same `Pending` more than 40 times.
    ///
    /// Instead: Check that the job is alive, or tell the user what you are waiting for.
    pub ENDLESS_POLLING = "endless-polling";
}

pattern_settings!(Polling {
    /// Polls without news: 40.
    count,
});

/// Past the allowance, only every so many polls count against the agent.
const STRIDE: u32 = 5;

impl Polling {
    pub(super) fn find(&self, preset: Preset, window: &Window, step: &Step) -> Option<Hit> {
        let count = window.idle_polls;
        let beyond = count.checked_sub(self.count.unwrap_or(40))?;
        if step.activity != Activity::Wait || !beyond.is_multiple_of(STRIDE) {
            return None;
        }
        let message = format!("{count} polls brought no news, last `{}`", step.label);
        let advice = "Check that the job is alive, or tell the user what you are waiting for.";
        Alarm::new(ENDLESS_POLLING, message, step, advice).at(preset.pick(Level::Alarm, Level::Off))
    }
}
