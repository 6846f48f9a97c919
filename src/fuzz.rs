//! The entry points for `cargo fuzz`. They exist only in its builds.

use crate::analysis::{Report, Scope, ScopedReport};
use crate::engine::{Options, ReportQuery};
use crate::import::{self, OpenContext};
use crate::model::{Cancel, Diagnostics, Lanes, Result, Time};
use crate::output::{BlockingSession, PictureSize, PictureSpec};
use crate::settings::{SavedView, Stored};
use crate::store::{Budget, Cache};
use crate::view::Theme;
use std::cell::RefCell;
use std::fs;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

/// Separates one file from the next in an input.
const FILE_SEPARATOR: &[u8] = b"<next file>";
const LANES_READ: usize = 4;

thread_local! {
    static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap();
    static SAMPLE: RefCell<BlockingSession> = RefCell::new(open_sample("cache").unwrap());
}

pub fn otf2(input: &[u8]) {
    write_files(&["t.otf2", "t.def", "t/0.def", "t/0.evt", "t.marker"], input);
    // An error is a fine result. The fuzzer looks for panics and hangs.
    read_trace(&path("t.otf2")).ok();
}

/// The input is a container of events, in the place of the sample's.
pub fn sion(input: &[u8]) {
    const SUBSTRATE_OFFSET: usize = 28;
    let mut anchor = include_bytes!("../assets/sample/heat.otf2").to_vec();
    anchor[SUBSTRATE_OFFSET] = 2;
    write_files(&["s/0.evt"], input);
    fs::write(path("s.otf2"), anchor).unwrap();
    fs::write(path("s.def"), include_bytes!("../assets/sample/heat.def")).unwrap();
    read_trace(&path("s.otf2")).ok();
}

pub fn dumpi(input: &[u8]) {
    write_files(&["d-0000.bin", "d-0001.bin", "d.meta"], input);
    read_trace(&path("d-0000.bin")).ok();
}

pub fn trace_event(input: &[u8]) {
    write_files(&["json/0.json", "json/1.json"], input);
    read_trace(&path("json")).ok();
}

/// Damages an index of the sample trace. Each report must then fail or give its usual answer.
///
/// Each four bytes of the input choose a file, an offset in it, and a new byte.
pub fn index(input: &[u8]) {
    let expected = SAMPLE.with_borrow_mut(answers);
    // The last input may have left the index damaged.
    while !open_sample("damaged").is_ok_and(|mut opened| answers(&mut opened) == expected) {
        fs::remove_dir_all(path("damaged")).unwrap();
    }
    let files = files_under(&path("damaged"));
    for &[file, high, low, byte] in input.as_chunks().0 {
        let file = &files[usize::from(file) % files.len()];
        damage(file, u16::from_be_bytes([high, low]).into(), byte);
    }
    let found = answers(&mut open_sample("damaged").unwrap());
    for (found, expected) in found.into_iter().zip(expected) {
        assert!(found.is_err() || found == expected);
    }
}

pub fn saved_view(input: &[u8]) {
    fs::write(path("view.ranklane"), input).unwrap();
    if let Ok(SavedView { view, colors, .. }) = SavedView::read(&path("view.ranklane")) {
        let picture = PictureSpec {
            view,
            size: PictureSize::Pixels([320, 200]),
            omitted: Vec::new(),
            theme: Theme::of(false),
            colors,
        };
        SAMPLE.with_borrow_mut(|sample| picture.write(sample, None, &path("view.png")).ok());
    }
}

pub fn serve(input: &[u8]) {
    SAMPLE.with_borrow(|sample| crate::remote::fuzz(sample.info.definitions.clone(), input));
}

/// Returns a path in this thread's temporary folder.
fn path(name: &str) -> PathBuf {
    FOLDER.with(|folder| folder.path().join(name))
}

fn open_sample(cache_name: &str) -> Result<BlockingSession> {
    let options = Options {
        cache: Cache { folder: path(cache_name), limit_bytes: u64::MAX },
        budget: Budget::new(Some(1), Budget::MIN_MEMORY),
        is_interactive: false,
        repairs_clocks: true,
        is_graph: false,
        changes: Vec::new(),
        remote_commands: Default::default(),
        communication_kernels: Vec::new(),
        level_counters: Vec::new(),
    };
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("assets/sample");
    BlockingSession::open(&sample, &options, Box::new(|_, _| {}), |_| {})
}

/// Splits the input at each `FILE_SEPARATOR`, and writes the parts under `names`.
fn write_files(names: &[&str], mut input: &[u8]) {
    for name in names {
        let separator = input.windows(FILE_SEPARATOR.len()).position(|at| at == FILE_SEPARATOR);
        let end = separator.unwrap_or(input.len());
        let file = path(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, &input[..end]).unwrap();
        input = input.get(end + FILE_SEPARATOR.len()..).unwrap_or_default();
    }
}

/// Reads the definitions, and the first lanes both as events and as records.
fn read_trace(file: &Path) -> Result<()> {
    let mut diagnostics = Diagnostics::default();
    let context = OpenContext {
        level_counters: &[],
        cancel: &Cancel::default(),
        progress: &|_| {},
        scratch_folder: &std::env::temp_dir(),
        budget: Budget::default(),
    };
    let source = import::open(&import::locate(file)?, &mut diagnostics, context)?;
    source.list_definitions(&mut |_| Ok(()))?;
    let lane_count = source.definitions().lanes.len().min(LANES_READ);
    for lane in Lanes::new(0, lane_count as u32).iter() {
        source.read_lane(lane, &mut diagnostics, &mut |_| Ok(()))?;
        source.records(lane, Time::ZERO, &mut |_, decode_record| {
            decode_record();
            ControlFlow::Continue(())
        })?;
    }
    Ok(())
}

/// Returns the text of reports that between them read every part of the index.
fn answers(session: &mut BlockingSession) -> [Result<String>; 5] {
    let reports = [
        Report::Calls,
        Report::Messages(Default::default()),
        Report::Collectives(Default::default()),
        Report::Waits(Default::default()),
        Report::CriticalPath(Default::default()),
    ];
    reports.map(|report| {
        let report = ScopedReport { report, scope: Scope::whole() };
        let table = session.ask(ReportQuery { report, max_rows: usize::MAX })?;
        Ok(format!("{table:?}"))
    })
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(files_under(&path));
        } else {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// Overwrites one byte of a file. The byte 255 also cuts the file off there.
fn damage(file: &Path, offset: usize, byte: u8) {
    let mut content = fs::read(file).unwrap();
    if !content.is_empty() {
        let position = offset % content.len();
        content[position] = byte;
    }
    if byte == u8::MAX {
        content.truncate(offset);
    }
    fs::write(file, content).unwrap();
}
