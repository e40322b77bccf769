//! Brings the answers of the model and of the user back to the policy that asked.

use super::Host;
use super::active_session::{ActiveSession, CallOptions};
use super::rules::MODEL_FAILED;
use crate::config::Policy;
use crate::events::{Event, EventKind, Finding, Origin, Question, Severity, ToolResult, Verdict};
use crate::model::{self, ModelRequest};
use crate::sandbox::wit;
use crate::store::session::{Awaited, Session};

impl Host {
    /// Gives a policy the user's answer, or why there is none. `event` is the one that drew the
    /// question. The verdict's context is for the model.
    pub fn answer(
        &mut self,
        event: &Event,
        question: &Question,
        answer: Result<&str, &str>,
    ) -> Result<Verdict, crate::Error> {
        self.answer_from(&event.origin, &question.policy, &question.id, answer)
            .map_err(crate::Error)
    }

    pub(crate) fn answer_from(
        &self,
        origin: &Origin,
        policy: &str,
        id: &str,
        answer: Result<&str, &str>,
    ) -> anyhow::Result<Verdict> {
        let policy = self.policy(policy)?;
        // An answer can do what a result can: object, or stop the agent.
        let event = Event::new(
            EventKind::ToolResult(ToolResult {
                tool: "answer".to_owned(),
                ..ToolResult::default()
            }),
            origin.clone(),
        );
        let mut verdict = Verdict { event: "answer".to_owned(), ..Verdict::default() };
        verdict.merge(
            self.in_session(origin, |session| {
                session.deliver(policy, &event, "person", id, answer)
            }),
        );
        Ok(verdict)
    }
}

impl ActiveSession<'_> {
    pub(super) fn model_calls_left(&self) -> usize {
        let model = self.host.plan.model.as_ref().filter(|_| !self.host.options.replay);
        model.map_or(0, |model| {
            model.max_calls.saturating_sub(self.stored.state.model_calls) as usize
        })
    }

    pub(super) fn ask_model(&mut self, policy: &Policy, id: String, prompt: String) {
        let Some(model) = self.host.plan.model.clone() else { return };
        let inbox = Session::folder(&self.host.folders)
            .join(format!("{:032x}.answer", rand::random::<u128>()));
        let state = &mut self.stored.state;
        state.model_calls += 1;
        state.awaited.push(Awaited {
            policy: policy.name.clone(),
            id,
            inbox: inbox.clone(),
            give_up_unix_ms: model.give_up_unix_ms(),
        });
        let request = ModelRequest { model, prompt, inbox };
        if self.host.options.one_shot { request.start_process() } else { request.start_thread() }
    }

    pub(super) fn deliver_answers(&mut self, event: &Event) -> Verdict {
        let mut verdict = Verdict::default();
        if self.is_repeat {
            return verdict;
        }
        for awaited in std::mem::take(&mut self.stored.state.awaited) {
            let Some(answer) = model::collect(&awaited.inbox, awaited.give_up_unix_ms) else {
                self.stored.state.awaited.push(awaited);
                continue;
            };
            let Some(policy) = self.host.working().find(|policy| policy.name == awaited.policy)
            else {
                continue;
            };
            if let Err(cause) = &answer {
                let findings = vec![Finding::new(
                    &policy.name,
                    MODEL_FAILED,
                    Severity::Note,
                    format!("the model gave no answer: {cause}"),
                )];
                verdict.merge(self.deliver_opinion(
                    &policy.name,
                    policy.mode,
                    event,
                    Verdict { findings, ..Verdict::default() },
                ));
            }
            verdict.merge(self.deliver(
                policy,
                event,
                "model",
                &awaited.id,
                answer.as_deref().map_err(String::as_str),
            ));
        }
        verdict
    }

    fn deliver(
        &mut self,
        policy: &Policy,
        event: &Event,
        from: &'static str,
        id: &str,
        answer: Result<&str, &str>,
    ) -> Verdict {
        let options = CallOptions { caller: Some(from), ..CallOptions::default() };
        self.consult(
            policy,
            event,
            &options,
            |hooks: &wit::Hooks, store: &mut _, cx: &wit::Context| {
                hooks.call_on_answer(store, cx, id, answer)
            },
        )
    }
}
