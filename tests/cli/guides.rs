//! Runs the manual's commands, and holds what they print against what the page shows.
//!
//! CONTRIBUTING.md says how a page marks its commands, files and set-up.

use std::fmt::Write;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use crate::manual::pages;
use crate::support::{BINARY, Output, Project, repository};

/// A page prints the same whichever of these the machine has.
const HARNESSES: [&str; 8] =
    ["pi", "claude", "codex", "copilot", "gemini", "opencode", "cursor", "cursor-agent"];

const START: &str = r#"exec 2>&1 </dev/null
git config --global user.name you
git config --global user.email you@example.com
git config --global init.defaultBranch main
export GIT_ALLOW_PROTOCOL=file
mkdir ~/shop && cd ~/shop && echo '# Shop' > README.md
git init --quiet && git add . && git commit --quiet --message Start
ended() { local status=$?; printf '\036%s\037' $status; return $status; }
"#;

struct Step {
    line: usize,
    shell: String,
    /// `None` for a step that the reader does not type.
    shown: Option<String>,
    may_fail: bool,
}

fn steps(page: &str) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for (event, span) in Parser::new(page).into_offset_iter() {
        let line = page[..span.start].lines().count() + 1;
        let mut inside: Vec<&str> = page[span.clone()].lines().skip(1).collect();
        inside.pop();
        let unseen = |shell| Step { line, shell, shown: None, may_fail: false };
        match event {
            Event::Start(Tag::HtmlBlock) if page[span].starts_with("<!-- setup") => {
                steps.push(unseen(format!("set -e\n{}\nset +e", inside.join("\n"))));
            }
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(info))) => {
                if let Some((_, title)) = info.split_once("title=") {
                    let (file, text) = (title.replace("\"~/", "~/\""), inside.join("\n"));
                    let write = format!("cat > {file} <<'END OF FILE'\n{text}\nEND OF FILE");
                    steps.push(unseen(format!("mkdir -p \"$(dirname {file})\" && {write}")));
                } else if matches!(&*info, "console" | "console fails") {
                    steps.extend(commands(&inside, line + 1, info.ends_with("fails")));
                }
            }
            _ => {}
        }
    }
    steps
}

fn commands(block: &[&str], first_line: usize, may_fail: bool) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    for (text, line) in block.iter().zip(first_line..) {
        match (text.strip_prefix("$ "), steps.last_mut()) {
            (Some(shell), last) => {
                last.into_iter().for_each(|last| last.may_fail |= shell == "echo $?");
                steps.push(Step { line, shell: shell.into(), shown: Some("".into()), may_fail });
            }
            (None, Some(last)) if last.shell.ends_with('\\') => last.shell += &format!("\n{text}"),
            (None, Some(last)) => writeln!(last.shown.get_or_insert_default(), "{text}").unwrap(),
            (None, None) => panic!("line {line}: a console block begins with a `$ ` line"),
        }
    }
    steps
}

/// Whether `printed` is `shown`, where a gap stands for any number of items.
fn fits<T>(shown: &[T], printed: &[T], gap: &T, same: &impl Fn(&T, &T) -> bool) -> bool
where
    T: PartialEq,
{
    match shown.split_first() {
        None => printed.is_empty(),
        Some((first, rest)) if first == gap => {
            (0..=printed.len()).any(|skipped| fits(rest, &printed[skipped..], gap, same))
        }
        Some((first, rest)) => printed
            .split_first()
            .is_some_and(|(next, left)| same(first, next) && fits(rest, left, gap, same)),
    }
}

fn shows(shown: &str, printed: &str) -> bool {
    let lines = |text: &str| -> Vec<Vec<char>> {
        let filled = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        filled.map(|line| if line.trim() == "…" { "…" } else { line }.chars().collect()).collect()
    };
    let same_line = |shown: &Vec<char>, printed: &Vec<char>| fits(shown, printed, &'…', &char::eq);
    fits(&lines(shown), &lines(printed), &vec!['…'], &same_line)
}

/// Links the built binary, and all that is on `PATH` but the harnesses.
fn link_programs(bin: &Path) {
    symlink(BINARY, bin.join("harness-host")).unwrap();
    let path = std::env::var_os("PATH").unwrap();
    let folders = std::env::split_paths(&path).flat_map(fs::read_dir);
    for program in folders.flatten().flatten() {
        let (name, link) = (program.file_name(), bin.join(program.file_name()));
        if !HARNESSES.iter().any(|harness| name == *harness) && !link.is_symlink() {
            symlink(program.path(), link).unwrap();
        }
    }
}

/// Runs the steps in one shell, and tells of each that went otherwise than the page says.
fn faults(steps: &[Step]) -> Vec<String> {
    let project = Project::new();
    link_programs(&project.root);
    let script: Vec<String> = steps.iter().map(|step| format!("{}\nended\n", step.shell)).collect();
    let script = project.write("../page.sh", format!("{START}{}", script.concat()));
    let mut bash = project.command_within(&["bash", script.to_str().unwrap()]);
    bash.env("PATH", &project.root).env("REPO", repository("")).env("USER", "you");
    let printed = Output::of(&mut bash, "").stdout;
    let printed = printed.replace(project.home.to_str().unwrap(), "/home/you");

    let (mut results, mut faults) = (printed.split('\u{1f}'), Vec::new());
    for Step { line, shell, shown, may_fail } in steps {
        let result = results.next().unwrap_or_default();
        let Some((output, status)) = result.split_once('\u{1e}') else {
            faults.push(format!("line {line}: the shell ended in\n{shell}\n{result}"));
            break;
        };
        if status != "0" && !may_fail || shown.as_ref().is_some_and(|it| !shows(it, output)) {
            faults.push(format!("line {line}: exit code {status} from\n$ {shell}\n{output}"));
        }
    }
    faults
}

#[test]
fn the_manuals_commands_print_what_it_shows() {
    let mut wrong = String::new();
    for (path, text) in pages() {
        let steps = steps(&text);
        let must_run = path == Path::new("README.md") || path.starts_with("docs/policies");
        assert!(!must_run || !steps.is_empty(), "{} has no command to run", path.display());
        for fault in if steps.is_empty() { Vec::new() } else { faults(&steps) } {
            writeln!(wrong, "{}, {fault}", path.display()).unwrap();
        }
    }
    assert!(wrong.is_empty(), "\n{wrong}");
}

#[test]
fn a_page_that_is_wrong_is_told_from_one_that_is_right() {
    let file = "```text title=\"~/notes/a b\"\none\ntwo 2\n```\n\n<!-- setup\ncd ~/notes\n-->\n\n";
    for (block, is_right) in [
        ("console\n$ cat 'a b'\none\ntwo …", true),
        ("console\n$ cat \\\n  'a b'\n…\ntwo 2\n…", true),
        ("console\n$ pwd\n/home/you/notes\n$ false\n$ echo $?\n1", true),
        ("console fails\n$ false", true),
        ("console\n$ false", false),
        ("console\n$ cat 'a b'\none", false),
        ("console\n$ cat 'a b'\n…\nthree …", false),
        ("console\n$ echo unshown >&2", false),
        ("console\n$ exit", false),
    ] {
        let faults = faults(&steps(&format!("{file}```{block}\n```\n")));
        assert_eq!(faults.is_empty(), is_right, "{block}\n{faults:?}");
    }
}
