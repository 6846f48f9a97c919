//! Calls with every argument in words, read from the file on demand.

use super::bytes::Bytes;
use super::calls::{self, Element, Field};
use super::requests::Statuses;
use super::stream::{self, Position};
use super::{Archive, RankFile};
use crate::import::RecordSink;
use crate::model::{Error, LaneId, Record, Result, Time, Value, units};
use std::ops::ControlFlow;
use std::sync::PoisonError;

/// How far apart the places are from which a later search starts.
const CHECKPOINT_BYTES: u64 = 1 << 20;

/// The tracer's numbers for each kind of handle or code, from 0. `-` has no name.
const NAMES: [(&str, &str); 17] = [
    ("comm", "- COMM_NULL COMM_WORLD COMM_SELF"),
    ("group", "- GROUP_NULL GROUP_EMPTY"),
    ("req", "- REQUEST_NULL"),
    ("win", "WIN_NULL"),
    ("file", "FILE_NULL"),
    ("info", "INFO_NULL"),
    ("op", "- MAX MIN SUM PROD LAND BAND LOR BOR LXOR BXOR MINLOC MAXLOC REPLACE OP_NULL"),
    (
        "type",
        "- DATATYPE_NULL CHAR SIGNED_CHAR UNSIGNED_CHAR BYTE WCHAR SHORT UNSIGNED_SHORT INT UNSIGNED LONG \
         UNSIGNED_LONG FLOAT DOUBLE LONG_DOUBLE LONG_LONG_INT UNSIGNED_LONG_LONG LONG_LONG PACKED LB UB \
         FLOAT_INT DOUBLE_INT LONG_INT SHORT_INT 2INT LONG_DOUBLE_INT",
    ),
    (
        "assert",
        "- MODE_NOCHECK MODE_NOSTORE - MODE_NOPUT - - - MODE_NOPRECEDE - - - - - - - MODE_NOSUCCEED",
    ),
    ("lock", "- LOCK_SHARED LOCK_EXCLUSIVE"),
    ("level", "- THREAD_SINGLE THREAD_FUNNELED THREAD_SERIALIZED THREAD_MULTIPLE"),
    ("cmp", "- IDENT CONGRUENT SIMILAR UNEQUAL"),
    ("topo", "- GRAPH CART UNDEFINED"),
    ("order", "- ORDER_C ORDER_FORTRAN"),
    (
        "amode",
        "- MODE_RDONLY MODE_RDWR MODE_WRONLY MODE_CREATE MODE_EXCL MODE_DELETE_ON_CLOSE MODE_UNIQUE_OPEN \
         MODE_SEQUENTIAL MODE_APPEND",
    ),
    ("whence", "- SEEK_SET SEEK_CUR SEEK_END"),
    ("distrib", "- DISTRIBUTE_BLOCK DISTRIBUTE_CYCLIC DISTRIBUTE_NONE"),
];

/// Visits the records that start at or after `from`.
pub(super) fn read(archive: &Archive, lane: LaneId, from: Time, each: RecordSink) -> Result<()> {
    let Some((file, thread)) = archive.file_of(lane) else {
        return Ok(());
    };
    let mut stream = file.open()?;
    let checkpoints = || file.checkpoints.lock().unwrap_or_else(PoisonError::into_inner);
    let is_before =
        |position: &&Position| archive.time(position.latest).is_some_and(|latest| latest < from);
    stream.position =
        checkpoints().iter().take_while(is_before).last().copied().unwrap_or(stream.position);
    let is_own = |other: u16| {
        other == thread || (thread == file.threads[0] && !file.threads.contains(&other))
    };
    let (mut now, mut flow) = (Time::ZERO, ControlFlow::Continue(()));
    while flow.is_continue() {
        let has_more = stream.read(|record| {
            if is_own(record.thread) {
                now = archive.time(record.start).unwrap_or(now).max(now);
                if now >= from {
                    flow = each(now, &mut || describe(archive, file, record, now));
                }
            }
            flow
        });
        if !has_more.map_err(|cause| Error::unreadable(&file.path, cause))? {
            break;
        }
        let mut known = checkpoints();
        if known.last().map_or(0, |last| last.offset) + CHECKPOINT_BYTES <= stream.position.offset {
            known.push(stream.position);
        }
    }
    Ok(())
}

fn describe(archive: &Archive, file: &RankFile, record: &stream::Record, time: Time) -> Record {
    let argument = |(field, bytes): (&Field, &[u8])| {
        let function = (field.name == "fn")
            .then(|| file.functions.get(&(calls::number(bytes) as u64)))
            .flatten();
        let name = function.map(|&region| archive.definitions.region(region).name.clone());
        (field.name.to_owned(), name.map_or_else(|| value(field, field.depth, bytes), Value::Text))
    };
    let counter = |(values, &gauge): (&[u8; 16], _)| {
        let mut values = Bytes(values);
        let name = archive.definitions.counter_of(gauge).name.clone();
        (name, Value::List(vec![(values.u64() as i64).into(), (values.u64() as i64).into()]))
    };
    Record {
        time,
        kind: record.layout.name.into(),
        ns: Some(record.end.saturating_sub(record.start)),
        fields: record.arguments().all().map(argument).collect(),
        attributes: record.counters.iter().zip(&file.gauges).map(counter).collect(),
    }
}

fn value(field: &Field, depth: usize, bytes: &[u8]) -> Value {
    if depth > 0 {
        let items = Bytes(bytes).list(|rest| {
            let size = field.size(depth - 1, rest.0, true).unwrap_or(usize::MAX);
            value(field, depth - 1, rest.take(size))
        });
        return Value::List(items);
    }
    match field.element {
        Element::Text => String::from_utf8_lossy(Bytes(bytes).items(1)).as_ref().into(),
        Element::Statuses(_) => statuses(Statuses::new(Some(field.element), Bytes(bytes))).into(),
        Element::Fixed(_) => named(field.kind, calls::number(bytes)),
    }
}

fn named(kind: &str, number: i64) -> Value {
    let names = NAMES.iter().find(|(known, _)| *known == kind).map_or("", |(_, names)| names);
    match (kind, number, usize::try_from(number).ok().and_then(|at| names.split(' ').nth(at))) {
        (.., Some(name)) if name.len() > 1 => format!("MPI_{name}").into(),
        ("tag", -1, _) => "MPI_ANY_TAG".into(),
        ("rank", -1, _) => "-1 (any source, or the null process)".into(),
        ("rank", -2, _) => "MPI_PROC_NULL".into(),
        ("assert", 255, _) => "none, or several".into(),
        ("comm" | "group" | "type" | "win" | "file" | "info" | "errh" | "op", ..) => {
            format!("handle {number}").into()
        }
        _ => number.into(),
    }
}

fn statuses(statuses: Statuses) -> String {
    let described = (0..).map_while(|position| statuses.get(position)).map(|status| {
        let tag = status.tag.map(|tag| format!(", tag {tag}")).unwrap_or_default();
        let cancelled = if status.is_cancelled { ", cancelled" } else { "" };
        format!("source {}{tag}, {} B{cancelled}", status.source, status.bytes)
    });
    let all = units::condensed(&described.collect::<Vec<_>>(), "; ");
    if all.is_empty() { "ignored".into() } else { all }
}
