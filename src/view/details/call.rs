//! The details of a call.

use super::describer::Describer;
use super::description::{Description, Line, Section};
use crate::engine::{CallDetails, Target};
use crate::model::units::{bytes, counted, duration, instant, printable};
use crate::model::{AsyncSlice, Collective, Endpoint, Message, UNKNOWN_BYTES};
use crate::view::state::Command;

/// How many regions "Time inside" lists.
const LISTED_REGIONS: usize = 8;

impl Describer<'_> {
    pub(super) fn describe_call(&self, details: &CallDetails) -> Description {
        let mut sections = vec![Section::summary(self.call_facts(details))];
        if let Some(chain) = &details.chain {
            sections.extend(self.chain_of_waits(chain));
            sections.extend(self.causes_of_wait(chain));
        }
        sections.extend(self.communication(details));
        sections.extend(self.gpu_sections(details));
        let files = details.operations.iter().map(|operation| self.file_line(operation));
        sections.extend(Section::list("Files", details.operations.len(), files));
        sections.extend(self.callers(details));
        sections.extend(self.time_inside(details));

        let region = details.call.region;
        Description {
            swatch: Some(self.palette.region(region).unfaded),
            title: printable(self.definitions().region(region).label()).into(),
            subtitle: self.lane_subtitle(details.lane),
            sections,
        }
    }

    fn call_facts(&self, details: &CallDetails) -> Vec<Line> {
        let call = details.call;
        let mut facts = vec![Line::duration("Duration", call.duration_ns())];
        if let Some(chain) = &details.chain {
            facts.extend(self.waiting_facts(chain));
        }
        if exclusive_ns(details) != call.duration_ns() {
            facts.push(Line::duration("Exclusive", exclusive_ns(details)));
        }
        facts.push(Line::new("Start", instant(call.start, 1)));
        facts.push(Line::new("End", instant(call.end, 1)));
        let source = &self.definitions().region(call.region).source;
        if !source.is_empty() {
            facts.push(Line::new("Source", source));
        }
        if details.chain.is_none() {
            facts.extend(self.sent_last_line(details));
        }
        facts
    }

    /// Of the messages that a call receives, names the one that was sent last, if it was sent
    /// during the call. That one has held the call up.
    fn sent_last_line(&self, details: &CallDetails) -> Option<Line> {
        let ends_here = |end: Endpoint| end.finish.is_in(details.lane, details.call);
        let (sent_at, message) = details
            .messages
            .iter()
            .filter(|message| message.receive.is_some_and(ends_here))
            .filter_map(|message| Some((message.send?.start.time, message)))
            .max_by_key(|(sent_at, _)| *sent_at)?;
        let late_ns = sent_at - details.call.start;
        if late_ns <= 0 {
            return None;
        }
        let sender = self.definitions().process_name(message.from);
        let text = format!("{sender}, {} into this call", duration(late_ns));
        Some(Line::new("Sent last", text).leading_to(Target::Message(*message)))
    }

    fn communication(&self, details: &CallDetails) -> Option<Section> {
        let total = details.collectives.len() + details.messages.len() + details.unlisted as usize;
        let collectives = details.collectives.iter().map(|each| self.collective_line(each));
        let messages = details.messages.iter().map(|message| self.message_line(message, details));
        Section::list("Communication", total, collectives.chain(messages))
    }

    fn collective_line(&self, collective: &Collective) -> Line {
        let name = format!("{} on {}", collective.op.name(), self.trace.comm_name(collective.comm));
        let target = Target::Collective {
            comm: collective.comm,
            sequence: collective.sequence,
            exit: collective.members[0].endpoint.finish,
        };
        Line::new(&name, counted(collective.members.len() as u64, "rank")).leading_to(target)
    }

    /// Describes one of the messages that a call posts or completes.
    fn message_line(&self, message: &Message, details: &CallDetails) -> Line {
        let call = details.call;
        let is_in_call = |end: &Endpoint| {
            end.start.is_in(details.lane, call) || end.finish.is_in(details.lane, call)
        };
        let is_sent_here = message.send.as_ref().is_some_and(is_in_call);
        let own_end = if is_sent_here { message.send } else { message.receive };
        let peer = if is_sent_here {
            format!("To {}", self.definitions().process_name(message.to))
        } else {
            format!("From {}", self.definitions().process_name(message.from))
        };

        let tag = message.tag;
        let name = if message.is_transfer() {
            format!("{peer}, {}", message.kind.name())
        } else if message.duration_ns().is_none() {
            format!("{peer}, tag {tag}, other end not recorded")
        } else if message.is_inferred {
            format!("{peer}, tag {tag}, a guess")
        } else {
            format!("{peer}, tag {tag}")
        };

        let mut line = Line::new(&name, bytes(message.bytes));
        line.remark = printable(&self.trace.comm_name(message.comm)).into_owned();
        if let Some(end) = own_end
            && end.start.time < call.start
            && !message.is_transfer()
        {
            line.remark += &format!(", posted {} before", duration(call.start - end.start.time));
        }
        line.leading_to(Target::Message(*message))
    }

    fn file_line(&self, operation: &AsyncSlice) -> Line {
        let file = &self.definitions().files[operation.subject as usize];
        let name = format!("{} {file}", operation.kind.name());
        let size = match operation.bytes {
            UNKNOWN_BYTES => String::new(),
            known => bytes(known),
        };
        Line::new(&name, size).leading_to(Target::AsyncSlice(*operation))
    }

    fn callers(&self, details: &CallDetails) -> Option<Section> {
        let innermost_first = details.callers.iter().rev().map(|caller| {
            self.region_line(caller.region, caller.duration_ns())
                .leading_to(Target::Call(details.lane, *caller))
        });
        Section::list("Called from", details.callers.len(), innermost_first)
    }

    fn time_inside(&self, details: &CallDetails) -> Option<Section> {
        if exclusive_ns(details) == details.call.duration_ns() {
            return None;
        }
        let lines = details.inside.iter().take(LISTED_REGIONS).map(|&(region, ns)| {
            self.region_line(region, ns).with_link(Command::ToggleHighlight(region))
        });
        Section::list("Time inside", details.inside.len(), lines)
    }
}

/// Returns the time that the call spends in its own region.
fn exclusive_ns(details: &CallDetails) -> i64 {
    let own = details.inside.iter().find(|(region, _)| *region == details.call.region);
    own.map_or(0, |(_, ns)| *ns)
}
