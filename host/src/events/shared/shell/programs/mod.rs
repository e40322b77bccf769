//! The files that well-known programs read, write and remove. To list a file is not to read it.

mod archives;
mod copies;
mod diffs;
pub mod find;
pub mod git;
mod text;

use super::options::Options;
use super::{is_among, without_version};
pub use copies::arrivals;

/// Each is a word of the command.
#[derive(Default)]
pub struct Files {
    pub reads: Vec<String>,
    pub writes: Vec<String>,
    pub removes: Vec<String>,
    /// What the written files get, and whether it is appended.
    pub text: Option<(String, bool)>,
    /// The command changes files that it does not name, or holds code in another language.
    pub unread: bool,
}

/// Leaves out `-`, which is a stream.
fn owned(words: &[&str]) -> Vec<String> {
    words.iter().filter(|word| **word != "-").map(|word| (*word).to_owned()).collect()
}

impl Files {
    pub fn reading(words: &[&str]) -> Self {
        Self { reads: owned(words), ..Self::default() }
    }

    pub fn writing(words: &[&str]) -> Self {
        Self::default().and_writing(words)
    }

    pub fn removing(words: &[&str]) -> Self {
        Self { removes: owned(words), ..Self::default() }
    }

    pub fn unread() -> Self {
        Self { unread: true, ..Self::default() }
    }

    fn and_writing(mut self, words: &[&str]) -> Self {
        self.writes.extend(owned(words));
        self
    }
}

pub fn files(program: &str, arguments: &[String], input: Option<&str>) -> Files {
    let mut flags = arguments.iter().take_while(|word| *word != "--");
    if flags.any(|word| word == "--help" || word == "--version") {
        return Files::default();
    }
    let parse = |valued| Options::new(arguments, valued);
    match program {
        "rm" | "unlink" | "trash" | "trash-put" | "rimraf" => Files::removing(&parse("").operands),
        // It loses nothing, as it only takes an empty folder.
        "rmdir" => Files::writing(&parse("").operands),
        "shred" => match parse("-n -s --iterations --size") {
            options if options.has("-u --remove") => Files::removing(&options.operands),
            options => Files::writing(&options.operands),
        },
        "touch" => Files::writing(&parse("-d -t -r --date --reference").operands),
        "mkdir" => Files::writing(&parse("-m --mode").operands),
        "truncate" => Files::writing(&parse("-s -r --size --reference").operands),
        "chmod" => Files::writing(parse("").after_script("--reference -x -w -r")),
        "chown" | "chgrp" => Files::writing(parse("").after_script("--reference")),
        "tee" | "sponge" => {
            let options = parse("");
            let text = input.map(|text| (text.to_owned(), options.has("-a --append")));
            Files { text, ..Files::writing(&options.operands) }
        }
        "dd" => {
            let given = |key| -> Vec<_> {
                arguments.iter().filter_map(|word| word.strip_prefix(key)).collect()
            };
            Files::reading(&given("if=")).and_writing(&given("of="))
        }
        "curl" => curl(arguments),
        "wget" => {
            let valued = "-O -P -o -a -i -t -T -U -e -n --output-document --directory-prefix";
            let options = parse(valued);
            let file = options.value("-O --output-document");
            Files::writing(file.or(options.value("-P --directory-prefix")).as_slice())
        }
        "sqlite3" => {
            let options = parse("-cmd -separator -init -newline -nullvalue");
            Files::reading(
                options.operands.first().copied().filter(|it| *it != ":memory:").as_slice(),
            )
        }
        "cp" | "mv" | "ln" | "install" | "rsync" | "scp" => copies::files(program, arguments),
        "tar" | "zip" | "unzip" | "gzip" | "gunzip" | "bzip2" | "bunzip2" | "xz" | "unxz" => {
            archives::files(program, arguments)
        }
        "patch" => diffs::patch(arguments, input),
        "find" => find::files(arguments),
        "git" => git::files(arguments, input),
        "parallel" | "ed" | "ex" => Files::unread(),
        _ if is_among(without_version(program), "python pypy node nodejs deno bun php lua") => {
            let (options, operands) = Options::leading(arguments, "-W -X");
            let reads_code = input.is_some() && operands.first().is_none_or(|word| word == "-");
            let holds_code = options.has("-c -e -p --eval --print")
                || program == "php" && options.has("-r")
                || operands.first().is_some_and(|word| word == "eval");
            Files { unread: reads_code || holds_code, ..Files::default() }
        }
        _ => text::files(program, arguments, input),
    }
}

fn curl(arguments: &[String]) -> Files {
    let valued = "-o -A -b -c -C -d -D -e -E -F -H -K -m -P -Q -r -t -T -u -U -w -x -X -y -Y -z \
        --output --output-dir --data --data-binary --data-raw --json --form --header --upload-file \
        --dump-header --cookie-jar";
    let options = Options::new(arguments, valued);
    let sent = options.values("-d -F --data --data-binary --json --form");
    let sent = sent.iter().filter_map(|data| {
        let field = data.split_once("=@").map(|it| it.1).filter(|_| options.has("-F --form"));
        data.strip_prefix('@').or(field)?.split(';').next()
    });
    let reads: Vec<_> = sent.chain(options.values("-T --upload-file")).collect();
    let mut files = Files::reading(&reads).and_writing(&options.values("-o --output"));
    if let Some(folder) = options.value("--output-dir") {
        files.writes.iter_mut().for_each(|name| *name = format!("{folder}/{name}"));
    }
    files.unread = options.has("-O --remote-name");
    files.and_writing(&options.values("-D -c --dump-header --cookie-jar"))
}
