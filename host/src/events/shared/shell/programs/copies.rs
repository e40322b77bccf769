//! Programs that copy, move and link.

use super::super::options::Options;
use super::super::program_name;
use super::super::unknown::is_sure;
use super::{Files, owned};

pub fn files(program: &str, arguments: &[String]) -> Files {
    let valued = match program {
        "rsync" => {
            "-e -f -T -B -M --rsh --filter --exclude --include --exclude-from --include-from \
            --files-from --link-dest --backup-dir --chmod --chown --port --timeout --bwlimit \
            --log-file --rsync-path"
        }
        "scp" => "-P -i -o -F -J -l -c -S",
        _ => "-t -S -m -o -g --target-directory --suffix --mode --owner --group",
    };
    let options = Options::new(arguments, valued);
    let reaches_hosts = matches!(program, "rsync" | "scp");
    if program == "rsync" && options.has("-n --dry-run --list-only") {
        return Files::default();
    } else if program == "install" && options.has("-d --directory") {
        return Files::writing(&options.operands);
    }
    let mut sources = options.operands.clone();
    let target = match options.value("-t --target-directory") {
        Some(folder) => format!("{folder}/"),
        None if sources.len() > 1 => sources.pop().unwrap_or_default().to_owned(),
        None if program == "ln" => ".".to_owned(),
        None => return Files { unread: !sources.iter().all(|it| is_sure(it)), ..Files::default() },
    };
    let is_remote =
        |word: &str| reaches_hosts && word.split('/').next().is_some_and(|it| it.contains(':'));

    let mut files = if is_remote(&target) {
        Files::default()
    } else if options.has("--no-target-directory") || !reaches_hosts && options.has("-T") {
        Files::writing(&[&target])
    } else if program == "rsync" && sources.iter().any(|source| source.ends_with('/')) {
        Files { unread: true, ..Files::writing(&[&target]) }
    } else {
        arrivals(&sources, &target)
    };
    sources.retain(|source| !is_remote(source));
    match program {
        "mv" => files.removes = owned(&sources),
        "ln" => {}
        _ => files.reads = owned(&sources),
    }
    files.unread |= options.has("--delete --remove-source-files --parents --relative");
    files
}

/// What is written when `sources` go to `target`. The disk is not asked whether that is a folder.
pub fn arrivals(sources: &[&str], target: &str) -> Files {
    let is_folder = matches!(program_name(target), "" | "." | "..")
        || sources.iter().filter(|source| is_sure(source)).count() > 1;
    if !is_folder {
        return Files::writing(&[target]);
    }
    let mut files = Files::default();
    for source in sources {
        let name = program_name(source.trim_end_matches('/'));
        // In the target, `*` would stand for the files that are there, not for those that come.
        let is_named = is_sure(name) && !name.contains(['*', '?']) && !matches!(name, "." | "..");
        files.unread |= !is_named;
        files.writes.push(if is_named { format!("{target}/{name}") } else { target.to_owned() });
    }
    files
}
