//! The files and folders that our own file chooser offers.

use super::file_dialog::TRACE_EXTENSIONS;
use crate::app::actions::Purpose;
use crate::model::units::printable;
use std::fs::{self, DirEntry};
use std::io;
use std::path::{Path, PathBuf};

pub(super) struct Item {
    pub name: String,
    pub path: PathBuf,
    pub is_folder: bool,
}

impl Item {
    fn of(entry: DirEntry) -> Item {
        let name = printable(&entry.file_name().to_string_lossy()).into_owned();
        let path = entry.path();
        Item { name, is_folder: path.is_dir(), path }
    }

    fn has_extension(&self, extension: &str) -> bool {
        self.path.extension().is_some_and(|own| own.eq_ignore_ascii_case(extension))
    }

    fn suits(&self, purpose: Purpose) -> bool {
        match purpose {
            Purpose::Trace | Purpose::SecondTrace | Purpose::MovedTrace => {
                TRACE_EXTENSIONS.iter().any(|extension| self.has_extension(extension))
            }
            Purpose::Save(export) => self.has_extension(export.extension()),
            Purpose::CacheFolder | Purpose::SourceFolder => false,
        }
    }

    /// For a DUMPI file, which is named `RUN-RANK.bin`, returns the run.
    fn dumpi_run(&self) -> Option<&str> {
        let (run, _) = self.name.rsplit_once('-')?;
        self.has_extension("bin").then_some(run)
    }
}

/// Lists the files that suit the purpose, and then the folders.
pub(super) fn list(folder: &Path, purpose: Purpose) -> io::Result<Vec<Item>> {
    let mut items: Vec<Item> = fs::read_dir(folder)?.flatten().map(Item::of).collect();
    items.retain(|item| !item.name.starts_with('.') && (item.is_folder || item.suits(purpose)));
    items.sort_by_key(|item| (item.is_folder, item.name.to_lowercase()));
    // One rank's file stands for its whole run.
    items.dedup_by(|next, kept| next.dumpi_run().is_some() && next.dumpi_run() == kept.dumpi_run());
    Ok(items)
}
