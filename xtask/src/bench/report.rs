//! `report` on a gigabyte of transcripts, beside Python's `json`, which only parses them.
//!
//! `BENCH_MEGABYTES` sets another size, `BENCH_KEEP` a new folder to leave the transcripts in, and
//! `BENCH_SESSIONS` folders of real sessions to measure too, with `:` between.

mod transcripts;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::paired;
use crate::host::{Scratch, stdout};

const ROUNDS: usize = 3;
const PAGE_SESSIONS: usize = 1_000;
const PARSE: &str = "import json, pathlib, sys
for folder in sys.argv[1:]:
    for file in pathlib.Path(folder).rglob('*.jsonl'):
        for line in file.open('rb', buffering=1 << 16): json.loads(line)";
/// Runs its arguments, and prints their peak memory in bytes.
const PEAK: &str = "import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == 'darwin' else 1024))";

/// Prints the figures for these folders, and gives `report`'s time.
fn measure(scratch: &Scratch, title: &str, folders: &[PathBuf]) -> Result<Duration> {
    let mut summary = Value::Null;
    let mut report = || {
        summary =
            serde_json::from_str(&stdout(scratch.host(&["report", "--json"]).args(folders))?)?;
        Ok(())
    };
    let mut parse =
        || stdout(scratch.program("python3").args(["-c", PARSE]).args(folders)).map(drop);
    let [ours, python] = paired(ROUNDS, [&mut report, &mut parse])?;
    ensure!(summary["loops"]["count"].as_u64() > Some(0), "no loop was found, so no policy ran");
    println!(
        "{title}, {} sessions, {} calls: {ours:.2?}, {:.2} times Python's {python:.2?}",
        summary["sessions"],
        summary["calls"],
        ours.div_duration_f64(python)
    );
    Ok(ours)
}

/// The peak memory and the page's size, in megabytes.
fn with_page(scratch: &Scratch, paths: &[PathBuf]) -> Result<(f64, f64)> {
    let mut python = scratch.program("python3");
    python.args(["-c", PEAK]).arg(&scratch.binary).args(["report", "--html", "page.html"]);
    let peak: f64 = stdout(python.args(paths))?.trim().parse()?;
    Ok((peak / 1e6, fs::metadata(scratch.workspace.join("page.html"))?.len() as f64 / 1e6))
}

pub fn beside_python(binary: &Path) -> Result<()> {
    let scratch = Scratch::new(binary)?;
    let megabytes: usize = env::var("BENCH_MEGABYTES")
        .map_or(Ok(1_000), |it| it.parse())
        .context("BENCH_MEGABYTES")?;
    let root =
        env::var_os("BENCH_KEEP").map_or(Ok(scratch.home.join("sessions")), std::path::absolute)?;
    let tenths: Vec<PathBuf> = (0..10).map(|number| root.join(number.to_string())).collect();
    tenths.iter().try_for_each(fs::create_dir_all)?;
    let names = transcripts::write(&tenths[0], &scratch.workspace, megabytes * 100_000)?;
    // Nothing is kept from one session for the next, so a copy costs what its original does.
    let mut files = Vec::new();
    for name in &names {
        tenths[1..]
            .iter()
            .try_for_each(|to| fs::copy(tenths[0].join(name), to.join(name)).map(drop))?;
        files.extend(tenths.iter().map(|folder| folder.join(name)));
    }

    println!("on {} cores", std::thread::available_parallelism()?);
    let whole = measure(&scratch, &format!("{megabytes} MB"), &tenths)?;
    let tenth = measure(&scratch, "a tenth", &tenths[..1])?;
    println!("ten times as much takes {:.1} times as long", whole.div_duration_f64(tenth));
    println!("peak memory, with the page: {:.0} MB", with_page(&scratch, &tenths)?.0);
    files.truncate(PAGE_SESSIONS);
    println!("the page of {} sessions: {:.1} MB", files.len(), with_page(&scratch, &files)?.1);
    if let Some(real) = env::var_os("BENCH_SESSIONS") {
        let folders =
            env::split_paths(&real).map(std::path::absolute).collect::<Result<Vec<_>, _>>()?;
        measure(&scratch, "real sessions", &folders)?;
    }
    Ok(())
}
