//! Finds the records that belong to one call.

use super::records;
use crate::import::otf2::archive::Archive;
use crate::model::{Call, LaneId, Record, Result, Span};

/// How far into a call its records are searched for.
const MAX_SEARCHED_RECORDS: usize = 1000;

/// Returns a call's Enter, the records directly inside it, and its Leave. Of a long call, only the
/// first of the inner records are found.
pub(crate) fn read(archive: &Archive, lane: LaneId, call: Call) -> Result<Vec<Record>> {
    let region_name = &archive.definitions.region(call.region).name;
    let is_own_enter = |record: &Record| is_enter(record) && names_region(record, region_name);
    let is_own_leave = |record: &Record| is_leave(record) && names_region(record, region_name);

    // The records between the two ends of a call on an extra lane belong to other calls.
    if archive.moved_calls(lane).is_some() {
        let records_at =
            |time| records::read(archive, lane, Span::through(time, time), MAX_SEARCHED_RECORDS);
        let enter = records_at(call.start)?.into_iter().find(is_own_enter);
        let leave = records_at(call.end)?.into_iter().find(is_own_leave);
        return Ok(enter.into_iter().chain(leave).collect());
    }

    // Other records may have the same time as the call's Enter, and come before it.
    let from_enter = records::read(archive, lane, call.span(), MAX_SEARCHED_RECORDS)?
        .into_iter()
        .skip_while(|record| record.time == call.start && !is_own_enter(record));
    let mut own_records = Vec::new();
    let mut depth = 0;
    for record in from_enter {
        // A sampled or resumed call has no Enter.
        if own_records.is_empty() && record.time > call.start {
            break;
        }
        if is_enter(&record) {
            depth += 1;
        }
        let is_directly_inside = depth == 1;
        if is_leave(&record) {
            depth -= 1;
        }
        if is_directly_inside {
            own_records.push(record);
        }
        if depth == 0 {
            return Ok(own_records);
        }
    }

    // The search has not reached the Leave, so that is looked for at the call's end.
    let end = Span::through(call.end, call.end);
    let at_end = records::read(archive, lane, end, MAX_SEARCHED_RECORDS)?;
    if let Some(leave) = at_end.into_iter().find(is_own_leave) {
        own_records.push(leave);
    }
    Ok(own_records)
}

/// Returns whether a record is an Enter or a CallingContextEnter.
fn is_enter(record: &Record) -> bool {
    record.kind.ends_with("Enter")
}

/// Returns whether a record is a Leave or a CallingContextLeave.
fn is_leave(record: &Record) -> bool {
    record.kind.ends_with("Leave")
}

/// The name of a function that has a namesake ends with its place, which the record's lacks.
fn names_region(record: &Record, region_name: &str) -> bool {
    let Some((_, recorded_name)) = record.fields.first() else { return false };
    let rest = region_name.strip_prefix(&recorded_name.to_string());
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(" ("))
}
