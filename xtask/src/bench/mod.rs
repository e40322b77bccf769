//! Benchmarks. Each figure is a ratio to a peer or a floor that is measured in the same run.

mod check;
mod gates;
pub mod hook;
mod house_rules;
mod paths;
mod plan;
mod report;
mod safety;
mod serve;

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

use crate::host;

/// Takes the binary, and prints its figures.
type Benchmark = fn(&Path) -> Result<()>;

#[rustfmt::skip]
const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("hook", hook::latency),
    ("first-hook", hook::first),
    ("judge", hook::with_a_hanging_judge),
    ("safety", safety::harmless_call),
    ("serve", serve::latency),
    ("run", serve::replay_memory),
    ("report", report::beside_python),
    ("paths", paths::resolve),
    ("check", check::beside_agnix),
    ("real-skills", check::real_skills),
    ("plan", plan::check),
    ("gates", gates::growth),
    ("house-rules", house_rules::before_a_call),
];

pub fn run(names: &[&str]) -> Result<()> {
    let known: Vec<&str> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    ensure!(
        names.iter().all(|name| known.contains(name)),
        "the benchmarks are {}",
        known.join(", ")
    );
    let binary = host::binary()?;
    // Leaves optimised code in the cache that the benchmarks share.
    host::Scratch::with_all_policies(&binary)?;
    for (name, benchmark) in
        BENCHMARKS.iter().filter(|(name, _)| names.is_empty() || names.contains(name))
    {
        println!("\n== {name}");
        benchmark(&binary)?;
    }
    Ok(())
}

pub fn percentile(times: &[Duration], percent: usize) -> Duration {
    let mut sorted = times.to_vec();
    sorted.sort_unstable();
    sorted[(sorted.len() - 1) * percent / 100]
}

/// Each contender's median time. They take turns, after one round to warm up, so that noise hits all alike.
pub fn paired<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Result<()>; N],
) -> Result<[Duration; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            let started = Instant::now();
            contender()?;
            times.push(started.elapsed());
        }
    }
    Ok(times.map(|times| percentile(&times[1..], 50)))
}
