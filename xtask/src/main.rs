//! The project's own chores, as `cargo xtask TASK`.

mod bench;
mod docs;
mod host;
mod node;
mod score;
mod test;

use anyhow::{Result, bail};

const USAGE: &str = "usage: cargo xtask TASK
  test            set up and run every test
  lint            rustfmt, clippy and the TypeScript compiler, with warnings denied
  docs [--check]  write the generated parts of docs/
  score DIR       score drift on labelled sessions; takes --config FILE
  bench [NAME…]   run benchmarks, each beside its peer or floor";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => test::test(),
        ["lint"] => test::lint(),
        ["docs"] => docs::generate(false),
        ["docs", "--check"] => docs::generate(true),
        ["score", folder] => score::run(folder, None),
        ["score", folder, "--config", file] => score::run(folder, Some(file)),
        ["bench", ref names @ ..] => bench::run(names),
        _ => bail!(USAGE),
    }
}
