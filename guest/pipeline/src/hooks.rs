//! What each event does to the run.

use harness_policy::{Finding, Result, ToolCall, ToolResult, Verdict, rule};
use policy_common::git::Git;

use crate::advance::{adopt_new_spec, advance, advance_on_fresh_evidence};
use crate::brief::{self, brief};
use crate::project::{Project, within};
use crate::run::Phase;
use crate::store::Stored;
use crate::{checks, early, guard, ignore, papers, questions, record, store, worktree};

rule! {
    /// An agent that stops in the middle of a run.
    ///
    /// It is sent back with the run's state, unless the run waits for the user or it has been sent
    /// back `maxSendBacks` times without progress.
    ///
    /// Example: The agent ends its turn with two of the plan's five tasks done.
    ///
    /// Instead: Go on with the next task, or ask the user through the tool `harness_ask`. The user
    /// ends a run with `/harness abort`.
    pub RUN_UNFINISHED = "run-unfinished";

    /// A task handed in for review while its run has not passed the gate.
    ///
    /// The reviewer would get work that the project's own checks have not accepted.
    ///
    /// Example: The agent runs `mc.js ready 7` while its run is in phase `l3-execute`.
    ///
    /// Instead: Finish the run first. `harness-host pipeline status` shows what is left.
    pub GATE_NOT_PASSED = "gate-not-passed";
}

pub fn prompt(project: Project) -> Result<Verdict> {
    let Some(mut stored) = store::open_own(project)? else { return brief::forget() };
    if project.cx.agent.is_none() {
        stored.run.awaits_answers = false;
        stored.run.send_backs = 0;
        stored.run.early.excuse_the_user();
    }
    remind(project, stored)
}

pub fn session(project: Project, moment: &str) -> Result<Verdict> {
    let Some(mut stored) = store::open_own(project)? else { return brief::forget() };
    if project.cx.agent.is_none() && moment != "compact" {
        stored.run.early.excuse_the_user();
    }
    remind(project, stored)
}

fn remind(project: Project, mut stored: Stored) -> Result<Verdict> {
    worktree::follow(project, &mut stored)?;
    advance(project, &mut stored.run);
    brief::tell(project, &stored.save(project)?, true)
}

fn project_writes<'a>(project: Project, call: &'a ToolCall) -> Vec<&'a str> {
    call.writes.iter().filter_map(|it| ignore::project_file(project, it)).collect()
}

pub fn tool_call(project: Project, call: &ToolCall) -> Result<Verdict> {
    let cx = project.cx;
    let Some(mut stored) = store::open_own(project)? else { return Ok(Verdict::pass()) };
    if let Some(finding) = guard::state_edit(project, call) {
        return Ok(Verdict::block(finding));
    }
    let writes = project_writes(project, call);
    if !writes.is_empty() || call.writes.iter().any(|path| project.is_paperwork(path)) {
        worktree::move_here(project, &mut stored)?;
    }
    let run = &mut stored.run;
    run.visited.insert(cx.workspace.clone());
    // The plan may have come in the same batch of calls, or from the user.
    if run.phase < Phase::Execute && !(call.writes.is_empty() && run.early.is_watching(project)) {
        advance(project, run);
    }
    let refusal = writes.iter().find_map(|path| guard::edit_out_of_turn(project, run, path));
    if refusal.is_none() && run.is_at_home(cx) {
        for path in writes {
            record::touch(project, run, path, &[])?;
            // The same line may go on to hand the work in, and `mc-ready` is raised before it runs.
            if call.kind == "shell" {
                run.evidence.edited(path, cx.unix_ms);
            }
        }
        let checks = checks::run_plainly(project, run, call);
        run.evidence.began.extend(checks.into_iter().map(|check| (check, cx.unix_ms)));
    }
    stored.save(project)?;
    Ok(refusal.map_or_else(Verdict::pass, Verdict::block))
}

pub fn tool_result(project: Project, result: &ToolResult) -> Result<Verdict> {
    let Some(mut stored) = store::open_own(project)? else { return brief::forget() };
    let call = &result.call;
    let plain = checks::run_plainly(project, &stored.run, call);
    let exit_code = result.exit_code.filter(|_| !plain.is_empty());
    if exit_code.is_some() {
        worktree::move_here(project, &mut stored)?;
    } else if call.kind == "other" {
        // Such as the tool with which an agent enters a worktree.
        worktree::follow(project, &mut stored)?;
    }
    note_effects(project, &mut stored, result)?;

    let run = &mut stored.run;
    let taken = exit_code.map(|code| checks::take_plain(project, run, plain, code));
    if !matches!(call.kind.as_str(), "read" | "search" | "web") {
        advance(project, run);
    }
    let news = early::take_news(project, run);
    let run = stored.save(project)?;
    let mut verdict = brief::tell(project, &run, false)?;
    verdict.findings.extend(match taken {
        Some(taken) => taken.err().and_then(|it| checks::objection(project, &run, call, &it)),
        None if checks::uses_exec(call) || project.cx.agent.is_some() => None,
        None => checks::unseen(project, &run, call),
    });
    Ok(match news {
        Some(finding) => Verdict { notice: verdict.notice, ..Verdict::block(finding) },
        None => verdict,
    })
}

fn note_effects(project: Project, stored: &mut Stored, result: &ToolResult) -> Result<()> {
    let (cx, call, run) = (project.cx, &result.call, &mut stored.run);
    if questions::NATIVE_TOOLS.contains(&call.name.as_str()) && !result.failed() {
        run.awaits_answers = false;
    }
    if call.kind == "shell" && cx.agent.is_none() {
        run.has_exit_codes = result.exit_code.is_some();
    }
    early::follow_branch(project, run, call)?;
    if !run.is_at_home(cx) {
        return Ok(());
    }
    if !result.failed() {
        for path in project_writes(project, call) {
            record::touch(project, run, path, &call.changes)?;
            // In a line that both edits and checks, only the files' times tell which came first.
            if !checks::uses_exec(call) {
                run.evidence.edited(path, cx.unix_ms);
            }
        }
    }
    let specs = cx.absolute(&project.harness("specs"));
    if run.spec.is_some() && call.writes.iter().any(|path| within(path, &specs)) {
        adopt_new_spec(project, run);
    }
    if call.invocations.iter().filter_map(Git::of).any(|git| git.subcommand == "clean") {
        papers::put_back_missing(project, run)?;
        stored.put_back();
    }
    Ok(())
}

/// A command that the host ran. The agent's own call follows, and is told the new state.
pub fn witnessed(project: Project, result: &ToolResult) -> Result<Verdict> {
    let Some(mut stored) = store::open_own(project)? else { return Ok(Verdict::pass()) };
    if checks::is_witnessed_check(project, &stored.run, &result.call) {
        worktree::move_here(project, &mut stored)?;
    }
    let cause = checks::take_witnessed(project, &mut stored.run, result).err();
    // Taking an exit code has just looked at every file.
    let advance = if cause.is_none() { advance_on_fresh_evidence } else { advance };
    advance(project, &mut stored.run);
    let run = stored.save(project)?;
    Ok(Verdict::report(cause.and_then(|it| checks::objection(project, &run, &result.call, &it))))
}

pub fn mc_ready(project: Project) -> Result<Verdict> {
    let refuse = |message: String| Finding::error(GATE_NOT_PASSED, message);
    let mut stored = match store::open_own(project) {
        Ok(Some(stored)) => stored,
        Ok(None) => return Ok(Verdict::pass()),
        Err(error) => return Ok(Verdict::block(refuse(error.to_string()))),
    };
    advance(project, &mut stored.run);
    let run = &stored.run;
    if run.phase > Phase::Gate {
        let message = format!("the /harness run has passed the gate only in {}", run.workspace);
        let elsewhere = Verdict::block(refuse(message).help("hand the task in from there"));
        return Ok(if run.is_at_home(project.cx) { Verdict::pass() } else { elsewhere });
    }
    let phase = run.phase.name();
    let message = format!("the /harness run is in phase {phase}, and has not passed the gate");
    let help = "finish the run first; `harness-host pipeline status` shows what is left";
    Ok(Verdict::block(refuse(message).help(help)))
}

pub fn agent_stop(project: Project) -> Result<Verdict> {
    let stored = store::open_own(project)?.filter(|_| project.cx.agent.is_none());
    let Some(mut stored) = stored else { return Ok(Verdict::pass()) };
    let run = &mut stored.run;
    advance(project, run);
    let may_rest = run.phase == Phase::Idle || run.waits_for_user();
    let sent_back = !may_rest && run.send_backs < project.settings.max_send_backs;
    run.send_backs += u32::from(sent_back);
    let run = stored.save(project)?;
    let notice = brief::tell(project, &run, false)?.notice;
    let unfinished = format!("the /harness run is unfinished, in phase {}", run.phase.name());
    if may_rest {
        Ok(Verdict { notice, ..Verdict::pass() })
    } else if sent_back {
        let order = "The run is not finished. Go on; if you need the user, call harness_ask.";
        let context = format!("{order}\n{}", brief(project, &run));
        Ok(Verdict::block(Finding::error(RUN_UNFINISHED, unfinished)).context(context))
    } else {
        let notice = format!("{unfinished}; use `/harness resume` or `/harness abort`");
        Ok(Verdict::report([Finding::note(RUN_UNFINISHED, unfinished)]).notice(notice))
    }
}
