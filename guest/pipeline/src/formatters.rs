//! Keeps the project's formatters out of the run's own files, which would else fail its gate.

use harness_policy::{Result, files};

use crate::tools;

/// Each formatter's package, and a file that makes it leave a folder alone.
pub const SIGNS: [(&str, &str, &str); 2] = [
    (
        "@biomejs/biome",
        "biome.json",
        "{ \"root\": false, \"files\": { \"includes\": [\"!**\"] } }\n",
    ),
    ("prettier", ".prettierrc", "{ \"parser\": \"markdown\", \"requirePragma\": true }\n"),
];

/// A folder that gets committed is marked only for the formatters that the project has.
pub fn keep_out(folder: &str, is_committed: bool) -> Result<()> {
    for (package, name, contents) in SIGNS {
        let path = format!("{folder}/{name}");
        if files::stat(&path).is_err() && (!is_committed || tools::has_package(package)) {
            files::write(&path, contents)?;
        }
    }
    Ok(())
}
