//! A view that the user has saved or been sent: `NAME.ranklane`.

use super::notebook::Bookmark;
use super::stored::{Stored, UnknownKeys};
use crate::model::{Change, Error, Result, Time, expand_home};
use crate::remote::Address;
use crate::view::{ChosenColors, Snapshot};
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};

/// A trace's path is saved as a relative one if that takes at most so many `..`.
const MAX_PARENT_STEPS: usize = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SavedView {
    version: u32,
    /// The trace's path. It is relative to this file's folder if the two are near each other.
    trace: String,
    pub view: Snapshot,
    #[serde(default)]
    pub colors: ChosenColors,
    #[serde(default)]
    pub bookmarks: Vec<Bookmark>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub second: Option<SecondRun>,
    #[serde(flatten)]
    unknown: UnknownKeys,
}

/// The run that a view compares its trace with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SecondRun {
    /// In the file, it is written like the path of the first.
    pub trace: PathBuf,
    pub view: Snapshot,
    /// The time of the first run at which it starts.
    pub offset_ns: i64,
    /// If there are any, it is the first run as it would be with these.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    #[serde(flatten)]
    pub unknown: UnknownKeys,
}

impl Default for SavedView {
    fn default() -> SavedView {
        SavedView {
            version: Self::VERSION,
            trace: String::new(),
            view: Snapshot::default(),
            colors: ChosenColors::new(),
            bookmarks: Vec::new(),
            second: None,
            unknown: UnknownKeys::new(),
        }
    }
}

impl Stored for SavedView {
    const NAME: &str = "The saved view";
    const VERSION: u32 = 1;
    const ADVICE: &str = "It is left as it is. Mend it, or choose another file.";
}

impl SavedView {
    pub const EXTENSION: &str = "ranklane";

    pub fn of(view: Snapshot) -> SavedView {
        SavedView { view, ..SavedView::default() }
    }

    pub fn is_view_file(file: &Path) -> bool {
        file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(Self::EXTENSION))
    }

    /// Returns the path of the view's trace, and the view.
    pub fn open(file: &Path) -> Result<(PathBuf, SavedView)> {
        let real_file =
            dunce::canonicalize(file).map_err(|cause| Error::unreadable(file, cause))?;
        let mut saved = SavedView::read(file)?;
        if let Some(second) = &mut saved.second {
            second.trace = resolve(&real_file, &second.trace);
            second.offset_ns = second.offset_ns.clamp(-Time::MAX.0, Time::MAX.0);
        }
        Ok((resolve(&real_file, Path::new(&saved.trace)), saved))
    }

    /// Records the traces of a view that is about to be saved as `file`. A relative path is
    /// preferred, so that a colleague can copy the run's folder with the view in it.
    pub fn set_traces(&mut self, file: &Path, trace: &Path, second: Option<SecondRun>) {
        let as_text = |trace: &Path| -> String {
            relative_path(file, trace).as_deref().unwrap_or(trace).to_string_lossy().into()
        };
        self.trace = as_text(trace);
        self.second = second.map(|run| SecondRun { trace: as_text(&run.trace).into(), ..run });
    }
}

/// Returns where a trace is that the view in `file` names.
fn resolve(file: &Path, trace: &Path) -> PathBuf {
    let local_trace = file.with_file_name(expand_home(trace));
    let is_remote = Address::parse(&trace.to_string_lossy()).is_some() && !local_trace.exists();
    if is_remote { trace.to_owned() } else { local_trace }
}

/// A remote trace is taken to exist.
pub(crate) fn trace_exists(trace: &Path) -> bool {
    trace.exists() || Address::of(trace).is_some()
}

/// Returns the path from the folder of `file` to `trace`, if it is short and avoids the root.
fn relative_path(file: &Path, trace: &Path) -> Option<PathBuf> {
    let folder = dunce::canonicalize(std::path::absolute(file).ok()?.parent()?).ok()?;
    let mut way_up = PathBuf::new();
    for ancestor in folder.ancestors().take(MAX_PARENT_STEPS + 1) {
        let is_root = ancestor.parent().is_none();
        if !is_root && let Ok(way_down) = trace.strip_prefix(ancestor) {
            return Some(way_up.components().chain(way_down.components()).collect());
        }
        way_up.push("..");
    }
    None
}
