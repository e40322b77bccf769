//! Programs whose job is to run another.

mod shells;
mod table;

use super::options::Options;
use super::syntax::is_name;
use super::unknown::{UNSEEN, is_sure};
use super::{is_among, is_glob, program_name, without_version};
pub use shells::{Script, Source, script};
use table::{Takes, WRAPPERS, Wrapper};

/// The command that a wrapper runs.
#[derive(Default)]
pub struct Launch {
    pub argv: Vec<String>,
    /// A rule might name the wrapper, so it is an invocation too.
    pub is_listed: bool,
    pub folder: Option<String>,
    pub env: Vec<(String, String)>,
    pub unset: Vec<String>,
    /// The wrapper keeps the input to itself, and puts words of its own in place of this text.
    pub placeholder: Option<String>,
}

pub fn launch(argv: &[String], input: Option<&str>, configured: &[String]) -> Option<Launch> {
    let (program, arguments) = (program_name(&argv[0]), &argv[1..]);
    let launch = match program {
        "xargs" => xargs(arguments, input),
        "rtk" => rtk(arguments),
        _ if is_among(without_version(program), "python pypy py") => python(arguments),
        _ => WRAPPERS.iter().find_map(|wrapper| unwrap(wrapper, program, arguments)),
    };
    let configured = || {
        configured.iter().find_map(|name| unwrap(&Wrapper::launcher(name, ""), program, arguments))
    };
    launch.or_else(configured).filter(|launch| !launch.argv.is_empty())
}

fn unwrap(wrapper: &Wrapper, program: &str, arguments: &[String]) -> Option<Launch> {
    let mut names = wrapper.name.split_whitespace();
    let is_named = |word: &str, name: &str| name.split('|').any(|name| name == word);
    names.next().filter(|name| is_named(program, program_name(name)))?;

    let valued = [wrapper.valued, wrapper.folder, wrapper.line].join(" ");
    let mut options = Options::default();
    let mut rest = options.take_flags(arguments, &valued);
    for name in names {
        // The flags in a configured name, such as `mise exec --`, have been taken with the rest.
        if !name.starts_with('-') {
            let (_, after) = rest.split_first().filter(|(word, _)| is_named(word, name))?;
            rest = options.take_flags(after, &valued);
        }
    }
    match wrapper.takes {
        Takes::OperandFirst => rest = options.take_flags(rest.get(1..)?, &valued),
        Takes::AfterDashes if options.dashes.is_none() && !options.has(wrapper.line) => {
            rest = &rest[rest.iter().position(|word| word == "--")? + 1..];
        }
        _ => {}
    }
    if options.has("--help --version") || options.has(wrapper.idle) {
        return None;
    }

    let mut launch = Launch { is_listed: wrapper.is_listed, ..Launch::default() };
    launch.folder = options.value(wrapper.folder).map(str::to_owned);
    if options.has(wrapper.elsewhere) {
        launch.folder = Some(UNSEEN.to_owned());
    }
    while let Some((name, value)) = rest.first().and_then(|word| word.split_once('='))
        && is_name(name)
    {
        launch.env.push((name.to_owned(), value.to_owned()));
        rest = &rest[1..];
    }
    launch.argv = rest.to_vec();
    let shell = |line: String| vec!["sh".to_owned(), "-c".to_owned(), line];
    match (options.value(wrapper.line), wrapper.takes) {
        (Some(words), _) if program == "env" => {
            launch.argv = [&["env".to_owned()], &shlex::split(words)?[..], rest].concat();
        }
        (Some(line), _) => launch.argv = shell(line.to_owned()),
        (None, Takes::OnlyLine) => return None,
        (None, Takes::Line) if !rest.is_empty() => launch.argv = shell(rest.join(" ")),
        (None, Takes::Package) => {
            // `prisma@latest` and `ruff==0.6` run `prisma` and `ruff`.
            let package = launch.argv.first_mut()?;
            let version = package.char_indices().skip(1).find(|(_, c)| matches!(c, '@' | '='));
            package.truncate(version.map_or(package.len(), |(at, _)| at));
        }
        _ => {}
    }
    if program == "env" {
        launch.unset = options.values("-u --unset").into_iter().map(str::to_owned).collect();
        launch.unset.retain(|name| launch.env.iter().all(|(set, _)| set != name));
    }
    Some(launch)
}

fn python(arguments: &[String]) -> Option<Launch> {
    // The flags after the module's name are the module's.
    let at = arguments.iter().position(|word| {
        let letters = word.strip_prefix('-').unwrap_or_default();
        letters.trim_start_matches(|c| "BdEiIOPqsSuvb".contains(c)).starts_with('m')
    })?;
    let (options, operands) = Options::leading(&arguments[..at], "-W -X -c");
    if !operands.is_empty() || options.has("-c") {
        return None;
    }
    let attached = arguments[at].split_once('m').map(|it| it.1.to_owned());
    let module = attached.filter(|name| !name.is_empty());
    let argv = module.into_iter().chain(arguments[at + 1..].iter().cloned()).collect();
    Some(Launch { argv, is_listed: true, ..Launch::default() })
}

fn rtk(arguments: &[String]) -> Option<Launch> {
    let (verb, rest) = Options::leading(arguments, "").1.split_first()?;
    let argv = match verb.as_str() {
        "proxy" | "err" | "test" | "summary" => rest.to_vec(),
        "read" => [&["cat".to_owned()], &rest[..rest.len().min(1)]].concat(),
        "init" | "gain" | "discover" | "config" | "rewrite" | "help" => return None,
        _ => [std::slice::from_ref(verb), rest].concat(),
    };
    Some(Launch { argv, ..Launch::default() })
}

fn xargs(arguments: &[String], input: Option<&str>) -> Option<Launch> {
    let valued = "-I -J -n -P -L -d -a -E -s -i? -l? -e? --max-args --max-procs --max-lines \
        --delimiter --arg-file --max-chars";
    let (options, command) = Options::leading(arguments, valued);
    let mut argv = Some(command.to_vec()).filter(|argv| !argv.is_empty())?;
    let replaced =
        options.value("-I -J -i --replace").or(options.has("-i --replace").then_some("{}"));
    if replaced.is_none() {
        let splits_plainly = !options.has(
            "-0 -d -a -n -L -l -E -e --null --delimiter --arg-file --max-args --max-lines --eof",
        );
        let is_plain = |text: &&str| is_sure(text) && !is_glob(text) && !text.contains('#');
        let words = input.filter(is_plain).filter(|_| splits_plainly).and_then(shlex::split);
        argv.extend(words.unwrap_or_else(|| vec![UNSEEN.to_owned()]));
    }
    let placeholder = Some(replaced.unwrap_or_default().to_owned());
    Some(Launch { argv, placeholder, ..Launch::default() })
}
