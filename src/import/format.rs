//! The interface by which a trace format finds and opens its files.

use super::source::Source;
use crate::model::{Cancel, Diagnostics, Error, Result};
use crate::store::Budget;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A trace format. To add one, implement this in a folder of its own, and list it in `FORMATS`.
///
/// A trace can have many files. It is identified by its *main path*, which the format chooses: an
/// anchor file, the first rank's file, or a folder. All paths here are absolute.
pub(super) trait Format: Sync {
    /// Returns the format's name, for messages.
    fn name(&self) -> &'static str;

    /// Returns the words that complete the advice "Open ...", such as "a JSON file (.json)".
    fn what_to_open(&self) -> &'static str;

    /// Returns the main path of the trace that `path` is recognisably a part of.
    /// It must recognise every main path that this format returns.
    fn detect(&self, path: &Path) -> Option<PathBuf>;

    /// Returns the main path of a trace that claims a file or a folder only for where it lies, such
    /// as a tracer's log. A file is offered here only if no format detects it.
    fn owner_of(&self, _path: &Path) -> Option<PathBuf> {
        None
    }

    /// Returns the traces among the sorted entries of one folder.
    fn find_among(&self, entries: &[PathBuf]) -> Vec<Candidate>;

    /// Returns whether a folder's trace of this format is chosen only if the search finds no other.
    fn is_last_choice(&self) -> bool {
        false
    }

    /// Returns whether the other files of a trace are beside `main_path`. They may not be if that
    /// is a symbolic link.
    fn has_companions(&self, main_path: &Path) -> bool;

    /// Explains why a file that looks like a piece of this format belongs to no trace.
    fn explain_stray_file(&self, _file: &Path) -> Option<Error> {
        None
    }

    /// Explains why the entries of some folders hold pieces of this format, but no trace.
    fn explain_stray_entries(&self, _entries: &[PathBuf]) -> Option<Error> {
        None
    }

    /// Returns every file whose content matters to a trace. Some of them may not exist.
    fn files(&self, main_path: &Path) -> Vec<PathBuf>;

    /// Reads the definitions of a trace whose files take `total_bytes` together.
    fn open(
        &self,
        main_path: &Path,
        total_bytes: u64,
        diagnostics: &mut Diagnostics,
        open_context: OpenContext,
    ) -> Result<Arc<dyn Source>>;
}

/// A trace that was found in a folder.
pub(super) struct Candidate {
    pub main_path: PathBuf,
    /// Whether only a description of the trace is left. It is then chosen only if there is no real
    /// trace, so that opening it can say what is missing.
    pub is_stub: bool,
}

/// Lets the caller watch, limit and cancel the opening or unpacking of a trace.
#[derive(Clone, Copy)]
pub(crate) struct OpenContext<'a> {
    pub cancel: &'a Cancel,
    /// Called now and then with the fraction of the work that is done.
    pub progress: &'a (dyn Fn(f32) + Sync),
    /// Where a reader may keep what does not fit in the budget.
    pub scratch_folder: &'a Path,
    pub budget: Budget,
    /// The counters with these names are levels, whatever the trace declares.
    pub level_counters: &'a [String],
}
