use harness_policy::{Finding, Invocation};

use crate::call::{Call, arguments, describe};
use crate::secrets::{Form, is_secret_variable, is_shown};
use crate::words::is_among;

harness_policy::rule! {
    /// A command would print the environment, a secret variable or a stored token.
    ///
    /// That covers `printenv`, `env | grep KEY` and `gh auth token` too. The settings
    /// `secretVariables` and `publicVariables` change which names count.
    ///
    /// Example: `echo $GITHUB_TOKEN`
    ///
    /// Instead: Give the secret straight to the program, or ask whether it is set:
    /// `echo ${GITHUB_TOKEN:+set}`.
    pub SECRET_VARIABLE = "secret-variable";
}

pub const MENTIONS: &str = "^env bin/env \"env 'env printenv env: ^set ^export declare typeset";

/// Commands that print a stored credential: a program, its first word, and more that it is given.
const TOKEN_PRINTERS: &[&str] = &[
    "gh auth token",
    "gh auth status --show-token",
    "gcloud auth print-access-token",
    "az account get-access-token",
    "aws configure export-credentials",
    "aws configure get aws_secret_access_key",
    "aws secretsmanager get-secret-value",
    "aws ecr get-login-password",
    "git credential fill",
    "heroku auth:token",
    "security find-generic-password -w",
    "security find-internet-password -w",
];

pub fn check(call: &Call) -> Option<Finding> {
    let by_command = call.runs.iter().enumerate().find_map(|(index, run)| {
        let (what, form) = printed(call, run)?;
        is_shown(call, index, form, run.program()).then_some(what)
    });
    let what = by_command.or_else(|| expanded(call))?;
    let help = "test a variable with `echo ${NAME:+set}`, list names with `env | cut -d= -f1`, \
        or pass the value straight to the program";
    Some(Finding::error(SECRET_VARIABLE, format!("this would print {what}")).help(help))
}

fn printed(call: &Call, run: &Invocation) -> Option<(String, Form)> {
    let is_bare = |flags: &str| arguments(run).all(|word| is_among(word, flags));
    let prints_all = match run.program() {
        "env" | "printenv" => is_bare("-0 --null"),
        "set" => run.arguments().is_empty(),
        "export" | "declare" | "typeset" => is_bare("-p -x -px -xp"),
        program => {
            is_among(&program.to_ascii_lowercase(), "get-childitem gci dir ls")
                && arguments(run).any(|word| word.eq_ignore_ascii_case("env:"))
        }
    };
    let names_variables = run.program() == "printenv"
        || is_among(run.program(), "declare typeset") && arguments(run).any(|word| word == "-p");
    let is_run = |printer: &&&str| {
        let mut words = printer.split(' ');
        words.next() == Some(run.program())
            && words.next() == arguments(run).next()
            && words.all(|word| arguments(run).any(|it| it == word))
    };
    if prints_all {
        Some(("the environment, with any secrets in it".to_owned(), Form::Variables))
    } else if names_variables {
        let name = arguments(run).find(|name| is_secret_variable(call, name))?;
        Some((format!("the secret in `{name}`"), Form::Value))
    } else {
        Some((format!("the credential of `{}`", TOKEN_PRINTERS.iter().find(is_run)?), Form::Value))
    }
}

/// The host reads the line again with a known value in each secret variable, which shows where
/// that goes through quotes, assignments and `${…}`.
fn expanded(call: &Call) -> Option<String> {
    const MARK: char = '\u{e000}';
    let after_dollars = call.line().split('$').skip(1).map(|rest| rest.trim_start_matches('{'));
    let names = after_dollars
        .filter_map(|it| it.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next());
    let secret = names.filter(|name| is_secret_variable(call, name));
    let values: Vec<String> = secret.map(|name| format!("{name}={MARK}{name}{MARK}")).collect();
    values.first()?;
    let tool = describe(&format!("export {}\n{}", values.join(" "), call.line()), &call.cx.cwd);
    let tried = Call::new(call.cx, call.settings, &tool);
    tried.runs.iter().zip(&tried.details).enumerate().find_map(|(index, (run, details))| {
        let name = match run.program() {
            "echo" | "printf" => arguments(run).find_map(|word| word.split(MARK).nth(1)),
            "cat" | "tee" => details.input.as_ref()?.split(MARK).nth(1),
            _ => None,
        }?;
        is_shown(&tried, index, Form::Value, name).then(|| format!("the secret in `{name}`"))
    })
}
