//! The files and folders that must go if a signal, such as that of Ctrl+C, ends the process.
//! No destructor runs then.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

static PATHS: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

fn paths() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    PATHS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Keeps a path on the list until it is dropped.
pub(crate) struct Unfinished(PathBuf);

impl Unfinished {
    pub fn new(path: &Path) -> Unfinished {
        paths().insert(path.to_owned());
        Unfinished(path.to_owned())
    }
}

impl Drop for Unfinished {
    fn drop(&mut self) {
        paths().remove(&self.0);
    }
}

/// Has SIGINT and SIGTERM remove what is unfinished, before they end the process as usual.
#[cfg(unix)]
pub(crate) fn remove_unfinished_on_signal() {
    use signal_hook::consts::{SIGINT, SIGTERM};
    use std::fs;

    /// A worker may add a file to a folder while that is being removed.
    const ATTEMPTS: usize = 5;

    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM]) else { return };
    std::thread::spawn(move || {
        let Some(signal) = signals.forever().next() else { return };
        // The lock is kept to the end, so that nothing new is begun.
        let paths = paths();
        for path in paths.iter() {
            for _ in 0..ATTEMPTS {
                fs::remove_file(path).or_else(|_| fs::remove_dir_all(path)).ok();
            }
        }
        signal_hook::low_level::emulate_default_handler(signal).ok();
    });
}

#[cfg(not(unix))]
pub(crate) fn remove_unfinished_on_signal() {}
