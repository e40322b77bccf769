//! Whether a failure reaches the line's exit status.

use super::super::is_among;
use super::super::syntax::{Chain, Form, Pipeline, Word};

/// How much a command counts as what the line is for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Weight {
    None,
    /// It is the work only where the line does nothing weightier.
    Chore,
    Work,
}

const TRIFLES: &str = ". : [ alias break cd continue date declare echo exit export false local \
    popd printf pushd pwd read readonly return set shift shopt sleep source test trap true typeset \
    ulimit umask unset wait yes";
const CHORES: &str = "awk basename cat chmod command cp cut dirname egrep find git grep head jq kill \
    ln ls mkdir mktemp mv nl pkill rg rm sed seq sort tail tee touch tr type uniq wc which";

impl Weight {
    pub fn of(program: &str) -> Self {
        if is_among(program, TRIFLES) {
            Self::None
        } else if is_among(program, CHORES) {
            Self::Chore
        } else {
            Self::Work
        }
    }
}

pub fn is_hidden(statuses: &[(Weight, bool)]) -> bool {
    let most = statuses.iter().map(|(weight, _)| *weight).max();
    most.is_some_and(|most| most > Weight::None && statuses.contains(&(most, false)))
}

/// The words of a pipeline that is one short, simple command.
fn words(pipeline: &Pipeline) -> Vec<String> {
    match &pipeline.commands[..] {
        [command] => match &command.form {
            Form::Simple(words) if words.len() <= 2 => words.iter().map(Word::text).collect(),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// As what follows `||` in `make || exit 1` and `make || { echo failed; exit 1; }`.
pub fn exits_in_failure(pipeline: &Pipeline) -> bool {
    if let [command] = &pipeline.commands[..]
        && let Form::Group(list) = &command.form
    {
        let last = list.last().and_then(|chain| chain.pipelines.last()).map(words);
        let is_failure = |code: &str| code != "0" && code != "$?";
        return matches!(last.as_deref(), Some([exit, code]) if exit == "exit" && is_failure(code));
    }
    matches!(&words(pipeline)[..], [exit, code @ ..] if exit == "exit" && code != ["0"])
}

/// Whether the commands end the shell with the status before them, as `code=$?; …; exit $code` does.
pub fn hands_status_on(following: &[Chain]) -> bool {
    let only = |chain: Option<&Chain>| match chain.map(|chain| &chain.pipelines[..]) {
        Some([pipeline]) => words(pipeline).join(" "),
        _ => String::new(),
    };
    let next = only(following.first());
    match next.strip_suffix("=$?") {
        Some(name) => only(following.last()) == format!("exit ${name}"),
        None => next == "exit" || next == "exit $?",
    }
}
