//! The resident host's time for an event, and a replay's memory, over a long session.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::{paired, percentile};
use crate::host::Scratch;

const EVENTS: usize = 100_000;

/// A working agent's mix: commands, reads and edits with about 2 kB of output, a tenth of them failing.
fn event(number: usize) -> String {
    let file = format!("src/module_{}/part_{number}.rs", number % 37);
    let (tool, input) = match number % 3 {
        0 => (
            "bash",
            json!({"command": format!("cd crates/core && cargo test case_{number} 2>&1 | tail -n 40")}),
        ),
        1 => ("read", json!({"path": file})),
        _ => (
            "edit",
            json!({"path": file, "edits": [{"oldText": format!("let limit = {number};"), "newText": "let limit = LIMIT;"}]}),
        ),
    };
    let output: String = (0..36)
        .map(|line| format!("test parser::case_{number}::reads_line_{line} ... ok in 0.0{line}s\n"))
        .collect();
    let id = format!("call-{number}");
    format!(
        "{}\n",
        json!({"type": "tool_result", "session": "bench", "id": id, "tool": tool, "input": input, "output": output, "is_error": number.is_multiple_of(10)})
    )
}

struct Peer {
    child: Child,
    replies: BufReader<ChildStdout>,
}

impl Peer {
    fn start(command: &mut Command) -> Result<Self> {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        Ok(Self { replies: BufReader::new(child.stdout.take().context("no stdout")?), child })
    }

    fn round_trip(&mut self, line: &str) -> Result<Duration> {
        let (mut reply, started) = (String::new(), Instant::now());
        self.child.stdin.as_mut().context("no stdin")?.write_all(line.as_bytes())?;
        self.replies.read_line(&mut reply)?;
        let time = started.elapsed();
        ensure!(
            reply.contains("\"tool_result\"") && !reply.contains("policy-failed"),
            "unexpected reply: {reply}"
        );
        Ok(time)
    }

    fn peak_megabytes(&self) -> Result<f64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id()))?;
        let kilobytes = status.lines().find_map(|line| {
            line.strip_prefix("VmHWM:")?.split_whitespace().next()?.parse::<f64>().ok()
        });
        Ok(kilobytes.context("no peak in /proc")? / 1024.0)
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}

/// `install` compiles the policies.
fn warm(binary: &Path) -> Result<Scratch> {
    let scratch = Scratch::new(binary)?;
    crate::host::stdout(&mut scratch.host(&["install", "pi", "--user"]))?;
    Ok(scratch)
}

/// Beside the binary that `BENCH_EARLIER` names, which has its default policies on.
fn beside_earlier(scratch: &Scratch) -> Result<()> {
    let Some(earlier) = std::env::var_os("BENCH_EARLIER") else { return Ok(()) };
    let other = warm(&std::path::absolute(earlier)?)?;
    let [now, then] = [scratch, &other].map(|it| Peer::start(&mut it.host(&["serve"])));
    let (mut now, mut then, mut times) = (now?, then?, [Vec::new(), Vec::new()]);
    for line in (2 * EVENTS..2 * EVENTS + EVENTS / 5).map(event) {
        times[0].push(now.round_trip(&line)?);
        times[1].push(then.round_trip(&line)?);
    }
    let [now, then] = times.map(|times| percentile(&times, 50));
    println!("median {now:.0?}, {:.2} times the earlier {then:.0?}", now.div_duration_f64(then));
    Ok(())
}

pub fn latency(binary: &Path) -> Result<()> {
    let [scratch, other] = [(); 2].map(|()| Scratch::with_all_policies(binary));
    let (scratch, other) = (scratch?, other?);
    beside_earlier(&scratch)?;
    let (mut host, mut cat) =
        (Peer::start(&mut scratch.host(&["serve"]))?, Peer::start(&mut scratch.program("cat"))?);
    let (mut times, mut floor) = (Vec::new(), Vec::new());
    for line in (0..EVENTS).map(event) {
        times.push(host.round_trip(&line)?);
        floor.push(cat.round_trip(&line)?);
    }
    for (name, times) in [("serve", &times), ("cat", &floor)] {
        println!(
            "{name:>6}: median {:.0?}, 99th percentile {:.0?} over {EVENTS} events",
            percentile(times, 50),
            percentile(times, 99)
        );
    }

    // The old host against a young one, turn about, so that the machine's mood is not taken for age.
    let mut young = Peer::start(&mut other.host(&["serve"]))?;
    (0..100).try_for_each(|number| young.round_trip(&event(number)).map(drop))?;
    let lines: Vec<String> = (EVENTS..=EVENTS + 300).map(event).collect();
    let (mut for_old, mut for_young) = (lines.iter(), lines.iter());
    let [late, early] = paired(
        300,
        [&mut || host.round_trip(for_old.next().context("no line")?).map(drop), &mut || {
            young.round_trip(for_young.next().context("no line")?).map(drop)
        }],
    )?;
    println!(
        "from event {EVENTS}: {late:.0?}, {:.2} times the {early:.0?} from event 100",
        late.div_duration_f64(early)
    );
    Ok(())
}

pub fn replay_memory(binary: &Path) -> Result<()> {
    let scratch = warm(binary)?;
    let mut host = Peer::start(&mut scratch.host(&["run", "--json", "-"]))?;
    let mut peak_after = |events: std::ops::Range<usize>| {
        events.into_iter().try_for_each(|number| host.round_trip(&event(number)).map(drop))?;
        host.peak_megabytes()
    };
    let (early, late) = (peak_after(0..EVENTS / 10)?, peak_after(EVENTS / 10..EVENTS)?);
    println!(
        "peak memory: {late:.1} MB after {EVENTS} events, {:.2} times the {early:.1} MB after a tenth",
        late / early
    );
    Ok(())
}
