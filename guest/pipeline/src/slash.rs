//! What the user types: `/harness "task"`, and the words that steer a run.

use harness_policy::{Finding, Result, Verdict, rule};
use policy_common::time;

use crate::advance::advance;
use crate::brief::{self, one_line};
use crate::project::{Project, stamp};
use crate::run::Run;
use crate::store::{self, Stored};
use crate::tools::Tools;
use crate::{early, formatters, papers, spec, status, worktree};

rule! {
    /// A `/harness` prompt that cannot be carried out, such as a new task while a run is active.
    ///
    /// The prompt is not sent, or the agent would do the task outside the pipeline.
    ///
    /// Example: You type `/harness "add a logout"` while the last run is still in phase `l2-plan`.
    ///
    /// Instead: Take that run up with `/harness resume`, or end it with `/harness abort`.
    pub RUN_REFUSED = "run-refused";
}

pub const COMMAND: &str = "/harness";
const NO_DRIFT: &str = "--no-drift-monitor";
const USAGE: &str = "use `/harness [--no-drift-monitor] \"task\"`, \
                     or `/harness` with `resume`, `continue`, `status` or `abort`";

pub struct Order<'a> {
    text: &'a str,
    drift_off: bool,
}

pub fn parse(prompt: &str) -> Option<Order<'_>> {
    let apart = |rest: &&str| rest.is_empty() || rest.starts_with(char::is_whitespace);
    let text = prompt.trim_start().strip_prefix(COMMAND).filter(apart)?.trim();
    let last = || text.strip_suffix(NO_DRIFT).filter(|rest| rest.ends_with(char::is_whitespace));
    let without_flag = text.strip_prefix(NO_DRIFT).filter(apart).or_else(last);
    Some(Order { text: without_flag.unwrap_or(text).trim(), drift_off: without_flag.is_some() })
}

pub fn obey(project: Project, order: Order) -> Result<Verdict> {
    let verdict = match order.text.to_lowercase().as_str() {
        "resume" => resume(project, order.drift_off),
        "continue" => release(project),
        "status" => show_status(project),
        "help" | "stop" | "cancel" => Err(USAGE.into()),
        "abort" => store::abort(project).and_then(|said| brief::forget().map(|_| relay(&said))),
        _ => start(project, &order),
    };
    Ok(verdict.unwrap_or_else(|cause| {
        Verdict::block(Finding::error(RUN_REFUSED, format!("{COMMAND}: {cause}")))
    }))
}

fn relay(text: &str) -> Verdict {
    Verdict::pass().context(format!("Show the user this, and stop:\n{text}"))
}

fn show_status(project: Project) -> Result<Verdict> {
    let status = status::reply(project)?;
    // The agent is told to stop, so it is not sent back for that.
    if let Some(mut stored) = store::open_own(project)? {
        stored.run.send_backs = project.settings.max_send_backs;
        stored.save(project)?;
    }
    Ok(relay(&status.text))
}

fn start(project: Project, order: &Order) -> Result<Verdict> {
    if order.text.starts_with("--") {
        let flag = order.text.split_whitespace().next().unwrap_or_default();
        return Err(format!("unknown flag `{flag}`; {USAGE}").into());
    }
    let request = unquoted(order.text).trim();
    if request.is_empty() {
        return Err(format!("no task is given; {USAGE}").into());
    }
    // A run that has only been here is not in the way.
    let is_in_the_way =
        |it: &Stored| it.run.is_at_home(project.cx) || it.run.session == project.cx.session;
    if let Some(Stored { run, .. }) = store::open(project)?.filter(is_in_the_way) {
        let (task, phase) = (one_line(&run.request), run.phase.name());
        let help = "take it up with `/harness resume`, or end it with `/harness abort`";
        return Err(format!("the run for \"{task}\" is in phase {phase}; {help}").into());
    }
    let started_at = time::to_rfc3339(project.cx.unix_ms);
    let mut run = Run {
        id: format!("{}-{:06x}", &started_at[..10], project.cx.seed & 0xff_ffff),
        request: request.to_owned(),
        session: project.cx.session.clone(),
        workspace: project.cx.workspace.clone(),
        started_at,
        drift_off: order.drift_off,
        other_specs: spec::files(project).iter().map(stamp).collect(),
        tools: Tools::find(project.settings.preset()),
        ..Run::default()
    };
    early::look(project, &mut run, None);
    let run = Stored::new(run).save(project)?;
    formatters::keep_out(&project.cx.harness_dir, true)?;
    let gate = match project.settings.gate_commands(&run.tools).join("`, `") {
        gate if gate.is_empty() => brief::no_gate(project),
        gate => format!("Its gate is `{gate}`."),
    };
    let notice = [format!("/harness run {} has begun. {gate}", run.id)].into_iter();
    let notice = notice.chain(brief::blindness(&run)).collect::<Vec<_>>().join(" ");
    Ok(brief::tell(project, &run, true)?.notice(notice))
}

fn unquoted(text: &str) -> &str {
    let inside = |(open, close): (char, char)| {
        text.strip_prefix(open)?.strip_suffix(close).filter(|it| !it.contains([open, close]))
    };
    [('"', '"'), ('\'', '\''), ('“', '”')].into_iter().find_map(inside).unwrap_or(text)
}

fn resume(project: Project, drift_off: bool) -> Result<Verdict> {
    let mut stored = store::open(project)?.ok_or("no run is active")?;
    stored.run.session.clone_from(&project.cx.session);
    stored.run.drift_off |= drift_off;
    stored.run.has_exit_codes = false;
    worktree::move_here(project, &mut stored)?;
    if stored.run.is_at_home(project.cx) {
        papers::put_back_missing(project, &stored.run)?;
        stored.put_back();
    }
    go_on(project, stored)
}

fn release(project: Project) -> Result<Verdict> {
    let mut stored = store::open(project)?.ok_or("no run is active")?;
    if !stored.run.concerns(project.cx) {
        return Err("the run is another session's; take it over with `/harness resume`".into());
    }
    // With nothing held, the user just wants the agent to go on.
    let _ = stored.run.release();
    go_on(project, stored)
}

fn go_on(project: Project, mut stored: Stored) -> Result<Verdict> {
    stored.run.awaits_answers = false;
    stored.run.send_backs = 0;
    stored.run.early.excuse_the_user();
    // Only the user's word drops a tool from the gate.
    stored.run.tools = Tools::find(project.settings.preset());
    advance(project, &mut stored.run);
    brief::tell(project, &stored.save(project)?, true)
}
