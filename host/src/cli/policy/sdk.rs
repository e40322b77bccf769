//! The copy of the SDK in a policy's crate, and the record by which a user's edits are told from it.

use std::collections::BTreeMap;
use std::fs;
use std::io::{ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cli::output;
use crate::store::disk;
use crate::text::{count, decode, printable};
use crate::{assets, limits};

pub const CRATE: &str = "harness-policy";
pub const FOLDER: &str = "sdk";
const RECORD: &str = "copied.json";
const FORMAT_VERSION: u32 = 1;
const HOST_VERSION: &str = env!("CARGO_PKG_VERSION");
/// Release 1 left no record, and this is what it copied.
const RELEASE_1: &str = include_str!("sdk_release_1.json");

/// Bring the SDK that `policy new` copied into a crate up to date
///
/// Files that you added stay, and so do edits to a file that the new SDK leaves as it was.
#[derive(clap::Args)]
pub struct UpdateSdk {
    /// The policy's crate
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Where you edited a file that the new SDK changes too, keep yours as FILE.orig and go on
    #[arg(long)]
    backup: bool,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
}

/// What was copied.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    version: u32,
    made_by: String,
    /// Each file's digest, by its path.
    files: BTreeMap<String, String>,
}

/// The same however an editor or git saved the text.
fn digest(bytes: &[u8]) -> String {
    disk::sha256(decode(bytes).replace("\r\n", "\n").as_bytes())
}

fn carried() -> BTreeMap<&'static str, &'static [u8]> {
    assets::under("guest/sdk").filter(|(name, _)| !name.starts_with("tests/")).collect()
}

fn read_if_there(file: &Path) -> Result<Option<Vec<u8>>> {
    match disk::read(file, limits::FILE) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => Ok(Some(read.with_context(|| format!("cannot read {}", file.display()))?)),
    }
}

fn write(file: &Path, bytes: &[u8]) -> Result<()> {
    disk::replace(file, bytes).with_context(|| format!("cannot write {}", file.display()))
}

impl Record {
    fn current() -> Self {
        let files = carried().into_iter().map(|(name, bytes)| (name.to_owned(), digest(bytes)));
        Self { version: FORMAT_VERSION, made_by: HOST_VERSION.to_owned(), files: files.collect() }
    }

    fn parse(text: &str) -> Result<Self> {
        let value: Value = serde_json::from_str(text)?;
        let numbers = |version: &str| -> Vec<u64> {
            version.split(['.', '-']).map_while(|part| part.parse().ok()).collect()
        };
        let made_by = value["madeBy"].as_str().unwrap_or_default();
        ensure!(
            value["version"].as_u64() <= Some(FORMAT_VERSION.into())
                && numbers(made_by) <= numbers(HOST_VERSION),
            "a later harness-host made this copy; upgrade harness-host"
        );
        let record: Self = serde_json::from_value(value)?;
        for name in record.files.keys() {
            let is_plain = |part| matches!(part, Component::Normal(_));
            ensure!(Path::new(name).components().all(is_plain), "{name} is outside the copy");
        }
        Ok(record)
    }

    fn load(sdk: &Path) -> Result<Self> {
        let file = sdk.join(RECORD);
        let bytes = read_if_there(&file)?;
        Self::parse(&bytes.as_deref().map_or(RELEASE_1.into(), decode))
            .with_context(|| format!("cannot use {}", file.display()))
    }

    fn save(&self, sdk: &Path) -> Result<()> {
        write(&sdk.join(RECORD), format!("{}\n", serde_json::to_string_pretty(self)?).as_bytes())
    }
}

/// Copies the SDK into a new folder.
pub fn copy_to(sdk: &Path) -> Result<()> {
    carried().into_iter().try_for_each(|(name, bytes)| write(&sdk.join(name), bytes))?;
    Record::current().save(sdk)
}

/// What an update does about a file that is not as the new SDK has it.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// The user has not edited it.
    Take,
    /// Only the user has changed it.
    Keep,
    /// Both have.
    SetAside,
}

fn plan(sdk: &Path, old: &Record, new: &Record) -> Result<BTreeMap<String, Step>> {
    let mut steps = BTreeMap::new();
    for name in old.files.keys().chain(new.files.keys()) {
        let found = read_if_there(&sdk.join(name))?.map(|bytes| digest(&bytes));
        let (found, was, wanted) = (found.as_ref(), old.files.get(name), new.files.get(name));
        let step = match found {
            _ if found == wanted => continue,
            None => Step::Take,
            _ if found == was => Step::Take,
            _ if was == wanted => Step::Keep,
            _ => Step::SetAside,
        };
        steps.insert(name.clone(), step);
    }
    Ok(steps)
}

/// `FILE.orig`, or `FILE.2.orig` and so on where an earlier update has taken that name.
fn backup_of(file: &Path) -> PathBuf {
    let (mut backup, mut number) = (file.with_added_extension("orig"), 1);
    while backup.symlink_metadata().is_ok() {
        number += 1;
        backup = file.with_added_extension(format!("{number}.orig"));
    }
    backup
}

impl UpdateSdk {
    /// The folder that the crate takes the SDK from.
    fn find_copy(&self) -> Result<PathBuf> {
        let file = self.folder.join("Cargo.toml");
        let text = read_if_there(&file)?.with_context(|| {
            format!("there is no {}; name the policy's crate, or run this in it", file.display())
        })?;
        let manifest: toml_edit::DocumentMut =
            decode(&text).parse().with_context(|| format!("cannot read {}", file.display()))?;
        let dependency = [manifest.get("workspace"), Some(manifest.as_item())]
            .into_iter()
            .find_map(|table| table?.get("dependencies")?.get(CRATE))
            .with_context(|| format!("{} does not depend on {CRATE}", file.display()))?;
        let Some(path) = dependency.get("path").and_then(toml_edit::Item::as_str) else {
            ensure!(dependency.get("workspace").is_none(), "run this in the workspace's folder");
            bail!("this crate has no copy of the SDK; run: cargo update {CRATE}");
        };
        let sdk = self.folder.join(path);
        let sdk = sdk.strip_prefix(".").unwrap_or(&sdk);
        // A copy holds no links, and the SDK's own source does.
        ensure!(
            !sdk.join("wit").is_symlink(),
            "{} is a checkout of the SDK, not a copy; update it with git",
            sdk.display()
        );
        Ok(sdk.to_owned())
    }

    pub fn run(self) -> Result<()> {
        let (sdk, new, carried) = (self.find_copy()?, Record::current(), carried());
        let steps = plan(&sdk, &Record::load(&sdk)?, &new)?;
        let edited = steps.iter().filter(|(_, step)| **step == Step::SetAside);
        let edited: String =
            edited.map(|(name, _)| format!("  {}\n", sdk.join(name).display())).collect();
        ensure!(
            edited.is_empty() || self.backup,
            "nothing was updated, because you edited files that the new SDK changes too:\n{edited}\
             With --backup, yours are kept as FILE.orig, for you to merge."
        );

        let (mut out, mut changed) = (output::stdout(), 0);
        for (name, step) in steps {
            let (file, bytes) = (sdk.join(&name), carried.get(name.as_str()));
            let backup = (step == Step::SetAside).then(|| backup_of(&file));
            let verb = match (step, bytes) {
                (Step::Keep, _) => "keep  ",
                (_, Some(_)) => "write ",
                (_, None) => "remove",
            };
            let remark = match &backup {
                Some(backup) => format!("; yours is {}", backup.display()),
                None if step == Step::Keep => ", with your edits".to_owned(),
                None => String::new(),
            };
            if step != Step::Keep && !self.dry_run {
                let cannot_move = || format!("cannot move {} away", file.display());
                match (&backup, bytes) {
                    (Some(backup), _) => fs::rename(&file, backup).with_context(cannot_move)?,
                    (None, None) => fs::remove_file(&file).with_context(cannot_move)?,
                    (None, Some(_)) => {}
                }
                bytes.map_or(Ok(()), |bytes| write(&file, bytes))?;
            }
            changed += usize::from(step != Step::Keep);
            writeln!(out, "{verb} {}", printable(&format!("{}{remark}", file.display())))?;
        }
        // Last, so that an update that was cut short can be run again.
        if !self.dry_run {
            new.save(&sdk)?;
        }
        match (changed, self.dry_run) {
            (0, _) => writeln!(out, "the SDK is up to date")?,
            (_, true) => writeln!(out, "{} would change", count(changed, "file"))?,
            (_, false) => writeln!(out, "{} changed; next: cargo test", count(changed, "file"))?,
        }
        Ok(out.flush()?)
    }
}
