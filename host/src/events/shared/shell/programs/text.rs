//! Programs that show, search and edit text.

use super::super::options::Options;
use super::super::syntax::is_name;
use super::Files;

pub fn files(program: &str, arguments: &[String], input: Option<&str>) -> Files {
    let parse = |valued| Options::new(arguments, valued);
    let reading = |valued| Files::reading(&parse(valued).operands);
    match program {
        "cat" | "zcat" | "more" | "wc" | "file" | "rev" | "md5sum" | "sha1sum" | "sha256sum"
        | "sha512sum" | "comm" => reading(""),
        "shasum" => reading("-a"),
        "tac" => reading("-s"),
        "less" => reading("-p -x -P"),
        "head" | "tail" => reading("-n -c -s --lines --bytes --pid"),
        "cut" => reading("-b -c -d -f --delimiter --fields --characters"),
        "paste" => reading("-d"),
        "column" => reading("-s -c -o -N"),
        "fold" | "base64" => reading("-w -b"),
        "nl" => reading("-b -d -f -h -i -l -n -s -v -w"),
        "od" => reading("-A -j -N -t -S"),
        "hexdump" => reading("-e -n -s"),
        "strings" => reading("-n -t -e"),
        "cmp" => reading("-i -n"),
        "diff" => reading("-U -C -I -x -X -W -L -F --label --exclude"),
        "bat" | "batcat" => reading("-l -r -H --language --line-range --style --theme --paging"),
        "xxd" | "uniq" => {
            let xxd = "-c -g -l -s -o -n -cols -len -seek -p? -r? -i? -b?";
            let operands = parse(if program == "xxd" { xxd } else { "-f -s -w" }).operands;
            let (from, to) = operands.split_at(operands.len().min(1));
            Files::reading(from).and_writing(if to.len() == 1 { to } else { &[] })
        }
        "sort" => {
            let options = parse("-o -k -t -S -T --output --key --field-separator");
            Files::reading(&options.operands).and_writing(&options.values("-o --output"))
        }
        "grep" | "egrep" | "fgrep" | "rg" | "ag" => search(program, arguments, input),
        "sed" | "gsed" => {
            // BSD's `-i` takes the backup's suffix as a word.
            let is_suffix = |at: usize| {
                let word = &arguments[at];
                let is_extension = word.starts_with('.') && !word.contains('/');
                word.is_empty()
                    || at > 0
                        && arguments[at - 1] == "-i"
                        && is_extension
                        && at + 2 < arguments.len()
            };
            let words: Vec<_> = (0..arguments.len())
                .filter(|at| !is_suffix(*at))
                .map(|at| arguments[at].clone())
                .collect();
            let options = Options::new(&words, "-e -f -l -i? --expression --file");
            edited(options.after_script("-e -f --expression --file"), options.has("-i --in-place"))
        }
        "perl" | "ruby" => {
            let (options, _) =
                Options::leading(arguments, "-e -E -I -r -i? -M? -m? -F? -x? -C? -d? -V?");
            let loops = options.has("-n -p");
            let files =
                if loops || options.has("-i") { options.after_script("-e -E") } else { &[] };
            let holds_code = options.has("-e -E") || options.operands.is_empty() && input.is_some();
            Files { unread: holds_code, ..edited(files, options.has("-i")) }
        }
        "awk" | "gawk" | "mawk" => {
            let options = parse("-f -F -v -i -e --include --file --assign --field-separator");
            let mut files = options.after_script("-f -e --file").to_vec();
            files.retain(|word| !word.split_once('=').is_some_and(|(name, _)| is_name(name)));
            let acts =
                |code: &&str| ["system(", "> \"", ">\"", "| \""].iter().any(|it| code.contains(it));
            let in_place = options.values("-i --include").contains(&"inplace");
            Files { unread: options.operands.first().is_some_and(acts), ..edited(&files, in_place) }
        }
        "jq" => jq(arguments),
        "yq" => {
            let options = parse("-o -p -I --output-format --input-format --indent");
            let operands = match &options.operands[..] {
                ["e" | "eval" | "ea" | "eval-all", rest @ ..] => rest,
                operands => operands,
            };
            edited(operands.get(1..).unwrap_or_default(), options.has("-i --inplace --in-place"))
        }
        "sd" => {
            let options = parse("-f -n --flags");
            edited(options.operands.get(2..).unwrap_or_default(), !options.has("-p --preview"))
        }
        _ => Files::default(),
    }
}

fn edited(files: &[&str], in_place: bool) -> Files {
    if in_place { Files::writing(files) } else { Files::reading(files) }
}

fn search(program: &str, arguments: &[String], input: Option<&str>) -> Files {
    let common = "-e -f -m -A -B -C -d --regexp --file --max-count --context --after-context \
        --before-context";
    let own = match program {
        "rg" => {
            "-g -t -T -r -j -M -E --glob --iglob --type --type-not --type-add --replace --sort \
            --color --max-depth --max-columns --max-filesize --threads --ignore-file"
        }
        "ag" => "-G --ignore --depth",
        _ => "-D --include --exclude --exclude-dir",
    };
    let options = Options::new(arguments, &format!("{common} {own}"));
    if options.has("--files --type-list") {
        return Files::default();
    }
    let mut files = options.after_script("-e -f --regexp --file").to_vec();
    let descends = match program {
        "rg" | "ag" => input.is_none(),
        _ => options.has("-r -R --recursive"),
    };
    if files.is_empty() && descends {
        files.push(".");
    }
    files.extend(options.values("-f --file"));
    Files::reading(&files)
}

fn jq(arguments: &[String]) -> Files {
    let (mut plain, mut files, mut words) = (Vec::new(), Vec::new(), arguments.iter());
    while let Some(word) = words.next() {
        match word.as_str() {
            "--arg" | "--argjson" => drop(words.nth(1)),
            "--slurpfile" | "--rawfile" => files.extend(words.nth(1).map(String::as_str)),
            _ => plain.push(word.clone()),
        }
    }
    let options = Options::new(&plain, "-f -L --from-file --indent");
    if !options.has("--args --jsonargs") {
        files.extend(options.after_script("-f --from-file"));
    }
    Files::reading(&files)
}
