//! Recognises Trace Event JSON. The main path of a run is its file, or the folder of its files.

use super::open::open;
use super::text::{has_json_name, head, is_json};
use crate::import::format::{Candidate, Format};
use crate::import::paths::{is_apple_double, list_folder};
use crate::import::{OpenContext, Source};
use crate::model::{Diagnostics, Error, Result};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The events of a file begin within the first of these sizes, or else within the second.
const HEAD_BYTES: [u64; 2] = [16 << 10, 8 << 20];

pub(crate) struct TraceEventFormat;

impl Format for TraceEventFormat {
    fn name(&self) -> &'static str {
        "Trace Event"
    }

    fn what_to_open(&self) -> &'static str {
        "a Trace Event file (.json or .json.gz)"
    }

    fn detect(&self, path: &Path) -> Option<PathBuf> {
        let has_trace = is_trace(path) || traces_among(&list_folder(path)).next().is_some();
        has_trace.then(|| path.to_owned())
    }

    fn find_among(&self, entries: &[PathBuf]) -> Vec<Candidate> {
        let main_path = match Vec::from_iter(traces_among(entries).take(2))[..] {
            [only] => Some(only.as_path()),
            [first, _] => first.parent(),
            _ => None,
        };
        Vec::from_iter(main_path.map(|path| Candidate { main_path: path.into(), is_stub: false }))
    }

    /// An export often lies beside the trace that it was made from.
    fn is_last_choice(&self) -> bool {
        true
    }

    fn has_companions(&self, _main_path: &Path) -> bool {
        false
    }

    fn explain_stray_file(&self, file: &Path) -> Option<Error> {
        let cause = if is_json(file) {
            "is JSON, but no trace: it has no traceEvents"
        } else if has_json_name(file) && head(file, 16).contains('\0') {
            "is not in UTF-8, as JSON must be"
        } else {
            return None;
        };
        Some(Error::unusable(
            format!("{} {cause}.", file.display()),
            "Open the file that the profiler has exported, as by PyTorch's export_chrome_trace.",
        ))
    }

    fn files(&self, main_path: &Path) -> Vec<PathBuf> {
        if !main_path.is_dir() {
            return vec![main_path.to_owned()];
        }
        traces_among(&list_folder(main_path)).cloned().collect()
    }

    fn open(
        &self,
        main_path: &Path,
        total_bytes: u64,
        diagnostics: &mut Diagnostics,
        open_context: OpenContext,
    ) -> Result<Arc<dyn Source>> {
        let files = self.files(main_path);
        Ok(Arc::new(open(main_path, &files, total_bytes, diagnostics, open_context)?))
    }
}

fn traces_among(entries: &[PathBuf]) -> impl Iterator<Item = &PathBuf> {
    entries
        .iter()
        .filter(|entry| has_json_name(entry) && !is_apple_double(entry) && is_trace(entry))
}

fn is_trace(path: &Path) -> bool {
    let has_events = |bytes| {
        let head = head(path, bytes);
        head.contains(if head.starts_with('[') { r#""ph""# } else { r#""traceEvents""# })
    };
    is_json(path) && HEAD_BYTES.into_iter().any(has_events)
}
