//! `check` beside agnix on one tree of generated skills, and alone on a tree ten times as large.
//!
//! `BENCH_SKILLS` changes the smaller tree's size. `BENCH_REAL_SKILLS` names a folder of real skills to copy.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Result, ensure};
use serde_json::Value;

use super::paired;
use crate::host::{Scratch, succeed, target_dir};

const AGNIX: &str = "0.59.3";
const SKILLS: usize = 2000;
const ROUNDS: usize = 7;
/// One skill in this many has an unquoted colon.
const FAULTY: usize = 25;

fn agnix() -> Result<PathBuf> {
    let venv = target_dir().join(format!("agnix-{AGNIX}"));
    let program = venv.join("bin/agnix");
    if !program.exists() {
        succeed(Command::new("python3").args(["-m", "venv"]).arg(&venv))?;
        succeed(Command::new(venv.join("bin/pip")).args([
            "install",
            "--quiet",
            &format!("agnix=={AGNIX}"),
        ]))?;
    }
    Ok(program)
}

/// 2 to 14 kB of prose, lists, code and tables. A third link to a file, and a tenth of those links are broken.
fn write_skill(skills: &Path, number: usize) -> Result<()> {
    let name = format!("report-{number}");
    let colon = if number.is_multiple_of(FAULTY) { ":" } else { "" };
    let mut text = format!(
        "---\nname: {name}\ndescription: Builds report {number} from the project's logs, and explains each figure — with its \
         source. Use when the user asks for{colon} a summary, a trend or a comparison of runs.\nlicense: MIT\n\
         metadata:\n  author: reporting\n  version: \"1.{number}\"\n---\n\n# Report {number}\n"
    );
    for step in 0..3 + number % 19 {
        write!(
            text,
            "\n## Step {step}\n\nRead the log of run {number} first, and note **each** warning with the `component` that raised \
             it. Compare the totals with the previous run, as [the guide](https://example.com/guide/{step}) describes, before \
             you draw any conclusion from them.\n\n- Keep the order of the entries.\n- Round durations to whole seconds.\n\
             - Ask the user when two runs disagree.\n\n```python\ndef totals(entries: list[dict]) -> dict[str, int]:\n    \
             return {{entry[\"name\"]: entry[\"count\"] for entry in entries if entry[\"step\"] == {step}}}\n```\n\n\
             | Figure | Source | Unit |\n|---|---|---|\n| duration | the log's last line | seconds |\n| size | the artifact | kB |\n"
        )?;
    }
    let folder = skills.join(name);
    fs::create_dir_all(&folder)?;
    if number.is_multiple_of(3) {
        text.push_str("\nSee [the figures](references/figures.md).\n");
        if !number.is_multiple_of(30) {
            fs::create_dir(folder.join("references"))?;
            fs::write(folder.join("references/figures.md"), "# Figures\n")?;
        }
    }
    Ok(fs::write(folder.join("SKILL.md"), text)?)
}

fn find_skills(folder: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    for entry in fs::read_dir(folder)? {
        match entry?.path() {
            path if path.is_dir() => find_skills(&path, found)?,
            path => found.extend(path.ends_with("SKILL.md").then_some(path)),
        }
    }
    Ok(())
}

/// Each copy of the set lies in a package of its own, as in a large repository.
pub fn real_skills(binary: &Path) -> Result<()> {
    let Some(folder) = env::var_os("BENCH_REAL_SKILLS") else {
        println!("BENCH_REAL_SKILLS names no folder of skills");
        return Ok(());
    };
    let (agnix, scratch, mut skills) = (agnix()?, Scratch::new(binary)?, Vec::new());
    find_skills(Path::new(&folder), &mut skills)?;
    ensure!(!skills.is_empty(), "there is no SKILL.md below {}", folder.display());
    skills.sort();
    for (number, skill) in skills.iter().cycle().take(SKILLS).enumerate() {
        let name = skill.parent().and_then(Path::file_name).unwrap_or_default();
        let place = |package: usize| {
            scratch.workspace.join(format!("package-{package}/.claude/skills")).join(name)
        };
        let mut places = (number / skills.len()..).map(place);
        let copy = places.find(|it| !it.exists()).unwrap_or_default();
        fs::create_dir_all(&copy)?;
        fs::copy(skill, copy.join("SKILL.md"))?;
    }
    let peer = || report(scratch.program(&agnix).args(["--format", "json", "."]));
    let [ours, theirs]: [Value; 2] =
        [serde_json::from_slice(&check(&scratch)?)?, serde_json::from_slice(&peer()?)?];
    let counts = [&ours["files"], &theirs["files_checked"]];
    ensure!(counts.iter().all(|it| it.as_u64() >= Some(SKILLS as u64)), "files were missed");
    let [ours, theirs] =
        paired(ROUNDS, [&mut || check(&scratch).map(drop), &mut || peer().map(drop)])?;
    println!(
        "{SKILLS} copies of {} skills: check {ours:.0?}, agnix {AGNIX} {theirs:.2?}; {:.1} times as fast",
        skills.len(),
        theirs.div_duration_f64(ours)
    );
    Ok(())
}

fn tree(binary: &Path, skills: usize) -> Result<Scratch> {
    let scratch = Scratch::new(binary)?;
    (0..skills)
        .try_for_each(|number| write_skill(&scratch.workspace.join(".claude/skills"), number))?;
    Ok(scratch)
}

/// Both end with 1, since the tree has errors.
fn report(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output()?;
    ensure!(
        output.status.code() == Some(1),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(output.stdout)
}

fn check(scratch: &Scratch) -> Result<Vec<u8>> {
    report(&mut scratch.host(&["check", "--format", "json"]))
}

pub fn beside_agnix(binary: &Path) -> Result<()> {
    let skills = env::var("BENCH_SKILLS").map_or(Ok(SKILLS), |text| text.parse())?;
    let (agnix, small, large) = (agnix()?, tree(binary, skills)?, tree(binary, skills * 10)?);
    let peer = || report(small.program(&agnix).args(["--format", "json", "."]));

    for (scratch, skills) in [(&small, skills), (&large, skills * 10)] {
        let ours: Value = serde_json::from_slice(&check(scratch)?)?;
        let errors = ours["findings"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|finding| finding["severity"] == "error");
        ensure!(
            ours["files"].as_u64() >= Some(skills as u64)
                && errors.count() == skills.div_ceil(FAULTY),
            "check missed files or faults"
        );
    }
    let theirs: Value = serde_json::from_slice(&peer()?)?;
    ensure!(theirs["files_checked"].as_u64() >= Some(skills as u64), "agnix missed files");

    let [ours, theirs, tenfold] = paired(
        ROUNDS,
        [&mut || check(&small).map(drop), &mut || peer().map(drop), &mut || {
            check(&large).map(drop)
        }],
    )?;
    println!(
        "{skills} skills: check {ours:.0?}, agnix {AGNIX} {theirs:.0?}; {:.1} times as fast",
        theirs.div_duration_f64(ours)
    );
    println!(
        "{} skills: check {tenfold:.0?}, {:.1} times as long",
        skills * 10,
        tenfold.div_duration_f64(ours)
    );
    Ok(())
}
