use harness_policy::{Finding, Invocation};
use policy_common::git::{Arguments, Git};

use crate::call::{Call, arguments, is_folder};
use crate::glob::{Glob, is_wild};
use crate::secrets::{Form, is_env_file, is_secret_file, is_shown};
use crate::words::{fits, is_among, name};

harness_policy::rule! {
    /// A call would show or send a file of secrets.
    ///
    /// That is `.env` (not `.env.example`), a private key, or a credential file such as
    /// `~/.aws/credentials`. What the model reads goes to its provider and stays in the transcript.
    /// The settings `secretFiles` and `publicFiles` change the list.
    ///
    /// Example: `cat .env`
    ///
    /// Instead: Use the file unseen: `source .env`, `cut -d= -f1 .env` and `grep ^PORT= .env` all
    /// pass.
    pub SECRET_FILE = "secret-file";
}

/// They show a file, and are not among the programs whose reads the host knows.
const VIEWERS: &str = "vi vim nvim nano emacs view base32 basenc pr fmt expand iconv";
/// They may name a file that the line also reads.
const NO_READERS: &str = "test [ [[ ls stat echo printf export touch chmod rm mv sudo cd";
const SENDERS: &str = "curl scp rsync tar zip";

pub fn check(call: &Call) -> Option<Finding> {
    let is_secret = |path: &String| is_secret_file(call, path) && !is_plain_folder(path);
    let mut read = call.tool.reads.iter().cloned().chain(viewed(call)).chain(given_to_tool(call));
    let path = read.find_map(|path| {
        let is_last_wild = is_wild(name(&path)) && !is_wild(path.trim_end_matches(name(&path)));
        let matches =
            if is_last_wild { Glob::of_shell(path.clone()).on_disk() } else { Vec::new() };
        let secret = matches.into_iter().chain([path.clone()]).find(is_secret)?;
        is_exposed(call, &path, &secret).then_some(secret)
    })?;
    let help = match is_env_file(&path) {
        true => "list its names with `cut -d= -f1`, or `source` it to use the values unseen",
        false => "give its path to the program that needs it, or ask the user",
    };
    let message = format!("this would expose the secrets in {}", call.shown(&path));
    Some(Finding::error(SECRET_FILE, message).help(help))
}

/// A Python environment may be called `.env`, and a package `credentials`.
fn is_plain_folder(path: &str) -> bool {
    (is_env_file(path) || name(path) == "credentials") && is_folder(path)
}

fn viewed(call: &Call) -> Vec<String> {
    let paths = call.runs.iter().flat_map(|run| {
        let operands = match Git::of(run) {
            Some(git) if is_among(git.subcommand, "show cat-file") => {
                git.arguments.operands.iter().filter_map(|it| Some(it.split_once(':')?.1)).collect()
            }
            None if is_among(run.program(), VIEWERS) => {
                Arguments::read(arguments(run), "").operands
            }
            None if is_among(run.program(), "grep egrep fgrep") => included(call, run),
            _ => Vec::new(),
        };
        operands.into_iter().map(|word| call.path(run, word))
    });
    paths.collect()
}

/// The files of this folder that a search of it picks by name.
fn included<'a>(call: &Call, run: &'a Invocation) -> Vec<&'a str> {
    let flags = Arguments::read(arguments(run), "e|regexp= m= A= B= C= r|R|recursive include=");
    let places = flags.operands.get(usize::from(!flags.has("-e"))..).unwrap_or_default();
    let is_here = places.is_empty() || places.iter().any(|it| is_among(it, ". ./"));
    let is_present = |glob: &&str| !Glob::of_tool(call.path(run, glob)).on_disk().is_empty();
    flags.values("--include").filter(|_| flags.has("-r") && is_here).filter(is_present).collect()
}

fn given_to_tool(call: &Call) -> Vec<String> {
    let shows_text = !call.is_named("write create move delete list info");
    let paths =
        call.inputs(|key| fits(key, "*path *paths file files filename uri url glob include"));
    let local = paths.iter().map(|path| path.trim_start_matches("file://"));
    let local = local.filter(|path| shows_text && !path.contains("://"));
    local.map(|path| call.cx.absolute(path)).collect()
}

/// `written` is the path as the line has it, perhaps with wildcards.
fn is_exposed(call: &Call, written: &str, secret: &str) -> bool {
    if call.runs.is_empty() {
        // A search for files' names shows none of their text.
        return !fits(&call.tool.name.to_ascii_lowercase(), "glob find ls list*");
    }
    let form = if is_env_file(secret) { Form::Variables } else { Form::Text };
    let names_it = |run: &Invocation| {
        arguments(run).any(|word| {
            let value = word.rsplit(['=', '@', ':']).next().unwrap_or(word);
            [word, value].iter().any(|word| call.path(run, word) == written)
        })
    };
    let exposes = |index: usize| {
        let run = &call.runs[index];
        match run.program() {
            // A copy is harmless as long as its name still says what it is.
            "cp" | "install" => arguments(run).last().is_some_and(|to| {
                let path = call.path(run, to);
                !to.ends_with('/') && !is_folder(&path) && !is_secret_file(call, &path)
            }),
            program if is_among(program, SENDERS) => true,
            "sed" if arguments(run).any(|word| word.starts_with("-i")) => false,
            _ => is_shown(call, index, form, name(written)) || is_copied(call, index),
        }
    };
    let readers =
        || (0..call.runs.len()).filter(|at| !is_among(call.runs[*at].program(), NO_READERS));
    let mut naming = readers().filter(|index| names_it(&call.runs[*index])).peekable();
    match naming.peek() {
        Some(_) => naming.any(exposes),
        // It comes by `<`, and the host does not say to which invocation.
        None => readers().next().is_none() || readers().any(exposes),
    }
}

/// Whether it goes whole to a file whose name does not say that it is secret.
fn is_copied(call: &Call, index: usize) -> bool {
    let writes = &call.tool.writes;
    call.details[index].redirected
        && is_among(call.runs[index].program(), "cat base64")
        && !writes.is_empty()
        && !writes.iter().any(|path| is_secret_file(call, path))
}
