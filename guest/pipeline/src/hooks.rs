//! What each event does to the run.

use harness_policy::{Finding, Result, ToolCall, ToolResult, Verdict, rule};
use serde_json::Value;

use crate::advance::{adopt_new_spec, advance, advance_on_fresh_evidence, due_commands};
use crate::brief::{self, brief, one_line};
use crate::evidence::{identity, identity_of};
use crate::project::{Project, within};
use crate::run::{Phase, Run};
use crate::{guard, ignore, questions, record, store};

rule! {
    /// A check that was run in a way that does not count.
    ///
    /// Some harnesses report no exit code, and a pipe hides it. So a check counts only when it is
    /// run word for word through `harness-host exec --`, from the project's root, with no edit meanwhile.
    pub UNCOUNTED_CHECK = "uncounted-check";

    /// An agent that stops in the middle of a run.
    ///
    /// It is sent back with the run's state, unless the run waits for the user or it has been sent
    /// back `maxSendBacks` times without progress.
    pub RUN_UNFINISHED = "run-unfinished";

    /// A task handed in for review while its run has not passed the gate.
    ///
    /// The reviewer would get work that the project's own checks have not accepted.
    pub GATE_NOT_PASSED = "gate-not-passed";
}

pub fn prompt(project: Project) -> Result<Verdict> {
    let Some(mut stored) = store::open_own(project)? else { return brief::forget() };
    if project.cx.agent.is_none() {
        stored.run.awaits_answers = false;
        stored.run.send_backs = 0;
    }
    advance(project, &mut stored.run);
    brief::tell(project, &stored.save(project)?, true)
}

pub fn session(project: Project) -> Result<Verdict> {
    let Some(mut stored) = store::open_own(project)? else { return brief::forget() };
    advance(project, &mut stored.run);
    brief::tell(project, &stored.save(project)?, true)
}

fn project_writes<'a>(project: Project, call: &'a ToolCall) -> Vec<&'a str> {
    // Only the shell knows where `$OUT/log` is.
    let known = |path: &&String| call.kind != "shell" || !path.contains(['$', '`']);
    call.writes.iter().filter(known).filter_map(|it| ignore::project_file(project, it)).collect()
}

pub fn tool_call(project: Project, call: &ToolCall) -> Result<Verdict> {
    if call.writes.is_empty() {
        return Ok(Verdict::pass());
    }
    let Some(mut stored) = store::open_own(project)? else { return Ok(Verdict::pass()) };
    if let Some(finding) = guard::state_edit(project, call) {
        return Ok(Verdict::block(finding));
    }
    let run = &mut stored.run;
    // The plan may have come in the same batch of calls, or from the user.
    if run.phase < Phase::Execute {
        advance(project, run);
    }
    for path in project_writes(project, call) {
        if let Some(finding) = guard::edit_out_of_turn(project, run, path) {
            return Ok(Verdict::block(finding));
        }
        record::touch(project, run, path, &[])?;
        // The same line may go on to hand the work in, and `mc-ready` is raised before it runs.
        if call.kind == "shell" {
            run.evidence.edited(path, project.cx.unix_ms);
        }
    }
    stored.save(project)?;
    Ok(Verdict::pass())
}

pub fn tool_result(project: Project, result: &ToolResult) -> Result<Verdict> {
    let Some(mut stored) = store::open_own(project)? else { return brief::forget() };
    let (run, call) = (&mut stored.run, &result.call);
    // In a line that both edits and checks, only the files' times tell which came first.
    let ran_exec = call.invocations.iter().any(|it| {
        it.program() == "harness-host" && it.arguments().iter().any(|word| word == "exec")
    });
    if !result.failed() {
        for path in project_writes(project, call) {
            record::touch(project, run, path, &call.changes)?;
            if !ran_exec {
                run.evidence.edited(path, project.cx.unix_ms);
            }
        }
    }
    if questions::NATIVE_TOOLS.contains(&call.name.as_str()) && !result.failed() {
        run.awaits_answers = false;
    }
    let specs = project.cx.absolute(&project.harness("specs"));
    if run.spec.is_some() && call.writes.iter().any(|path| within(path, &specs)) {
        adopt_new_spec(project, run);
    }
    if !matches!(call.kind.as_str(), "read" | "search" | "web") {
        advance(project, run);
    }
    let run = stored.save(project)?;
    let mut verdict = brief::tell(project, &run, false)?;
    if !ran_exec && project.cx.agent.is_none() {
        verdict.findings.extend(unwitnessed_check(project, &run, call));
    }
    Ok(verdict)
}

fn unwitnessed_check(project: Project, run: &Run, call: &ToolCall) -> Option<Finding> {
    let ran: Vec<_> = call.invocations.iter().map(|it| identity(&it.argv)).collect();
    let due = due_commands(project, run);
    let command = due.iter().find(|command| ran.contains(&identity_of(command)))?;
    let message = format!("`{command}` counts only as `harness-host exec -- {command}`");
    Some(Finding::warning(UNCOUNTED_CHECK, message))
}

/// A command that the host ran. The agent's own call follows, and is told the new state.
pub fn witnessed(project: Project, result: &ToolResult) -> Result<Verdict> {
    let Some(mut stored) = store::open_own(project)? else { return Ok(Verdict::pass()) };
    let objection = take_exit_code(project, &mut stored.run, result).err();
    // Taking an exit code has just looked at every file.
    let advance = if objection.is_none() { advance_on_fresh_evidence } else { advance };
    advance(project, &mut stored.run);
    let run = stored.save(project)?;
    let due = due_commands(project, &run);
    let objection = objection.filter(|_| !due.is_empty()).map(|cause| {
        let command = one_line(result.call.command.as_deref().unwrap_or_default());
        Finding::warning(UNCOUNTED_CHECK, format!("`{command}` does not count: {cause}"))
            .help(format!("due: {}", one_line(&format!("`{}`", due.join("`, `")))))
    });
    Ok(Verdict::report(objection))
}

fn take_exit_code(
    project: Project,
    run: &mut Run,
    result: &ToolResult,
) -> Result<(), &'static str> {
    let (cx, call) = (project.cx, &result.call);
    let ran = identity_of(call.command.as_deref().unwrap_or_default());
    let is_test =
        |tests: &String| format!("{ran} ").starts_with(&format!("{} ", identity_of(tests)));
    let known = [project.settings.gate_commands(&run.tools), due_commands(project, run)].concat();
    let is_check = project.settings.test_commands(&run.tools).iter().any(is_test)
        || known.iter().any(|command| identity_of(command) == ran);
    if !is_check {
        return Err("it is none of the commands that are due");
    }
    if cx.cwd != cx.workspace {
        return Err("it was not run from the project's root");
    }
    let exit_code = result.exit_code.ok_or("its exit code is unknown")?;
    let input: Value = serde_json::from_str(&call.input).unwrap_or_default();
    let started = input["startedUnixMs"].as_u64().unwrap_or(cx.unix_ms);
    let counted = run.evidence.witness(project, &run.changed, (ran, exit_code), started);
    counted.then_some(()).ok_or("a file was edited while it ran")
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
        return Ok(Verdict::pass());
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
