//! Opens the events and the local definitions of a location, from plain files or SION containers.

use super::anchor::Anchor;
use super::chunks::ChunkFile;
use super::paths::{event_folder, location_file, short_name};
use super::pieces::PiecedFile;
use super::sion::Container;
use crate::import::paths::{has_extension, is_apple_double, list_folder};
use crate::model::{DiagnosticKind, Diagnostics, Error, Result};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::io::{self, ErrorKind};
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The files of one kind, of all locations.
pub(crate) struct LocationFiles {
    folder: PathBuf,
    extension: &'static str,
    chunk_bytes: u64,
    /// By location. It is `None` if the files are plain.
    in_containers: Option<FxHashMap<u64, Contained>>,
}

struct Contained {
    container: PathBuf,
    places: Vec<Range<u64>>,
}

impl LocationFiles {
    /// Returns the files of the events, and those of the local definitions. `path` is the anchor's.
    pub fn find(
        path: &Path,
        anchor: &Anchor,
        diagnostics: &mut Diagnostics,
    ) -> Result<[LocationFiles; 2]> {
        let kinds = [("evt", anchor.event_chunk_bytes), ("def", anchor.definition_chunk_bytes)];
        let mut both = kinds.map(|(extension, chunk_bytes)| LocationFiles {
            folder: event_folder(path),
            extension,
            chunk_bytes,
            in_containers: None,
        });
        for files in both.iter_mut().filter(|_| anchor.has_containers) {
            files.read_containers(diagnostics)?;
        }
        Ok(both)
    }

    /// One damaged container costs its locations. If all are, that is an error.
    fn read_containers(&mut self, diagnostics: &mut Diagnostics) -> Result<()> {
        let mut paths = list_folder(&self.folder);
        paths.retain(|path| {
            has_extension(path, self.extension) && !is_apple_double(path) && path.is_file()
        });
        let containers: Vec<_> = paths.par_iter().map(|path| Container::read(path)).collect();
        let are_all_damaged = containers.iter().all(io::Result::is_err);
        let in_containers = self.in_containers.insert(FxHashMap::default());
        for (path, container) in paths.iter().zip(containers) {
            let container = match container {
                Ok(container) => container,
                Err(cause) if cause.kind() != ErrorKind::InvalidData => {
                    return Err(Error::unreadable(path, cause));
                }
                Err(cause) if are_all_damaged => {
                    return Err(Error::unusable(
                        format!(
                            "{} is no SION container that can be read: {cause}.",
                            path.display()
                        ),
                        "Copy the trace again, or record it with SCOREP_TRACING_USE_SION=false.",
                    ));
                }
                Err(cause) => {
                    let place = || format!("{}: {cause}", short_name(path));
                    diagnostics.report(DiagnosticKind::DamagedData, place);
                    continue;
                }
            };
            if let Some(fault) = container.fault {
                diagnostics.report(fault, || short_name(path));
            }
            for (location, place) in container.pieces {
                let new = || Contained { container: path.clone(), places: Vec::new() };
                let contained = in_containers.entry(location).or_insert_with(new);
                if contained.container == *path {
                    contained.places.push(place);
                } else {
                    let place = || format!("{} repeats location {location}", short_name(path));
                    diagnostics.report(DiagnosticKind::DamagedData, place);
                }
            }
        }
        Ok(())
    }

    /// Returns the path by which messages name a location's file.
    pub fn path(&self, location: u64) -> PathBuf {
        match &self.in_containers {
            None => location_file(&self.folder, location, self.extension),
            Some(_) => self.folder.join(format!("*.{}, location {location}", self.extension)),
        }
    }

    pub fn open(&self, location: u64) -> io::Result<ChunkFile> {
        let path = self.path(location);
        let Some(in_containers) = &self.in_containers else {
            return ChunkFile::open(&path, self.chunk_bytes);
        };
        let Contained { container, places } =
            in_containers.get(&location).ok_or(ErrorKind::NotFound)?;
        Ok(ChunkFile::new(path, PiecedFile::joined(container, places)?, self.chunk_bytes))
    }
}
