//! Spares a resident host reading, at each event, files that nobody has touched.

use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use super::plan::file_stamp;
use crate::store::disk::FileStamp;

/// Some file systems keep times in steps of two seconds, and a change within one step leaves no mark.
const SECONDS_TO_SETTLE: i64 = 3;

/// Files and folders, any change to which will show in their stamps.
pub struct Settled(Vec<(PathBuf, Option<FileStamp>)>);

impl Settled {
    /// Takes each path with whether it is known to have been there.
    ///
    /// `None` if one of them was changed shortly before the time of reading them, or since.
    pub fn before(read: SystemTime, places: Vec<(PathBuf, bool)>) -> Option<Self> {
        let read = read.duration_since(UNIX_EPOCH).ok()?.as_secs().cast_signed();
        let stamped = |(path, was_there): (PathBuf, bool)| {
            let stamp = file_stamp(&path);
            let is_old = |(_, _, changed, _)| changed + SECONDS_TO_SETTLE < read;
            stamp.map_or(!was_there, is_old).then_some((path, stamp))
        };
        places.into_iter().map(stamped).collect::<Option<_>>().map(Self)
    }

    pub fn holds(&self) -> bool {
        self.0.iter().all(|(path, stamp)| file_stamp(path) == *stamp)
    }
}
