//! The notebook of a trace: its bookmarks and its last view, kept in `traces/HASH.json`.

use super::stored::{Stored, UnknownKeys};
use crate::view::Snapshot;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Bookmark {
    /// Tells it from the others, whatever it is renamed to.
    pub id: u64,
    pub name: String,
    pub note: String,
    pub view: Snapshot,
    #[serde(flatten)]
    pub unknown: UnknownKeys,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Notebook {
    version: u32,
    /// The trace's path, for a person who looks at the file.
    #[serde(default)]
    pub trace: String,
    /// How many events the trace had when `view` was saved. Another number means that the job was
    /// run again, and `view` no longer applies.
    #[serde(default)]
    pub events: u64,
    #[serde(default)]
    pub view: Option<Snapshot>,
    #[serde(default)]
    pub bookmarks: Vec<Bookmark>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

impl Default for Notebook {
    fn default() -> Notebook {
        Notebook {
            version: Self::VERSION,
            trace: String::new(),
            events: 0,
            view: None,
            bookmarks: Vec::new(),
            unknown: UnknownKeys::new(),
        }
    }
}

impl Stored for Notebook {
    const NAME: &str = "The bookmarks in";
    const VERSION: u32 = 1;
    const ADVICE: &str =
        "None is shown, and none is saved for this trace, until you mend or remove the file.";
}

/// It follows the name of a bookmark that a saved view has in another wording.
const OTHER_WORDING: &str = " (as in the saved view)";

impl Bookmark {
    fn says_the_same_as(&self, other: &Bookmark) -> bool {
        self.name.trim_end_matches(OTHER_WORDING) == other.name.trim_end_matches(OTHER_WORDING)
            && self.note == other.note
            && self.view == other.view
    }
}

impl Notebook {
    /// Adds a bookmark. If one with its id has another name or note, both are kept.
    pub fn add(&mut self, mut bookmark: Bookmark) {
        if self.bookmarks.iter().any(|known| known.id == bookmark.id) {
            if self.bookmarks.iter().any(|known| known.says_the_same_as(&bookmark)) {
                return;
            }
            while self.bookmarks.iter().any(|known| known.id == bookmark.id) {
                bookmark.id = bookmark.id.wrapping_add(1);
            }
            bookmark.name =
                format!("{}{OTHER_WORDING}", bookmark.name.trim_end_matches(OTHER_WORDING));
        }
        self.bookmarks.push(bookmark);
    }

    /// Returns the notebook's file. Its name is the 64-bit FNV-1a hash of the trace's path, which
    /// must stay the same in every release.
    pub fn file(settings_file: &Path, trace: &Path) -> PathBuf {
        const FNV_OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
        const FNV_PRIME: u64 = 0x0100_0000_01b3;
        let mut hash = FNV_OFFSET_BASIS;
        for byte in trace.to_string_lossy().bytes() {
            hash = (hash ^ u64::from(byte)).wrapping_mul(FNV_PRIME);
        }
        settings_file.with_file_name("traces").join(format!("{hash:016x}.json"))
    }
}
