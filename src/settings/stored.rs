//! Reading and changing the JSON files that users keep: settings, bookmarks and saved views.
//!
//! Each has a version and is replaced in one step. One that cannot be read is never overwritten.

use crate::model::{Error, Result};
use crate::output::write_file;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// The keys that a later release has added. They are written back as they are.
pub(super) type UnknownKeys = serde_json::Map<String, Value>;

pub(crate) trait Stored: Serialize + DeserializeOwned + Default {
    /// The words before the file's name in an error, such as "The settings in".
    const NAME: &str;
    const VERSION: u32;
    /// What follows for the user if the file cannot be read.
    const ADVICE: &str;

    fn from_json(json: Value, _file: &Path) -> serde_json::Result<Self> {
        serde_json::from_value(json)
    }

    fn to_json(&self) -> serde_json::Result<Value> {
        serde_json::to_value(self)
    }

    /// Returns the default if there is no such file.
    fn read(file: &Path) -> Result<Self> {
        let unreadable = |cause: &dyn Display| {
            let message = format!("{} {} cannot be read: {cause}.", Self::NAME, file.display());
            Error::unusable(message, Self::ADVICE)
        };
        let text = match fs::read_to_string(file) {
            Ok(text) => text,
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Err(cause) => return Err(unreadable(&cause)),
        };
        // Editors on Windows add a byte order mark.
        let text = text.trim_start_matches('\u{feff}');
        let json: Value = serde_json::from_str(text).map_err(|cause| unreadable(&cause))?;
        if json["version"].as_u64().is_some_and(|version| version > Self::VERSION.into()) {
            return Err(unreadable(&"a later release wrote it"));
        }
        Self::from_json(json, file).map_err(|cause| unreadable(&cause))
    }

    /// Changes the file as it is now, so that two windows do not undo each other's work.
    fn update(file: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let _lock = create_and_lock_folder(file);
        let mut content = Self::read(file)?;
        change(&mut content);
        // If the file is a symbolic link, its target is replaced and the link stays.
        let target = dunce::canonicalize(file).unwrap_or_else(|_| file.to_owned());
        write_file(&target, |out| {
            writeln!(out, "{:#}", content.to_json().map_err(io::Error::from)?)?;
            out.flush()?;
            Ok(out.get_ref().sync_all()?)
        })
    }
}

/// Makes writers take turns. The file itself gets replaced, so the lock is on its folder.
///
/// Failures are ignored. Not every file system has locks, and if the folder cannot be created, the
/// write that follows fails and says why.
fn create_and_lock_folder(file: &Path) -> Option<File> {
    let folder = file.parent()?;
    fs::create_dir_all(folder).ok()?;
    let handle = File::open(folder).ok()?;
    handle.lock().ok()?;
    Some(handle)
}
