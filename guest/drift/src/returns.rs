//! How often the newest step's failure has been met before.

use crate::activity::Activity;
use crate::failure::Failure;
use crate::step::Step;
use crate::window::Window;

impl Window {
    /// How often the error has come up within `span` calls, under any input.
    pub fn same_errors(&self, span: u32) -> u32 {
        let Some((step, before)) = self.recent(span).split_last() else { return 0 };
        let Some(failure) = &step.failure else { return 0 };
        if step.is_new_ground() {
            return 1;
        }
        let (mut count, mut counted, mut changed, mut acted) = (1, step, false, false);
        for (at, earlier) in before.iter().enumerate().rev() {
            let same_call = earlier.call == step.call;
            if same_call && !earlier.failed() || earlier.is_new_ground() {
                break;
            }
            let same_result = earlier.result == step.result;
            let same_error = match (failure, &earlier.failure) {
                (_, None) => false,
                (Failure::Explained(new), Some(Failure::Explained(old))) if !same_result => {
                    // With nothing done in between, not even a number in the error is news.
                    let (errors, outline) = (new.has_errors_of(old), new.has_outline_of(old));
                    !changed && if same_call { outline && (errors || !acted) } else { errors }
                }
                (Failure::Explained(_), _) => same_result,
                (Failure::Answer, _) => same_call && same_result,
                // What cannot be seen may differ after a change.
                (Failure::Unseen, _) => same_call && same_result && !changed,
            };
            let later = &before[at + 1..];
            if same_error
                && !earlier.is_patient_retry()
                && !earlier.is_sibling_of(counted)
                && !was_mended(earlier, later)
                && !was_narrowed(earlier, later, step)
            {
                (count, counted) = (count + 1, earlier);
            }
            changed |= earlier.is_new_change();
            acted |= earlier.activity == Activity::Run && earlier.wording != step.wording;
        }
        count
    }

    /// How many changes the failure has outlasted, while the output around it varied.
    pub fn fixes_outlasted(&self) -> u32 {
        let Some((step, before)) = self.recent(u32::MAX).split_last() else { return 0 };
        let Some(Failure::Explained(new)) = &step.failure else { return 0 };
        if step.is_new_ground() {
            return 0;
        }
        let (mut fixes, mut changed, mut most_red) = (0, step.is_new_change(), new.red_count);
        for (at, earlier) in before.iter().enumerate().rev() {
            let same_call = earlier.call == step.call;
            let passed = same_call && !earlier.failed() && earlier.activity != Activity::Wait;
            if passed || earlier.is_new_ground() {
                break;
            }
            if let Some(Failure::Explained(old)) = &earlier.failure
                && (new.shares_red_tests(old)
                    || same_call && (new.has_values_of(old) || new.has_unnamed_failures_of(old)))
            {
                // Fewer red tests are progress, unless the call narrowed its filter, once.
                let shrank = old.red_count > most_red && (same_call || most_red > new.red_count);
                if shrank || was_mended(earlier, &before[at + 1..]) {
                    break;
                }
                most_red = most_red.max(old.red_count);
                fixes += u32::from(std::mem::take(&mut changed));
            }
            changed |= earlier.is_new_change();
        }
        fixes
    }
}

/// Whether what failed was got to work: the same call, or an edit of the same file.
fn was_mended(failed: &Step, later: &[Step]) -> bool {
    later
        .iter()
        .filter(|step| !step.failed())
        .any(|step| step.call == failed.call || !step.stale && share_file(step, failed))
}

/// Whether the same tool has since worked on other input, so that each try tells where the fault lies.
fn was_narrowed(failed: &Step, later: &[Step], newest: &Step) -> bool {
    let worked = |step: &Step| step.kind == failed.kind && step.novel && !step.failed();
    failed.call != newest.call
        && failed.kind == newest.kind
        && !share_file(failed, newest)
        && later.iter().any(|step| step.activity == failed.activity && worked(step))
}

fn share_file(one: &Step, other: &Step) -> bool {
    one.regions.iter().any(|region| other.regions.iter().any(|edit| region.shares_file(edit)))
}
