//! The files that plain commands read and write.

use super::program_name;

#[derive(Default)]
pub struct Files {
    pub reads: Vec<String>,
    pub writes: Vec<String>,
}

/// A command's words, apart from its program.
struct Parsed<'a> {
    operands: Vec<String>,
    flags: Vec<(&'a str, Option<&'a str>)>,
}

impl<'a> Parsed<'a> {
    /// `valued` lists, with spaces between, the flags that take the next word.
    fn new(arguments: &'a [String], valued: &str) -> Self {
        let mut parsed = Self { operands: Vec::new(), flags: Vec::new() };
        let mut words = arguments.iter().map(String::as_str);
        while let Some(word) = words.next() {
            match word.split_once('=') {
                _ if word == "--" => parsed.operands.extend(words.by_ref().map(str::to_owned)),
                _ if word == "-" || !word.starts_with('-') => parsed.operands.push(word.to_owned()),
                Some((flag, value)) if word.starts_with("--") => {
                    parsed.flags.push((flag, Some(value)))
                }
                _ if valued.split(' ').any(|flag| flag == word) => {
                    parsed.flags.push((word, words.next()))
                }
                _ => parsed.flags.push((word, None)),
            }
        }
        parsed
    }

    fn values(&self, names: &[&str]) -> Vec<String> {
        let named = self.flags.iter().filter(|(flag, _)| names.contains(flag));
        named.filter_map(|(_, value)| value.map(str::to_owned)).collect()
    }

    fn has_letter(&self, letter: char) -> bool {
        let letters = |flag: &'a str| flag[1..].chars().take_while(char::is_ascii_alphanumeric);
        self.flags.iter().any(|(flag, _)| letters(flag).any(|found| found == letter))
    }

    /// The operands after the script or pattern, which one of `flags` may give instead.
    fn after_script(&self, flags: &[&str]) -> Vec<String> {
        self.operands.iter().skip(usize::from(self.values(flags).is_empty())).cloned().collect()
    }
}

fn reads(reads: Vec<String>) -> Files {
    Files { reads, writes: Vec::new() }
}

fn writes(writes: Vec<String>) -> Files {
    Files { reads: Vec::new(), writes }
}

pub fn files(program: &str, arguments: &[String]) -> Files {
    let parse = |valued| Parsed::new(arguments, valued);
    match program {
        "cat" | "tac" | "less" | "more" | "wc" | "nl" | "diff" | "cmp" | "file" | "strings"
        | "xxd" | "od" | "base64" | "md5sum" | "sha256sum" | "ls" | "du" | "bat" => {
            reads(parse("").operands)
        }
        "head" | "tail" | "cut" | "stat" | "tree" => reads(parse("-n -c -d -f -L -I").operands),
        "source" | "." => reads(arguments.iter().take(1).cloned().collect()),
        "sqlite3" => reads(parse("-cmd -separator").operands.into_iter().take(1).collect()),
        "grep" | "egrep" | "fgrep" | "rg" | "ag" => {
            let valued =
                "-e -f -m -A -B -C -g -t --regexp --glob --type --include --exclude --exclude-dir";
            reads(parse(valued).after_script(&["-e", "-f", "--regexp"]))
        }
        "awk" | "gawk" | "jq" => reads(parse("-f -F -v").after_script(&["-f"])),
        "sed" | "perl" | "yq" => in_place(program, arguments),
        "find" => {
            let roots = arguments
                .iter()
                .take_while(|word| !word.starts_with(['-', '(', '!']))
                .cloned()
                .collect();
            if arguments.iter().any(|word| word == "-delete") {
                writes(roots)
            } else {
                reads(roots)
            }
        }
        "sort" => {
            let parsed = parse("-o -k -t --output");
            Files { writes: parsed.values(&["-o", "--output"]), reads: parsed.operands }
        }
        "tee" | "rm" | "rmdir" | "unlink" | "shred" => writes(parse("").operands),
        "touch" | "mkdir" | "truncate" => writes(parse("-d -t -r -m -s").operands),
        "chmod" | "chown" => writes(parse("").after_script(&[])),
        "curl" => writes(parse("-o --output").values(&["-o", "--output"])),
        "wget" => {
            writes(parse("-O -P").values(&["-O", "-P", "--output-document", "--directory-prefix"]))
        }
        "dd" => {
            let given = |key| {
                arguments
                    .iter()
                    .filter_map(|word| word.strip_prefix(key))
                    .map(str::to_owned)
                    .collect()
            };
            Files { reads: given("if="), writes: given("of=") }
        }
        "cp" | "mv" | "ln" | "install" => {
            transfer(program, parse("-t -m -o -g --target-directory"))
        }
        "rsync" => transfer(program, parse("-e --exclude --include")),
        "git" => match arguments.split_first() {
            Some((verb, rest)) if matches!(verb.as_str(), "rm" | "mv") => files(verb, rest),
            Some((verb, rest)) if verb == "restore" => {
                let has = |flags: [&str; 2]| rest.iter().any(|word| flags.contains(&word.as_str()));
                let only_unstages = has(["--staged", "-S"]) && !has(["--worktree", "-W"]);
                if only_unstages {
                    Files::default()
                } else {
                    writes(Parsed::new(rest, "-s --source").operands)
                }
            }
            Some((verb, rest)) if verb == "checkout" => {
                writes(rest.iter().skip_while(|word| *word != "--").skip(1).cloned().collect())
            }
            _ => Files::default(),
        },
        _ => Files::default(),
    }
}

fn in_place(program: &str, arguments: &[String]) -> Files {
    // The empty word is the backup suffix of BSD's `sed -i ''`.
    let arguments: Vec<String> =
        arguments.iter().filter(|word| !word.is_empty()).cloned().collect();
    let parsed = Parsed::new(&arguments, "-e -f --expression --file");
    let files = parsed.after_script(&["-e", "-f", "--expression", "--file"]);
    match parsed.has_letter('i')
        || parsed.flags.iter().any(|(flag, _)| matches!(*flag, "--in-place" | "--inplace"))
    {
        true => writes(files),
        false if program == "perl" => Files::default(),
        false => reads(files),
    }
}

fn transfer(program: &str, parsed: Parsed) -> Files {
    let folder = parsed.values(&["-t", "--target-directory"]).pop();
    let mut sources = parsed.operands;
    let is_folder = folder.is_some() || sources.len() > 2;
    let Some(target) = folder.or_else(|| sources.pop()) else { return Files::default() };
    let mut written = if is_folder || target.ends_with('/') || target == "." {
        sources
            .iter()
            .map(|source| format!("{target}/{}", program_name(source.trim_end_matches('/'))))
            .collect()
    } else {
        vec![target]
    };
    if program == "mv" {
        written.append(&mut sources);
    }
    Files { reads: sources, writes: written }
}
