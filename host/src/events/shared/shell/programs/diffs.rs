//! The files of a unified diff that `patch` or `git apply` is given.

use super::super::options::Options;
use super::super::program_name;
use super::super::unknown::UNSEEN;
use super::Files;

pub fn patch(arguments: &[String], input: Option<&str>) -> Files {
    let valued = "-p -i -d -o -r -F -B -z --strip --input --directory --output";
    let options = Options::new(arguments, valued);
    if options.has("--dry-run --check -C") {
        return Files::default();
    } else if options.has("-d --directory") {
        return Files::unread();
    }
    match options.value("-o --output").or(options.operands.first().copied()) {
        Some(file) => Files::writing(&[file]),
        None => files(input, options.value("-p --strip"), options.has("-R --reverse")),
    }
}

pub fn git_apply(arguments: &[String], input: Option<&str>) -> Files {
    let options = Options::new(arguments, "-p -C --directory --include --exclude");
    if options.has("--check --stat --numstat --summary --cached") && !options.has("--apply") {
        return Files::default();
    } else if options.has("--directory --include --exclude") {
        return Files::unread();
    }
    files(input, options.value("-p").or(Some("1")), options.has("-R --reverse"))
}

/// `strip` is how many folders to take off each name; without it, all are.
fn files(diff: Option<&str>, strip: Option<&str>, is_reversed: bool) -> Files {
    let Some(diff) = diff.filter(|diff| !diff.contains(UNSEEN)) else { return Files::unread() };
    let path = |header: &str| {
        let name = header.split('\t').next().filter(|name| *name != "/dev/null")?;
        let Some(strip) = strip else { return Some(program_name(name).to_owned()) };
        let strip: u8 = strip.parse().ok()?;
        name.splitn(usize::from(strip) + 1, '/').nth(strip.into()).map(str::to_owned)
    };
    let (mut files, lines) = (Files::default(), diff.lines().collect::<Vec<_>>());
    for three in lines.windows(3).filter(|three| three[2].starts_with("@@")) {
        let Some((old, new)) = three[0].strip_prefix("--- ").zip(three[1].strip_prefix("+++ "))
        else {
            continue;
        };
        let (old, new) = if is_reversed { (new, old) } else { (old, new) };
        match path(new) {
            _ if old.starts_with('"') || new.starts_with('"') => files.unread = true,
            Some(new) => files.writes.push(new),
            None => files.removes.extend(path(old)),
        }
    }
    let renames = lines.iter().any(|line| line.starts_with("rename from "));
    files.unread |= renames || files.writes.is_empty() && files.removes.is_empty();
    files
}
