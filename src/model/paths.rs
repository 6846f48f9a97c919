//! Paths as people type and read them.

use std::path::{Path, PathBuf};

/// Replaces a leading `~` with the home folder, for a path that no shell has seen.
pub(crate) fn expand_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// Returns the last two parts of a trace's path, because the file is nearly always `traces.otf2`.
pub(crate) fn short_name(path: &Path) -> String {
    let parts: Vec<_> = path.iter().map(|part| part.to_string_lossy()).collect();
    parts[parts.len().saturating_sub(2)..].join("/")
}
