//! Every colour of the program.

use super::color::Color;
use crate::model::{Definitions, Group, Region, RegionId};

#[derive(Debug, PartialEq)]
pub(crate) struct Theme {
    pub is_dark: bool,
    /// Behind the lanes.
    pub canvas: Color,
    /// A lane where no call is open.
    pub lane: Color,
    pub panel: Color,
    /// Buttons, and rows under the pointer.
    pub raised: Color,
    pub rule: Color,
    pub text: Color,
    pub faint_text: Color,
    pub accent: Color,
    pub warning: Color,
    pub arrow: Color,
    pub marker: Color,
    /// The time of groups too small to get a part of a column.
    pub other_groups: Color,
}

const INK: Color = Color::hex(0x10171f);
const PAPER: Color = Color::hex(0xffffff);

/// The middle of a group's shades, and how far its names spread around it.
struct Family {
    lightness: f32,
    chroma: f32,
    hue: f32,
    hue_spread: f32,
}

impl Theme {
    pub const LIGHT: Theme = Theme {
        is_dark: false,
        canvas: PAPER,
        lane: Color::hex(0xf3f5f7),
        panel: Color::hex(0xf7f8fa),
        raised: Color::hex(0xe7eaee),
        rule: Color::hex(0xdadee4),
        text: Color::hex(0x1c2430),
        faint_text: Color::hex(0x5f6b7a),
        accent: Color::hex(0x1663d6),
        warning: Color::hex(0x9a5700),
        arrow: Color::hex(0x141a24),
        marker: Color::hex(0x5b2fc0),
        other_groups: Color::hex(0xb4bbc4),
    };

    pub const DARK: Theme = Theme {
        is_dark: true,
        canvas: Color::hex(0x14171c),
        lane: Color::hex(0x1c2027),
        panel: Color::hex(0x1b1f26),
        raised: Color::hex(0x2b313b),
        rule: Color::hex(0x303742),
        text: Color::hex(0xe3e7ed),
        faint_text: Color::hex(0x97a1b0),
        accent: Color::hex(0x6cb0ff),
        warning: Color::hex(0xf0b04c),
        arrow: Color::hex(0xf2f4f8),
        marker: Color::hex(0xcdb8ff),
        other_groups: Color::hex(0x59616d),
    };

    pub fn of(is_dark: bool) -> &'static Theme {
        if is_dark { &Theme::DARK } else { &Theme::LIGHT }
    }

    /// `name` picks among MPI's families, so that a trace of nothing but MPI can be read too.
    fn family(&self, group: Group, name: &str) -> Family {
        let has =
            |words: &str| words.split(' ').any(|word| name.to_ascii_lowercase().contains(word));
        // Lightness in the light and the dark theme, chroma, hue, and the spread of hues.
        let (light, dark, chroma, hue, hue_spread) = match group {
            Group::Application => (0.825, 0.47, 0.078, 196.0, 60.0),
            Group::Mpi if has("barrier bcast gather scatter alltoall reduce scan fence") => {
                (0.48, 0.48, 0.16, 4.0, 16.0)
            }
            Group::Mpi if name.is_empty() || has("recv wait probe test") => {
                (0.535, 0.535, 0.175, 29.0, 7.0)
            }
            Group::Mpi if has("send start put accumulate") => (0.73, 0.72, 0.145, 34.0, 7.0),
            Group::Mpi => (0.80, 0.42, 0.08, 16.0, 9.0),
            Group::Threading => (0.81, 0.48, 0.08, 295.0, 14.0),
            Group::ThreadWait => (0.82, 0.78, 0.13, 72.0, 6.0),
            Group::Io => (0.90, 0.84, 0.14, 104.0, 6.0),
            Group::Gpu => (0.78, 0.49, 0.125, 328.0, 10.0),
            Group::Tracer | Group::Outside => (0.80, 0.45, 0.01, 260.0, 0.0),
        };
        Family { lightness: if self.is_dark { dark } else { light }, chroma, hue, hue_spread }
    }

    pub fn group(&self, group: Group) -> Color {
        let Family { lightness, chroma, hue, .. } = self.family(group, "");
        if group == Group::Outside { self.lane } else { Color::oklch(lightness, chroma, hue) }
    }

    /// A name has the same shade in every trace and every release.
    pub fn region(&self, name: &str, group: Group) -> Color {
        let fnv = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        let hash = name.bytes().fold(0x811c_9dc5, fnv).wrapping_mul(0x9e37_79b1);
        let signed = |bits: u32| (bits & 0xFF) as f32 / 127.5 - 1.0;
        let Family { lightness, chroma, hue, hue_spread } = self.family(group, name);
        Color::oklch(
            lightness + 0.045 * signed(hash >> 16),
            chroma,
            hue + hue_spread * signed(hash >> 24),
        )
    }

    pub fn text_on(background: Color) -> Color {
        if background.contrast(PAPER) >= background.contrast(INK) { PAPER } else { INK }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Paint {
    pub fill: Color,
    pub text: Color,
    /// What it blends into where a column holds many regions of its group.
    pub group_fill: Color,
    pub group: Group,
}

/// The colours of one trace's regions.
pub(crate) struct Palette {
    pub theme: &'static Theme,
    pub highlight: Option<RegionId>,
    pub groups: [Color; Group::INSIDE.len()],
    regions: Vec<Paint>,
}

impl Palette {
    /// With a `highlight`, every other region fades.
    pub fn new(
        theme: &'static Theme,
        definitions: &Definitions,
        highlight: Option<RegionId>,
    ) -> Palette {
        let fade = |color: Color| {
            if highlight.is_some() { color.toward(theme.canvas, 200) } else { color }
        };
        let groups = Group::INSIDE.map(|group| fade(theme.group(group)));
        let paint = |(id, region): (u32, &Region)| {
            let fill = theme.region(&region.name, region.group);
            let group_fill = groups.get(region.group as usize).copied().unwrap_or(theme.lane);
            let (fill, text) = match highlight {
                Some(chosen) if chosen != RegionId(id) => (fade(fill), theme.faint_text),
                _ => (fill, Theme::text_on(fill)),
            };
            Paint { fill, text, group_fill, group: region.group }
        };
        let regions = (0..).zip(&definitions.regions).map(paint).collect();
        Palette { theme, highlight, groups, regions }
    }

    #[inline]
    pub fn region(&self, region: RegionId) -> Paint {
        self.regions[region.index()]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_readable_on_every_box_and_panel() {
        for theme in [&Theme::LIGHT, &Theme::DARK] {
            for (group, name) in
                Group::INSIDE.into_iter().flat_map(|g| (0..300).map(move |n| (g, n)))
            {
                let stem = ["region", "MPI_Send", "MPI_Wait", "MPI_Bcast"][name % 4];
                let fill = theme.region(&format!("{stem}_{name}"), group);
                assert!(fill.contrast(Theme::text_on(fill)) >= 4.5, "{group:?} {name}");
            }
            for text in [theme.text, theme.faint_text, theme.accent, theme.warning] {
                assert!(text.contrast(theme.panel) >= 4.5 && text.contrast(theme.canvas) >= 4.5);
            }
        }
    }
}
