//! Compiled code and other results that can be made again. A damaged entry is a miss.

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use wasmtime::Engine;
use wasmtime::component::Component;

use super::Source;
use crate::store::disk;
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
    let bytes = std::fs::read(entry(folder, kind, inputs)).ok()?;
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
    if let Ok(bytes) = postcard::to_stdvec(value) {
        let checked = [&crc32fast::hash(&bytes).to_le_bytes(), &bytes[..]].concat();
        let _ = disk::replace_private(&entry(folder, kind, inputs), &checked);
    }
}

pub fn component(engine: &Engine, folder: &Path, source: &Source) -> Result<Component> {
    let mut compatibility = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut compatibility);
    let file = folder
        .join(disk::key([source.sha256.as_bytes(), &compatibility.finish().to_le_bytes()]))
        .with_extension("cwasm");
    if let Some(component) = map(engine, &file) {
        return Ok(component);
    }
    let bytes = bytes(source)?;
    // Of many hooks that start at once, one compiles.
    let _lock = disk::lock(&file.with_extension("lock"));
    if let Some(component) = map(engine, &file) {
        return Ok(component);
    }
    let component = Component::from_binary(engine, &bytes)
        .map_err(anyhow::Error::from)
        .context("is not a valid component")?;
    disk::prune(folder);
    let _ = disk::replace_private(&file, &component.serialize()?);
    Ok(map(engine, &file).unwrap_or(component))
}

#[expect(unsafe_code, reason = "loading compiled code is unsafe by nature")]
fn map(engine: &Engine, file: &Path) -> Option<Component> {
    // SAFETY: only this host writes the user's private cache, each file whole and never in place,
    // and no grant reaches it. Wasmtime refuses a file that is cut short or is another version's.
    unsafe { Component::deserialize_file(engine, file) }.ok()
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
