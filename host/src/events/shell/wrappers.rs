//! Programs whose job is to run another.

use super::{is_shell, program_name};

pub enum Inner<'a> {
    Words(&'a [String]),
    Line(String),
    /// `harness-host exec`, which counts as an invocation itself.
    Witnessed(&'a [String]),
}

/// Each wrapper's flags that take a value, and the operands that stand before the command.
fn syntax(program: &str) -> Option<(&'static [&'static str], usize)> {
    Some(match program {
        "env" => (&["-u", "-C", "--unset", "--chdir"], 0),
        "sudo" | "doas" => (&["-u", "-g", "-C", "-D", "-h", "-p", "--user", "--group"], 0),
        "nice" | "ionice" => (&["-n", "-c"], 0),
        "timeout" => (&["-k", "-s", "--signal", "--kill-after"], 1),
        "xargs" => (&["-I", "-n", "-P", "-L", "-d", "-a", "-E", "-s"], 0),
        "stdbuf" => (&["-i", "-o", "-e"], 0),
        "command" | "builtin" | "exec" | "nohup" | "setsid" | "time" => (&[], 0),
        _ => return None,
    })
}

/// What `argv` runs in turn, if it is a wrapper.
pub fn inner<'a>(argv: &'a [String], input: Option<&str>) -> Option<Inner<'a>> {
    let (program, mut rest) = argv.split_first()?;
    match program_name(program) {
        "eval" => Some(Inner::Line(rest.join(" "))),
        "command" if rest.first().is_some_and(|flag| flag.eq_ignore_ascii_case("-v")) => None,
        "harness-host" => {
            let exec = rest.iter().position(|word| word == "exec")?;
            let dashes = rest.iter().position(|word| word == "--").filter(|&dashes| dashes > exec);
            Some(Inner::Witnessed(&rest[dashes.or((exec == 0).then_some(exec))? + 1..]))
        }
        shell if is_shell(shell) => {
            let is_command_flag = |word: &String| {
                word.starts_with('-') && !word.starts_with("--") && word.contains('c')
            };
            match rest.iter().position(is_command_flag) {
                Some(flag) => rest[flag + 1..]
                    .iter()
                    .find(|word| !word.starts_with('-'))
                    .cloned()
                    .map(Inner::Line),
                None if rest.iter().all(|word| word.starts_with('-')) => {
                    input.map(|line| Inner::Line(line.to_owned()))
                }
                None => None,
            }
        }
        wrapper => {
            let (valued, operands) = syntax(wrapper)?;
            while let Some(word) =
                rest.first().filter(|word| word.starts_with('-') || word.contains('='))
            {
                rest = rest.get(if valued.contains(&word.as_str()) { 2 } else { 1 }..)?;
            }
            rest.get(operands..).filter(|words| !words.is_empty()).map(Inner::Words)
        }
    }
}
