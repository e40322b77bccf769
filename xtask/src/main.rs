//! The project's own chores, as `cargo xtask TASK`.

mod bench;
mod dist;
mod docs;
mod host;
mod install_check;
mod node;
mod python;
mod score;
mod score_safety;
mod test;

use anyhow::{Result, bail};

const USAGE: &str = "usage: cargo xtask TASK
  test            set up and run every test
  lint            rustfmt, clippy, oxlint and the TypeScript compiler, with warnings denied
  docs [--check]  write the generated parts of docs/
  score DIR       score drift on labelled sessions; takes --config FILE
  score-safety FILE
                  score safety on labelled shell lines, of which none is run
  dist            make the crate, the archive, the npm packages and the wheel in dist/
  install-check [WAY…]
                  install as users do, and block a call in a real harness (slow)
  bench [NAME…]   run benchmarks, each beside its peer or floor";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test"] => test::test(),
        ["lint"] => test::lint(),
        ["dist"] => dist::make().map(drop),
        ["install-check", ref ways @ ..] => install_check::run(ways),
        ["docs"] => docs::generate(&host::binary()?, false),
        ["docs", "--check"] => docs::generate(&host::binary()?, true),
        ["score", folder] => score::run(folder, None),
        ["score", folder, "--config", file] => score::run(folder, Some(file)),
        ["score-safety", file] => score_safety::run(file),
        ["bench", ref names @ ..] => bench::run(names),
        _ => bail!(USAGE),
    }
}
