use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::manage::check_name;
use crate::assets;
use crate::cli::output;
use crate::store::disk;
use crate::text::{decode, printable};

/// Make a policy crate, with one rule and its tests
///
/// The crate carries the SDK, and builds with plain cargo.
#[derive(clap::Args)]
pub struct New {
    /// The policy's name, or a path that ends in it; the folder must be new or empty
    #[arg(value_name = "NAME")]
    folder: PathBuf,
}

/// The crates that the scaffold depends on, and names that cargo keeps for itself.
const TAKEN: [&str; 10] = [
    "harness-policy",
    "schemars",
    "serde",
    "serde_json",
    "std",
    "core",
    "test",
    "build",
    "deps",
    "examples",
];

impl New {
    pub fn run(self) -> Result<()> {
        let name = self.folder.file_name().unwrap_or_default().to_string_lossy();
        check_name(&name)?;
        ensure!(
            name.starts_with(|c: char| c.is_ascii_alphabetic()),
            "a crate's name begins with a letter, and `{name}` does not"
        );
        ensure!(
            !TAKEN.iter().any(|taken| taken.replace('_', "-") == name.replace('_', "-")),
            "cargo already uses the name `{name}`; choose another"
        );
        let is_free = self
            .folder
            .read_dir()
            .map_or(!self.folder.exists(), |mut entries| entries.next().is_none());
        ensure!(is_free, "{} exists and is not an empty folder", self.folder.display());

        let wasm = format!("target/wasm32-wasip2/release/{}.wasm", name.replace('-', "_"));
        let create = |file: &Path, bytes: &[u8]| {
            let file = self.folder.join(file);
            disk::create(&file, bytes).with_context(|| format!("cannot write {}", file.display()))
        };
        // The suffix keeps cargo and git from acting on the templates themselves.
        for (file, template) in assets::under("templates/policy") {
            create(
                Path::new(file.trim_end_matches(".in")),
                decode(template).replace("POLICY_NAME", &name).as_bytes(),
            )?;
        }
        assets::under("guest/sdk")
            .try_for_each(|(file, bytes)| create(&Path::new("sdk").join(file), bytes))?;

        let (mut out, folder) =
            (output::stdout(), crate::events::shell::join([&*self.folder.to_string_lossy()]));
        writeln!(
            out,
            "made the policy {name}; its rule is in src/lib.rs. Next:\n\n  cd {}",
            printable(&folder)
        )?;
        writeln!(
            out,
            "  cargo test\n  rustup target add wasm32-wasip2\n  cargo build --release --target wasm32-wasip2"
        )?;
        writeln!(out, "  harness-host policy test\n  harness-host policy add --user {wasm}")?;
        Ok(out.flush()?)
    }
}
