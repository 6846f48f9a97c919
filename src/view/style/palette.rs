//! The colours of one trace's regions.

use super::color::Color;
use super::theme::Theme;
use crate::analysis::Regions;
use crate::model::{Definitions, Group, RegionId};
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
}

impl Palette {
    /// Makes a palette in which, if some regions are `highlighted`, all the others fade.
    pub fn new(
        theme: &'static Theme,
        definitions: &Definitions,
        chosen: &ChosenColors,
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

        let mut regions = Vec::with_capacity(definitions.regions.len());
        for (id, region) in definitions.regions.iter().enumerate() {
            let chosen = chosen.get(&region.name).and_then(|text| Color::parse(text));
            let unfaded =
                chosen.unwrap_or_else(|| theme.region_with_role(&region.name, region.role));
            regions.push(Paint {
                fill: if is_faded(id) { fade(unfaded) } else { unfaded },
                text: if is_faded(id) { theme.faint_text } else { Theme::text_on(unfaded) },
                group_fill: groups.get(region.group as usize).copied().unwrap_or(theme.lane),
                group: region.group,
                unfaded,
            });
        }
        Palette { theme, groups, regions }
    }

    #[inline]
    pub fn region(&self, region: RegionId) -> Paint {
        self.regions[region.index()]
    }
}
