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

/// Returns names for two runs that differ: the parts of their paths in which they do.
pub(crate) fn distinct_names(first: &Path, second: &Path) -> [String; 2] {
    let names = [first, second].map(short_name);
    if names[0] != names[1] || first == second {
        return names;
    }
    let shared = first.iter().rev().zip(second.iter().rev()).take_while(|(a, b)| a == b).count();
    [first, second].map(|path| {
        let own = path.iter().nth_back(shared).unwrap_or_default().to_string_lossy();
        format!("{own}/…/{}", path.file_name().unwrap_or_default().to_string_lossy())
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_runs_are_named_by_what_differs() {
        let names = |first: &str, second: &str| distinct_names(Path::new(first), Path::new(second));
        assert_eq!(names("/a/old/t.otf2", "/a/new/t.otf2"), ["old/t.otf2", "new/t.otf2"]);
        assert_eq!(
            names("/a/old/run/scorep/t.otf2", "/b/new/run/scorep/t.otf2"),
            ["old/…/t.otf2", "new/…/t.otf2"]
        );
    }
}
