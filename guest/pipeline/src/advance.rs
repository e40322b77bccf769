//! The state machine: moves a run as far as its artifacts and evidence carry it, or back.

use std::collections::HashSet;

use harness_policy::files;
use policy_common::{frontmatter, text};

use crate::brief::{self, one_line};
use crate::early::{self, Early};
use crate::papers;
use crate::plan::{self, Check, Plan};
use crate::project::{Project, stamp, stamp_at};
use crate::run::{AdoptedPlan, AdoptedSpec, Hold, Phase, Run};
use crate::spec::{self, Spec};
use crate::tools::Tools;

pub fn advance(project: Project, run: &mut Run) {
    if run.is_at_home(project.cx) {
        run.evidence.confirm(project, &run.changed);
    }
    advance_on_fresh_evidence(project, run);
}

pub fn advance_on_fresh_evidence(project: Project, run: &mut Run) {
    let was_locked = run.phase < Phase::Execute;
    if !run.is_at_home(project.cx) {
        if was_locked {
            early::look(project, run, None);
        }
        return;
    }
    (run.obstacle, run.lacks_command) = (None, false);
    find_tools(project, run);
    let is_planned = follow_spec(project, run) && follow_plan(project, run);
    if was_locked || !is_planned {
        let plan = files::stat(&project.plan(run.hash())).ok().filter(|_| is_planned);
        early::look(project, run, plan.map(|plan| plan.modified_unix_ms));
    }
    let is_unsure = run.blindness.is_some() && run.early.is_watching(project);
    if !is_planned || is_unsure || run.early.holds(project) {
        return run.enter(if run.spec.is_some() { Phase::Plan } else { Phase::Spec });
    }
    if was_locked {
        (run.early, run.blindness) = (Early::default(), None);
    }
    if run.phase < Phase::Execute || run.progress.next.is_some() {
        run.enter(Phase::Execute);
    }
    if run.phase == Phase::Execute && finish_execution(project, run) {
        run.enter(Phase::Verify);
    }
    if run.phase >= Phase::Gate {
        let gate = project.settings.gate_commands(&run.tools);
        if gate.is_empty() {
            run.lacks_command = true;
            run.obstacle = Some(brief::no_gate(project));
        }
        let passed = !gate.is_empty() && run.evidence.due(gate).is_empty();
        run.enter(if passed { Phase::Trace } else { Phase::Gate });
    }
    if run.phase == Phase::Trace && has_run_page(project, run) {
        run.enter(Phase::Idle);
    }
}

/// The work may add a tool or replace one. At the gate none is dropped, or that would be a way through.
fn find_tools(project: Project, run: &mut Run) {
    let found = Tools::find(project.settings.preset());
    let is_fixed =
        found.preset == run.tools.preset && (run.phase >= Phase::Gate || found == Tools::default());
    run.tools = if is_fixed { std::mem::take(&mut run.tools).with(found) } else { found };
}

/// Whether the run has a valid spec.
fn follow_spec(project: Project, run: &mut Run) -> bool {
    let own = run.spec.as_ref().map(|own| spec::load(project, &format!("{}.yaml", own.hash)));
    match own {
        Some(Ok(spec)) => adopt_spec(project, run, spec),
        _ if adopt_new_spec(project, run) => {}
        Some(Err(fault)) => {
            run.obstacle.get_or_insert(format!("The spec changed: {fault}."));
            return false;
        }
        None => return false,
    }
    true
}

/// Takes up the newest spec that was saved during the run, if that is valid.
///
/// A run that has a valid spec looks only after its agent wrote one, since a pull may bring others.
pub fn adopt_new_spec(project: Project, run: &mut Run) -> bool {
    let own = format!("{}.yaml", run.hash());
    let mut entries = spec::files(project);
    entries.retain(|entry| entry.name != own && !run.other_specs.contains(&stamp(entry)));
    let Some(newest) = entries.iter().max_by_key(|entry| entry.modified_unix_ms) else {
        return false;
    };
    match spec::load(project, &newest.name) {
        Ok(spec) => {
            run.other_specs = spec::files(project).iter().map(stamp).collect();
            adopt_spec(project, run, spec);
            true
        }
        Err(fault) => {
            run.obstacle = Some(format!("Not valid yet: {fault}."));
            false
        }
    }
}

fn adopt_spec(project: Project, run: &mut Run, Spec { hash, digest, intent }: Spec) {
    if run.spec.as_ref().is_none_or(|own| own.digest != digest) {
        let old_page = stamp_at(&project.run_page(&hash));
        run.spec = Some(AdoptedSpec { hash, digest, intent: one_line(&intent), old_page });
        run.enter(Phase::Plan);
    }
}

/// Whether the run has a valid plan for its spec as that now is.
fn follow_plan(project: Project, run: &mut Run) -> bool {
    let spec_digest = run.spec.as_ref().map(|spec| spec.digest.clone()).unwrap_or_default();
    let spec_changed = run.plan.as_ref().is_some_and(|own| own.spec_digest != spec_digest);
    let path = project.plan(run.hash());
    let stamp = stamp_at(&path);
    if stamp.is_none() && run.plan.is_some() && !spec_changed {
        return papers::copy(project, &path).is_some();
    }
    let saved_again = stamp.as_ref() != run.plan.as_ref().map(|own| &own.stamp);
    let Some(stamp) = stamp.filter(|_| saved_again || !spec_changed) else {
        run.obstacle = spec_changed.then(|| "The spec changed, so plan again.".to_owned());
        return false;
    };
    if !saved_again {
        return true;
    }
    let plan = match plan::load(project, run.hash()) {
        Ok(plan) => plan,
        Err(fault) => {
            run.obstacle = Some(format!("Not valid yet: {fault}."));
            return false;
        }
    };
    if spec_changed {
        run.done.clear();
        (run.verified, run.checkpoint, run.repair) = (0, None, None);
        run.hold = run.hold.filter(|&hold| hold != Hold::Checkpoint);
    }
    run.plan = Some(AdoptedPlan { spec_digest, stamp });
    update_progress(run, &plan);
    true
}

pub fn update_progress(run: &mut Run, plan: &Plan) {
    let ids: HashSet<_> = plan.tasks.iter().map(|task| &task.id).collect();
    run.verified = run.done.iter().take(run.verified).filter(|id| ids.contains(id)).count();
    run.done.retain(|id| ids.contains(id));
    run.progress = plan.progress(&run.done, run.verified);
}

/// Whether the work is ready for the critic.
fn finish_execution(project: Project, run: &mut Run) -> bool {
    if run.hold.is_some() {
        return false;
    }
    let needs_tests = open_checks(run).iter().any(|check| matches!(check, Check::Tests(_)));
    if needs_tests && project.settings.test_commands(&run.tools).is_empty() {
        run.lacks_command = true;
        run.obstacle = Some(brief::no_tests(project));
        return false;
    }
    if run.checkpoint.is_some() {
        let commands = project.settings.commands_for(&run.tools, &run.progress.recent_checks);
        // The agent's word alone never passes a checkpoint; after the last task the critic follows.
        let undecided = commands.is_empty() && run.progress.next.is_some();
        if !run.evidence.due(commands).is_empty() {
            return false;
        }
        if undecided || project.settings.review_checkpoints {
            run.hold = Some(Hold::Checkpoint);
            return false;
        }
        run.pass_checkpoint();
    }
    run.current_task().is_none() && due_commands(project, run).is_empty()
}

/// The done criteria that must hold before the run goes on.
fn open_checks(run: &Run) -> &[Check] {
    match run.phase {
        Phase::Execute if run.hold.is_some() || run.current_task().is_some() => &[],
        Phase::Execute if run.checkpoint.is_some() => &run.progress.recent_checks,
        Phase::Execute => &run.progress.final_checks,
        _ => &[],
    }
}

/// The commands that must exit 0 before the run goes on.
pub fn due_commands(project: Project, run: &Run) -> Vec<String> {
    run.evidence.due(match run.phase {
        Phase::Gate => project.settings.gate_commands(&run.tools),
        _ => project.settings.commands_for(&run.tools, open_checks(run)),
    })
}

fn has_run_page(project: Project, run: &mut Run) -> bool {
    let path = project.run_page(run.hash());
    let stamp = stamp_at(&path);
    if stamp.is_none() || run.spec.as_ref().is_some_and(|spec| spec.old_page == stamp) {
        return false;
    }
    let fault = check_page(&path).err();
    run.obstacle = fault.map(|fault| format!("Not valid yet: {path}: {fault}."));
    run.obstacle.is_none()
}

fn check_page(path: &str) -> harness_policy::Result<()> {
    let contents = files::read(path)?;
    let text = text::decode(&contents)?;
    let (fields, body) = frontmatter::parse(text)?;
    if fields.as_map().is_none() || text[body..].trim().is_empty() {
        return Err("a page needs frontmatter, and text below it".into());
    }
    Ok(())
}
