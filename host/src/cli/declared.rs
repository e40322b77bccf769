//! `harness-host POLICY COMMAND`: a command line made from the policy's manifest.

use std::io::{self, Read, Write};
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Args, CommandFactory};
use serde_json::{Map, Value};

use super::{Cli, Global, origin_of_this_process, output};
use crate::config::{LATER_COMMANDS, Mode, schema};
use crate::engine::commands::{Request, parameters};
use crate::engine::own_commands::command_words;
use crate::limits;
use crate::sandbox::wit;
use crate::text::{self, did_you_mean, printable};

const OWN_FLAGS: [&str; 5] = ["json", "dry-run", "workspace", "config", "help"];

pub fn run(global: &Global, words: &[String]) -> Result<ExitCode> {
    let mut host = with_later_flags(global, words).open()?;
    let origin = origin_of_this_process(&mut host);
    let name = words[0].as_str();
    let Ok(policy) = host.policy(name) else {
        let own = Cli::command();
        let known = own
            .get_subcommands()
            .map(clap::Command::get_name)
            .chain(host.plan.policies.iter().map(|policy| policy.name.as_str()));
        bail!("`{name}` is neither a command nor a policy{}", did_you_mean(name, known));
    };
    ensure!(policy.mode != Mode::Off, "the policy {name} is off in the configuration");
    let manifest = host.manifest(policy)?;
    if manifest.commands.is_empty() {
        let hint = format!("{name} has no commands; see `harness-host policy inspect {name}`");
        ensure!(words.iter().any(|word| word == "--help" || word == "-h"), "the policy {hint}");
        writeln!(io::stdout(), "{}\n\n{hint}", printable(&manifest.summary))?;
        return Ok(ExitCode::SUCCESS);
    }

    let matches = command_line(name, &manifest)?.try_get_matches_from(words)?;
    let (chosen, given) = matches.subcommand().context("no command was named")?;
    let command = manifest
        .commands
        .iter()
        .find(|command| command.name == chosen)
        .context("no such command")?;
    let dry_run = given.get_flag("dry-run");
    let by_agent = origin.session.is_some() && !command.for_people;
    let request = Request {
        command,
        arguments: arguments(command, given)?,
        origin,
        by_agent,
        from_command_line: true,
        dry_run,
    };
    let reply = host.run_command(policy, request)?;

    if given.get_flag("json") {
        output::print_json(&reply.data)?;
    } else if !reply.text.is_empty() {
        writeln!(io::stdout(), "{}", printable(reply.text.trim_end_matches('\n')))?;
    }
    reply.notice.iter().for_each(|notice| output::say(notice));
    if dry_run {
        reply.changes.iter().for_each(|change| {
            output::say(&format!("would {} {}", change.verb(), change.path.display()))
        });
    }
    Ok(ExitCode::from(reply.exit_code))
}

/// A policy that was named before the host had a command of that name keeps its own commands.
pub fn run_if_shadowed(arguments: &[std::ffi::OsString]) -> Option<Result<ExitCode>> {
    let words = arguments.iter().skip(1).map(|word| word.to_str().map(str::to_owned));
    let words: Vec<String> = words.collect::<Option<_>>()?;
    let [name, command] = command_words(&words);
    if !LATER_COMMANDS.contains(&name) || command.is_empty() {
        return None;
    }
    let global = with_later_flags(&Global::default(), &words);
    let at = (0..words.len()).find(|&at| command_words(&words[..=at])[0] == name)?;
    let host = crate::Host::open(global.options().replay()).ok()?;
    host.has_command(name, command).then(|| run(&global, &words[at..]))
}

/// `--workspace` and `--config` decide which manifest the rest is parsed by, wherever they stand.
fn with_later_flags(global: &Global, words: &[String]) -> Global {
    let words: Vec<&String> = words.iter().take_while(|word| *word != "--").collect();
    let value = |flag: &str| {
        let at = words.iter().rposition(|word| word.split('=').next() == Some(flag))?;
        words[at]
            .split_once('=')
            .map(|(_, value)| value.into())
            .or_else(|| words.get(at + 1).map(Into::into))
    };
    Global {
        workspace: value("--workspace").or(global.workspace.clone()),
        config: value("--config").or(global.config.clone()),
    }
}

fn flag_name(field: &str) -> String {
    let dashed = field.chars().flat_map(|c| {
        [
            c.is_ascii_uppercase().then_some('-'),
            Some(if c == '_' { '-' } else { c.to_ascii_lowercase() }),
        ]
    });
    dashed.flatten().collect::<String>().trim_start_matches('-').to_owned()
}

fn fields(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}

pub(super) fn command_line(name: &str, manifest: &wit::Manifest) -> Result<clap::Command> {
    let switch = |name: &'static str, help: &'static str| {
        Arg::new(name).long(name).action(ArgAction::SetTrue).global(true).help(help)
    };
    let mut root = Global::augment_args(clap::Command::new(name.to_owned()))
        .next_help_heading("Output")
        .bin_name(format!("harness-host {name}"))
        .about(printable(&manifest.summary).into_owned())
        .long_about(None)
        .subcommand_required(true)
        .arg_required_else_help(true)
        .args([
            switch("json", "Print the answer as JSON"),
            switch("dry-run", "Say what would be written, and write nothing"),
        ]);
    for command in &manifest.commands {
        let schema = parameters(command);
        let mut subcommand = clap::Command::new(command.name.clone())
            .about(printable(&command.summary).into_owned());
        let positional = command
            .positional
            .iter()
            .filter_map(|name| fields(&schema).find(|(key, _)| *key == name));
        for (key, field) in
            positional.chain(fields(&schema).filter(|(key, _)| !command.positional.contains(key)))
        {
            ensure!(
                !OWN_FLAGS.contains(&flag_name(key).as_str()),
                "the policy {name} declares `{key}`, which is one of the host's flags"
            );
            let is_required = schema["required"]
                .as_array()
                .is_some_and(|required| required.iter().any(|name| name == key));
            subcommand = subcommand
                .arg(argument(key, field, command.positional.contains(key)).required(is_required));
        }
        root = root.subcommand(subcommand);
    }
    Ok(root)
}

fn argument(key: &str, field: &Value, is_positional: bool) -> Arg {
    let (name, mut help) =
        (flag_name(key), text::one_line(field["description"].as_str().unwrap_or_default(), 400));
    let mut arg = Arg::new(key.to_owned())
        .value_name(name.to_uppercase().replace('-', "_"))
        .allow_negative_numbers(true);
    let mut choices = schema::choices(field);
    match schema::types(field)[..] {
        ["boolean"] if !is_positional => {
            arg = arg
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true")
                .value_name("BOOL")
        }
        ["array"] => {
            arg = arg.num_args(usize::from(is_positional)..).action(ArgAction::Append);
            choices = schema::choices(&field["items"]);
        }
        ["object"] => arg = arg.value_name("JSON"),
        _ if schema::has_format(field, &["text-file"]) => {
            arg = arg.value_name("FILE");
            help += " (a file, or `-` for stdin)";
        }
        _ => {}
    }
    if !choices.is_empty() {
        arg = arg.value_parser(PossibleValuesParser::new(choices.into_iter().map(str::to_owned)));
    }
    if is_positional { arg.help(help) } else { arg.long(name).help(help) }
}

fn arguments(command: &wit::Command, given: &ArgMatches) -> Result<Value> {
    let (schema, mut arguments) = (parameters(command), Map::new());
    for (key, field) in fields(&schema) {
        let Some(mut words) = given.get_many::<String>(key) else { continue };
        let value = match schema::types(field)[..] {
            ["array"] => words
                .map(|word| typed(&field["items"], word))
                .collect::<Result<Vec<_>>>()
                .map(flatten),
            _ => words.next().map_or(Ok(Value::Null), |word| typed(field, word)),
        };
        arguments.insert(key.clone(), value.with_context(|| format!("`{}`", flag_name(key)))?);
    }
    Ok(arguments.into())
}

/// A list of objects may be given as one JSON array.
fn flatten(mut items: Vec<Value>) -> Value {
    if let [Value::Array(_)] = items[..] { items.remove(0) } else { items.into() }
}

fn typed(field: &Value, word: &str) -> Result<Value> {
    let types = schema::types(field);
    if schema::has_format(field, &["text-file"]) {
        let mut bytes = Vec::new();
        let limit = limits::FILE as u64 + 1;
        let read = match word {
            "-" => io::stdin().take(limit).read_to_end(&mut bytes),
            file => {
                std::fs::File::open(file).and_then(|file| file.take(limit).read_to_end(&mut bytes))
            }
        };
        read.with_context(|| format!("cannot read {word}"))?;
        ensure!(
            bytes.len() <= limits::FILE,
            "{word} is larger than the limit of {} MB",
            limits::FILE / limits::MB
        );
        let (text, encoding, malformed) = encoding_rs::UTF_8.decode(&bytes);
        ensure!(!malformed, "{word} is not {} text; save it as UTF-8", encoding.name());
        return Ok(text.into());
    }
    // What is no JSON stays a string, which the schema then refuses by name.
    Ok(if types.contains(&"string") {
        word.into()
    } else {
        serde_json::from_str(word).unwrap_or_else(|_| word.into())
    })
}
