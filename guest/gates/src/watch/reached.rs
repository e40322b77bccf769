//! The gates that a project has reached, and that nobody has approved. Going back ends none of them.

use std::collections::BTreeMap;

use super::Watch;
use super::change::news;
use super::sighting::Sighting;
use crate::approvals::{Approvals, Choice};
use crate::lifecycle::Progress;
use crate::projects::{Folder, Project};
use crate::standing::{Next, Standing, Stop};

/// By each gate's name, the task that the project had there.
pub type Reached = BTreeMap<String, Option<String>>;

impl Sighting {
    /// Those of its gates that no person has answered for since.
    fn still_reached(self, now: &Approvals) -> Reached {
        let before = self.approvals();
        let (new, _) = news(&before, now);
        let is_accepted = now.accepted.iter().any(|it| !before.accepted.contains(it));
        let is_approved = |gate: &String| {
            let last = new.iter().rfind(|it| it.phase == *gate);
            last.is_some_and(|it| it.decision == Choice::Approved && it.is_of_completed_phase())
        };
        self.reached.into_iter().filter(|(gate, _)| !is_accepted && !is_approved(gate)).collect()
    }
}

impl Watch<'_> {
    /// The project as it is now, with the gates that it reached earlier.
    pub(super) fn sight(&self, project: &Project, standing: &Standing) -> Option<Sighting> {
        let seen = Sighting::of(self.settings, self.cx, project, standing)?;
        let (lifecycle, at) = (&self.settings.lifecycle, standing.position);
        let earlier = self.sighting(&project.folder);
        let mut reached =
            earlier.map_or(Reached::new(), |it| it.still_reached(&standing.approvals));
        let is_decided = standing.approvals.current(&seen.value).is_some();
        if standing.stop().is_some_and(Stop::is_gate)
            || (is_decided && at.progress == Progress::Completed)
        {
            reached.insert(lifecycle[at.phase].name.clone(), seen.task.clone());
        }
        let is_done = matches!(standing.next, Next::Forward(_) | Next::Complete);
        let first_ahead = at.phase + usize::from(is_done);
        reached.retain(|gate, _| {
            seen.gates.contains(gate) && lifecycle.find(gate).is_some_and(|it| it >= first_ahead)
        });
        Some(Sighting { reached, ..seen })
    }

    /// Writes nothing, and answers for a project that is gone too.
    pub fn reached(&self, folder: &Folder) -> Reached {
        let of_project = || {
            let project = folder.open(self.settings)?;
            self.sight(&project, &Standing::of(self.settings, self.cx, &project).ok()?)
        };
        of_project().map(|seen| seen.reached).unwrap_or_else(|| {
            let approvals = Approvals::load(self.cx, folder).unwrap_or_default();
            self.sighting(folder).map_or(Reached::new(), |seen| seen.still_reached(&approvals))
        })
    }
}
