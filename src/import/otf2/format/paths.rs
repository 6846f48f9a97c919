//! The names of an archive's files, all of which follow from the path of its anchor file.
//!
//! | Path          | Holds                                                               |
//! |---------------|---------------------------------------------------------------------|
//! | `NAME.otf2`   | the anchor                                                          |
//! | `NAME.def`    | the global definitions                                              |
//! | `NAME.marker` | the markers, if there are any                                       |
//! | `NAME/L.evt`  | the events of location `L`                                          |
//! | `NAME/L.def`  | the local definitions of `L`: its mapping tables and clock offsets  |
//!
//! In a SION archive, `NAME/K.evt` and `NAME/K.def` are containers of many locations instead.

use std::path::{Path, PathBuf};

/// Returns the folder that holds the files of the locations.
pub(crate) fn event_folder(anchor: &Path) -> PathBuf {
    anchor.with_extension("")
}

/// Returns the file of the global definitions.
pub(crate) fn definitions_file(anchor: &Path) -> PathBuf {
    event_folder(anchor).with_added_extension("def")
}

/// Returns a location's file of events (`evt`) or of local definitions (`def`).
pub(crate) fn location_file(event_folder: &Path, location: u64, extension: &str) -> PathBuf {
    event_folder.join(format!("{location}.{extension}"))
}

pub(crate) fn marker_file(anchor: &Path) -> PathBuf {
    event_folder(anchor).with_added_extension("marker")
}

/// Returns every file that the reader may read. Some of them may not exist.
pub(crate) fn files(anchor: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if let Ok(entries) = std::fs::read_dir(event_folder(anchor)) {
        for entry in entries.flatten() {
            let path = entry.path();
            if path.extension().is_some_and(|extension| extension == "evt" || extension == "def") {
                files.push(path);
            }
        }
    }
    files.extend([anchor.to_owned(), definitions_file(anchor), marker_file(anchor)]);
    files
}

/// Returns a file's name for a message. A location's file is named by a number, which says little
/// alone, so it gets its folder too.
pub(crate) fn short_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_numbered = name.starts_with(|first: char| first.is_ascii_digit());
    match path.parent().and_then(Path::file_name) {
        Some(folder) if is_numbered => format!("{}/{name}", folder.display()),
        _ => name.into_owned(),
    }
}
