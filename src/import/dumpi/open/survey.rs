//! A first pass over one rank's file, for what must be known before its events can be read: its
//! threads, functions and files, and the calls that create communicators.
//!
//! The footer counts those calls, so in a large trace the pass ends soon after the last of them.

use crate::import::dumpi::comms::{CallLog, WORLD_HANDLE};
use crate::import::dumpi::decode::{
    Arguments, CallCount, CallRecord, ClockKind, Layout, RecordStream, Role, Sections, layouts,
};
use crate::import::is_lasting;
use crate::model::{Cancel, Error, Result};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The pass goes on for this many records after the last call that it needs. A program asks for
/// its rank in a new communicator within that many calls, if at all.
const LOOKAHEAD_RECORDS: u64 = 2048;
/// The most functions, and the most file names, that are kept for one rank.
const MAX_NAMES: usize = 1 << 20;
/// The memory that the logged calls of all ranks may take together.
const MAX_LOG_BYTES: usize = 256 << 20;
const INIT_THREAD_ID: usize = 171;

/// What the first pass found in one rank's file.
pub(super) struct Survey {
    pub path: PathBuf,
    pub sections: Sections,
    pub clock: ClockKind,
    /// The start of each thread's first call, by thread id. Empty if the file has no record.
    pub thread_starts: BTreeMap<u16, i64>,
    /// The end of the last call, or else of the last one that the pass has read.
    pub last_time: Option<i64>,
    /// What `MPI_Comm_size` returned for `MPI_COMM_WORLD`.
    pub world_size: Option<u32>,
    /// The largest number of counters in a record.
    pub counter_count: usize,
    pub function_addresses: BTreeSet<u64>,
    /// The names that were passed to `MPI_File_open`.
    pub file_names: BTreeSet<String>,
    /// The calls to replay for rebuilding the communicators.
    pub log: CallLog,
}

impl Survey {
    pub fn has_records(&self) -> bool {
        !self.thread_starts.is_empty()
    }

    /// Returns the thread id of each of the rank's lanes. A rank with no record still has one.
    pub fn threads(&self) -> Vec<u16> {
        if self.has_records() { self.thread_starts.keys().copied().collect() } else { vec![0] }
    }

    pub fn host(&self) -> Option<&str> {
        if self.sections.host.is_empty() { None } else { Some(&self.sections.host) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct SurveyOptions<'a> {
    /// Whether to read the whole file, even if the footer shows that nothing more is to be found.
    pub reads_all: bool,
    /// The memory that the logs of all ranks take so far.
    pub all_log_bytes: &'a AtomicUsize,
}

pub(super) enum SurveyOutcome {
    Found(Box<Survey>),
    EmptyFile,
    NotDumpi,
    /// The file cannot be opened, and trying again will not help.
    Unreadable(io::Error),
}

pub(super) fn survey_file(
    path: &Path,
    options: SurveyOptions,
    cancel: &Cancel,
) -> Result<SurveyOutcome> {
    let unreadable = |cause: io::Error| Error::unreadable(path, cause);
    let mut file = match File::open(path) {
        Ok(file) => file,
        Err(cause) if is_lasting(&cause) => return Ok(SurveyOutcome::Unreadable(cause)),
        Err(cause) => return Err(unreadable(cause)),
    };
    let size = file.metadata().map_err(unreadable)?.len();
    let Some(sections) = Sections::read(&mut file, size).map_err(unreadable)? else {
        return Ok(if size == 0 { SurveyOutcome::EmptyFile } else { SurveyOutcome::NotDumpi });
    };

    let mut stream = RecordStream::open(file, &sections).map_err(unreadable)?;
    let mut surveyor = Surveyor::new(path, sections, stream.clock, options);
    while surveyor.needs_more() {
        let old_log_bytes = surveyor.survey.log.memory_bytes();
        let has_read = stream.read_chunk(|record| {
            surveyor.visit(record);
            ControlFlow::Continue(())
        });
        if !has_read.map_err(unreadable)? {
            break;
        }
        let added_bytes = surveyor.survey.log.memory_bytes() - old_log_bytes;
        if options.all_log_bytes.fetch_add(added_bytes, Relaxed) + added_bytes > MAX_LOG_BYTES {
            return Err(too_many_communicators());
        }
        cancel.check()?;
    }
    let survey = Survey { last_time: last_time(&mut stream), ..surveyor.survey };
    Ok(SurveyOutcome::Found(Box::new(survey)))
}

fn too_many_communicators() -> Error {
    Error::unusable(
        format!(
            "The calls that create and free this run's communicators take more than {} MiB.",
            MAX_LOG_BYTES >> 20
        ),
        "Record fewer iterations or fewer ranks.",
    )
}

/// Returns the best guess at the end of the file's last call, without reading on.
fn last_time(stream: &mut RecordStream) -> Option<i64> {
    if stream.end.is_none()
        && let Some(time) = stream.peek_last_time()
    {
        return Some(time);
    }
    let position = stream.position;
    if position.records_read > 0 { Some(position.latest_time) } else { None }
}

/// Returns whether the pass must see every record of this call.
fn is_needed(layout: &Layout) -> bool {
    matches!(layout.role, Role::Constructor | Role::CommSetName | Role::FileOpen)
}

fn is_comm_create(layout: &Layout) -> bool {
    layout.name == "MPI_Comm_create"
}

/// Returns how many records the footer declares for the calls that `is_counted` selects.
fn declared_records(sections: &Sections, is_counted: fn(&Layout) -> bool) -> u64 {
    let mut total = 0;
    for (layout, count) in layouts(sections.layout_version()).iter().zip(&sections.call_counts) {
        if layout.as_ref().is_some_and(is_counted) {
            total += u64::from(count.recorded);
        }
    }
    total
}

/// The state of the pass.
struct Surveyor {
    survey: Survey,
    reads_all: bool,
    /// How many of the needed calls are still to come, according to the footer.
    needed_calls_left: u64,
    records_since_needed_call: u64,
    /// How many calls of `MPI_Comm_create` are still to come. Groups are logged only for those.
    comm_creates_left: u64,
    /// The thread of the previous record, which saves most records a look-up.
    previous_thread: Option<u16>,
    /// For each communicator handle, the index in the log of the call that created it.
    constructor_of: FxHashMap<u16, usize>,
}

impl Surveyor {
    fn new(path: &Path, sections: Sections, clock: ClockKind, options: SurveyOptions) -> Surveyor {
        // The footer does not say where a new thread or function first turns up, so the pass can
        // end early only if the footer is there and shows that the rank has none.
        let is_single_threaded =
            sections.call_counts.get(INIT_THREAD_ID) == Some(&CallCount::default());
        let can_end_early = is_single_threaded && sections.function_names.is_empty();
        let comm_creates_left = if sections.call_counts.is_empty() {
            u64::MAX
        } else {
            declared_records(&sections, is_comm_create)
        };
        Surveyor {
            reads_all: options.reads_all || !can_end_early,
            needed_calls_left: declared_records(&sections, is_needed),
            records_since_needed_call: 0,
            comm_creates_left,
            previous_thread: None,
            constructor_of: FxHashMap::default(),
            survey: Survey {
                path: path.to_owned(),
                sections,
                clock,
                thread_starts: BTreeMap::new(),
                last_time: None,
                world_size: None,
                counter_count: 0,
                function_addresses: BTreeSet::new(),
                file_names: BTreeSet::new(),
                log: CallLog::default(),
            },
        }
    }

    fn needs_more(&self) -> bool {
        let has_threads = self.survey.thread_starts.len() > 1;
        let has_functions = !self.survey.function_addresses.is_empty();
        self.reads_all
            || has_threads
            || has_functions
            || self.needed_calls_left > 0
            || self.records_since_needed_call < LOOKAHEAD_RECORDS
    }

    #[inline(always)]
    fn visit(&mut self, record: &CallRecord) {
        self.records_since_needed_call += 1;
        self.survey.counter_count = self.survey.counter_count.max(record.counters().len());
        if self.previous_thread != Some(record.thread) {
            self.previous_thread = Some(record.thread);
            self.survey.thread_starts.entry(record.thread).or_insert(record.start);
        }
        match record.layout.role {
            Role::Plain | Role::PointToPoint(_) | Role::Collective(_) => {}
            _ => self.visit_rare_call(record),
        }
    }

    fn visit_rare_call(&mut self, record: &CallRecord) {
        if is_needed(record.layout) {
            self.needed_calls_left = self.needed_calls_left.saturating_sub(1);
            self.records_since_needed_call = 0;
        }
        let survey = &mut self.survey;
        match record.layout.role {
            Role::FunctionEnter | Role::FunctionExit
                if survey.function_addresses.len() < MAX_NAMES =>
            {
                survey.function_addresses.insert(record.function_address());
            }
            Role::FileOpen if survey.file_names.len() < MAX_NAMES => {
                survey.file_names.insert(record.arguments().text("filename"));
            }
            Role::CommQuery => self.note_comm_query(&record.arguments()),
            Role::GroupConstructor if self.comm_creates_left > 0 => {
                survey.log.push(record);
            }
            Role::CommSetName => {
                survey.log.push(record);
            }
            Role::CommFree => {
                self.constructor_of.remove(&record.arguments().handle("comm"));
                survey.log.push(record);
            }
            Role::Constructor => {
                if is_comm_create(record.layout) {
                    self.comm_creates_left = self.comm_creates_left.saturating_sub(1);
                }
                let position = survey.log.push(record);
                self.constructor_of.insert(record.arguments().handle("newcomm"), position);
            }
            _ => {}
        }
    }

    /// Keeps the first result of `MPI_Comm_rank` and of `MPI_Comm_size` for each communicator.
    fn note_comm_query(&mut self, call: &Arguments) {
        let rank = call.number("rank").and_then(|rank| u32::try_from(rank).ok());
        let size = call.number("size").and_then(|size| u32::try_from(size).ok());
        let handle = call.handle("comm");
        if handle == WORLD_HANDLE {
            self.survey.world_size = self.survey.world_size.or(size);
        } else if let Some(&position) = self.constructor_of.get(&handle) {
            self.survey.log.note_query(position, rank, size);
        }
    }
}
