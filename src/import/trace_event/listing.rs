//! Lists events with all their arguments, and the members of each file. Both are read on demand.

use super::file::file_name;
use super::item::{Item, ItemKind};
use super::json::Raw;
use super::trace::EventTrace;
use crate::import::listing::members;
use crate::import::{DefinitionSink, RecordSink};
use crate::model::{Call, CommId, Definition, Fields, LaneId, Record, Result, Time, Value};
use serde_json::Value as Json;
use std::ops::ControlFlow;

pub(super) fn list_records(
    trace: &EventTrace,
    lane: LaneId,
    from: Time,
    sink: RecordSink,
) -> Result<()> {
    let file = trace.file_of(lane);
    let mut last_offset = None;
    trace.visit_items(lane, from, |item| {
        let time = trace.time(file, item.start);
        // One event may give the values of several counters.
        let is_new = last_offset.replace(item.offset) != Some(item.offset);
        if time < from || !is_new || item.kind == ItemKind::InferredCall {
            return Ok(ControlFlow::Continue(()));
        }
        let mut failure = None;
        let flow = sink(time, &mut || {
            let text = file.file.text.read(item.text_range(), &trace.scratch);
            let text = text.map_err(|error| failure = Some(error)).unwrap_or_default();
            describe(&item, time, &text)
        });
        failure.map_or(Ok(flow), Err)
    })
}

pub(super) fn call_records(trace: &EventTrace, lane: LaneId, call: Call) -> Result<Vec<Record>> {
    let file = trace.file_of(lane);
    let mut found: Option<Item> = None;
    trace.visit_items(lane, call.start, |item| {
        let time = trace.time(file, item.start);
        let error_ns = |item: Item| (item.end - item.start).abs_diff(call.duration_ns());
        if time == call.start
            && item.kind == ItemKind::Call
            && file.regions[item.name as usize] == call.region
            && found.is_none_or(|other| error_ns(item) < error_ns(other))
        {
            found = Some(item);
        }
        Ok(if time > call.start { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    let Some(item) = found else { return Ok(Vec::new()) };
    let text = file.file.text.read(item.text_range(), &trace.scratch)?;
    Ok(vec![describe(&item, call.start, &text)])
}

fn describe(item: &Item, time: Time, text: &str) -> Record {
    let event: Json = Raw(text).parse().unwrap_or_default();
    let attributes = [("category", "cat"), ("id", "id")].into_iter();
    let attributes =
        attributes.filter_map(|(name, key)| Some((name.into(), value(event.get(key)?))));
    Record {
        time,
        kind: value(&event["name"]).to_string(),
        duration_ns: item.is_call().then_some(item.end - item.start),
        fields: fields(&event["args"]),
        attributes: attributes.collect(),
    }
}

fn fields(object: &Json) -> Fields {
    let members = object.as_object().into_iter().flatten();
    members.map(|(key, member)| (key.clone(), value(member))).collect()
}

fn value(json: &Json) -> Value {
    match json {
        Json::Null => Value::Missing,
        Json::String(text) => text.into(),
        Json::Number(number) => {
            let whole = number.as_u64().map(Value::from).or(number.as_i64().map(Value::from));
            whole.unwrap_or(number.as_f64().into())
        }
        // The brackets of a tensor's dimensions say more than a list would.
        other => other.to_string().into(),
    }
}

pub(super) fn list_definitions(trace: &EventTrace, sink: DefinitionSink) -> Result<()> {
    let mut list = |kind, name, fields| sink(Definition { kind, key: None, name, fields });
    for file in trace.files.iter().map(|open| &open.file) {
        let members = file.contents.header.members.iter();
        let members =
            members.map(|(key, text)| (key.clone(), value(&Raw(text).parse().unwrap_or_default())));
        list("File", file_name(&file.path), members.collect())?;
    }
    let definitions = &trace.definitions;
    for (lane, place) in definitions.lanes.iter().zip(&trace.lanes) {
        let file = &trace.files[place.file].file;
        let thread = &file.contents.tracks.all[place.track as usize].thread;
        let fields = vec![
            ("rank".into(), lane.rank.into()),
            ("pid".into(), Value::from(&thread.pid)),
            ("tid".into(), Value::from(&thread.tid)),
        ];
        list("Lane", lane.name.clone(), fields)?;
    }
    for (id, comm) in (0..).zip(&definitions.comms).skip(1) {
        list("Group", comm.name.clone(), members(definitions, CommId(id)))?;
    }
    Ok(())
}
