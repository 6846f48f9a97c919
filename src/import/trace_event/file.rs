//! Reads one file, and leaves the items of each of its lanes in a scratch file.

use super::item::Item;
use super::names::{Category, Name};
use super::rows::Rows;
use super::scanner::scan;
use super::survey::{Contents, Survey};
use super::syncs::Awaited;
use super::text::{BlockWriter, StoredText, open_text};
use super::tracks::{Layer, Thread};
use crate::model::{Cancel, DiagnosticKind, Error, Result, units};
use crate::store::{SegmentWriter, SortedRecords};
use rustc_hash::FxHashMap;
use std::fs::File;
use std::io::{ErrorKind, Read, Seek};
use std::path::{Path, PathBuf};

/// The text is read in pieces that fit in a core's cache.
const READ_BYTES: u64 = 256 << 10;

pub(super) struct TraceFile {
    pub path: PathBuf,
    pub contents: Contents,
    pub text: StoredText,
    pub awaited: Awaited,
    /// The launch of each kernel that communicates, by its correlation.
    pub launches: FxHashMap<u64, Option<Item>>,
}

/// What reading a file needs besides the file.
pub(super) struct Reading<'a> {
    pub memory_bytes: usize,
    pub cancel: &'a Cancel,
    /// Is told how many more bytes of the file are done.
    pub advance: &'a dyn Fn(u64),
}

impl TraceFile {
    pub fn read(path: &Path, reading: &Reading, scratch: &mut SegmentWriter) -> Result<TraceFile> {
        let unreadable = |cause| Error::unreadable(path, cause);
        let file = File::open(path).map_err(unreadable)?;
        let mut text = open_text(&file).map_err(unreadable)?;
        let mut done_bytes = 0;
        let mut is_damaged = false;
        let mut read = |bytes: &mut Vec<u8>| {
            if is_damaged {
                return Ok(());
            }
            match text.reader.by_ref().take(READ_BYTES).read_to_end(bytes) {
                Ok(_) => {}
                // The scanner notices that the text ends early.
                Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {}
                Err(cause) if cause.raw_os_error().is_none() => is_damaged = true,
                Err(cause) => return Err(unreadable(cause)),
            }
            let position = (&file).stream_position().map_err(unreadable)?;
            (reading.advance)(position - std::mem::replace(&mut done_bytes, position));
            reading.cancel.check()
        };

        let name = file_name(path);
        let mut survey = Survey::new(&name, &mut read, scratch, reading.memory_bytes);
        survey.blocks = text.is_compressed.then(BlockWriter::default);
        scan(&mut survey)?;
        let blocks = survey.blocks.take();
        let (mut contents, items) = survey.finish()?;
        if is_damaged {
            let place = || format!("the compressed data of {name}");
            contents.diagnostics.report(DiagnosticKind::DamagedData, place);
        }
        let kernels = contents.notes.kernels.iter();
        let mut file = TraceFile {
            path: path.to_owned(),
            launches: kernels.filter_map(|kernel| Some((kernel.item.value?, None))).collect(),
            contents,
            text: blocks.map_or(StoredText::Plain(path.into()), |blocks| blocks.finish(scratch)),
            awaited: Awaited::default(),
        };
        file.write_rows(&items, reading.cancel, scratch)?;
        scratch.flush()?;
        Ok(file)
    }

    pub fn name_of(&self, call: &Item) -> &Name {
        &self.contents.names.all[call.name as usize]
    }

    pub fn thread_of(&self, item: &Item) -> &Thread {
        &self.contents.tracks.all[item.track as usize].thread
    }

    /// Whether the file is one process, with its GPUs as further pids.
    pub fn is_pytorchs(&self) -> bool {
        let Contents { header, names, .. } = &self.contents;
        header.is_distributed || names.all.iter().any(|name| name.category.is_pytorchs())
    }

    /// Returns the first start and the last end of its calls, with its base added.
    pub fn extent(&self) -> Option<(i64, i64)> {
        let (first, last) = self.contents.extent.or(self.contents.async_extent)?;
        Some((first + self.contents.header.base_ns, last + self.contents.header.base_ns))
    }

    fn write_rows(
        &mut self,
        items: &SortedRecords<Item>,
        cancel: &Cancel,
        scratch: &mut SegmentWriter,
    ) -> Result<()> {
        let Contents { names, tracks, syncs, diagnostics, .. } = &mut self.contents;
        let mut items = items.read(scratch.segments())?;
        let mut work_by_stream = FxHashMap::default();
        while let Some(position) = items.peek().map(|item| item.track) {
            let track = &mut tracks.all[position as usize];
            let mut rows = Rows::default();
            let mut work = Vec::new();
            while let Some(item) = items.next_if(|item| item.track == position)? {
                cancel.check()?;
                let row = rows.push(&item, !track.is_stream(), scratch)?;
                if row > 0 && track.layer == Layer::Calls && !track.is_stream() {
                    diagnostics.report(DiagnosticKind::CrossingCalls, || {
                        format!("{}, at byte {}", file_name(&self.path), units::exact(item.offset))
                    });
                }
                let Some(correlation) = item.value.filter(|_| item.is_call()) else { continue };
                if track.is_stream() && !syncs.is_empty() {
                    work.push(correlation);
                } else if names.all[item.name as usize].category == Category::GpuCall {
                    self.launches.entry(correlation).and_modify(|launch| *launch = Some(item));
                }
            }
            track.rows = rows.finish(scratch);
            if !work.is_empty() {
                work_by_stream.insert(track.thread.clone(), work);
            }
        }
        self.awaited = Awaited::find(&std::mem::take(syncs), work_by_stream);
        Ok(())
    }
}

pub(super) fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
