//! What is said of the thing under the pointer.

use super::describe::{Description, Line, Section, line};
use super::hit::Hit;
use super::state::View;
use crate::engine::Details;
use crate::model::units::{self, counted, duration, percent, printable};
use crate::model::{Group, LaneId};

impl View {
    pub fn tooltip(&self, at: [f32; 2]) -> Option<Description> {
        let plain = |title: String| Description { title, ..Description::default() };
        let column = |title: &str| {
            let (shares, ns) = self.column_at(at).filter(|(shares, _)| !shares.is_empty())?;
            let share = |&(group, share): &(Group, f64)| Line {
                swatch: Some(self.theme().group(group)),
                ..line(group.name(), percent(share))
            };
            Some(Section::List(
                format!("{title} {}", self.length(ns)),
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
                ..plain(self.moment(time, self.camera.whole().ns as i64 / 1000))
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
            Hit::Counter(lanes) => {
                let counter = &self.definitions().counters[self.layers.counter?.index()];
                let (level, ns) = self.layers.level_at(lanes, self.axis().time(at[0].into()))?;
                let value = |name, value: f32| {
                    line(name, units::quantity(value.into(), &counter.shown_unit()))
                };
                let (first, is_one) =
                    (self.definitions().lane_title(lanes.first()), lanes.len() == 1);
                let facts = match level.mean == level.max {
                    true => vec![value("Value", level.max)],
                    false => vec![
                        value("Highest", level.max),
                        value("Mean", level.mean),
                        line("Over", duration(ns)),
                    ],
                };
                Description {
                    subtitle: printable(&if is_one {
                        first
                    } else {
                        format!("{} from {first}", counted(lanes.len() as u64, "lane"))
                    })
                    .into(),
                    sections: vec![Section::Facts(String::new(), facts)],
                    ..plain(printable(&counter.name).into())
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
