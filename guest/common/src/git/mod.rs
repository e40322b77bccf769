//! What a `git` command would do, from the words that the host read.

mod arguments;
mod line;
mod options;
mod push;

use harness_policy::Invocation;

pub use arguments::Arguments;
pub use line::{Branch, Line};
pub use push::{Force, Target, Update};

/// One run of `git`.
#[derive(Clone, Debug)]
pub struct Git<'a> {
    /// Such as `push`.
    pub subcommand: &'a str,
    /// What follows the subcommand.
    pub arguments: Arguments<'a>,
    /// The options before the subcommand.
    pub global: Arguments<'a>,
}

impl<'a> Git<'a> {
    /// None for another program, and for a `git` that only prints its help or version.
    pub fn of(run: &'a Invocation) -> Option<Self> {
        let program = run.program();
        if !["git", "git.exe"].iter().any(|name| program.eq_ignore_ascii_case(name)) {
            return None;
        }
        let mut words = run.arguments().iter().map(String::as_str);
        let global = Arguments::up_to_operand(&mut words, options::GLOBAL);
        let named = *global.operands.first()?;
        let mut alias = setting(&global, &format!("alias.{named}")).unwrap_or("").split(' ');
        let subcommand = alias.next().filter(|word| !word.is_empty()).unwrap_or(named);
        let arguments = Arguments::read(alias.chain(words), options::of(subcommand));
        let only_prints = global.has_any(&["--help", "--version"]) || arguments.has("--help");
        (!only_prints).then_some(Self { subcommand, arguments, global })
    }

    /// The value that `-c` gives a key for this run.
    pub fn setting(&self, key: &str) -> Option<&'a str> {
        setting(&self.global, key)
    }
}

fn setting<'a>(global: &Arguments<'a>, key: &str) -> Option<&'a str> {
    let pairs = global.values("-c").map(|pair| pair.split_once('=').unwrap_or((pair, "true")));
    pairs.filter(|(name, _)| name.eq_ignore_ascii_case(key)).last().map(|(_, value)| value)
}
