//! Tests the decoding of every record against real archives, and against the OTF2 library's
//! `otf2-print`.

use super::archive::Archive;
use super::format::chunks::{ChunkFile, RecordVisitor};
use super::format::cursor::Cursor;
use super::format::event_ids::{ATTRIBUTE_LIST, TIMESTAMP};
use super::format::framing::FileKind;
use super::format::layout::Layout;
use super::format::{definition_layouts, event_layouts};
use super::listings::records;
use crate::import::{OpenContext, Source};
use crate::model::{Batch, Call, Cancel, Diagnostics, LaneId, Record, Span, Time};
use crate::store::Budget;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;
use std::path::Path;
use std::process::Command;

fn open(anchor: &str) -> Archive {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(anchor);
    let open_context = OpenContext {
        level_counters: &[],
        cancel: &Cancel::default(),
        progress: &|_| {},
        scratch_folder: &std::env::temp_dir(),
        budget: Budget::default(),
    };
    Archive::open(&path, &mut Diagnostics::default(), open_context).unwrap()
}

fn corpus_anchor(name: &str) -> String {
    format!("../shared/corpus/otf2/{name}/traces.otf2")
}

fn lanes(archive: &Archive) -> impl Iterator<Item = LaneId> + use<> {
    (0..archive.locations.len() as u32).map(LaneId)
}

fn all_records(archive: &Archive, lane: LaneId) -> Vec<Record> {
    records::read(archive, lane, Span::ALL, usize::MAX).unwrap()
}

/// Asserts that a layout consumes exactly the bytes of a record.
fn assert_fits(layout: &'static Layout, payload: &mut Cursor) {
    layout.decode(payload);
    assert!(payload.is_valid() && payload.remaining().is_empty(), "{}", layout.name);
}

/// Checks each event against its layout, and collects the kinds that occur.
#[derive(Default)]
struct EventKinds(BTreeSet<&'static str>);

impl RecordVisitor for EventKinds {
    const FILE_KIND: FileKind = FileKind::Events;

    fn visit(&mut self, id: u8, payload: &mut Cursor) -> ControlFlow<()> {
        if !matches!(id, TIMESTAMP | ATTRIBUTE_LIST) {
            let layout = event_layouts::find(id).unwrap();
            assert_fits(layout, payload);
            self.0.insert(layout.name);
        }
        ControlFlow::Continue(())
    }
}

/// Checks each definition against its layout, and collects the kinds that occur.
#[derive(Default)]
struct DefinitionKinds(BTreeSet<&'static str>);

impl RecordVisitor for DefinitionKinds {
    const FILE_KIND: FileKind = FileKind::Definitions;

    fn visit(&mut self, id: u8, payload: &mut Cursor) -> ControlFlow<()> {
        let layout = definition_layouts::find(id).unwrap();
        assert_fits(layout, payload);
        self.0.insert(layout.name);
        ControlFlow::Continue(())
    }
}

#[test]
#[ignore = "needs the corpus"]
fn every_kind_of_record_decodes_alike_in_both_byte_orders() {
    let little_endian = open(&corpus_anchor("gen-all-records"));
    let big_endian = open(&corpus_anchor("gen-all-records-be"));
    for archive in [&little_endian, &big_endian] {
        let mut events = EventKinds::default();
        for lane in lanes(archive) {
            archive.open_events(lane).unwrap().scan(0, &mut events);
        }
        assert_eq!(events.0.len(), 83);

        let mut definitions = DefinitionKinds::default();
        let path = archive.event_file(LaneId(0)).parent().unwrap().with_extension("def");
        let mut file = ChunkFile::open(&path, archive.anchor.definition_chunk_bytes).unwrap();
        file.scan(0, &mut definitions);
        assert_eq!(definitions.0.len(), 38);
    }
    for lane in lanes(&little_endian) {
        assert_eq!(all_records(&little_endian, lane), all_records(&big_endian, lane));
    }
}

/// An event as `otf2-print` shows it.
struct PrintedEvent {
    /// Our name for the kind, in upper case.
    kind: String,
    time: Time,
    /// All of its lines, joined.
    text: String,
}

/// Runs `otf2-print`, and returns the events of each location.
fn printed_events(anchor: &str, archive: &Archive) -> BTreeMap<u64, Vec<PrintedEvent>> {
    let output = Command::new("otf2-print").arg(anchor).output().unwrap();
    let output = String::from_utf8(output.stdout).unwrap();
    let table_rows = output.lines().skip_while(|line| !line.starts_with("---")).skip(1);

    let mut events: BTreeMap<u64, Vec<PrintedEvent>> = BTreeMap::new();
    let mut location = 0;
    for line in table_rows {
        let continues_event = line.starts_with(' ');
        if continues_event {
            events.get_mut(&location).unwrap().last_mut().unwrap().text += line;
            continue;
        }
        let words: Vec<&str> = line.split_whitespace().collect();
        let kind =
            words[0].replace('_', "").replace("UINT64", "UNSIGNEDINT").replace("INT64", "INT");
        location = words[1].parse().unwrap();
        let time = archive.timer.time(words[2].parse().unwrap()).unwrap();
        events.entry(location).or_default().push(PrintedEvent { kind, time, text: line.into() });
    }
    events
}

fn assert_same_event(record: &Record, printed: &PrintedEvent, trace: &str) {
    let text = &printed.text;
    let assert_quoted =
        |name: &str| assert!(text.contains(&format!("\"{name}\"")), "{name} in {text}");

    assert_eq!(record.kind.to_uppercase(), printed.kind, "{trace}");
    assert_eq!(record.time, printed.time, "{trace}");
    for (field, value) in &record.fields {
        if field == "region" {
            assert_quoted(&value.to_string());
        }
    }
    for (attribute, _) in &record.attributes {
        assert_quoted(attribute);
    }
    assert_eq!(record.attributes.is_empty(), !text.contains("ADDITIONAL ATTRIBUTES"), "{text}");
}

#[test]
#[ignore = "needs the corpus and otf2-print"]
fn kinds_times_regions_and_attributes_equal_the_reference_librarys() {
    let traces =
        ["motiv-partdiff", "pipit-papi", "sstmacro", "fastotf2-mi300", "motiv-custom-comm"];
    for trace in traces {
        let anchor = corpus_anchor(trace);
        let archive = open(&anchor);
        let mut printed = printed_events(&anchor, &archive);
        for lane in lanes(&archive) {
            let ours = all_records(&archive, lane);
            let theirs = printed.remove(&archive.locations[lane.index()].id).unwrap_or_default();
            assert_eq!(ours.len(), theirs.len(), "{trace}");
            for (record, event) in ours.iter().zip(&theirs) {
                assert_same_event(record, event, trace);
            }
        }
    }
}

/// Returns the kinds of the records that belong to a lane's first call of a region.
fn record_kinds_of_first_call(archive: &Archive, lane: LaneId, region_name: &str) -> String {
    let mut stack_events = Vec::new();
    let mut collect = |batch: &Batch| {
        stack_events.extend_from_slice(batch.stack_events);
        Ok(())
    };
    archive.read_lane(lane, &mut Diagnostics::default(), &mut collect).unwrap();
    stack_events.retain(|event| archive.definitions.region(event.region()).name == region_name);

    let enter = stack_events[0];
    let leave = stack_events[1];
    let call = Call {
        enter_index: 0,
        start: enter.time,
        end: leave.time,
        region: enter.region(),
        depth: 0,
        communicates: false,
    };
    let records = archive.call_records(lane, call).unwrap();
    let kinds: Vec<String> = records.into_iter().map(|record| record.kind).collect();
    kinds.join(" ")
}

#[test]
fn a_calls_records_are_its_own_and_those_directly_inside_it() {
    let archive = open("assets/sample/heat.otf2");
    assert_eq!(
        record_kinds_of_first_call(&archive, LaneId(3), "MPI_Waitall"),
        "Enter MpiIrecv MpiIsendComplete MpiIrecv MpiIsendComplete Leave"
    );
    assert_eq!(record_kinds_of_first_call(&archive, LaneId(3), "exchange_halo"), "Enter Leave");
}
