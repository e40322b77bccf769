//! The last few steps, and how the newest stands to those before it.

use serde::{Deserialize, Serialize};

use crate::activity::Activity;
use crate::history::History;
use crate::step::Step;

/// A shorter pause, in seconds, only lets something start.
const LEAST_BACKOFF: u32 = 5;

#[derive(Default, Serialize, Deserialize)]
pub struct Window {
    steps: Vec<Step>,
    pub history: History,
    /// Polls since one brought news. This count and the next two can outgrow the window.
    pub idle_polls: u32,
    /// Reads and searches since any other call.
    pub looks: u32,
    /// Searches in a row that found nothing.
    pub empty_searches: u32,
}

impl Window {
    pub fn push(&mut self, mut step: Step, size: u32) -> &Step {
        if step.activity == Activity::Wait
            && self.last().is_some_and(|last| last.activity == Activity::Edit)
        {
            // A pause after an edit is part of trying the edit out.
            step.activity = Activity::Run;
        }
        self.looks = if step.activity.only_looks() { self.looks + 1 } else { 0 };
        self.empty_searches = if step.found_nothing { self.empty_searches + 1 } else { 0 };
        let original = self.steps.iter().find(|old| {
            old.result == step.result
                && (old.wording == step.wording || old.meaning == step.meaning)
        });
        step.novel = original.is_none();
        step.call = original.map_or(step.wording, |old| old.call);
        if step.is_edit() {
            let revisited = self.newest_first().find(|earlier| {
                earlier.is_edit()
                    && step
                        .regions
                        .iter()
                        .any(|new| earlier.regions.iter().any(|old| new.revisits(old)))
            });
            step.region_edits = 1 + revisited.map_or(0, |earlier| earlier.region_edits);
        }
        if let Some(wait) = self.last().filter(|last| last.is_bare_wait() && step.pause == 0) {
            step.pause = wait.pause;
        }
        if self.follows_pause(&step) || self.backs_off(&step) {
            (step.activity, step.doubtful_poll) = (Activity::Wait, false);
        }
        self.steps.push(step);
        self.steps.drain(..self.steps.len().saturating_sub(size.max(1) as usize));

        let newest = self.steps.len() - 1;
        if self.steps[newest].activity == Activity::Wait {
            let result = self.steps[newest].result;
            let is_old = self.steps[..newest].iter().any(|earlier| earlier.result == result);
            self.idle_polls = if is_old { self.idle_polls + 1 } else { 1 };
            self.steps[newest].stale = is_old;
        } else {
            self.steps[newest].stale =
                self.repeats() > 1 || self.same_edits() > 1 || self.same_errors(size) > 1;
            self.history.push(&self.steps[newest]);
        }
        if self.steps[newest].is_new_change() {
            self.idle_polls = 0;
        }
        &self.steps[newest]
    }

    /// Whether a call is made again straight after a bare wait, which makes it a poll.
    fn follows_pause(&self, step: &Step) -> bool {
        step.activity != Activity::Edit
            && !step.lasting_error
            && self.last().is_some_and(|last| last.is_bare_wait() && last.call != step.call)
            && self.steps.iter().any(|earlier| earlier.call == step.call)
    }

    /// Whether a failure was met again after a longer pause than before, whatever the error says.
    fn backs_off(&self, step: &Step) -> bool {
        let mut unchanged = self.newest_first().take_while(|earlier| !earlier.is_new_change());
        step.failed()
            && step.pause >= LEAST_BACKOFF
            && unchanged
                .find(|earlier| earlier.failed() && earlier.result == step.result)
                .is_some_and(|earlier| earlier.pause < step.pause)
    }

    /// After a compaction the agent has to read again what it read before, unless that is all it did.
    pub fn compact(&mut self) {
        if self.history.compact() {
            self.steps.retain(|step| !step.activity.only_looks());
        }
        self.looks = 0;
    }

    pub fn last(&self) -> Option<&Step> {
        self.steps.last()
    }

    /// Up to `count` steps, oldest first.
    pub fn recent(&self, count: u32) -> &[Step] {
        &self.steps[self.steps.len().saturating_sub(count as usize)..]
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Step> {
        self.steps.iter().rev()
    }

    /// How many of the newest steps in a row pass the test.
    pub fn streak(&self, test: impl Fn(&Step) -> bool) -> u32 {
        self.newest_first().take_while(|step| test(step)).count() as u32
    }

    /// How often the newest call has given this result, with no reason in between to expect another.
    pub fn repeats(&self) -> u32 {
        let Some((step, before)) = self.steps.split_last() else { return 0 };
        let mut count = 1;
        for earlier in before.iter().rev() {
            // Checking again after any new action is sound. A failure needs a change to the files.
            let acted = earlier.novel
                && !earlier.stale
                && match earlier.activity {
                    Activity::Run if !earlier.failed() => true,
                    // What the newest call does shows in the other's results.
                    _ => step.activity == Activity::Run && self.moves_on(earlier),
                };
            if earlier.call == step.call {
                if earlier.result != step.result {
                    break;
                }
                count += u32::from(!earlier.is_patient_retry());
            } else if earlier.is_new_change() || earlier.is_new_ground() || acted && !step.failed()
            {
                break;
            }
        }
        count
    }

    /// Whether the step's call has other results too, as a rebase meets one conflict after another.
    fn moves_on(&self, step: &Step) -> bool {
        self.steps.iter().any(|other| other.call == step.call && other.result != step.result)
    }

    /// How often the newest edit has been made, letter for letter.
    pub fn same_edits(&self) -> u32 {
        let edit = self.last().filter(|step| step.is_edit());
        edit.map_or(0, |edit| {
            self.newest_first().filter(|step| step.call == edit.call && !step.failed()).count()
                as u32
        })
    }
}
