//! Where a new shell gets its commands.

use super::super::{Dialect, is_among, is_shell, program_name};

pub struct Script<'a> {
    pub source: Source<'a>,
    pub dialect: Dialect,
    /// The shell's own flags.
    pub options: &'a [String],
    /// From `$0` on.
    pub arguments: &'a [String],
}

pub enum Source<'a> {
    Line(String),
    File(&'a str),
    Input,
}

impl<'a> Script<'a> {
    pub fn file(argv: &'a [String]) -> Self {
        Self {
            source: Source::File(&argv[0]),
            dialect: Dialect::Bash,
            options: &[],
            arguments: argv,
        }
    }
}

pub fn script(argv: &[String]) -> Option<Script<'_>> {
    let (program, words) = argv.split_first()?;
    if is_among(program_name(program), "pwsh powershell pwsh.exe powershell.exe") {
        let flag = words.iter().position(|word| is_among(&word.to_lowercase(), "-c -command"))?;
        let source = Source::Line(words[flag + 1..].join(" "));
        return Some(Script { source, dialect: Dialect::PowerShell, options: &[], arguments: &[] });
    } else if !is_shell(program) {
        return None;
    }
    let (mut end, mut letters) = (0, String::new());
    while let Some(flag) = words.get(end).filter(|word| word.starts_with(['-', '+'])) {
        end += 1;
        match flag.as_str() {
            "--" | "-" => break,
            "--help" | "--version" => return None,
            "--rcfile" | "--init-file" => end += 1,
            _ if flag.starts_with("--") => {}
            _ => {
                end += flag.matches(['o', 'O']).count();
                letters += flag.strip_prefix('-').unwrap_or_default();
            }
        }
    }
    let (options, operands) = words.split_at_checked(end)?;
    let (source, arguments) = match operands {
        // It only checks the syntax.
        _ if letters.contains('n') => return None,
        _ if letters.contains('c') => (Source::Line(operands.first()?.clone()), &operands[1..]),
        [_, ..] if !letters.contains('s') => {
            return Some(Script { options, ..Script::file(operands) });
        }
        // One word stands for `$0`.
        _ => (Source::Input, &argv[end..]),
    };
    Some(Script { source, dialect: Dialect::Bash, options, arguments })
}
