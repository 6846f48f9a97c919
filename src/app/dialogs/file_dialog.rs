//! The system's file dialog, and noticing when there is none.
//!
//! Where rfd finds no back end, it returns what it returns for Cancel. Two things tell these apart:
//! rfd logs the failure, and it returns faster than a person could cancel.

use crate::app::actions::Purpose;
use crate::app::support::task::Task;
use rfd::{AsyncFileDialog, FileHandle};
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const QUICKEST_CANCEL: Duration = Duration::from_millis(500);

/// The extensions of the files that open a trace.
pub(super) const TRACE_EXTENSIONS: [&str; 12] =
    ["otf2", "meta", "bin", "json", "ranklane", "gz", "tgz", "xz", "zst", "bz2", "tar", "zip"];

static BACK_END_FAILED: AtomicBool = AtomicBool::new(false);

pub(crate) enum Picked {
    Path(PathBuf),
    Cancelled,
    NoDialog,
}

/// The type of `pick`. Tests put a function of their own in its place.
pub(crate) type Picker = fn(&egui::Context, Purpose, &Path) -> Task<Picked>;

/// Shows a dialog that starts in `folder`.
pub(crate) fn pick(context: &egui::Context, purpose: Purpose, folder: &Path) -> Task<Picked> {
    BACK_END_FAILED.store(false, Ordering::SeqCst);
    // On macOS the main thread must make the dialog. Any thread may wait for it.
    let answer = open_dialog(purpose, folder);
    let opened_at = Instant::now();
    Task::start(context, move || {
        let file = pollster::block_on(answer);
        let has_failed =
            BACK_END_FAILED.load(Ordering::SeqCst) || opened_at.elapsed() < QUICKEST_CANCEL;
        Ok(match file {
            Some(file) => Picked::Path(file.path().to_owned()),
            None if has_failed => Picked::NoDialog,
            None => Picked::Cancelled,
        })
    })
}

fn open_dialog(
    purpose: Purpose,
    folder: &Path,
) -> Pin<Box<dyn Future<Output = Option<FileHandle>> + Send>> {
    let dialog = AsyncFileDialog::new().set_directory(folder);
    match purpose {
        Purpose::Trace | Purpose::SecondTrace | Purpose::MovedTrace => {
            let dialog = dialog
                .set_title("Open a trace")
                .add_filter("Traces and saved views", &TRACE_EXTENSIONS)
                .add_filter("All files", &["*"]);
            Box::pin(dialog.pick_file())
        }
        Purpose::Save(export) => {
            Box::pin(dialog.set_title("Save as").set_file_name(export.file_name()).save_file())
        }
        Purpose::SourceFolder => {
            Box::pin(dialog.set_title("Choose the folder of the source").pick_folder())
        }
        Purpose::CacheFolder => {
            Box::pin(dialog.set_title("Choose a folder for indexes").pick_folder())
        }
    }
}

pub(crate) fn listen_for_missing_back_end() {
    if log::set_logger(&RfdErrorListener).is_ok() {
        log::set_max_level(log::LevelFilter::Error);
    }
}

struct RfdErrorListener;

impl log::Log for RfdErrorListener {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.target().starts_with("rfd")
    }

    fn log(&self, record: &log::Record) {
        // zenity is the last back end that rfd tries.
        if self.enabled(record.metadata()) && record.args().to_string().contains("zenity") {
            BACK_END_FAILED.store(true, Ordering::SeqCst);
        }
    }

    fn flush(&self) {}
}
