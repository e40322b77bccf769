//! Lists the functions that a hook runs, for the linker to put side by side.
//!
//! A hook's time is mostly page faults, and its code is otherwise spread over the whole binary.
//! A stale list costs only speed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::bench::hook::payload;
use crate::host::{Scratch, cargo, repository, stdout, succeed, target_dir};

const HEADER: &str = "/* Written by `cargo xtask hot-functions`: what a hook runs, kept together to save page faults. */";
/// A name without its hash outlives a change of compiler, but takes in every instance of a generic.
const MAX_INSTANCES_SIZE: u64 = 16 << 10;

fn without_hash(symbol: &str) -> &str {
    symbol.rfind("17h").map_or(symbol, |at| &symbol[..at + 3])
}

/// Needs valgrind and nm.
pub fn write() -> Result<()> {
    succeed(&mut cargo(
        "host",
        &["rustc", "--release", "--bin", "harness-host", "--", "-Cstrip=none"],
    ))?;
    let binary = target_dir().join("release/harness-host");
    let hot = run_by_hooks(&binary)?;
    let symbols = stdout(Command::new("nm").arg("--print-size").arg(&binary))?;
    let functions =
        symbols.lines().filter_map(|line| match line.split(' ').collect::<Vec<_>>()[..] {
            [_, size, "t" | "T" | "w" | "W", name] => {
                Some((name, u64::from_str_radix(size, 16).ok()?))
            }
            _ => None,
        });
    let mut sizes: HashMap<&str, u64> = HashMap::new();
    functions
        .clone()
        .for_each(|(name, size)| *sizes.entry(without_hash(name)).or_default() += size);
    let names = functions
        .map(|(name, _)| name.split(".llvm.").next().unwrap_or(name))
        .filter(|name| hot.contains(*name));
    let is_small =
        |name: &str| sizes.get(without_hash(name)).is_some_and(|&size| size <= MAX_INSTANCES_SIZE);
    let patterns: BTreeSet<&str> =
        names.map(|name| if is_small(name) { without_hash(name) } else { name }).collect();
    ensure!(!patterns.is_empty(), "no function of the binary was seen to run");
    let lines: String =
        patterns.iter().map(|name| format!(".text.{name}* .text.unlikely.{name}*\n")).collect();
    let script =
        format!("{HEADER}\nSECTIONS {{ .text.hot : {{ *(\n{lines}) }} }} INSERT BEFORE .text;\n");
    Ok(fs::write(repository().join("host/hot-functions.ld"), script)?)
}

fn run_by_hooks(binary: &Path) -> Result<HashSet<String>> {
    let scratch = Scratch::new(binary)?;
    let (input, profile) = (scratch.home.join("input"), scratch.home.join("profile"));
    let mut hot = HashSet::new();
    for (number, event) in ["PostToolUse", "PreToolUse", "PostToolUse"].into_iter().enumerate() {
        fs::write(&input, payload(&scratch.workspace, number).replace("PostToolUse", event))?;
        let mut valgrind = scratch.program("valgrind");
        // The first run only compiles, for the processor that valgrind presents.
        let tool = if number == 0 {
            vec!["--tool=none".to_owned()]
        } else {
            let flags =
                ["--tool=callgrind", "--demangle=no", "--compress-strings=no"].map(String::from);
            flags
                .into_iter()
                .chain([format!("--callgrind-out-file={}", profile.display())])
                .collect()
        };
        stdout(
            valgrind
                .arg("--quiet")
                .args(tool)
                .arg(binary)
                .args(["hook", "claude"])
                .stdin(fs::File::open(&input)?),
        )?;
        let called = fs::read_to_string(&profile).unwrap_or_default();
        let names = called.lines().filter_map(|line| {
            line.strip_prefix("fn=")?.split('\'').next()?.split(".llvm.").next()
        });
        hot.extend(names.map(str::to_owned));
    }
    Ok(hot)
}
