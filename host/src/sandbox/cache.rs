//! Compiled code and other results that can be made again. A damaged entry is a miss.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wasmtime::Engine;
use wasmtime::component::Component;

use super::Source;
use super::compiler::Compiler;
use crate::store::disk::{self, FileStamp, file_stamp};
use crate::{assets, limits};

fn entry<'a>(folder: &Path, kind: &str, inputs: impl IntoIterator<Item = &'a [u8]>) -> PathBuf {
    folder
        .join(disk::key(inputs.into_iter().chain([assets::BUILD.as_bytes()])))
        .with_extension(kind)
}

/// What is stored for these inputs.
pub fn remembered<'a, T: DeserializeOwned>(
    folder: &Path,
    kind: &str,
    inputs: impl IntoIterator<Item = &'a [u8]>,
) -> Option<T> {
    load(&entry(folder, kind, inputs))
}

fn load<T: DeserializeOwned>(file: &Path) -> Option<T> {
    let bytes = std::fs::read(file).ok()?;
    let (checksum, value) = bytes.split_first_chunk()?;
    postcard::from_bytes(value).ok().filter(|_| crc32fast::hash(value).to_le_bytes() == *checksum)
}

/// The stored result for these inputs, else what `make` gives, which is stored if it can be.
pub fn memo<'a, T: Serialize + DeserializeOwned, E>(
    folder: &Path,
    kind: &str,
    inputs: impl IntoIterator<Item = &'a [u8]> + Copy,
    make: impl FnOnce() -> Result<T, E>,
) -> Result<T, E> {
    if let Some(value) = remembered(folder, kind, inputs) {
        return Ok(value);
    }
    make().inspect(|value| remember(folder, kind, inputs, value))
}

pub fn remember<'a>(
    folder: &Path,
    kind: &str,
    inputs: impl IntoIterator<Item = &'a [u8]>,
    value: &impl Serialize,
) {
    let _ = store(&entry(folder, kind, inputs), value);
}

fn store(file: &Path, value: &impl Serialize) -> Result<()> {
    let bytes = postcard::to_stdvec(value)?;
    let checked = [&crc32fast::hash(&bytes).to_le_bytes(), &bytes[..]].concat();
    Ok(disk::replace_private(file, &checked)?)
}

/// Why every hook is slower than it should be.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Trouble {
    #[error("cannot keep compiled policies in {}, so each hook compiles them: {cause}", folder.display())]
    Unwritable { folder: PathBuf, cause: String },
    #[error("cannot run code from {}, as on a `noexec` mount, so each hook copies it first", .0.display())]
    Unmappable(PathBuf),
}

/// Wasmtime runs a compiled file unchecked, and a checksum would cost a hook more than its call. So
/// the file is summed only when it is no longer the very one that was summed last.
#[derive(Serialize, Deserialize)]
struct Seal {
    checksum: u32,
    stamp: Option<FileStamp>,
}

/// One component's compiled code in the cache.
pub struct Compiled<'a> {
    engine: &'a Engine,
    folder: &'a Path,
    source: &'a Source,
    file: PathBuf,
}

type Loaded = (Component, Option<Trouble>);

impl<'a> Compiled<'a> {
    pub fn of(
        engine: &'a Engine,
        compiler: Compiler,
        folder: &'a Path,
        source: &'a Source,
    ) -> Self {
        let mut compatibility = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut compatibility);
        let name = disk::key([source.sha256.as_bytes(), &compatibility.finish().to_le_bytes()]);
        Self {
            engine,
            folder,
            source,
            file: folder.join(name).with_extension(compiler.extension()),
        }
    }

    pub fn load_or_compile(&self) -> Result<Loaded> {
        if let Some(loaded) = self.load() {
            return Ok(loaded);
        }
        let bytes = bytes(self.source)?;
        // Of many hooks that start at once, one compiles.
        let _lock = disk::lock(&self.file.with_extension("lock"));
        if let Some(loaded) = self.load() {
            return Ok(loaded);
        }
        let component = Component::from_binary(self.engine, &bytes)
            .map_err(anyhow::Error::from)
            .context("is not a valid component")?;
        disk::prune(self.folder);
        let code = component.serialize()?;
        let kept = disk::replace_private(&self.file, &code).map_err(anyhow::Error::from);
        let trouble = kept.and_then(|()| self.seal(crc32fast::hash(&code), file_stamp(&self.file)));
        let trouble = trouble.err().map(|cause| Trouble::Unwritable {
            folder: self.folder.to_owned(),
            cause: cause.to_string(),
        });
        Ok(self.load().unwrap_or((component, trouble)))
    }

    /// Removes the file if the disk itself has changed it, which leaves no mark on its times.
    pub fn discard_if_damaged(&self) {
        if self.read_seal().and_then(|seal| self.read_if_whole(&seal)).is_none() {
            self.discard();
        }
    }

    pub fn discard(&self) {
        let _ = std::fs::remove_file(&self.file);
    }

    pub fn is_kept(&self) -> bool {
        self.file.exists()
    }

    #[expect(unsafe_code, reason = "loading compiled code is unsafe by nature")]
    pub fn load(&self) -> Option<Loaded> {
        let (seal, stamp) = (self.read_seal()?, file_stamp(&self.file));
        if stamp != seal.stamp {
            self.read_if_whole(&seal)?;
            let _ = self.seal(seal.checksum, stamp);
        }
        // SAFETY: the file is as this host wrote it, in the user's private cache, which no grant
        // reaches. It is replaced whole, never in place. Wasmtime refuses another version's.
        if let Ok(mapped) = unsafe { Component::deserialize_file(self.engine, &self.file) } {
            return Some((mapped, None));
        }
        // SAFETY: the same file, with its checksum just verified.
        let copied = unsafe { Component::deserialize(self.engine, self.read_if_whole(&seal)?) };
        Some((copied.ok()?, Some(Trouble::Unmappable(self.folder.to_owned()))))
    }

    fn read_if_whole(&self, seal: &Seal) -> Option<Vec<u8>> {
        std::fs::read(&self.file).ok().filter(|code| crc32fast::hash(code) == seal.checksum)
    }

    fn read_seal(&self) -> Option<Seal> {
        load(&self.file.with_extension("seal"))
    }

    fn seal(&self, checksum: u32, stamp: Option<FileStamp>) -> Result<()> {
        store(&self.file.with_extension("seal"), &Seal { checksum, stamp })
    }
}

fn bytes(source: &Source) -> Result<Cow<'static, [u8]>> {
    let Some(file) = &source.file else {
        let bundled = assets::COMPONENTS.iter().find(|bundled| bundled.sha256 == source.sha256);
        return Ok(bundled.context("is not bundled with this host")?.bytes.into());
    };
    let bytes = disk::read(file, limits::COMPONENT).context("cannot be read")?;
    ensure!(disk::sha256(&bytes) == source.sha256, "changed while it was being loaded");
    match bytes[..] {
        [0, b'a', b's', b'm', 1, 0, 0, 0, ..] => {
            bail!("is a core module, not a component; build it for wasm32-wasip2")
        }
        [0, b'a', b's', b'm', ..] => Ok(bytes.into()),
        _ => bail!("is not WebAssembly"),
    }
}
