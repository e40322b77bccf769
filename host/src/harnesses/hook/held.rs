//! What one hook leaves for a later one, where a harness would ignore it in the first's reply.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use super::{Moment, Payload};
use crate::Host;
use crate::events::{Decision, Origin, Verdict};
use crate::store::disk;
use crate::store::session::Session;

pub struct Held(PathBuf);

impl Held {
    /// The agent's place for what is named so.
    pub fn of(host: &Host, payload: &Payload, name: &str) -> Self {
        let Origin { session, agent, .. } = &payload.origin;
        let [session, agent] = [session, agent].map(|it| it.as_deref().unwrap_or_default());
        let key = disk::key(["held", session, agent, name].map(str::as_bytes));
        Self(Session::folder(&host.folders).join(key))
    }

    /// On a full disk the text is lost, and the hook's own reply still stands.
    pub fn add(&self, text: &str) {
        let file = disk::open_private(&self.0, OpenOptions::new().append(true));
        let _ = file.and_then(|mut file| file.write_all(format!("{text}\n").as_bytes()));
    }

    /// Of hooks that overlap, only one gets it.
    pub fn take(&self) -> Option<String> {
        let text = fs::read_to_string(&self.0).ok()?;
        fs::remove_file(&self.0).ok().map(|()| text.trim_end().to_owned())
    }
}

/// Holds the context back where the model would not hear it, and adds what was held where it will.
pub fn carry_context(host: &Host, payload: &Payload, verdict: &mut Verdict, is_heard: bool) {
    let held = Held::of(host, payload, "context");
    match (payload.moment, verdict.decision) {
        (Moment::SessionEnd | Moment::PermissionRequest, _) | (Moment::Stop, Decision::Pass) => {}
        (_, Decision::Pass) if !is_heard => {
            verdict.context.take().into_iter().for_each(|context| held.add(&context))
        }
        _ => {
            verdict.merge(Verdict { context: held.take(), ..Verdict::default() });
            super::length::fit(verdict);
        }
    }
}
