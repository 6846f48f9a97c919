//! A first pass over a rank's file, for what must be known before its events can be read: its
//! threads and functions, and the calls that make communicators.
//!
//! The footer counts those calls, so in a large trace the pass ends soon after the last of them.

use super::calls::{self, Arguments, Layout};
use super::comms::WORLD;
use super::roles::Role;
use super::sections::Sections;
use super::stream::{Clock, Record, Stream};
use crate::model::{Cancel, Error, Result};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::ops::ControlFlow;
use std::path::Path;

/// A program asks for its rank in a new communicator within this many calls, if at all.
const RECORDS_AFTER_LAST: u64 = 2048;
const MOST_NAMES: usize = 1 << 20;
const INIT_THREAD: usize = 171;

/// A call that `comms` replays.
pub(super) struct Logged {
    layout: &'static Layout,
    bytes: Box<[u8]>,
    /// The rank in the communicator that it made, and that one's size, if the program asked.
    pub rank: Option<u32>,
    pub size: Option<u32>,
}

impl Logged {
    pub fn arguments(&self) -> Arguments<'_> {
        self.layout.split(&self.bytes, false).unwrap_or(Arguments::none(self.layout))
    }
}

#[derive(Default)]
pub(super) struct Survey {
    pub sections: Sections,
    pub clock: Clock,
    /// Each with the start of its first call.
    pub threads: BTreeMap<u16, i64>,
    pub last_time: Option<i64>,
    pub world_size: Option<u32>,
    pub counters: usize,
    pub functions: BTreeSet<u64>,
    pub files: BTreeSet<String>,
    pub log: Vec<Logged>,
}

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// Whether the trace is so small that all of it is read in any case.
    pub reads_all: bool,
    pub log_bytes: usize,
}

pub(super) enum Surveyed {
    Found(Box<Survey>),
    Empty,
    Foreign,
    Unreadable(io::Error),
}

pub(super) fn survey(path: &Path, limits: Limits, cancel: &Cancel) -> Result<Surveyed> {
    let mut file = match File::open(path) {
        Ok(file) => file,
        Err(cause) if crate::import::is_lasting(&cause) => return Ok(Surveyed::Unreadable(cause)),
        Err(cause) => return Err(Error::unreadable(path, cause)),
    };
    let unreadable = |cause: io::Error| Error::unreadable(path, cause);
    let size = file.metadata().map_err(unreadable)?.len();
    let Some(sections) = Sections::read(&mut file, size).map_err(unreadable)? else {
        return Ok(if size == 0 { Surveyed::Empty } else { Surveyed::Foreign });
    };
    let mut stream = Stream::open(file, &sections).map_err(unreadable)?;
    let mut surveyor = Surveyor::new(sections, stream.clock, limits);
    while surveyor.goes_on() && stream.read(|record| surveyor.note(record)).map_err(unreadable)? {
        cancel.check()?;
    }
    let mut survey = surveyor.survey;
    let latest = Some(stream.position.latest).filter(|_| stream.position.records > 0);
    survey.last_time = if stream.ending.is_some() { latest } else { stream.last_time().or(latest) };
    Ok(Surveyed::Found(Box::new(survey)))
}

struct Surveyor {
    survey: Survey,
    reads_all: bool,
    /// How many of the calls that it looks for are still to come.
    awaited: u64,
    /// Groups matter only while one may yet become a communicator.
    awaited_from_groups: u64,
    records_since: u64,
    log_bytes_left: usize,
    last_thread: Option<u16>,
    /// The position in the log of the call that made each communicator.
    makers: FxHashMap<u16, usize>,
}

fn is_awaited(layout: &Layout) -> bool {
    layout.role == Role::Constructor || matches!(layout.name, "MPI_Comm_set_name" | "MPI_File_open")
}

impl Surveyor {
    fn new(sections: Sections, clock: Clock, limits: Limits) -> Surveyor {
        let recorded = |wanted: &dyn Fn(&Layout) -> bool| {
            let counts = calls::layouts(sections.version()).iter().zip(&sections.counts);
            let wanted = counts.filter(|(layout, _)| layout.as_ref().is_some_and(wanted));
            wanted.map(|(_, (recorded, _))| u64::from(*recorded)).sum()
        };
        // With no footer, or with threads, anything can turn up anywhere.
        let is_plain =
            sections.counts.get(INIT_THREAD) == Some(&(0, 0)) && sections.functions.is_empty();
        Surveyor {
            reads_all: limits.reads_all || !is_plain,
            awaited: recorded(&is_awaited),
            awaited_from_groups: match sections.counts.is_empty() {
                true => u64::MAX,
                false => recorded(&|layout| layout.name == "MPI_Comm_create"),
            },
            records_since: 0,
            log_bytes_left: limits.log_bytes,
            last_thread: None,
            makers: FxHashMap::default(),
            survey: Survey { sections, clock, ..Survey::default() },
        }
    }

    fn goes_on(&self) -> bool {
        let has_more = self.survey.threads.len() > 1 || !self.survey.functions.is_empty();
        self.reads_all || has_more || self.awaited > 0 || self.records_since < RECORDS_AFTER_LAST
    }

    #[inline(always)]
    fn note(&mut self, record: &Record) -> ControlFlow<()> {
        self.records_since += 1;
        self.survey.counters = self.survey.counters.max(record.counters.len());
        if self.last_thread.replace(record.thread) != Some(record.thread) {
            self.survey.threads.entry(record.thread).or_insert(record.start);
        }
        if !matches!(record.layout.role, Role::Plain | Role::PointToPoint(_) | Role::Collective(_))
        {
            self.note_rare(record);
        }
        ControlFlow::Continue(())
    }

    fn note_rare(&mut self, record: &Record) {
        let layout = record.layout;
        if is_awaited(layout) {
            (self.awaited, self.records_since) = (self.awaited.saturating_sub(1), 0);
        }
        match layout.role {
            Role::FunctionEnter | Role::FunctionExit
                if self.survey.functions.len() < MOST_NAMES =>
            {
                self.survey.functions.insert(calls::number(record.bytes) as u64);
            }
            Role::File
                if layout.name == "MPI_File_open" && self.survey.files.len() < MOST_NAMES =>
            {
                self.survey.files.insert(record.arguments().text("filename"));
            }
            Role::CommWitness => self.witness(&record.arguments()),
            Role::Group if self.awaited_from_groups > 0 => self.log(record),
            Role::CommChange => {
                if layout.name != "MPI_Comm_set_name" {
                    self.makers.remove(&record.arguments().handle("comm"));
                }
                self.log(record);
            }
            Role::Constructor => {
                self.awaited_from_groups = self
                    .awaited_from_groups
                    .saturating_sub((layout.name == "MPI_Comm_create").into());
                self.makers.insert(record.arguments().handle("newcomm"), self.survey.log.len());
                self.log(record);
            }
            _ => {}
        }
    }

    /// Once the log is full, later communicators stay unknown.
    fn log(&mut self, record: &Record) {
        self.log_bytes_left =
            self.log_bytes_left.saturating_sub(size_of::<Logged>() + 16 + record.bytes.len());
        if self.log_bytes_left > 0 {
            let (layout, bytes) = (record.layout, record.bytes.into());
            self.survey.log.push(Logged { layout, bytes, rank: None, size: None });
        }
    }

    fn witness(&mut self, arguments: &Arguments) {
        let [rank, size] = ["rank", "size"].map(|name| u32::try_from(arguments.number(name)?).ok());
        let comm = arguments.handle("comm");
        if comm == WORLD {
            self.survey.world_size = self.survey.world_size.or(size);
        } else if let Some(maker) =
            self.makers.get(&comm).and_then(|&at| self.survey.log.get_mut(at))
        {
            (maker.rank, maker.size) = (maker.rank.or(rank), maker.size.or(size));
        }
    }
}
