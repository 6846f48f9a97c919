//! The range of colours that each group of regions draws from.

use super::color::Color;
use crate::model::{Group, RegionRole};

// Words in the names of MPI functions. Each kind has its own range, so that a trace of nothing but
// MPI can be read too.
const COLLECTIVE_WORDS: &[&str] =
    &["barrier", "bcast", "gather", "scatter", "alltoall", "reduce", "scan", "fence"];
const WAITING_WORDS: &[&str] = &["recv", "wait", "probe", "test", "lock", "win_complete"];
const SENDING_WORDS: &[&str] = &["send", "start", "put", "accumulate"];

/// How far the lightness of a region may be from the middle of its range.
const LIGHTNESS_SPREAD: f32 = 0.045;

/// A range of colours in OKLCH.
#[derive(Clone, Copy)]
pub(super) struct ColorRange {
    /// The lightness in the light theme.
    light: f32,
    /// The lightness in the dark theme.
    dark: f32,
    chroma: f32,
    hue: f32,
    /// How far the hue of a region may be from `hue`, in degrees.
    hue_spread: f32,
}

impl ColorRange {
    /// Returns the range for a region, or for the group as a whole if `name` is empty.
    pub fn of(group: Group, name: &str) -> ColorRange {
        match group {
            Group::Application => {
                ColorRange { light: 0.825, dark: 0.47, chroma: 0.078, hue: 196.0, hue_spread: 60.0 }
            }
            Group::Mpi => ColorRange::of_mpi_function(name),
            Group::Threading => {
                ColorRange { light: 0.81, dark: 0.48, chroma: 0.08, hue: 295.0, hue_spread: 14.0 }
            }
            Group::ThreadWait => {
                ColorRange { light: 0.82, dark: 0.78, chroma: 0.13, hue: 72.0, hue_spread: 6.0 }
            }
            Group::Io => {
                ColorRange { light: 0.90, dark: 0.84, chroma: 0.14, hue: 104.0, hue_spread: 6.0 }
            }
            Group::Gpu => {
                ColorRange { light: 0.78, dark: 0.49, chroma: 0.125, hue: 328.0, hue_spread: 10.0 }
            }
            Group::Tracer | Group::Outside => {
                ColorRange { light: 0.80, dark: 0.45, chroma: 0.01, hue: 260.0, hue_spread: 0.0 }
            }
        }
    }

    fn of_mpi_function(name: &str) -> ColorRange {
        let has_any =
            |words: &[&str]| words.iter().any(|word| name.to_ascii_lowercase().contains(word));
        // The purple end of the collectives would be too near the other kernels.
        let is_kernel = name.contains("Kernel");
        if has_any(COLLECTIVE_WORDS) && !is_kernel {
            ColorRange { light: 0.48, dark: 0.48, chroma: 0.16, hue: 4.0, hue_spread: 16.0 }
        } else if name.is_empty() || is_kernel || has_any(WAITING_WORDS) {
            ColorRange { light: 0.535, dark: 0.535, chroma: 0.175, hue: 29.0, hue_spread: 7.0 }
        } else if has_any(SENDING_WORDS) || name == "MPI_Get" {
            ColorRange { light: 0.73, dark: 0.72, chroma: 0.145, hue: 34.0, hue_spread: 7.0 }
        } else {
            ColorRange { light: 0.80, dark: 0.42, chroma: 0.08, hue: 16.0, hue_spread: 9.0 }
        }
    }

    /// Moves the range to blue against orange, which survives every common colour blindness.
    pub fn for_color_blind(self, group: Group) -> ColorRange {
        match group {
            Group::Application => ColorRange { hue: 245.0, hue_spread: 16.0, ..self },
            Group::Mpi => ColorRange {
                light: self.light + 0.06,
                dark: self.dark + 0.1,
                hue: 52.0 + (self.hue - 20.0) / 2.0,
                hue_spread: 4.0,
                ..self
            },
            Group::Threading => {
                ColorRange { light: 0.62, dark: 0.80, hue: 275.0, hue_spread: 6.0, ..self }
            }
            Group::ThreadWait => {
                ColorRange { light: 0.93, dark: 0.92, hue: 102.0, hue_spread: 3.0, ..self }
            }
            Group::Io => {
                ColorRange { light: 0.45, dark: 0.33, hue: 170.0, hue_spread: 4.0, ..self }
            }
            Group::Gpu => {
                ColorRange { light: 0.40, dark: 0.66, hue: 310.0, hue_spread: 6.0, ..self }
            }
            Group::Tracer | Group::Outside => self,
        }
    }

    /// Returns the range of a role that must be told apart from the rest of its group. Copies are
    /// blue and the host's calls pale, beside the kernels, for any eyes.
    pub fn of_role(role: RegionRole) -> Option<ColorRange> {
        use RegionRole::*;
        let range =
            |light, dark, chroma, hue| ColorRange { light, dark, chroma, hue, hue_spread: 8.0 };
        match role {
            GpuCopy => Some(range(0.50, 0.78, 0.13, 258.0)),
            GpuLaunch | GpuMemoryCall | Gpu => Some(range(0.89, 0.39, 0.045, 320.0)),
            DataLoading => Some(range(0.90, 0.84, 0.14, 104.0)),
            Step => Some(range(0.88, 0.38, 0.02, 230.0)),
            _ => None,
        }
    }

    fn lightness(self, is_dark: bool) -> f32 {
        if is_dark { self.dark } else { self.light }
    }

    pub fn middle(self, is_dark: bool) -> Color {
        Color::oklch(self.lightness(is_dark), self.chroma, self.hue)
    }

    /// Returns colours on a grid that is wider than the range, but still has its hue.
    pub fn wide_grid(self, group: Group, is_dark: bool, keeps_hue: bool) -> Vec<Color> {
        const STEPS: [f32; 7] = [-1.0, -0.67, -0.33, 0.0, 0.33, 0.67, 1.0];
        // The middle of the lightness, and how far it and the hue may be from their middles.
        let (lightness, lightness_spread, hue_spread) = match group {
            Group::Mpi => (0.62, 0.24, 28.0),
            Group::Application if is_dark => (0.55, 0.18, 66.0),
            Group::Application => (0.75, 0.16, 66.0),
            _ => (self.lightness(is_dark).clamp(0.52, 0.76), 0.16, 16.0),
        };
        let hue_spread = if keeps_hue { self.hue_spread } else { hue_spread };
        let hue = if group == Group::Mpi && !keeps_hue { 17.0 } else { self.hue };
        let mut colors = Vec::new();
        for lighter in STEPS {
            for turn in STEPS {
                colors.extend([0.6, 1.0, 1.4].map(|strength| {
                    let chroma = (self.chroma * strength).min(0.19);
                    Color::oklch(
                        lightness + lighter * lightness_spread,
                        chroma,
                        hue + turn * hue_spread,
                    )
                }));
            }
        }
        colors
    }

    /// Picks a colour by the hash of a name.
    pub fn pick(self, name: &str, is_dark: bool) -> Color {
        let [hue_byte, lightness_byte, ..] = hash_name(name).to_be_bytes();
        let from_minus_one_to_one = |byte: u8| f32::from(byte) / 127.5 - 1.0;
        Color::oklch(
            self.lightness(is_dark) + LIGHTNESS_SPREAD * from_minus_one_to_one(lightness_byte),
            self.chroma,
            self.hue + self.hue_spread * from_minus_one_to_one(hue_byte),
        )
    }
}

/// Returns the FNV-1a hash, mixed into the high bits by Fibonacci hashing.
fn hash_name(name: &str) -> u32 {
    const FNV_OFFSET_BASIS: u32 = 0x811c_9dc5;
    const FNV_PRIME: u32 = 0x0100_0193;
    const GOLDEN_RATIO: u32 = 0x9e37_79b1;
    let mut hash = FNV_OFFSET_BASIS;
    for byte in name.bytes() {
        hash = (hash ^ u32::from(byte)).wrapping_mul(FNV_PRIME);
    }
    hash.wrapping_mul(GOLDEN_RATIO)
}
