//! The details of a call, as plain text with links. The window only lays them out.

use super::color::Color;
use super::command::Command;
use super::font;
use super::state::View;
use crate::engine::{CallDetails, Details, Target};
use crate::model::units::{self, bytes, counted, duration, instant, printable};
use crate::model::{Band, Call, Collective, End, LaneId, Message, RegionId, UNKNOWN_BYTES, Value};

/// How many entries of a list are shown.
pub(super) const LISTED: usize = 40;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Line {
    pub swatch: Option<Color>,
    pub name: String,
    pub value: String,
    /// The unrounded value, to copy.
    pub exact: Option<String>,
    pub link: Option<Command>,
    /// In a list, a second line in small print.
    pub remark: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Section {
    /// Names on the left, values beside them. A link is on the value.
    Facts(String, Vec<Line>),
    /// Long names with short values at the right edge. A link is on the name.
    List(String, Vec<Line>),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Description {
    pub swatch: Option<Color>,
    pub title: String,
    pub subtitle: String,
    pub sections: Vec<Section>,
}

impl Description {
    /// How wide a tooltip must be for it.
    pub fn width_points(&self) -> f32 {
        let lines = self
            .sections
            .iter()
            .flat_map(|(Section::Facts(_, lines) | Section::List(_, lines))| lines);
        let values = lines.map(|line| 104.0 + font::width(&line.value, 12.5));
        let subtitle = self.subtitle.lines().map(|text| font::width(text, 12.5) + 2.0);
        values.chain(subtitle).fold(24.0 + font::width(&self.title, 14.5), f32::max).min(400.0)
    }
}

pub(super) fn line(name: &str, value: impl AsRef<str>) -> Line {
    Line {
        name: printable(name).into(),
        value: printable(value.as_ref()).into(),
        ..Line::default()
    }
}

/// An argument can be an array with an entry for each rank.
fn field_line(name: &str, value: &Value) -> Line {
    match value {
        Value::List(items) if !items.is_empty() => {
            let text = |item: &Value| match item {
                Value::List(_) => format!("({item})"),
                _ => item.to_string(),
            };
            let shown: Vec<_> = items.iter().take(LISTED).map(text).collect();
            let more =
                (items.len() > LISTED).then(|| format!(", and {} more", items.len() - LISTED));
            line(name, units::condensed(&shown, ", ") + &more.unwrap_or_default())
        }
        Value::Missing => line(name, "undefined"),
        _ => line(name, value.to_string()),
    }
}

pub(super) fn timed(name: &str, ns: i64) -> Line {
    Line { exact: Some(format!("{ns} ns")), ..line(name, duration(ns)) }
}

pub(super) fn sized(name: &str, size: u64) -> Line {
    Line { exact: Some(format!("{size} B")), ..line(name, bytes(size)) }
}

impl Line {
    pub(super) fn leading_to(self, target: Target) -> Line {
        Line { link: Some(Command::GoTo(target)), ..self }
    }
}

/// A list cut to `LISTED` lines, which says how many it leaves out.
pub(super) fn list(
    title: &str,
    total: usize,
    lines: impl Iterator<Item = Line>,
) -> Option<Section> {
    let mut lines: Vec<Line> = lines.take(LISTED).collect();
    if total > lines.len() {
        lines.push(line(&format!("and {} more", units::exact((total - lines.len()) as u64)), ""));
    }
    (total > 0).then(|| Section::List(title.into(), lines))
}

impl View {
    fn region_line(&self, region: RegionId, value: String) -> Line {
        let definition = self.definitions().region(region);
        Line { swatch: Some(self.palette.region(region).own), ..line(definition.label(), value) }
    }

    pub(super) fn load_summary(&self, lane: LaneId) -> String {
        let ns = self.load.outside_ns.get(lane.index()).copied().flatten().unwrap_or(0);
        let (name, median) = (self.definitions().lane_title(lane), duration(self.load.median_ns));
        format!(
            "{} spends {} of the visible time outside MPI; the median is {median}.",
            printable(&name),
            duration(ns)
        )
    }

    /// The first section is the summary that a tooltip shows.
    pub fn describe(&self, details: &Details) -> Description {
        let timed = match details {
            Details::Call(call) => self.describe_call(call),
            Details::Band(band) => self.describe_band(band),
            Details::Message(transfer) if transfer.message.is_transfer() => {
                self.describe_transfer(transfer)
            }
            Details::Message(message) => self.describe_message(message),
            Details::Collective(collective) => self.describe_collective(collective),
        };
        if self.is_graph() { self.describe_in_graph(details, timed) } else { timed }
    }

    /// One of the messages that a call posts or completes.
    fn message_line(&self, message: &Message, (lane, call): (LaneId, Call)) -> Line {
        let is_own = |end: &End| end.start.is_in(lane, call) || end.finish.is_in(lane, call);
        let (verb, peer, own) = match message.send.filter(is_own) {
            Some(send) => ("To", message.to, Some(send)),
            None => ("From", message.from, message.receive),
        };
        let (peer, tag) = (self.definitions().process_name(peer), message.tag);
        let name = match message.ns() {
            _ if message.is_transfer() => format!("{verb} {peer}, {}", message.kind.name()),
            None => format!("{verb} {peer}, tag {tag}, other end not recorded"),
            Some(_) if message.is_inferred => format!("{verb} {peer}, tag {tag}, a guess"),
            Some(_) => format!("{verb} {peer}, tag {tag}"),
        };
        let mut remark = printable(&self.comm_name(message.comm)).into_owned();
        if let Some(post) = own
            .map(|own| own.start.time)
            .filter(|&post| post < call.start && !message.is_transfer())
        {
            remark += &format!(", posted {} before", duration(call.start - post));
        }
        Line { remark, ..line(&name, bytes(message.bytes)) }.leading_to(Target::Message(*message))
    }

    fn describe_call(&self, details: &CallDetails) -> Description {
        let CallDetails {
            lane,
            call,
            callers,
            inside,
            messages,
            collectives,
            operations,
            unlisted,
            chain,
            ..
        } = details;
        let region = self.definitions().region(call.region);
        let own_ns =
            inside.iter().find(|(other, _)| *other == call.region).map_or(0, |(_, ns)| *ns);
        let mut facts = vec![timed("Duration", call.ns())];
        facts.extend((own_ns != call.ns()).then(|| timed("Exclusive", own_ns)));
        facts.extend([line("Start", instant(call.start, 1)), line("End", instant(call.end, 1))]);
        facts.extend((!region.source.is_empty()).then(|| line("Source", &region.source)));

        let message_line = |message: &Message| self.message_line(message, (*lane, *call));
        let collective_line = |collective: &Collective| {
            let name = format!("{} on {}", collective.op.name(), self.comm_name(collective.comm));
            let (comm, sequence, exit) =
                (collective.comm, collective.sequence, collective.members[0].end.finish);
            line(&name, counted(collective.members.len() as u64, "rank"))
                .leading_to(Target::Collective { comm, sequence, exit })
        };
        let links =
            collectives.iter().map(collective_line).chain(messages.iter().map(message_line));
        let operation_line = |band: &Band| {
            let name =
                format!("{} {}", band.kind.name(), self.definitions().files[band.subject as usize]);
            line(&name, if band.bytes == UNKNOWN_BYTES { String::new() } else { bytes(band.bytes) })
                .leading_to(Target::Band(*band))
        };
        // Of the receives that a call completes, the one that was sent last has held it up.
        let received = messages
            .iter()
            .filter(|message| message.receive.is_some_and(|end| end.finish.is_in(*lane, *call)));
        let sent_late = received
            .filter_map(|message| Some((message.send?.start.time - call.start, message)))
            .filter(|(ns, _)| *ns > 0 && chain.is_none());
        facts.extend(sent_late.max_by_key(|(ns, _)| *ns).map(|(ns, message)| {
            let text = format!(
                "{}, {} into this call",
                self.definitions().process_name(message.from),
                duration(ns)
            );
            line("Sent last", text).leading_to(Target::Message(*message))
        }));
        let (waiting, behind) =
            chain.as_ref().map(|chain| self.describe_chain(chain)).unwrap_or_default();
        facts.splice(1..1, waiting);
        let caller_line = |caller: &Call| {
            self.region_line(caller.region, duration(caller.ns()))
                .leading_to(Target::Call(*lane, *caller))
        };
        let inside_line = |&(region, ns): &(RegionId, i64)| Line {
            link: Some(Command::ToggleHighlight(region)),
            ..self.region_line(region, duration(ns))
        };
        let others = [
            list("Communication", collectives.len() + messages.len() + *unlisted as usize, links),
            list("Files", operations.len(), operations.iter().map(operation_line)),
            list("Called from", callers.len(), callers.iter().rev().map(caller_line)),
            list("Time inside", inside.len(), inside.iter().take(8).map(inside_line))
                .filter(|_| own_ns != call.ns()),
        ];
        let Line { swatch, name: title, .. } = self.region_line(call.region, String::new());
        let subtitle = printable(&self.definitions().lane_title(*lane)).into();
        let sections = [Section::Facts(String::new(), facts)]
            .into_iter()
            .chain(behind)
            .chain(others.into_iter().flatten());
        Description { swatch, title, subtitle, sections: sections.collect() }
    }

    /// The arguments, parameters and attributes of the selected call, and the other records in it.
    pub fn describe_records(&self) -> (Vec<Section>, Vec<Section>) {
        let records = match &self.records {
            Some(Ok(records)) => records.as_slice(),
            Some(Err(error)) => {
                let cause = line("Not read", error.to_string().replace('\n', " "));
                return (vec![Section::Facts("Attributes".into(), vec![cause])], Vec::new());
            }
            None => &[],
        };
        let (mut own, mut others) = (
            ["Arguments", "Parameters", "Attributes"].map(|title| (title, Vec::new())),
            Vec::new(),
        );
        let lines = |fields: &[(String, Value)]| {
            fields.iter().map(|(name, value)| field_line(name, value)).collect::<Vec<_>>()
        };
        for record in records {
            match &record.fields[..] {
                fields if record.ns.is_some() => own[0].1.extend(lines(fields)),
                [(_, name), (_, value)] if record.kind.starts_with("Parameter") => {
                    own[1].1.push(field_line(&name.to_string(), value))
                }
                _ if record.kind.ends_with("Enter") || record.kind.ends_with("Leave") => {}
                fields => {
                    let all = [lines(fields), lines(&record.attributes)].concat();
                    others.extend(
                        (!all.is_empty())
                            .then(|| Section::Facts(format!("{} record", record.kind), all)),
                    );
                    continue;
                }
            }
            own[2].1.extend(lines(&record.attributes).into_iter().take(LISTED));
        }
        own[1].1.truncate(LISTED);
        others.truncate(8);
        let present = own.into_iter().filter(|(_, lines)| !lines.is_empty());
        (present.map(|(title, lines)| Section::Facts(title.into(), lines)).collect(), others)
    }
}
