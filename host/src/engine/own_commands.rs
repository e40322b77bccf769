//! An agent's calls to harness-host itself: some are kept for people, and the rest are tied to
//! the agent's session.

use serde_json::Value;

use super::Host;
use super::active_session::ActiveSession;
use super::rules::{HOST, KEPT_FOR_PEOPLE};
use crate::config::Mode;
use crate::events::call::{Call, ToolKind};
use crate::events::shell::program_name;
use crate::events::{Decision, Event, Finding, Severity, Verdict};
use crate::store::claims::{self, Claim};

const PROGRAM: &str = "harness-host";
/// Programs that run another by its name, among flags of their own.
const LAUNCHERS: [&str; 8] = ["npx", "bunx", "pnpm", "yarn", "uv", "mise", "direnv", "watch"];

/// The first two words that are no flags.
pub fn command_words(arguments: &[String]) -> [&str; 2] {
    let (mut arguments, mut words) = (arguments.iter(), Vec::new());
    while let Some(argument) = arguments.next().filter(|_| words.len() < 2) {
        match argument.as_str() {
            "--workspace" | "--config" => drop(arguments.next()),
            flag if flag.starts_with('-') => {}
            word => words.push(word),
        }
    }
    [0, 1].map(|at| words.get(at).copied().unwrap_or_default())
}

pub fn command_subject(arguments: &[String]) -> String {
    format!("command {}", command_words(arguments).join(" "))
}

pub fn tool_subject(tool: &str, input: &Value) -> String {
    let mut sorted = if input.is_null() { serde_json::json!({}) } else { input.clone() };
    sorted.sort_all_objects();
    format!("tool {tool} {sorted}")
}

/// The arguments of each invocation of this program, also where the shell is left to find it.
fn own_invocations(call: &Call) -> impl Iterator<Item = &[String]> {
    let is_ours = |word: &str| {
        program_name(word) == PROGRAM || (word.starts_with(['$', '`']) && word.contains(PROGRAM))
    };
    call.effects.invocations.iter().filter_map(move |run| {
        let at = run.argv.iter().position(|word| is_ours(word))?;
        (at == 0 || LAUNCHERS.contains(&run.program())).then(|| &run.argv[at + 1..])
    })
}

fn subjects(host: &Host, call: &Call) -> Vec<String> {
    let mut subjects: Vec<String> = own_invocations(call).map(command_subject).collect();
    if call.kind == ToolKind::Mcp {
        let tools = host.working().flat_map(|policy| &policy.routes.tools);
        let called = tools.filter(|tool| {
            call.name.strip_suffix(tool.as_str()).is_some_and(|server| server.ends_with("__"))
        });
        subjects.extend(called.map(|tool| format!("tool {tool} {}", call.input)));
    }
    subjects
}

pub(super) fn leave_claims(session: &ActiveSession, call: &Call) {
    let Some(claim) =
        Claim::new(session.host.options.harness_name(), &session.host.folders, session.origin)
    else {
        return;
    };
    for subject in subjects(session.host, call) {
        // Without its claim the command still runs, outside the session.
        let _ = claims::leave(&session.host.folders, &subject, &claim);
    }
}

pub(super) fn withdraw_claims(session: &ActiveSession, call: &Call) {
    let Some(claim) =
        Claim::new(session.host.options.harness_name(), &session.host.folders, session.origin)
    else {
        return;
    };
    subjects(session.host, call)
        .iter()
        .for_each(|subject| claims::withdraw(&session.host.folders, subject, &claim));
}

impl Host {
    pub(crate) fn has_command(&self, policy: &str, command: &str) -> bool {
        let manifest = self.policy(policy).and_then(|policy| self.manifest(policy));
        manifest.is_ok_and(|manifest| manifest.commands.iter().any(|it| it.name == command))
    }

    /// Whether the words go to a policy that is named like one of our commands.
    fn is_for_policy(&self, arguments: &[String]) -> bool {
        let [name, command] = command_words(arguments);
        let names_project =
            |word: &String| word.starts_with("--workspace") || word.starts_with("--config");
        let could_extend = |word: &String| word.starts_with("--rev");
        self.has_command(name, command)
            && !arguments.iter().any(|it| names_project(it) || could_extend(it))
    }
}

impl ActiveSession<'_> {
    pub(super) fn guard_own_commands(&self, event: &Event, call: &Call) -> Verdict {
        let has_flag = |arguments: &[String], flags: &[&str]| {
            let mut words = arguments.iter().take_while(|word| *word != "--");
            words.any(|word| flags.contains(&word.as_str()))
        };
        let mut runs = own_invocations(call).filter(|words| !has_flag(words, &["--help", "-h"]));
        let kept = runs.find_map(|arguments| match command_words(arguments) {
            ["trust" | "extend", _] if has_flag(arguments, &["--dry-run"]) => None,
            [command @ ("allow" | "extend" | "init" | "trust" | "uninstall"), _]
                if !self.host.is_for_policy(arguments) =>
            {
                Some(command.to_owned())
            }
            words @ ["policy", "add" | "remove"] => Some(words.join(" ")),
            _ if has_flag(arguments, &["--dry-run"]) => None,
            words @ [policy, command] => {
                let kept = &self.host.policy(policy).ok()?.routes.commands_for_people;
                kept.iter().any(|kept| kept == command).then(|| words.join(" "))
            }
        });
        let Some(command) = kept else { return Verdict::default() };
        let finding = Finding {
            help: Some("ask the user to run it in their own terminal".to_owned()),
            ..Finding::new(
                HOST,
                KEPT_FOR_PEOPLE,
                Severity::Error,
                format!("`{PROGRAM} {command}` is for a person to run"),
            )
        };
        self.deliver_opinion(
            HOST,
            Mode::Enforce,
            event,
            Verdict { decision: Decision::Block, findings: vec![finding], ..Verdict::default() },
        )
    }
}
