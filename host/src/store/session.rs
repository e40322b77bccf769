//! What the host and its policies remember of one agent's session.

use std::collections::{BTreeMap, VecDeque};
use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::ledger::Ledger;
use super::{Folders, disk};
use crate::events::Origin;

pub type Facts = BTreeMap<String, String>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SessionState {
    /// Each policy's state, with the hash of the component that saved it.
    pub states: BTreeMap<String, (String, Bytes)>,
    pub ledger: Ledger,
    /// Digests of what the user has been told about the set-up.
    pub told: VecDeque<u32>,
    /// The digest of the rules that were in force at the last event.
    pub rules_in_force: Option<u32>,
    pub model_calls: u32,
    pub awaited: Vec<Awaited>,
}

/// Stored in one piece, where a plain `Vec` would go byte by byte.
#[derive(Clone, Debug, PartialEq)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.0)
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&[u8]>::deserialize(deserializer).map(|bytes| Self(bytes.to_vec()))
    }
}

/// A state as it was stored and as it reads, which spares a resident host reading it again.
pub struct Saved(Vec<u8>, SessionState);

/// A question that the model has yet to answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Awaited {
    pub policy: String,
    pub id: String,
    /// The file that the answer will be in.
    pub inbox: PathBuf,
    pub give_up_unix_ms: i64,
}

/// Adds to a queue that forgets its oldest entries past `limit`.
pub fn remember<T>(queue: &mut VecDeque<T>, item: T, limit: usize) {
    if queue.len() >= limit {
        queue.pop_front();
    }
    queue.push_back(item);
}

#[derive(Default)]
pub struct Session {
    pub state: SessionState,
    /// Shared with the session's other agents; change them through `publish`.
    pub facts: Facts,
    files: Option<(Slot, PathBuf)>,
}

impl Session {
    pub fn folder(folders: &Folders) -> PathBuf {
        folders.state_dir.join("sessions")
    }

    fn file(folders: &Folders, session: &str, part: &str) -> PathBuf {
        Self::folder(folders).join(folders.key(&[session, part]))
    }

    /// Whether this project has heard from the session's main agent.
    pub fn is_stored(folders: &Folders, session: &str) -> bool {
        Self::file(folders, session, "agent ").exists()
    }

    /// Opens the stored session, and holds its lock until dropped.
    pub fn open(
        folders: &Folders,
        session: &str,
        origin: &Origin,
        last: Option<Saved>,
    ) -> io::Result<Self> {
        let file = |part: &str| Self::file(folders, session, part);
        let agent = origin.agent.as_deref().unwrap_or_default();
        let slot = Slot::lock(&file(&format!("agent {agent}")))?;
        let state = last.filter(|it| it.0 == slot.current).map_or_else(|| slot.value(), |it| it.1);
        let facts_file = file("facts");
        let facts = if facts_file.exists() { Slot::open(&facts_file)?.1 } else { Facts::new() };
        Ok(Self { state, facts, files: Some((slot, facts_file)) })
    }

    pub fn publish(&mut self, published: Vec<(String, String)>) -> io::Result<()> {
        if published
            .iter()
            .all(|(key, value)| self.facts.get(key).map_or("", String::as_str) == value)
        {
            return Ok(());
        }
        let mut slot = None;
        if let Some((_, file)) = &self.files {
            let (opened, facts) = Slot::open(file)?;
            (slot, self.facts) = (Some(opened), facts);
        }
        self.facts.extend(published);
        self.facts.retain(|_, value| !value.is_empty());
        slot.map_or(Ok(()), |mut slot| slot.save(&self.facts))
    }

    /// Saves the state, and lets go of the lock.
    pub fn close(self) -> io::Result<Option<Saved>> {
        let Some((mut slot, _)) = self.files else { return Ok(None) };
        slot.save(&self.state)?;
        Ok(Some(Saved(slot.current, self.state)))
    }
}

/// A file of another version reads as empty, as a policy's state does after an upgrade.
const FORMAT_VERSION: u32 = 2;
const HEADER: usize = 16;
/// Far above what the limits let policies save, so only damage gives such a length.
const LONGEST: u32 = 1 << 28;

/// A locked file that holds one value behind a header of version, offset, length and checksum.
///
/// A new value goes beside the old one, and one small write then points the header at it. That is
/// as safe against a kill as a rename, which costs a disk flush on common file systems.
struct Slot {
    file: File,
    offset: usize,
    current: Vec<u8>,
}

impl Slot {
    fn open<T: DeserializeOwned + Default>(path: &Path) -> io::Result<(Self, T)> {
        let slot = Self::lock(path)?;
        let value = slot.value();
        Ok((slot, value))
    }

    fn lock(path: &Path) -> io::Result<Self> {
        let file = disk::open_private(path, OpenOptions::new().read(true).write(true))?;
        file.lock()?;
        let (offset, current) = Self::locate(&file).unwrap_or((HEADER, Vec::new()));
        Ok(Self { file, offset, current })
    }

    /// A damaged file reads as the default.
    fn value<T: DeserializeOwned + Default>(&self) -> T {
        postcard::from_bytes(&self.current).unwrap_or_default()
    }

    fn locate(file: &File) -> Option<(usize, Vec<u8>)> {
        let mut header = [[0; 4]; 4];
        file.read_exact_at(header.as_flattened_mut(), 0).ok()?;
        let [version, offset, length, checksum] = header.map(u32::from_le_bytes);
        (version == FORMAT_VERSION && length <= LONGEST).then_some(())?;
        let mut value = vec![0; length as usize];
        file.read_exact_at(&mut value, offset.into()).ok()?;
        (crc32fast::hash(&value) == checksum).then_some((offset as usize, value))
    }

    fn save(&mut self, value: &impl Serialize) -> io::Result<()> {
        let room = Vec::with_capacity(self.current.len() + 1024);
        let bytes = postcard::to_extend(value, room).map_err(io::Error::other)?;
        if bytes == self.current {
            return Ok(());
        }
        let offset = if HEADER + bytes.len() <= self.offset {
            HEADER
        } else {
            self.offset + self.current.len()
        };
        self.file.write_all_at(&bytes, offset as u64)?;
        let header = [FORMAT_VERSION, offset as u32, bytes.len() as u32, crc32fast::hash(&bytes)];
        self.file.write_all_at(header.map(u32::to_le_bytes).as_flattened(), 0)?;
        (self.offset, self.current) = (offset, bytes);
        Ok(())
    }
}

#[test]
fn a_value_survives_until_the_header_points_past_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("slot");
    let mut previous = String::new();
    for length in [10, 300, 5, 5000, 20, 20, 6000] {
        let before = std::fs::read(&path).unwrap_or_else(|_| vec![0; HEADER]);
        let value = "x".repeat(length);
        Slot::open::<String>(&path).unwrap().0.save(&value).unwrap();
        assert_eq!(Slot::open::<String>(&path).unwrap().1, value);

        let killed = folder.path().join("killed");
        std::fs::write(
            &killed,
            [&before[..HEADER], &std::fs::read(&path).unwrap()[HEADER..]].concat(),
        )
        .unwrap();
        assert_eq!(Slot::open::<String>(&killed).unwrap().1, previous);
        previous = value;
    }
}
