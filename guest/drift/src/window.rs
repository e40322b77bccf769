//! The last few steps, and how the newest stands to those before it.

use serde::{Deserialize, Serialize};

use crate::activity::Activity;
use crate::step::{Failure, Step};

#[derive(Default, Serialize, Deserialize)]
pub struct Window {
    steps: Vec<Step>,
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
        step.novel =
            !self.steps.iter().any(|old| old.call == step.call && old.result == step.result);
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
        self.steps.push(step);
        self.steps.drain(..self.steps.len().saturating_sub(size.max(1) as usize));

        let newest = self.steps.len() - 1;
        if self.is_poll(newest) {
            self.steps[newest].activity = Activity::Wait;
            let result = self.steps[newest].result;
            let is_old = self.steps[..newest].iter().any(|earlier| earlier.result == result);
            self.idle_polls = if is_old { self.idle_polls + 1 } else { 1 };
            self.steps[newest].stale = is_old;
        } else {
            self.steps[newest].stale =
                self.repeats() > 1 || self.same_edits() > 1 || self.same_errors(size) > 1;
        }
        if self.steps[newest].is_new_change() {
            self.idle_polls = 0;
        }
        &self.steps[newest]
    }

    /// A call that waits, or one that is made again straight after a bare wait.
    fn is_poll(&self, at: usize) -> bool {
        let step = &self.steps[at];
        let follows_pause = self.steps[..at].last().is_some_and(|before| {
            before.activity == Activity::Wait
                && before.excerpt.is_empty()
                && before.call != step.call
        });
        let is_made_again = || self.steps[..at].iter().any(|earlier| earlier.call == step.call);
        step.activity == Activity::Wait
            || step.activity != Activity::Edit
                && !step.lasting_error
                && follows_pause
                && is_made_again()
    }

    /// After a compaction the agent has to read again what it read before.
    pub fn forget_what_was_read(&mut self) {
        self.steps.retain(|step| !step.activity.only_looks());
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
            let acted = earlier.activity == Activity::Run
                && earlier.novel
                && !earlier.stale
                && (!earlier.failed() || step.activity == Activity::Run && self.moves_on(earlier));
            if earlier.call == step.call {
                if earlier.result != step.result {
                    break;
                }
                count += 1;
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

    /// How often the newest step's error has come up within `span` calls, under any input.
    pub fn same_errors(&self, span: u32) -> u32 {
        let Some((step, before)) = self.recent(span).split_last() else { return 0 };
        let Some(failure) = step.failure else { return 0 };
        if step.is_new_ground() {
            return 1;
        }
        let (mut count, mut counted, mut changed) = (1, step, false);
        for (at, earlier) in before.iter().enumerate().rev() {
            let same_call = earlier.call == step.call;
            if same_call && !earlier.failed() || earlier.is_new_ground() {
                break;
            }
            let same_error = match (failure, earlier.failure) {
                (_, None) => false,
                (
                    Failure::Explained { gist: Some(gist) },
                    Some(Failure::Explained { gist: Some(other) }),
                ) if gist == other && !same_call && !changed => true,
                (Failure::Explained { .. }, _) => earlier.result == step.result,
                (Failure::Answer, _) => same_call && earlier.result == step.result,
                // Its output may go to a file, so it says nothing about a change made since.
                (Failure::Silent, _) => same_call && !changed && earlier.result == step.result,
            };
            // Calls sent in one reply could not learn from each other.
            let is_sibling = earlier.turn == counted.turn && earlier.call != counted.call;
            if same_error && !is_sibling && !was_mended(earlier, &before[at + 1..]) {
                (count, counted) = (count + 1, earlier);
            }
            changed |= earlier.is_new_change();
        }
        count
    }
}

/// Whether what failed was got to work: the same call, or an edit of the same file.
fn was_mended(failed: &Step, later: &[Step]) -> bool {
    later.iter().filter(|step| !step.failed()).any(|step| {
        let same_file = |edit| step.regions.iter().any(|region| region.shares_file(edit));
        step.call == failed.call || !step.stale && failed.regions.iter().any(same_file)
    })
}
