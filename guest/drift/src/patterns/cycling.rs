use super::Hit;
use crate::activity::Activity;
use crate::ladder::Alarm;
use crate::settings::{Level, Preset};
use crate::step::Step;
use crate::window::Window;

harness_policy::rule! {
    /// A round of calls keeps coming back, and brings nothing new.
    ///
    /// Every call of the round has been made before, with the same result. Under `strict`, two or
    /// three tools that alternate for five calls with no change to a file count, whatever their
    /// arguments.
    ///
    /// Example: The agent runs a failing test, reads `cart.ts` and searches for `total`, three
    /// times over, with the same results.
    ///
    /// Instead: Leave the round, and try something that has not been tried.
    pub CYCLING = "cycling";
}

pattern_settings!(Cycling {
    /// Calls that bring nothing new, among twice as many: 4. Under `strict`, alternating calls: 5.
    count,
});

const ADVICE: &str = "Leave this round, and try something that you have not tried.";

impl Cycling {
    pub(super) fn find(&self, preset: Preset, window: &Window, step: &Step) -> Option<Hit> {
        match preset {
            Preset::Tuned => {
                let limit = self.count.unwrap_or(4);
                nothing_new(window, step, limit).or_else(|| long_round(window, step, limit))
            }
            Preset::Strict => alternating_tools(window, step, self.count.unwrap_or(5)),
        }
    }
}

fn nothing_new(window: &Window, step: &Step, limit: u32) -> Option<Hit> {
    let is_repeat = |step: &&Step| step.stale && step.activity != Activity::Wait;
    if !is_repeat(&step) {
        return None;
    }
    let recent = window.recent(2 * limit);
    let mut repeats: Vec<&Step> = recent.iter().filter(is_repeat).collect();
    repeats.dedup_by(|step, before| step.failed() && before.failed() && step.is_sibling_of(before));
    let count = repeats.len() as u32;
    // One call alone is repetition, which has its own count.
    if count < limit || repeats.iter().all(|other| other.call == step.call) {
        return None;
    }
    // A second look at a few things that work is no loop yet.
    let failure = repeats.iter().copied().rfind(|step| step.failed());
    let edits = repeats.iter().any(|step| step.activity == Activity::Edit);
    if failure.is_none() && !edits && window.repeats() < 3 && count < 2 * limit {
        return None;
    }
    let (calls, span) = (names(&repeats), recent.len());
    let message = format!("{count} of the last {span} calls brought nothing new: {calls}");
    Alarm::new(CYCLING, message, failure.unwrap_or(step), ADVICE).at(Level::Alarm)
}

/// A round that is too long for the window, well into its third pass.
fn long_round(window: &Window, step: &Step, limit: u32) -> Option<Hit> {
    let count = window.history.worn_streak;
    if count < 5 * limit || step.activity == Activity::Wait {
        return None;
    }
    let message =
        format!("{count} calls in a row had each been made twice before, last `{}`", step.label);
    Alarm::new(CYCLING, message, step, ADVICE).at(Level::Alarm)
}

fn alternating_tools(window: &Window, step: &Step, limit: u32) -> Option<Hit> {
    let recent = window.recent(limit);
    let is_first_use = |&at: &usize| recent[..at].iter().all(|other| other.tool != recent[at].tool);
    let tools = (0..recent.len()).filter(is_first_use).count();
    let alternate = recent.windows(2).all(|pair| pair[0].tool != pair[1].tool);
    let changed = recent.iter().any(|step| step.changed_files);
    if recent.len() < limit as usize || !alternate || tools > 3 || changed {
        return None;
    }
    let calls = names(&recent.iter().collect::<Vec<_>>());
    let message =
        format!("{tools} tools alternated for {limit} calls with no change made: {calls}");
    let failure = recent.iter().rfind(|step| step.failed());
    Alarm::new(CYCLING, message, failure.unwrap_or(step), ADVICE).at(Level::Alarm)
}

/// Up to three of the calls, among them the last one that failed.
fn names(steps: &[&Step]) -> String {
    let failure = steps.iter().rfind(|step| step.failed());
    let mut names: Vec<String> = Vec::new();
    for step in failure.into_iter().chain(steps) {
        let name = format!("`{}`", step.label);
        if names.len() < 3 && !names.contains(&name) {
            names.push(name);
        }
    }
    names.join(", ")
}
