//! Prints how each output on stdin is judged. A line is `{"output": …}`. `cargo xtask score` runs this.

use std::error::Error;

use harness_policy::Outcome;
use policy_common::outcome;

fn main() -> Result<(), Box<dyn Error>> {
    for line in std::io::stdin().lines() {
        let case: serde_json::Value = serde_json::from_str(&line?)?;
        let judged = match outcome::of_output(case["output"].as_str().ok_or("no `output`")?) {
            Outcome::Failed => "failed",
            Outcome::Succeeded => "succeeded",
            Outcome::Unknown => "unknown",
        };
        println!("{judged}");
    }
    Ok(())
}
