//! A route, and its handoff packet of eleven fields.

use harness_policy::{Context, Finding};
use serde::Serialize;

use crate::approvals::Choice;
use crate::lifecycle::{Position, Progress, shortened};
use crate::projects::{Folder, Project};
use crate::standing::{Next, Standing, Stop};
use crate::todos::Store;
use crate::watch::UNDECIDED_CHANGE;
use crate::{Gates, products};

harness_policy::rule! {
    /// A project that waits for a person at a gate.
    ///
    /// Agents cannot take it further or hand its task in.
    ///
    /// Example: A project with `human_gates: [Spec_Eval]` reaches `Spec_Eval_Completed`, and an
    /// agent writes `Phase: Plan_Started`.
    ///
    /// Instead: The agent stops. A person reads the work-product, then runs
    /// `harness-host gates approve PROJECT` or `harness-host gates reject PROJECT --why REASON`.
    pub HUMAN_GATE = "human-gate";

    /// A project with a blocked phase, or an evaluation that failed in every round.
    ///
    /// The project goes no further until a person has decided.
    ///
    /// Example: A project is at `Spec_Eval_Completed`, and its last three reports say
    /// `verdict: fail`.
    ///
    /// Instead: A person runs `harness-host gates approve PROJECT`, which resumes a blocked phase
    /// or accepts the failed work, or `harness-host gates reject PROJECT --why REASON`, which sends
    /// the work back.
    pub PROJECT_BLOCKED = "project-blocked";
}

pub const LABELS: [&str; 11] = [
    "Department",
    "Project",
    "Current Phase",
    "Responsible Bot / Agent Role",
    "Skill",
    "Work-Product Path or Link",
    "Status",
    "Next Action",
    "User Decision Needed",
    "Spawned Job ID",
    "Run / Cost Evidence",
];
pub const STATUSES: [&str; 5] =
    ["started", "completed", "blocked", "evaluating", "decision-needed"];
const MOST_DECISIONS: usize = 3;

#[derive(Clone, Copy, Default, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Dispatch,
    Wait,
    Gate,
    #[default]
    Blocked,
    Complete,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Route {
    pub action: Action,
    pub phase: Option<String>,
    pub role: Option<String>,
    pub department: String,
    pub project: String,
    pub current_phase: String,
    pub responsible_role: String,
    pub skill: String,
    pub work_product: String,
    pub status: &'static str,
    pub next_action: String,
    pub user_decision_needed: String,
    pub spawned_job_id: String,
    pub run_cost_evidence: String,
    pub todo: Option<String>,
    pub warnings: Vec<String>,
    /// Why the project cannot be read, or is held.
    pub error: Option<String>,
    #[serde(skip)]
    pub stop: Option<Stop>,
    #[serde(skip)]
    pub findings: Vec<Finding>,
}

/// The project's name as one word of a shell line.
pub fn shell_word(folder: &Folder) -> String {
    let id = folder.id();
    let is_plain = id.chars().all(|c| c.is_alphanumeric() || "_-/.".contains(c));
    if is_plain { id } else { format!("'{}'", id.replace('\'', r"'\''")) }
}

/// A finding with its help, where only text can be given.
pub fn sentence(finding: &Finding) -> String {
    let help = finding.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
    format!("{}{help}", finding.message)
}

pub fn decision_commands(project: &Project) -> String {
    let name = shell_word(&project.folder);
    format!(
        "`harness-host gates approve {name}` or `harness-host gates reject {name} --why REASON`"
    )
}

pub fn stop_finding(
    settings: &Gates,
    project: &Project,
    phase: usize,
    stop: Stop,
    todo: Option<&str>,
) -> Finding {
    let rule = if stop.is_gate() { HUMAN_GATE } else { PROJECT_BLOCKED };
    Finding::warning(rule, format!("{} {}", project.id(), stop.describe(settings, phase)))
        .help(format!("a person runs {}", decision_commands(project)))
        .waits_for(&todo.map_or("a decision".to_owned(), |id| format!("todo {id}")))
}

impl Route {
    fn of(project: &Project) -> Self {
        let is_runs = |name: &&String| {
            products::kind(&project.folder, name)
                .is_some_and(|kind| kind.eq_ignore_ascii_case("Runs"))
        };
        let runs = project.files.iter().find(is_runs).map(|name| project.folder.file(name));
        let job = project.state.as_ref().ok().and_then(|file| file.job.as_deref());
        Self {
            department: project.folder.department.clone(),
            project: project.id(),
            spawned_job_id: job.map_or("none".to_owned(), shortened),
            run_cost_evidence: runs.unwrap_or_else(|| "unavailable".to_owned()),
            ..Self::default()
        }
    }

    /// A project that cannot be read, or is held.
    pub fn stopped(settings: &Gates, project: &Project, reason: Finding) -> Self {
        let position = project.state.as_ref().ok().map(|file| file.position);
        let (cause, needed) = match reason.rule.as_str() {
            UNDECIDED_CHANGE => (sentence(&reason), "have it put back, or accept it"),
            _ => {
                let lead = format!("{} is stopped: ", project.id());
                (reason.message.trim_start_matches(&lead).to_owned(), "mend the file")
            }
        };
        Self {
            phase: position.map(|at| settings.lifecycle[at.phase].name.clone()),
            current_phase: position.map_or("unknown".to_owned(), |at| settings.lifecycle.value(at)),
            responsible_role: "user".to_owned(),
            skill: "none".to_owned(),
            work_product: project.phase_path.clone(),
            status: "blocked",
            next_action: format!("Stop until this is mended: {cause}"),
            user_decision_needed: format!("yes: {needed}"),
            error: Some(cause),
            findings: vec![reason],
            ..Self::of(project)
        }
    }

    pub fn new(settings: &Gates, cx: &Context, project: &Project, standing: &Standing) -> Self {
        let (lifecycle, here) = (&settings.lifecycle, standing.position.phase);
        let is_evaluation = lifecycle[here].judges.is_some();
        let (action, at, status) = match standing.next {
            Next::Forward(phase) | Next::Again(phase, _) => match standing.position.progress {
                Progress::Blocked => (Action::Dispatch, phase, "blocked"),
                _ => (Action::Dispatch, phase, "completed"),
            },
            Next::Wait => {
                (Action::Wait, here, if is_evaluation { "evaluating" } else { "started" })
            }
            Next::Stop(Stop::BlockedPhase) => (Action::Blocked, here, "blocked"),
            Next::Stop(Stop::OutOfRounds) => (Action::Blocked, here, "decision-needed"),
            Next::Stop(_) => (Action::Gate, here, "decision-needed"),
            Next::Complete => (Action::Complete, here, "completed"),
        };
        let phase = &lifecycle[at];
        let work_product = match standing
            .stop()
            .map(|_| products::under_review(lifecycle, project, at))
        {
            Some(paths) => paths.into_iter().next().unwrap_or_else(|| project.phase_path.clone()),
            None => products::next_path(lifecycle, project, at),
        };
        let todo = standing.approvals.todo.as_deref();
        let stopped = standing.stop().map(|stop| stop_finding(settings, project, at, stop, todo));
        Self {
            action,
            phase: Some(phase.name.clone()),
            role: Some(phase.role.clone()),
            current_phase: lifecycle.value(standing.position),
            responsible_role: phase.role.clone(),
            skill: phase.skill.as_ref().unwrap_or(&phase.role).clone(),
            work_product,
            status,
            next_action: next_action(settings, project, standing, at),
            user_decision_needed: decisions_needed(cx, project, standing),
            todo: standing.approvals.todo.clone().filter(|_| stopped.is_some()),
            warnings: standing.warnings.iter().map(|warning| warning.message.clone()).collect(),
            stop: standing.stop(),
            findings: stopped.into_iter().chain(standing.warnings.clone()).collect(),
            ..Self::of(project)
        }
    }

    /// Eleven lines.
    pub fn packet(&self) -> String {
        let values: [&str; 11] = [
            &self.department,
            &self.project,
            &self.current_phase,
            &self.responsible_role,
            &self.skill,
            &self.work_product,
            self.status,
            &self.next_action,
            &self.user_decision_needed,
            &self.spawned_job_id,
            &self.run_cost_evidence,
        ];
        let lines = LABELS.iter().zip(values).map(|(label, value)| format!("{label}: {value}"));
        lines.collect::<Vec<_>>().join("\n")
    }
}

fn next_action(settings: &Gates, project: &Project, standing: &Standing, at: usize) -> String {
    let lifecycle = &settings.lifecycle;
    let value = |progress| lifecycle.value(Position { phase: at, progress });
    let (name, role) = (&lifecycle[at].name, &lifecycle[at].role);
    let dispatch =
        format!("Dispatch {name} to {role}, which first sets {}", value(Progress::Started));
    let action = match &standing.next {
        Next::Forward(_) => format!("{dispatch}."),
        Next::Again(_, reason) => format!("{dispatch}. Reason: {reason}"),
        Next::Wait => {
            let (done, blocked) = (value(Progress::Completed), value(Progress::Blocked));
            let rejection = standing.approvals.decisions.last().and_then(|last| {
                let why = last.why.as_ref().filter(|_| last.decision == Choice::Rejected)?;
                let is_ahead = lifecycle.find(&last.phase)? >= at;
                is_ahead
                    .then(|| format!(" {} rejected {}: {}", last.by, last.phase, shortened(why)))
            });
            let rejection = rejection.unwrap_or_default();
            format!("{role} finishes {name}, then sets {done} or {blocked}.{rejection}")
        }
        Next::Stop(stop) => {
            let (state, commands) = (stop.describe(settings, at), decision_commands(project));
            format!("Stop: the project {state}. Ask the user to run {commands}.")
        }
        Next::Complete => "None: the project is complete.".to_owned(),
    };
    standing.warnings.iter().fold(action, |text, it| format!("{text} Warning: {}.", it.message))
}

fn decisions_needed(cx: &Context, project: &Project, standing: &Standing) -> String {
    let own = standing.approvals.todo.as_ref();
    let mut needed = Vec::new();
    if standing.stop().is_some() {
        let todo = own.map_or(String::new(), |id| format!(" (todo {id})"));
        needed.push(format!("approve or reject{todo}"));
    }
    match Store::new(cx).items(Some(&project.id())) {
        Ok(found) => {
            let open = found.records.iter().filter(|it| it.is_open() && it.kind.is_for_a_person());
            needed.extend(open.filter(|item| Some(&item.id) != own).map(|item| {
                let options = item.options.join(" / ");
                format!("{} (todo {})", shortened(&format!("{} {options}", item.title)), item.id)
            }));
            needed.extend(found.faults.iter().map(|fault| shortened(fault)));
        }
        Err(fault) => needed.push(fault.to_string()),
    }
    if needed.len() > MOST_DECISIONS {
        let more = needed.split_off(MOST_DECISIONS).len();
        needed.push(format!("and {more} more"));
    }
    if needed.is_empty() { "no".to_owned() } else { format!("yes: {}", needed.join("; ")) }
}
