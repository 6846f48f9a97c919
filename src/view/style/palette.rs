//! The colours of one trace's regions.

use super::color::Color;
use super::distinct::distinct_colors;
use super::theme::Theme;
use crate::analysis::Regions;
use crate::engine::RowSource;
use crate::model::{Definitions, Group, LaneId, Region, RegionId};
use std::collections::BTreeMap;

/// The colours that the user has chosen, as `#rrggbb` by the name of the region.
pub(crate) type ChosenColors = BTreeMap<String, String>;

/// How far a region that is not highlighted fades into the canvas, of 256.
const FADE_WEIGHT: u32 = 200;

/// The colours of one region.
#[derive(Clone, Copy)]
pub(crate) struct Paint {
    pub fill: Color,
    pub text: Color,
    /// What it blends into where a column holds many regions of its group.
    pub group_fill: Color,
    pub group: Group,
    /// Its fill when no search or filter fades it.
    pub unfaded: Color,
}

pub(crate) struct Palette {
    pub theme: &'static Theme,
    pub groups: [Color; Group::INSIDE.len()],
    regions: Vec<Paint>,
    /// For each lane, whether it computes between its calls.
    computes: Vec<bool>,
    /// Whether the tracer wraps each thread in a region.
    has_wrapper: bool,
}

impl Palette {
    /// Makes a palette in which, if some regions are `highlighted`, all the others fade. The colours
    /// of the `largest` regions are kept apart.
    pub fn new(
        theme: &'static Theme,
        definitions: &Definitions,
        chosen: &ChosenColors,
        largest: &[Region],
        highlighted: Option<&Regions>,
    ) -> Palette {
        let fade = |color: Color| color.blend(theme.canvas, FADE_WEIGHT);
        let is_faded = |id: usize| highlighted.is_some_and(|highlighted| !highlighted[id]);

        // A group fades if any of its regions does. The last entry is for `Group::Outside`.
        let mut is_group_faded = [false; Group::INSIDE.len() + 1];
        for (id, region) in definitions.regions.iter().enumerate() {
            is_group_faded[region.group as usize] |= is_faded(id);
        }
        let groups = Group::INSIDE.map(|group| {
            let color = theme.group(group);
            if is_group_faded[group as usize] { fade(color) } else { color }
        });

        let ranks_compute = definitions.computes_between_calls();
        let distinct = distinct_colors(theme, largest, ranks_compute);
        let own_color = |region: &Region| match distinct.get(region.name.as_str()) {
            _ if region.is_wrapper || region.group == Group::Outside => {
                theme.group(Group::Application)
            }
            Some(&color) => color,
            None => theme.region_with_role(&region.name, region.role),
        };
        let mut regions = Vec::with_capacity(definitions.regions.len());
        for (id, region) in definitions.regions.iter().enumerate() {
            let chosen = chosen.get(&region.name).and_then(|text| Color::parse(text));
            let unfaded = chosen.unwrap_or_else(|| own_color(region));
            regions.push(Paint {
                fill: if is_faded(id) { fade(unfaded) } else { unfaded },
                text: if is_faded(id) { theme.faint_text } else { Theme::text_on(unfaded) },
                group_fill: groups.get(region.group as usize).copied().unwrap_or(theme.lane),
                group: region.group,
                unfaded,
            });
        }
        let computes = |lane| ranks_compute && definitions.main_thread(lane) == lane;
        let computes = definitions.drawn_lanes().iter().map(computes).collect();
        let has_wrapper = definitions.regions.iter().any(|region| region.is_wrapper);
        Palette { theme, groups, regions, computes, has_wrapper }
    }

    /// Returns the row of a lane's tiles in which a gap between calls is computation, if it has one.
    pub fn computation_row(&self, source: RowSource) -> Option<usize> {
        match source {
            RowSource::Nested { lane, depth_page: 0 } if self.computes(lane) => {
                Some(self.has_wrapper.into())
            }
            RowSource::Innermost(lane) if self.computes(lane) && !self.has_wrapper => Some(0),
            _ => None,
        }
    }

    fn computes(&self, lane: LaneId) -> bool {
        self.computes.get(lane.index()) == Some(&true)
    }

    /// Returns the colour of a row where it has no call.
    pub fn ground(&self, source: RowSource, row: usize) -> Color {
        let is_computation = self.computation_row(source) == Some(row);
        if is_computation { self.region(RegionId::OUTSIDE).fill } else { self.theme.lane }
    }

    /// Returns the paint of a wrapper, which looks like computation only where it is that.
    pub fn wrapper(&self, source: RowSource, region: RegionId) -> Paint {
        match source {
            RowSource::Innermost(lane) if self.computes(lane) => self.region(region),
            _ => Paint {
                fill: self.theme.raised,
                text: self.theme.faint_text,
                ..self.region(region)
            },
        }
    }

    #[inline]
    pub fn region(&self, region: RegionId) -> Paint {
        self.regions[region.index()]
    }
}
