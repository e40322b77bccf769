//! File operations that survive a crash, and other processes.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;
use std::sync::mpsc;
use std::time::Duration;

use rustix::fs::{AtFlags, CWD, OFlags, linkat};
use sha2::{Digest, Sha256};

use crate::limits;

pub fn sha256(bytes: &[u8]) -> String {
    hex::encode(Sha256::digest(bytes))
}

/// A file name for these parts, whatever they hold.
pub fn key<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> String {
    let mut hash = Sha256::new();
    for part in parts {
        hash.update((part.len() as u64).to_le_bytes());
        hash.update(part);
    }
    hex::encode(&hash.finalize()[..16])
}

/// Differs once a file has been written or replaced.
pub type FileStamp = (u64, u64, i64, i64);

pub fn file_stamp(path: &Path) -> Option<FileStamp> {
    path.metadata().ok().map(|file| (file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

/// Reads a regular file of at most `limit` bytes. A FIFO or a device is refused without waiting.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = OpenOptions::new()
        .read(true)
        .custom_flags(OFlags::NONBLOCK.bits().cast_signed())
        .open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    if metadata.len() > limit as u64 {
        return Err(io::Error::new(
            ErrorKind::FileTooLarge,
            format!("larger than the limit of {} MB", limit / limits::MB),
        ));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    file.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn make_private_dir(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

/// Opens one of the host's own files, making it and its folder, both private, where they are missing.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    match options.create(true).mode(0o600).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            make_private_dir(folder_of(path))?;
            options.open(path)
        }
        opened => opened,
    }
}

/// Waits for a lock, which lasts until the file is dropped or the process ends.
pub fn lock(path: &Path) -> io::Result<File> {
    // A harness's sandbox may let us read the lock and not write it.
    let file = File::open(path).or_else(|_| open_private(path, OpenOptions::new().write(true)))?;
    file.lock()?;
    Ok(file)
}

/// As `lock`, but gives up after a while.
pub fn lock_within(path: &Path, patience: Duration) -> io::Result<File> {
    let ((sender, receiver), path) = (mpsc::channel(), path.to_owned());
    std::thread::spawn(move || sender.send(lock(&path)));
    receiver.recv_timeout(patience).unwrap_or_else(|_| {
        let message = format!("another process has held it for {} s", patience.as_secs());
        Err(io::Error::new(ErrorKind::TimedOut, message))
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// A file with no name, of which a kill leaves nothing, where the system has such.
fn unnamed_in(folder: &Path, mode: u32) -> Option<(File, String)> {
    #[cfg(target_os = "linux")]
    {
        use std::os::fd::AsRawFd;
        let flags = OFlags::TMPFILE.bits().cast_signed();
        let file =
            OpenOptions::new().write(true).mode(mode).custom_flags(flags).open(folder).ok()?;
        let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
        Path::new(&handle).exists().then_some((file, handle))
    }
    #[cfg(not(target_os = "linux"))]
    None
}

/// Puts a whole file at `path`. It is given a name only when all of it is on disk.
fn put(
    path: &Path,
    bytes: &[u8],
    mode: u32,
    like: Option<Permissions>,
    replaces: bool,
) -> io::Result<()> {
    let fill = |mut file: &File| {
        file.write_all(bytes)?;
        like.clone().map_or(Ok(()), |permissions| file.set_permissions(permissions))?;
        file.sync_data()
    };
    let mut temporary = tempfile::Builder::new();
    let named = match unnamed_in(folder_of(path), mode) {
        Some((file, handle)) => {
            fill(&file)?;
            let link = |to: &Path| Ok(linkat(CWD, &handle, CWD, to, AtFlags::SYMLINK_FOLLOW)?);
            match link(path) {
                Err::<_, io::Error>(error)
                    if replaces && error.kind() == ErrorKind::AlreadyExists => {}
                linked => return linked,
            }
            temporary.make_in(folder_of(path), link)?.into_temp_path()
        }
        None => {
            let file =
                temporary.permissions(Permissions::from_mode(mode)).tempfile_in(folder_of(path))?;
            fill(file.as_file())?;
            file.into_temp_path()
        }
    };
    if replaces { named.persist(path) } else { named.persist_noclobber(path) }
        .map_err(|error| error.error)
}

/// Writes one of the user's files whole or not at all, keeping its permissions and any link to it.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    fs::create_dir_all(folder_of(&path))?;
    put(&path, bytes, 0o666, path.metadata().ok().map(|existing| existing.permissions()), true)
}

/// Writes a new file whole or not at all, and fails where something is there.
pub fn create(path: &Path, bytes: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    put(path, bytes, 0o666, None, false)
}

/// Writes one of the host's own files whole or not at all.
pub fn replace_private(path: &Path, bytes: &[u8]) -> io::Result<()> {
    make_private_dir(folder_of(path))?;
    put(path, bytes, 0o600, None, true)
}

/// Removes the files in one of the host's own folders that have long gone unused.
pub fn prune(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let used = entry.metadata().and_then(|file| Ok(file.modified()?.max(file.accessed()?)));
        if used.is_ok_and(|used| used.elapsed().is_ok_and(|idle| idle > limits::KEPT_FOR)) {
            let _ = fs::remove_file(entry.path());
        }
    }
}
