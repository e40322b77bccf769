//! Blocks a tool call that goes to a store directly.

use harness_policy::{Context, Invocation, ToolCall, Verdict};

use super::{Standard, store_access};

/// Programs that open the paths that they are given, beyond those that the host knows of.
const OPENERS: [&str; 26] = [
    "sqlite3",
    "sqlite",
    "duckdb",
    "litecli",
    "sqlite-utils",
    "strings",
    "xxd",
    "od",
    "hexdump",
    "base64",
    "less",
    "more",
    "bat",
    "nl",
    "tac",
    "sort",
    "cut",
    "wc",
    "diff",
    "tar",
    "zip",
    "rsync",
    "dd",
    "ls",
    "tree",
    "find",
];
/// Programs whose first operand is a pattern or a script.
const FILTERS: [&str; 7] = ["grep", "egrep", "rg", "jq", "yq", "sed", "awk"];
/// Programs whose operands may be code that opens a path.
const INTERPRETERS: [&str; 7] = ["python", "python3", "node", "deno", "bun", "ruby", "perl"];

pub fn check(standard: &Standard, cx: &Context, call: &ToolCall) -> Verdict {
    let mut paths: Vec<String> = call.reads.iter().chain(&call.writes).cloned().collect();
    for run in &call.invocations {
        paths.extend(operands(run).into_iter().map(
            |operand| match operand.starts_with(['/', '~']) {
                true => cx.absolute(operand),
                false => cx.absolute(&format!("{}/{operand}", run.cwd)),
            },
        ));
    }
    // A project may itself lie in a folder with a store's name.
    let touched = standard.stores().find(|store| {
        paths.iter().any(|path| *path != cx.workspace && store.holds(cx.relative(path)))
    });
    touched.map_or_else(Verdict::pass, |store| {
        Verdict::block(store_access::finding(&store, &standard.tool, "the call"))
    })
}

/// The words of a command that may be paths which it opens.
fn operands(run: &Invocation) -> Vec<&str> {
    let program = run.program();
    let arguments = run.arguments().iter().map(String::as_str);
    if INTERPRETERS.contains(&program) {
        let pieces = arguments.flat_map(|code| code.split(['"', '\'', '`']));
        return pieces.filter(|piece| !piece.contains(char::is_whitespace)).collect();
    }
    let mut operands = Vec::new();
    let mut is_flag_value = false;
    for argument in arguments {
        if !is_flag_value && !argument.starts_with('-') {
            operands.push(argument.trim_start_matches("file:").trim_start_matches("if="));
        }
        // The value of these flags is a count, or names what to leave out.
        is_flag_value = [
            "--exclude",
            "--exclude-dir",
            "--glob",
            "-g",
            "-I",
            "-path",
            "-name",
            "--ignore",
            "-A",
            "-B",
            "-C",
            "-m",
            "-t",
        ]
        .contains(&argument);
    }
    match program {
        _ if OPENERS.contains(&program) => operands,
        _ if FILTERS.contains(&program) => operands.into_iter().skip(1).collect(),
        _ => Vec::new(),
    }
}
