//! The two ends of a hold: the project is put back, or a person accepts how it is.

use harness_policy::{Result, files};
use policy_common::time::to_rfc3339;

use super::change::{Change, news};
use super::{Hold, Watch};
use crate::approvals::{Acceptance, Approvals};
use crate::projects::Project;
use crate::todos::Status;
use crate::{labels, phase_file, router, stored};

impl Hold {
    /// Whether a Phase file with this text would be back where it was seen.
    pub fn is_undone_by(&self, settings: &crate::Gates, text: &str) -> bool {
        phase_file::parse(settings, text.as_bytes()).is_ok_and(|file| {
            let gates = settings.lifecycle.names(&file.gates);
            settings.lifecycle.value(file.position) == self.seen.value
                && self.seen.gates.iter().all(|gate| gates.contains(&gate.as_str()))
                && (self.seen.task.is_none() || file.task == self.seen.task)
                && (self.seen.approvers.is_empty() || file.approvers == self.seen.approvers)
        })
    }
}

impl Watch<'_> {
    /// Puts back the Phase file and the decisions, and says what it did.
    pub fn restore(&self, hold: &Hold) -> Result<Vec<String>> {
        let (cx, seen, mut done) = (self.cx, &hold.seen, Vec::new());
        if hold.change == Change::LostTodo {
            return Ok(done);
        }
        let text = seen.phase_text.clone().or_else(|| {
            let project = seen.folder.open(self.settings)?;
            let (source, file) =
                (labels::decode(&project.bytes).ok()?, project.state.as_ref().ok()?);
            Some(phase_file::with_value(source, file, &seen.value))
        });
        let no_copy = || format!("no copy of {} was kept here; get it from git", seen.phase_path);
        done.extend(self.put_back(&seen.phase_path, Some(&text.ok_or_else(no_copy)?))?);

        let path = Approvals::path(cx, &seen.folder);
        let is_harmed = match Approvals::load(cx, &seen.folder) {
            Ok(now) => {
                let (new, lacks_some) = news(&seen.approvals(), &now);
                hold.change == Change::AgentDecided || (lacks_some && new.is_empty())
            }
            Err(_) => !stored::is_of_later_release(&path),
        };
        if is_harmed && self.is_here(seen) {
            done.extend(self.put_back(&path, seen.approvals_text.as_deref())?);
        }
        Ok(done)
    }

    /// What the file held is kept aside, since a person may have written it.
    fn put_back(&self, path: &str, text: Option<&str>) -> Result<Option<String>> {
        let (shown, found) = (self.cx.relative(path), files::read(path).ok());
        if found.as_deref() == text.map(str::as_bytes) {
            return Ok(None);
        }
        let mut done = format!("Put back {shown}");
        if let Some((bytes, own)) = found.zip(self.cx.own_dir()) {
            let name = path.rsplit('/').next().unwrap_or(path);
            let aside = format!("{own}/replaced/{}-{name}", self.cx.unix_ms);
            files::write(&aside, bytes)?;
            done += &format!("; what it held is in {aside}");
        }
        if files::stat(path).is_ok_and(|entry| entry.link_target.is_some() || text.is_none()) {
            files::remove(path)?;
        }
        text.map_or(Ok(()), |text| files::write(path, text))?;
        Ok(Some(done))
    }

    /// Records that a person takes the project as it is, with the gates that it has passed.
    pub fn accept(
        &self,
        project: &Project,
        gates: Vec<String>,
        why: Option<String>,
    ) -> Result<Acceptance> {
        let (cx, folder) = (self.cx, &project.folder);
        let (hold, position) =
            (self.hold(folder), project.state.as_ref().ok().map(|it| it.position));
        let acceptance = Acceptance {
            phase_value: position.map(|it| self.settings.lifecycle.value(it)),
            gates,
            by: cx.user.clone(),
            at: to_rfc3339(cx.unix_ms),
            why,
            unrecognized: stored::Unrecognized::new(),
        };
        self.forget(folder, &cx.workspace)?;
        if let Some(hold) = &hold {
            self.forget(folder, &hold.seen.workspace)?;
        }
        let mut approvals = Approvals::load(cx, folder)?;
        // A branch that never had the project gets no record of it.
        if hold.as_ref().is_some_and(|hold| hold.elsewhere.is_some()) && approvals.todo.is_none() {
            return Ok(acceptance);
        }
        // If the project still waits, routing opens its todo again.
        if let Some(todo) = hold.and_then(|_| approvals.end_wait()) {
            let note = acceptance.why.as_deref().unwrap_or("accepted as it is");
            router::close(cx, &todo, Status::Cancelled, &cx.user, note.to_owned())?;
        }
        approvals.accepted.push(acceptance.clone());
        approvals.save(cx, folder)?;
        Ok(acceptance)
    }
}
