//! A JSON file that the user would miss.
//!
//! It has a version, is replaced in one step, and is never overwritten unless it could be read.

use crate::model::{Error, Result};
use crate::output::write_file;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::Write;
use std::path::Path;

pub(crate) trait Stored: Serialize + DeserializeOwned + Default {
    /// How a sentence about such a file starts.
    const NAME: &str;
    const VERSION: u32;
    /// What follows from a file that cannot be read.
    const ADVICE: &str;

    /// The default, if there is no such file.
    fn read(file: &Path) -> Result<Self> {
        let unreadable = |cause: &dyn std::fmt::Display| {
            Error::unusable(
                format!("{} {} cannot be read: {cause}.", Self::NAME, file.display()),
                Self::ADVICE,
            )
        };
        let text = match std::fs::read_to_string(file) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
                return Ok(Self::default());
            }
            text => text.map_err(|cause| unreadable(&cause))?,
        };
        let json: serde_json::Value = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| unreadable(&cause))?;
        if json["version"].as_u64().is_some_and(|version| version > Self::VERSION.into()) {
            return Err(unreadable(&"a later release wrote it"));
        }
        serde_json::from_value(json).map_err(|cause| unreadable(&cause))
    }

    /// Changes the file as it is now, so that two windows do not undo each other's work.
    fn update(file: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        // If this fails, so does the writing, which says why.
        file.parent().map(std::fs::create_dir_all);
        // The file gets replaced, so writers take turns by its folder, where that can be locked.
        let folder = file.parent().and_then(|folder| std::fs::File::open(folder).ok());
        let _turn = folder.filter(|folder| folder.lock().is_ok());
        let mut content = Self::read(file)?;
        change(&mut content);
        let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        write_file(&file, |to| {
            serde_json::to_writer_pretty(&mut *to, &content).map_err(std::io::Error::from)?;
            writeln!(to)?;
            to.flush()?;
            Ok(to.get_ref().sync_all()?)
        })
    }
}
