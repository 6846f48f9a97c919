//! Tooltips and the details panel, as plain text with links. The window only lays them out.

use super::color::Color;
use super::command::Command;
use super::font;
use super::hit::Hit;
use super::state::View;
use crate::engine::{CallDetails, Details, MessageDetails, Target};
use crate::model::units::{self, bytes, counted, duration, instant, percent, printable};
use crate::model::{Call, Collective, End, Group, LaneId, Message, Record, RegionId, Site};

/// How many entries of a list are shown.
const LISTED: usize = 40;

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Line {
    pub swatch: Option<Color>,
    pub name: String,
    pub value: String,
    /// The unrounded value, to copy.
    pub exact: Option<String>,
    pub link: Option<Command>,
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

fn line(name: &str, value: impl AsRef<str>) -> Line {
    Line {
        name: printable(name).into(),
        value: printable(value.as_ref()).into(),
        ..Line::default()
    }
}

fn timed(name: &str, ns: i64) -> Line {
    Line { exact: Some(format!("{ns} ns")), ..line(name, duration(ns)) }
}

fn sized(name: &str, size: u64) -> Line {
    Line { exact: Some(format!("{size} B")), ..line(name, bytes(size)) }
}

impl Line {
    fn leading_to(self, target: Target) -> Line {
        Line { link: Some(Command::GoTo(target)), ..self }
    }
}

/// A list cut to `LISTED` lines, which says how many it leaves out.
fn list(title: &str, total: usize, lines: impl Iterator<Item = Line>) -> Option<Section> {
    let mut lines: Vec<Line> = lines.take(LISTED).collect();
    if total > lines.len() {
        lines.push(line(&format!("and {} more", units::exact((total - lines.len()) as u64)), ""));
    }
    (total > 0).then(|| Section::List(title.into(), lines))
}

impl View {
    fn region_line(&self, region: RegionId, value: String) -> Line {
        let definition = self.definitions().region(region);
        Line {
            swatch: Some(self.theme().region(&definition.name, definition.group)),
            ..line(&definition.name, value)
        }
    }

    fn process_at(&self, site: Site) -> &str {
        self.definitions().process_name(self.definitions().lane(site.lane).rank)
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
        match details {
            Details::Call(call) => self.describe_call(call),
            Details::Message(message) => self.describe_message(message),
            Details::Collective(collective) => self.describe_collective(collective),
        }
    }

    fn describe_call(&self, details: &CallDetails) -> Description {
        let CallDetails { lane, call, callers, inside, messages, collectives, unlisted } = details;
        let region = self.definitions().region(call.region);
        let own_ns =
            inside.iter().find(|(other, _)| *other == call.region).map_or(0, |(_, ns)| *ns);
        let mut facts = vec![timed("Duration", call.ns())];
        facts.extend((own_ns != call.ns()).then(|| timed("Exclusive", own_ns)));
        facts.extend([line("Start", instant(call.start, 1)), line("End", instant(call.end, 1))]);
        facts.extend((!region.source.is_empty()).then(|| line("Source", &region.source)));

        let message_line = |message: &Message| {
            let is_own = |end: Option<End>| {
                end.is_some_and(|end| {
                    end.start.is_in(*lane, *call) || end.finish.is_in(*lane, *call)
                })
            };
            let (verb, peer) =
                if is_own(message.send) { ("To", message.to) } else { ("From", message.from) };
            let missing = if message.ns().is_none() { ", other end not recorded" } else { "" };
            let name = format!(
                "{verb} {}, tag {}{missing}",
                self.definitions().process_name(peer),
                message.tag
            );
            line(&name, bytes(message.bytes)).leading_to(Target::Message(*message))
        };
        let collective_line = |collective: &Collective| {
            let name = format!(
                "{} on {}",
                collective.op.name(),
                self.definitions().comm(collective.comm).name
            );
            let (comm, sequence, exit) =
                (collective.comm, collective.sequence, collective.members[0].end.finish);
            line(&name, counted(collective.members.len() as u64, "rank"))
                .leading_to(Target::Collective { comm, sequence, exit })
        };
        let links =
            collectives.iter().map(collective_line).chain(messages.iter().map(message_line));
        let caller_line = |caller: &Call| {
            self.region_line(caller.region, duration(caller.ns()))
                .leading_to(Target::Call(*lane, *caller))
        };
        let inside_line = |&(region, ns): &(RegionId, i64)| Line {
            link: Some(Command::ToggleHighlight(region)),
            ..self.region_line(region, duration(ns))
        };
        let sections = [
            Some(Section::Facts(String::new(), facts)),
            list("Communication", collectives.len() + messages.len() + *unlisted as usize, links),
            list("Called from", callers.len(), callers.iter().rev().map(caller_line)),
            list("Time inside", inside.len(), inside.iter().take(8).map(inside_line))
                .filter(|_| own_ns != call.ns()),
        ];
        let Line { swatch, name: title, .. } = self.region_line(call.region, String::new());
        let subtitle = printable(&self.definitions().lane_title(*lane)).into();
        Description { swatch, title, subtitle, sections: sections.into_iter().flatten().collect() }
    }

    fn describe_message(&self, MessageDetails { message, calls }: &MessageDetails) -> Description {
        let definitions = self.definitions();
        let mut facts = vec![sized("Size", message.bytes), line("Tag", message.tag.to_string())];
        facts.push(line("Communicator", &definitions.comm(message.comm).name));
        match message.ns() {
            Some(ns @ ..0) => {
                facts.push(line("Duration", format!("{}: the clocks disagree", duration(ns))))
            }
            Some(ns) => facts.push(timed("Duration", ns)),
            None if message.send.is_some() => facts.push(line("Receive", "not recorded")),
            None => facts.push(line("Send", "not recorded")),
        }
        let rate = |ns: i64| {
            line("Rate", format!("{}/s", bytes((message.bytes as f64 * 1e9 / ns as f64) as u64)))
        };
        facts.extend(message.ns().filter(|&ns| ns > 0).map(rate));

        let sites = message.sites();
        let end = |title: &str, names: [&str; 2], first: usize| {
            let lane = definitions.lane_title(sites[first].lane);
            let mut lines = vec![line("On", lane)];
            // A blocking call starts and finishes in one place.
            let skipped =
                (sites[first] == sites[first + 1]).then_some(if first == 0 { 1 } else { 2 });
            for position in (first..first + 2).filter(|&position| Some(position) != skipped) {
                let site = sites[position];
                lines.push(line(names[position - first], instant(site.time, 1)));
                let name = |call: Call| line("in", &definitions.region(call.region).name);
                lines.extend(
                    calls[position]
                        .map(|call| name(call).leading_to(Target::Call(site.lane, call))),
                );
            }
            Section::Facts(title.into(), lines)
        };
        let mut sections = vec![Section::Facts(String::new(), facts)];
        sections.extend(message.send.map(|_| end("Sender", ["Sent", "Completed"], 0)));
        sections.extend(message.receive.map(|_| end("Receiver", ["Posted", "Received"], 2)));
        let [from, to] =
            [message.from, message.to].map(|rank| printable(definitions.process_name(rank)));
        Description {
            swatch: None,
            title: "Message".into(),
            subtitle: format!("{from} → {to}"),
            sections,
        }
    }

    fn describe_collective(&self, collective: &Collective) -> Description {
        let definitions = self.definitions();
        let ((start, end), members) = (collective.times(), &collective.members);
        let size = definitions.comm_size(collective.comm);
        let recorded =
            if members.len() < size { format!(" of {size} recorded") } else { String::new() };
        let mut facts = vec![
            line("Members", format!("{}{recorded}", members.len())),
            timed("Duration", end - start),
        ];
        let root = collective.root_member(definitions).map(|member| member.end.start);
        facts.extend(
            root.map(|site| {
                line("Root", self.process_at(site)).leading_to(Target::CallAround(site))
            }),
        );
        if let Some(last) =
            collective.last_to_arrive().map(|m| m.end.start).filter(|_| members.len() > 1)
        {
            let text = format!(
                "{}, {} after the first",
                self.process_at(last),
                duration(last.time - start)
            );
            facts.push(line("Came last", text).leading_to(Target::CallAround(last)));
        }
        facts.push(line("Start", instant(start, 1)));
        facts.push(sized(
            "Sent by all",
            members.iter().fold(0, |sum, member| member.bytes_sent.saturating_add(sum)),
        ));

        let mut arrivals: Vec<Site> = members.iter().map(|member| member.end.start).collect();
        let latest_first = |site: &Site| (std::cmp::Reverse(site.time), site.lane);
        arrivals.select_nth_unstable_by_key(LISTED.min(members.len() - 1), latest_first);
        arrivals.truncate(LISTED);
        arrivals.sort_by_key(latest_first);
        let arrival = |site: Site| {
            line(self.process_at(site), format!("+{}", duration(site.time - start)))
                .leading_to(Target::CallAround(site))
        };
        let arrivals =
            list("Arrivals, latest first", members.len(), arrivals.into_iter().map(arrival));
        Description {
            swatch: Some(self.theme().marker),
            title: format!("Collective {}", collective.op.name()),
            subtitle: format!(
                "Number {} on {}",
                collective.sequence + 1,
                printable(&definitions.comm(collective.comm).name)
            ),
            sections: [Some(Section::Facts(String::new(), facts)), arrivals]
                .into_iter()
                .flatten()
                .collect(),
        }
    }

    /// The attributes of the selected call, and the other records in it.
    pub fn describe_records(&self) -> (Option<Section>, Vec<Section>) {
        let records = match &self.records {
            Some(Ok(records)) => records.as_slice(),
            Some(Err(error)) => {
                let cause = line("Not read", error.to_string().replace('\n', " "));
                return (Some(Section::Facts("Attributes".into(), vec![cause])), Vec::new());
            }
            None => &[],
        };
        let pairs = |pairs: &[(String, String)]| {
            pairs.iter().map(|(name, value)| line(name, value)).collect::<Vec<_>>()
        };
        let is_edge =
            |record: &&Record| record.kind.ends_with("Enter") || record.kind.ends_with("Leave");
        let attributes: Vec<Line> =
            records.iter().filter(is_edge).flat_map(|r| pairs(&r.attributes)).collect();
        let others = records
            .iter()
            .filter(|record| !is_edge(record) && record.fields.len() + record.attributes.len() > 0);
        let section = |record: &Record| {
            Section::Facts(
                format!("{} record", record.kind),
                [pairs(&record.fields), pairs(&record.attributes)].concat(),
            )
        };
        let attributes =
            (!attributes.is_empty()).then(|| Section::Facts("Attributes".into(), attributes));
        (attributes, others.take(8).map(section).collect())
    }

    pub fn tooltip(&self, at: [f32; 2]) -> Option<Description> {
        let plain = |title: String| Description { title, ..Description::default() };
        let column = |title: &str| {
            let (shares, ns) = self.column_at(at).filter(|(shares, _)| !shares.is_empty())?;
            let share = |&(group, share): &(Group, f64)| Line {
                swatch: Some(self.theme().group(group)),
                ..line(group.name(), percent(share))
            };
            Some(Section::List(
                format!("{title} {}", duration(ns)),
                shares.iter().map(share).collect(),
            ))
        };
        Some(match self.hit(at) {
            Hit::Button(_, tip) => Description { subtitle: tip, ..Description::default() },
            Hit::Load(lane) => {
                Description { subtitle: self.load_summary(lane), ..Description::default() }
            }
            Hit::Overview(time) => Description {
                sections: column("All lanes, in").into_iter().collect(),
                ..plain(instant(time, self.camera.whole().ns as i64 / 1000))
            },
            Hit::Merged(lanes, _) => {
                let name = |lane: u32| {
                    printable(&self.definitions().lane_title(LaneId(lane))).into_owned()
                };
                let (first, last) = (name(lanes.start), name(lanes.end - 1));
                Description {
                    subtitle: format!("{}. Click to open.", counted(lanes.len() as u64, "lane")),
                    sections: column("In these").into_iter().collect(),
                    ..plain(if lanes.len() == 1 { first } else { format!("{first} to {last}") })
                }
            }
            Hit::Thing(_) => {
                let hovered = self.hovered.as_ref()?;
                let mut description = self.describe(hovered);
                description.sections.truncate(1);
                if let Some(Section::Facts(_, facts)) = description.sections.first_mut() {
                    facts.iter_mut().for_each(|fact| fact.exact = None);
                }
                if let Details::Call(details) = hovered {
                    if let Some(Section::Facts(_, facts)) = description.sections.first_mut() {
                        facts.retain(|fact| fact.name != "End" && fact.name != "Source");
                        let messages = details.messages.len() as u64 + details.unlisted;
                        facts.extend(
                            (messages > 0).then(|| line("Messages", units::exact(messages))),
                        );
                    }
                    let is_one_of_many = (details.call.ns() as f64) < self.axis().ns_per_px;
                    description.sections.extend(column("Around it, in").filter(|_| is_one_of_many));
                }
                description
            }
            Hit::Nothing | Hit::Ruler | Hit::Scrollbar => return None,
        })
    }
}
