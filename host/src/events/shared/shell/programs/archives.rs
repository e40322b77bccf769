//! Programs that pack and unpack.

use super::super::options::Options;
use super::{Files, owned};

pub fn files(program: &str, arguments: &[String]) -> Files {
    match program {
        "tar" => tar(arguments),
        "zip" => {
            let listed = arguments.split(|word| word == "-x" || word == "-i").next();
            let options = Options::new(listed.unwrap_or_default(), "-P -b -n -t");
            let (archive, packed) = options.operands.split_at(options.operands.len().min(1));
            Files::reading(packed).and_writing(archive)
        }
        "unzip" => {
            let options = Options::new(arguments, "-d -P");
            let archive = Files::reading(options.operands.first().copied().as_slice());
            if options.has("-l -p -t -v -Z -c") {
                return archive;
            }
            Files { unread: true, ..archive.and_writing(&options.values("-d")) }
        }
        _ => compress(program, &Options::new(arguments, "-S -T --suffix --threads")),
    }
}

fn tar(arguments: &[String]) -> Files {
    let mut words = arguments.to_vec();
    // The first flags need no dash, and then take their values in turn, wherever they stand.
    if let Some(first) = words.first_mut().filter(|word| !word.starts_with('-')) {
        let file = if first.contains('f') { "f" } else { "" };
        *first = format!("-{}{file}", first.replace('f', ""));
    }
    let valued = "-f -C -T -X -I --file --directory --exclude --files-from --strip-components";
    let options = Options::new(&words, valued);
    let (archive, folder) = (options.values("-f --file"), options.values("-C --directory"));
    if options.has("-c -r -u --create --append --update") {
        let packed = if folder.is_empty() { &options.operands[..] } else { &[] };
        Files::reading(packed).and_writing(&archive)
    } else if options.has("-x --extract") && !options.has("-O --to-stdout") {
        Files { unread: true, ..Files::reading(&archive).and_writing(&folder) }
    } else {
        Files::reading(&archive)
    }
}

fn compress(program: &str, options: &Options) -> Files {
    if options.has("-c -t -l --stdout --test --list") {
        return Files::reading(&options.operands);
    } else if options.has("-r -S --recursive --suffix") {
        return Files::unread();
    }
    let suffix = match program {
        "gzip" | "gunzip" => ".gz",
        "xz" | "unxz" => ".xz",
        _ => ".bz2",
    };
    let unpacks = program.contains("un") || options.has("-d --decompress");
    let sources = owned(&options.operands);
    let result = |source: &String| match unpacks {
        true => source.strip_suffix(suffix).map(str::to_owned),
        false => Some(format!("{source}{suffix}")),
    };
    let writes = sources.iter().filter_map(result).collect();
    match options.has("-k --keep") {
        true => Files { writes, reads: sources, ..Files::default() },
        false => Files { writes, removes: sources, ..Files::default() },
    }
}
