//! Other ways to start the same command.

/// They start the program that follows, which the host lists as an invocation of its own.
const RUNNERS: &str = "npx,pnpx,bunx,npm exec,npm x,bun x,pnpm exec,pnpm dlx,yarn exec,yarn dlx,\
    uvx,uv run,pipx run,poetry run,pipenv run,pdm run,bundle exec";

/// Each with its usual spelling.
pub const ALIASES: [(&[&str], [&str; 2]); 3] = [
    (&["docker-compose"], ["docker", "compose"]),
    (&["npm", "run-script"], ["npm", "run"]),
    (&["git", "stage"], ["git", "add"]),
];

/// A pattern's runner, and the command that it starts. None where the pattern is about the runner
/// itself: `npx`, `npx *`, `npx --yes`, `npx prisma@latest`.
pub fn split_runner<'w, 'a>(words: &'w [&'a str]) -> Option<(&'w [&'a str], &'w [&'a str])> {
    let is_runner = |name: &str| RUNNERS.split(',').any(|it| it.eq_ignore_ascii_case(name));
    let (first, second) = (words.first()?, words.get(1)?);
    let is_pair = |one: &str| second.split('|').any(|two| is_runner(&format!("{one} {two}")));
    let length = match first.split('|').all(is_runner) {
        true => 1,
        false => first.split('|').all(is_pair).then_some(2)?,
    };
    let (runner, rest) = words.split_at(length);
    let rest = match rest {
        ["-y" | "--yes" | "--", rest @ ..] => rest,
        _ => rest,
    };
    let is_program = |it: &str| !it.starts_with(['-', '*']) && it.rfind('@').unwrap_or(0) == 0;
    rest.first()?.split('|').all(is_program).then_some((runner, rest))
}

/// A pattern's words in the usual spelling. An alias alone stays, for a rule against that spelling.
pub fn usual<'a>(words: &[&'a str]) -> Vec<&'a str> {
    let respelt = ALIASES.iter().find_map(|&(alias, usual)| {
        let rest = words.strip_prefix(alias).filter(|rest| !rest.is_empty())?;
        Some([&usual[..], rest].concat())
    });
    respelt.unwrap_or_else(|| words.to_vec())
}
