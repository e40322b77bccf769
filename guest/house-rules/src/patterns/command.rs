//! A program with its first operands and any flags, such as `git commit --no-verify|-n`.

use harness_policy::{Details, Invocation};
use policy_common::git::{Arguments, Git};

use super::spellings::{self, ALIASES};
use super::{name, options};

/// Words of so many harmless lines that they make poor clues.
const EVERYDAY: [&str; 7] = ["git", "test", "build", "check", "status", "diff", "list"];

pub fn check(pattern: &str) -> Result<(), String> {
    let is_operator =
        |word: &str| matches!(word, "&&" | "&" | ">" | ">>" | "<") || word.ends_with(';');
    let mut words = pattern.split_whitespace();
    let cause = if words.clone().any(|word| is_operator(word) || word == "|" || word == "||") {
        "is more than one program; name one, with its first operands and any flags"
    } else if is_a_list(pattern) {
        "is more than one command; write several as a list, such as [\"npm\", \"yarn\"]"
    } else if is_an_expression(pattern) {
        "is a regular expression; write plain words, such as `git push --force`, with `a|b` for \
         either and `*` for any text. A flag matches anywhere"
    } else if words.any(|word| word.split('|').any(str::is_empty)) {
        "has an empty choice; write `a|b` without spaces"
    } else if pattern.contains(['"', '\'']) {
        "has quotes, which no program gets; write `*` for a space within a word"
    } else if Pattern::new(pattern).program.is_empty() || pattern.trim().starts_with('-') {
        "does not begin with a program"
    } else {
        return Ok(());
    };
    Err(cause.to_owned())
}

fn is_a_list(pattern: &str) -> bool {
    let Pattern { program, words, .. } = Pattern::new(pattern);
    program.contains(',')
        || words.iter().any(|it| it.len() > 1 && it.ends_with(',') && !is_flag(it))
}

/// `mkfs.*` and `rm .env.*` are no such thing.
fn is_an_expression(pattern: &str) -> bool {
    let Pattern { program, words, .. } = Pattern::new(pattern);
    let leads_to_flag = |word: &&str| {
        word.split_once(".*-").is_some_and(|(_, flag)| flag.starts_with('-') || flag.len() <= 2)
    };
    let is_group = |word: &&str| word.starts_with('(') && word.contains('|');
    program.starts_with(['^', '('])
        || program.split('|').any(|it| it.trim_end_matches(".*").contains(".*"))
        || [r"\s", r"\b", ".+"].iter().any(|it| pattern.contains(it))
        || words.iter().any(|word| leads_to_flag(word) || is_group(word))
        || program == "git" && words.first().is_some_and(|it| it.contains(".*") && !is_flag(it))
        || matches!(words[..], [_, ".*", flag, ..] if is_flag(flag))
}

/// Texts of which every match holds one: those of the word that is likely to be rarest.
pub fn clues(pattern: &str) -> Vec<&str> {
    let Pattern { program, words, .. } = Pattern::new(pattern);
    // A flag may be bundled or have another spelling, and a call may leave `run` out.
    let operands =
        words.into_iter().filter(|word| !word.split('|').any(|it| is_flag(it) || it == "run"));
    let of_operands = operands.map(|word| {
        let aliases = ALIASES.iter().filter(|(_, [owner, usual])| {
            name::matches(program, owner) && name::matches(word, usual)
        });
        let aliases = aliases.filter_map(|(alias, _)| alias.get(1).copied());
        word.split('|').map(plain).flat_map(name::clues).chain(aliases).collect()
    });
    let of_program: Vec<&str> = program.split('|').map(file_name).flat_map(name::clues).collect();
    let rarity = |clue: &&str| if EVERYDAY.contains(clue) { 1 } else { clue.len() };
    let least = |clues: &Vec<&str>| clues.iter().map(rarity).min();
    [of_program].into_iter().chain(of_operands).max_by_key(least).unwrap_or_default()
}

/// A line that matches, for the model to run.
pub fn sample(pattern: &str) -> String {
    let words = pattern.split_whitespace().filter_map(|word| word.split('|').next());
    words.collect::<Vec<_>>().join(" ")
}

struct Pattern<'a> {
    /// Such as `HUSKY=0`.
    variables: Vec<(&'a str, &'a str)>,
    /// Such as `npx`, where it is left out of the rest.
    runner: Vec<&'a str>,
    program: &'a str,
    words: Vec<&'a str>,
}

impl<'a> Pattern<'a> {
    fn new(pattern: &'a str) -> Self {
        Self::read(pattern, false)
    }

    fn read(pattern: &'a str, keeps_runner: bool) -> Self {
        let mut words = pattern.split_whitespace().peekable();
        let variables =
            std::iter::from_fn(|| words.next_if(|it| it.contains('='))?.split_once('='));
        let variables = variables.collect();
        let words: Vec<&str> = words.collect();
        let split = spellings::split_runner(&words).filter(|_| !keeps_runner);
        let (runner, words) = split.unwrap_or((&[], &words));
        let mut words = spellings::usual(words).into_iter();
        let program = words.next().unwrap_or_default();
        Self { variables, runner: runner.to_vec(), program, words: words.collect() }
    }
}

/// Whatever runner the pattern names, any or none will do.
pub fn matches(pattern: &str, run: &Invocation, details: &Details) -> bool {
    is_match(Pattern::new(pattern), run, details)
}

pub fn matches_with_runner(pattern: &str, run: &Invocation, details: &Details) -> bool {
    is_match(Pattern::read(pattern, true), run, details)
}

pub fn have_same_runner(one: &str, other: &str) -> bool {
    Pattern::new(one).runner == Pattern::new(other).runner
}

fn is_match(pattern: Pattern, run: &Invocation, details: &Details) -> bool {
    let Pattern { variables, program, words, .. } = pattern;
    let is_set = |(key, value): &(&str, &str)| {
        details.env.iter().any(|(set, to)| set == key && name::matches(value, to))
    };
    let names = |given: &str| {
        let spellings = [file_name(given), family(given)];
        program.split('|').any(|it| spellings.iter().any(|own| name::matches(file_name(it), own)))
    };
    let fits = |argv: &[String]| {
        names(&argv[0]) && {
            let run = Invocation { argv: with_two_dashes(argv), cwd: String::new() };
            Given::read(&run).is_some_and(|given| given.has(&words))
        }
    };
    let is_run_from = |at: usize| {
        fits(&run.argv[at..]) || without_alias(&run.argv[at..]).is_some_and(|argv| fits(&argv))
    };
    !run.argv.is_empty()
        && variables.iter().all(is_set)
        && (is_run_from(0) || inner_program(run).is_some_and(is_run_from))
}

/// The words in the usual spelling, if they have another.
fn without_alias(argv: &[String]) -> Option<Vec<String>> {
    let (alias, usual) = ALIASES.iter().find(|(alias, _)| alias[0] == family(&argv[0]))?;
    let Some(subcommand) = alias.get(1) else {
        return Some([&usual.map(str::to_owned)[..], &argv[1..]].concat());
    };
    let mut run = Invocation { argv: argv.to_vec(), cwd: String::new() };
    let first =
        Given::read(&run)?.operands.first().map(|it| it.word).filter(|it| it == subcommand)?;
    // The same word may also be an option's value or a file.
    let at = run.argv.iter().position(|word| std::ptr::eq(word.as_str(), first))?;
    run.argv[at] = usual[1].to_owned();
    Some(run.argv)
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && !matches!(word, "-" | "--")
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// `pip` for `/usr/bin/pip3.12`, and `vitest` for `vitest@2`.
fn family(program: &str) -> &str {
    let name = file_name(program);
    let name = name.split('@').next().unwrap_or(name);
    let name = [".exe", ".cmd"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
    match name.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == '.') {
        plain @ ("pip" | "python") => plain,
        _ => name,
    }
}

/// `src` for `./src/`.
fn plain(operand: &str) -> &str {
    let trimmed = operand.strip_suffix('/').filter(|it| !it.is_empty()).unwrap_or(operand);
    trimmed.strip_prefix("./").unwrap_or(trimmed)
}

/// Where the script of `bash test.sh`, or the tool of `pnpm vitest`, stands among the words.
fn inner_program(run: &Invocation) -> Option<usize> {
    let program = family(run.program());
    let mut words = run.arguments().iter().map(String::as_str);
    let read = Arguments::up_to_operand(&mut words, options::of(program));
    let first = *read.operands.first()?;
    let is_script = options::is_interpreter(program)
        && first.contains(['.', '/'])
        && !read.has_any(&["-m", "-c", "-e", "-n"]);
    let is_tool = program != "npm" && options::run_is_optional(program, first);
    (is_script || is_tool).then(|| run.argv.len() - words.count() - 1)
}

fn with_two_dashes(argv: &[String]) -> Vec<String> {
    let has_long = options::has_one_dash_options(family(&argv[0]));
    let is_long =
        |word: &str| has_long && is_flag(word) && word.len() > 2 && !word.starts_with("--");
    argv.iter().map(|word| if is_long(word) { format!("-{word}") } else { word.clone() }).collect()
}

#[derive(Clone, Copy)]
struct Operand<'a> {
    word: &'a str,
    /// It follows an option that may take a value.
    may_be_a_value: bool,
}

/// An invocation's words, sorted into flags and operands.
struct Given<'a> {
    program: &'a str,
    words: &'a [String],
    flags: Arguments<'a>,
    /// Git's own, before its subcommand.
    global: Option<Arguments<'a>>,
    operands: Vec<Operand<'a>>,
}

impl<'a> Given<'a> {
    /// None for a `git` that only prints its help.
    fn read(run: &'a Invocation) -> Option<Self> {
        let (program, words) = (family(run.program()), run.arguments());
        if program.eq_ignore_ascii_case("git") {
            let Git { subcommand, arguments: flags, global } = Git::of(run)?;
            let sure = |word| Operand { word, may_be_a_value: false };
            let operands =
                [subcommand].into_iter().chain(flags.operands.clone()).map(sure).collect();
            return Some(Self { program, words, flags, global: Some(global), operands });
        }
        let syntax = options::of(program);
        let flags = Arguments::read(words.iter().map(String::as_str), syntax);
        let (mut operands, mut left, mut before) = (Vec::new(), flags.operands.as_slice(), "");
        for word in words.iter().map(String::as_str) {
            if let Some(rest) = left.strip_prefix(&[word]) {
                // `cargo +nightly test`
                let may_be_a_value = word.starts_with('+')
                    || (options::may_take_a_value(before, syntax) && word != "run");
                operands.push(Operand { word, may_be_a_value });
                left = rest;
            }
            before = word;
        }
        Some(Self { program, words, flags, global: None, operands })
    }

    fn has(&self, pattern: &[&str]) -> bool {
        let is_script = |word| options::run_is_optional(self.program, word);
        let script = self.operands.iter().position(|it| it.word == "run").filter(|&run| {
            self.operands[..run].iter().all(|it| it.may_be_a_value)
                && self.operands.get(run + 1).is_some_and(|next| is_script(next.word))
        });
        self.fits(pattern, &self.operands, None, true)
            || script.is_some_and(|run| self.fits(pattern, &self.operands[run + 1..], None, false))
            || matches!(pattern, ["run", script, ..] if !script.contains('*') && is_script(script)
                && self.fits(&pattern[1..], &self.operands, None, false))
    }

    /// `flag` is the pattern's word before these, if that was one; `leads`, that only flags were.
    fn fits(
        &self,
        pattern: &[&str],
        operands: &[Operand],
        flag: Option<&str>,
        leads: bool,
    ) -> bool {
        let Some((word, rest)) = pattern.split_first() else { return true };
        if *word == "--" {
            return self.flags.before_dashes.is_some() && self.fits(rest, operands, None, false);
        }
        let has_flag = |it: &&str| is_flag(it) && self.has_flag(it, leads);
        if word.split('|').filter(has_flag).any(|it| self.fits(rest, operands, Some(it), leads)) {
            return true;
        }
        let is_meant = |given: &str| {
            word.split('|').any(|it| !is_flag(it) && name::matches(plain(it), plain(given)))
        };
        if flag.is_some_and(|flag| self.values(flag).any(is_meant))
            && self.fits(rest, operands, None, leads)
        {
            return true;
        }
        let reach = operands.iter().take_while(|it| it.may_be_a_value).count() + 1;
        let mut candidates = operands.iter().take(reach).enumerate();
        candidates
            .any(|(at, it)| is_meant(it.word) && self.fits(rest, &operands[at + 1..], None, false))
    }

    fn spelling(&self, flag: &str) -> String {
        with_two_dashes(&[self.program.to_owned(), flag.to_owned()]).remove(1)
    }

    fn has_flag(&self, flag: &str, leads: bool) -> bool {
        if let Some((flag, value)) = flag.split_once('=') {
            return self.values(flag).any(|given| name::matches(value, given));
        }
        let flag = self.spelling(flag);
        if flag.contains('*') {
            return self.words.iter().take_while(|it| *it != "--").any(|it| name::fits(&flag, it));
        }
        let has = |flag: &str| {
            self.flags.has(flag) || (leads && self.global.as_ref().is_some_and(|it| it.has(flag)))
        };
        match flag.starts_with("--") {
            true => has(&flag),
            false => flag.chars().skip(1).all(|letter| has(&format!("-{letter}"))),
        }
    }

    fn values(&self, flag: &str) -> impl Iterator<Item = &'a str> {
        let flag = self.spelling(flag);
        let declared: Vec<&str> = self.flags.values(&flag).collect();
        let pairs = self.words.windows(2).filter(move |pair| pair[0] == flag);
        declared.into_iter().chain(pairs.map(|pair| pair[1].as_str()))
    }
}
