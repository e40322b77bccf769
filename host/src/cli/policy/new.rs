use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};

use super::manage::check_name;
use super::sdk;
use crate::assets;
use crate::cli::output;
use crate::store::disk;
use crate::text::{decode, printable};

/// Make a policy crate, with one rule and its tests
///
/// The crate builds with plain cargo. It gets a copy of the SDK, unless you say where cargo is to find one.
#[derive(clap::Args)]
pub struct New {
    /// The policy's name, or a path that ends in it; the folder must be new or empty
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// Depend on the SDK by version. It is not published: this is for a registry that you put it in
    #[arg(long, value_name = "VERSION", conflicts_with = "sdk_git", value_parser = requirement)]
    sdk_version: Option<String>,
    /// The name that your cargo configuration gives that registry [default: cargo's own]
    #[arg(long, value_name = "NAME", requires = "sdk_version", conflicts_with = "sdk_git")]
    sdk_registry: Option<String>,
    /// Depend on the SDK in a git repository of harness-host
    #[arg(long, value_name = "URL", value_parser = url)]
    sdk_git: Option<String>,
    /// The commit or tag there [default: the head of its main branch]
    #[arg(long, value_name = "REV", requires = "sdk_git", conflicts_with = "sdk_version")]
    sdk_rev: Option<String>,
}

/// The crates that the scaffold depends on, and names that cargo keeps for itself.
const TAKEN: [&str; 10] = [
    sdk::CRATE,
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

fn requirement(text: &str) -> Result<String> {
    let version = text.trim_start_matches(['^', '~', '=', '<', '>', ' ']);
    ensure!(version.starts_with(|c: char| c.is_ascii_digit()), "write a version, such as 0.1");
    Ok(text.to_owned())
}

fn url(text: &str) -> Result<String> {
    ensure!(text.contains("://"), "cargo needs a URL that begins with https://, ssh:// or file://");
    Ok(text.to_owned())
}

impl New {
    /// Where the SDK comes from, as Cargo.toml says it. Empty for a copy.
    fn source(&self) -> toml_edit::InlineTable {
        let keys = [
            ("version", &self.sdk_version),
            ("registry", &self.sdk_registry),
            ("git", &self.sdk_git),
            ("rev", &self.sdk_rev),
        ];
        keys.into_iter().filter_map(|(key, value)| Some((key, value.as_deref()?))).collect()
    }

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
        let source = self.source();
        // The suffix keeps cargo and git from acting on the templates themselves.
        for (file, template) in assets::under("templates/policy") {
            let mut text = decode(template).replace("POLICY_NAME", &name);
            if file == "Cargo.toml.in" && !source.is_empty() {
                let mut manifest: toml_edit::DocumentMut = text.parse()?;
                manifest["dependencies"][sdk::CRATE] = toml_edit::value(source.clone());
                manifest["workspace"] = toml_edit::table();
                text = manifest.to_string();
            }
            let file = self.folder.join(file.trim_end_matches(".in"));
            disk::create(&file, text.as_bytes())
                .with_context(|| format!("cannot write {}", file.display()))?;
        }
        if source.is_empty() {
            sdk::copy_to(&self.folder.join(sdk::FOLDER))?;
        }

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
