//! A harness in Rust: asks the policies about each event on stdin, and acts on their verdict.
//!
//!     cargo run --release --example embed < examples/sessions/stuck-build.jsonl

use harness_host::{Decision, Event, Host, Options};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Without `replay`, state, the journal and the policies' writes go to disk.
    let mut host = Host::open(Options::default().harness("embed").replay())?;

    for line in std::io::stdin().lines() {
        let event: Event = line?.parse()?;
        let verdict = host.handle(&event);

        if let Some(text) = verdict.context {
            println!("to the model: {text}");
        }
        if let Some(text) = verdict.notice {
            println!("to the user: {text}");
        }
        let reason = verdict.reason.unwrap_or_default();
        match verdict.decision {
            Decision::Pass => {}
            Decision::Ask | Decision::Block => println!("refused: {reason}"),
            Decision::Halt => return Err(format!("stopped: {reason}").into()),
        }
    }
    Ok(())
}
