//! A range as Trace Event JSON, which Perfetto and Chrome open.
//!
//! A rank is a process and a lane a thread. Calls are cut at the edges of the range. A message
//! whose ends are both in it is a flow between two instants, `send` and `receive`.
//!
//! A flow between the calls themselves would not do. Perfetto turns it round if the receiving call
//! starts first, drops it if an end is in no call, and shows only the arguments of slices.

use super::json::JsonText;
use crate::analysis::{RowTarget, Scope, Table};
use crate::model::{Call, Definitions, LaneId, Message, Span, UNKNOWN_BYTES};
use serde_json::{Value as Json, json};
use std::fmt;
use std::io::{self, Write};
use std::rc::Rc;

pub(crate) struct TraceEventWriter<'a, W> {
    definitions: &'a Definitions,
    scope: &'a Scope,
    out: W,
    events_written: u64,
    /// For each region that has had a call, its name and group as members of a JSON object.
    region_members: Vec<Option<Rc<str>>>,
}

impl<'a, W: Write> TraceEventWriter<'a, W> {
    pub fn start(definitions: &'a Definitions, scope: &'a Scope, mut out: W) -> io::Result<Self> {
        write!(out, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
        let region_members = vec![None; definitions.regions.len()];
        let mut writer =
            TraceEventWriter { definitions, scope, out, events_written: 0, region_members };
        for lane in scope.filter.lanes(definitions) {
            if definitions.drawn_lanes().contains(lane) {
                writer.write_names(lane)?;
            }
        }
        Ok(writer)
    }

    /// Writes the rows that stand for calls or messages.
    pub fn page(&mut self, table: &Table) -> io::Result<()> {
        for row in &table.rows {
            match &row.target {
                RowTarget::Call(lane, call) => self.write_call(*lane, call)?,
                RowTarget::Message(message) => self.write_flow(message)?,
                _ => {}
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        writeln!(self.out, "\n]}}")
    }

    /// Names a lane, and its process too if it is the first lane of that.
    fn write_names(&mut self, id: LaneId) -> io::Result<()> {
        let lane = self.definitions.lane(id);
        let process = &self.definitions.processes[lane.rank.index()];
        if process.lanes.first() == id {
            self.write_name(id, "process_name", &process.name)?;
        }
        self.write_name(id, "thread_name", &lane.name)
    }

    fn write_name(&mut self, lane: LaneId, kind: &str, name: &str) -> io::Result<()> {
        let name = JsonText(name.into());
        self.write(lane, format_args!(r#""ph":"M","name":"{kind}","args":{{"name":{name}}}"#))
    }

    fn write_call(&mut self, lane: LaneId, call: &Call) -> io::Result<()> {
        let region = self.definitions.region(call.region);
        let members = self.region_members[call.region.index()].get_or_insert_with(|| {
            let name = JsonText(region.label().into());
            format!(
                r#""name":{name},"cat":{}"#,
                JsonText(self.definitions.group_name(region.group).into())
            )
            .into()
        });
        let members = Rc::clone(members);
        let span = Span::new(call.start, call.end).intersect(self.scope.span);
        let start = microseconds(span.start.0);
        let duration = microseconds(span.ns());
        self.write(lane, format_args!(r#""ph":"X",{members},"ts":{start},"dur":{duration}"#))
    }

    fn write_flow(&mut self, message: &Message) -> io::Result<()> {
        let (Some(send), Some(receive)) = (message.send, message.receive) else {
            return Ok(());
        };
        let tail = send.start;
        let head = receive.finish;
        if !self.scope.filter.ranks.contains(message.to) || !self.scope.span.contains(head.time) {
            return Ok(());
        }
        // At its very end a call no longer encloses an instant, so that comes a nanosecond early.
        let head_ns = if head.time > tail.time { head.time.0 - 1 } else { head.time.0 };
        let id = self.events_written;
        let arguments = json!({
            "from": message.from.0,
            "to": message.to.0,
            "bytes": (message.bytes != UNKNOWN_BYTES).then_some(message.bytes),
            "tag": message.tag,
            "inferred": message.is_inferred,
        });
        let arguments = arguments.to_string();
        for (name, phase, lane, ns) in
            [("send", "s", tail.lane, tail.time.0), ("receive", "f", head.lane, head_ns)]
        {
            let shared = format!(r#""cat":"MPI","ts":{},"args":{arguments}"#, microseconds(ns));
            self.write(lane, format_args!(r#""ph":"i","s":"t","name":"{name}",{shared}"#))?;
            self.write(
                lane,
                format_args!(r#""ph":"{phase}","bp":"e","id":{id},"name":"message",{shared}"#),
            )?;
        }
        Ok(())
    }

    /// Writes an object with these members. Building a JSON value for each takes far longer.
    fn write(&mut self, lane: LaneId, members: fmt::Arguments) -> io::Result<()> {
        // Ids start at 1, because Perfetto takes 0 for the kernel's idle task.
        let process = self.definitions.lane(lane).rank.0 + 1;
        let thread = lane.0 + 1;
        let separator = if self.events_written > 0 { "," } else { "" };
        self.events_written += 1;
        write!(self.out, "{separator}\n{{{members},\"pid\":{process},\"tid\":{thread}}}")
    }
}

fn microseconds(ns: i64) -> Json {
    (ns as f64 / 1000.0).into()
}
