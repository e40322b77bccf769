//! What the agent and the user are told of a run.

use harness_policy::{Result, Verdict, state};

use crate::advance::due_commands;
use crate::project::Project;
use crate::run::{Hold, Phase, Run};
use crate::{early, papers};

const LINE_CHARACTERS: usize = 300;
const ITEMS_SHOWN: usize = 8;

/// Text cut to one line of a brief.
pub fn one_line(text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(LINE_CHARACTERS) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line,
    }
}

fn list(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<_> = items.into_iter().map(|item| format!("  {item}")).collect();
    if lines.len() > ITEMS_SHOWN {
        let more = lines.split_off(ITEMS_SHOWN).len();
        lines.push(format!("  and {more} more"));
    }
    lines
}

/// The phase's skill and a short state.
pub fn brief(project: Project, run: &Run) -> String {
    let (hash, phase) = (run.hash(), run.phase.name());
    let opening = |skill: &str| format!("/harness phase {phase}. Follow the {skill}.");
    let mut lines = match run.phase {
        Phase::Spec => spec(project, run, opening("harness-spec skill")),
        Phase::Plan => vec![
            opening("harness-plan skill"),
            format!("Read {}, and write {}.", project.spec(hash), project.plan(hash)),
        ],
        Phase::Execute => execution(project, run),
        Phase::Verify => vec![
            opening("harness-critic skill"),
            format!("Spec: {}. Plan: {}.", project.spec(hash), project.plan(hash)),
            match run.needs_debate {
                true => "The pass was doubtful: hold the debate, then hand in its verdict with",
                false => "Hand in the critic's verdict with",
            }
            .to_owned()
                + " `harness-host pipeline verdict FILE`.",
        ],
        Phase::Gate => [vec![opening("harness-gate skill")], due(project, run)].concat(),
        Phase::Trace => vec![
            opening("harness-observe and harness-memory skills"),
            format!("The gate has passed. Writing {} ends the run.", project.run_page(hash)),
        ],
        Phase::Idle => vec!["The /harness run is complete.".to_owned()],
    };
    lines.extend(run.obstacle.clone());
    lines.extend(troubles(project, run));
    lines.join("\n")
}

/// What is amiss with the run's files or the project's.
pub fn troubles(project: Project, run: &Run) -> Vec<String> {
    let mut lines = Vec::new();
    lines.extend(early::complaint(project, run).map(|(what, help)| format!("{what}. {help}")));
    lines.extend(blindness(run));
    if !run.is_at_home(project.cx) {
        lines.push(format!(
            "The run works in {}, and moves with the next edit or check.",
            run.workspace
        ));
    } else if let missing @ [_, ..] = &papers::missing(project, run)[..] {
        let help = "pop the stash that holds it, or have the user say `/harness resume`";
        lines.push(format!(
            "The run keeps a copy of {}; to get it back, {help}.",
            missing.join(" and ")
        ));
    }
    lines
}

pub fn blindness(run: &Run) -> Option<String> {
    let cause = run.blindness.as_ref()?;
    Some(format!("Edits cannot be seen, so no check will count until git can list them: {cause}."))
}

fn spec(project: Project, run: &Run, opening: String) -> Vec<String> {
    let answers = run.asked.iter().filter_map(|asked| {
        Some(format!("{} Answer: {}", one_line(&asked.question), one_line(asked.answer.as_ref()?)))
    });
    let mut lines = vec![
        opening,
        format!("Task: {}", one_line(&run.request)),
        format!(
            "Write {}. Project files are locked until there is a plan.",
            project.spec("<hash>")
        ),
    ];
    if run.request.chars().count() > LINE_CHARACTERS {
        lines.push("`harness-host pipeline status` prints the whole task.".to_owned());
    }
    if project.settings.gate_commands(&run.tools).is_empty() {
        lines.push(format!("{} Ask the user now.", no_gate(project)));
    }
    lines.extend(list(answers));
    lines
}

fn execution(project: Project, run: &Run) -> Vec<String> {
    let progress = &run.progress;
    let mut lines = vec![
        format!(
            "/harness phase {}: {} of {} tasks done in {}.",
            run.phase.name(),
            run.done.len(),
            progress.tasks,
            project.plan(run.hash())
        ),
        format!("Goal: {}", run.spec.as_ref().map_or("", |spec| &spec.intent)),
    ];
    let finish = |id: &str| {
        let id = shlex::try_quote(id).unwrap_or_default();
        format!("Then run `harness-host pipeline done {id}`.")
    };
    if let Some(hold) = hold(run) {
        lines.push(format!("{hold} Tell the user how the work stands, and stop."));
    } else if let Some(task) = &run.checkpoint {
        lines.push(format!("Held at the checkpoint after `{task}`."));
    } else if let Some(id) = &run.repair {
        let (round, most) = (run.failed_rounds, project.settings.max_critic_rounds);
        lines.push(format!("The critic failed the work ({round} of {most} rounds spent). Mend:"));
        lines.extend(failures(run));
        lines.push(finish(id));
    } else if let Some((id, description)) = &progress.next {
        lines.push(format!("Next task `{id}`: {description}"));
        lines.push(format!(
            "Done when: {}. {}",
            progress.next_criteria.trim_end_matches('.'),
            finish(id)
        ));
        if !progress.later.is_empty() {
            let hidden = progress.tasks - run.done.len() - 1 - progress.later.len();
            let rest = if hidden > 0 { format!(", and {hidden} more") } else { String::new() };
            lines.push(format!("Later: {}{rest}.", progress.later.join(", ")));
        }
    }
    if run.hold == Some(Hold::Critic) {
        lines.extend(failures(run));
    }
    lines.extend(due(project, run));
    lines
}

fn failures(run: &Run) -> Vec<String> {
    let Some(verdict) = run.verdicts.last() else { return Vec::new() };
    let mut lines = list(verdict.failures.iter().map(|failure| {
        format!("{}: {}", one_line(&failure.criteria), one_line(&failure.explanation))
    }));
    lines.push(format!("In full: {}", verdict.page));
    lines
}

fn due(project: Project, run: &Run) -> Vec<String> {
    let commands = due_commands(project, run);
    if commands.is_empty() {
        return Vec::new();
    }
    let cause = run
        .evidence
        .voided_by
        .as_ref()
        .map(|file| format!("Earlier results are void, as {} changed. ", one_line(file)));
    let lines = commands.iter().map(|command| match run.evidence.exit_code(command) {
        Some(code) => format!("{}  # failed with exit code {code}", run.line_for(command)),
        None => run.line_for(command),
    });
    let alone = if run.has_exit_codes { " with no pipe," } else { "" };
    let opening =
        format!("These must exit 0,{alone} from the project's root, after the last edit:");
    [vec![format!("{}{opening}", cause.unwrap_or_default())], list(lines)].concat()
}

fn setting(project: Project, key: &str) -> String {
    format!("`policies.pipeline.settings.{key}` in {}", project.harness("config.json"))
}

pub fn no_gate(project: Project) -> String {
    format!(
        "The project's files show no linter or type checker, so the run has no gate. Unless the \
         task adds one, the user must set {} (typescript, rust, python or go), or `gate.commands`.",
        setting(project, "gate.preset")
    )
}

pub fn no_tests(project: Project) -> String {
    format!(
        "The plan asks for tests, and the project's files show no test runner. Add one, or have \
         the user set {}.",
        setting(project, "testCommand")
    )
}

/// Why the run is held, and how the user lets it go on.
pub fn hold(run: &Run) -> Option<String> {
    let cause = match run.hold? {
        Hold::Checkpoint => {
            format!("The checkpoint after `{}`", run.checkpoint.as_deref().unwrap_or_default())
        }
        Hold::Critic => format!("The critic failed {} rounds, so the run", run.failed_rounds),
    };
    Some(format!("{cause} waits for the user's `/harness continue` or `/harness abort`."))
}

fn headline(project: Project, run: &Run) -> String {
    if let Some((what, _)) = early::complaint(project, run) {
        return format!(
            "/harness: {what}. It must be put back, unless you say `/harness continue`."
        );
    }
    match (run.phase, hold(run).or_else(|| blindness(run))) {
        (Phase::Idle, _) => format!("/harness run {} is complete.", run.id),
        (_, Some(hold)) => hold,
        _ if run.lacks_command => run.obstacle.clone().unwrap_or_default(),
        (Phase::Gate, _) => {
            let gate = project.settings.gate_commands(&run.tools).join("`, `");
            format!("/harness is in phase p20-gate: `{gate}`.")
        }
        (Phase::Plan, _) if run.plan.is_some() => {
            "/harness is back in l2-plan: the spec or the plan changed.".to_owned()
        }
        (phase, _) => format!("/harness is in phase {}.", phase.name()),
    }
}

/// The brief and the headline that this session was given last.
type Told = (String, String);

/// Publishes the run's facts, and tells the session what it does not know yet.
pub fn tell(project: Project, run: &Run, has_forgotten: bool) -> Result<Verdict> {
    let mut verdict = Verdict::pass();
    // A subagent has a job of its own, and the critic must not be told to run the critic.
    if project.cx.agent.is_some() {
        return Ok(verdict);
    }
    let (before, now): (Told, Told) =
        (state::load(), (brief(project, run), headline(project, run)));
    if has_forgotten || before != now {
        publish(run.drift_off && run.phase != Phase::Idle, &subtask(run));
        state::save(&now)?;
    }
    verdict.context = (has_forgotten || before.0 != now.0).then_some(now.0);
    verdict.notice = (before.1 != now.1).then_some(now.1);
    Ok(verdict)
}

/// Withdraws the facts of a run that is no longer this session's.
pub fn forget() -> Result<Verdict> {
    if state::load::<Told>() != Told::default() {
        publish(false, "");
        state::save(&Told::default())?;
    }
    Ok(Verdict::pass())
}

/// For drift's judge, which would take paperwork for drift, and after a resume knows no task.
fn subtask(run: &Run) -> String {
    let task = run.current_task().map(|(id, description)| format!("{id}: {description}"));
    let step = match run.phase {
        Phase::Spec => "write a spec",
        Phase::Plan => "write a plan",
        Phase::Execute => task.as_deref().unwrap_or("make the plan's checks pass"),
        Phase::Verify => "have the work reviewed",
        Phase::Gate => "make the lint and type checks pass",
        Phase::Trace => "record the run in the wiki",
        Phase::Idle => return String::new(),
    };
    let goal = run.spec.as_ref().map_or(&run.request, |spec| &spec.intent);
    format!("{step} (goal: {})", one_line(goal))
}

fn publish(drift_off: bool, subtask: &str) {
    state::publish("drift.off", if drift_off { "--no-drift-monitor" } else { "" });
    state::publish("subtask", subtask);
}
