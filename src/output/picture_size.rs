//! The size of a picture: in pixels, or in millimetres for print.

use super::files::write_file;
use super::pdf::write_pdf;
use super::raster::write_png;
use super::svg::write_svg;
use crate::model::Result;
use crate::view::Scene;
use std::ops::RangeInclusive;
use std::path::Path;
use std::str::FromStr;

/// A printed point of the layout is 1/120 inch, which makes the labels 7 pt.
const POINTS_PER_MILLIMETRE: f32 = 120.0 / 25.4;
/// That gives 360 pixels to the inch.
const PRINTED_PX_PER_POINT: u32 = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PictureSize {
    Pixels([u32; 2]),
    Millimetres([f32; 2]),
}

impl PictureSize {
    /// The limits of the width and the height.
    pub const PIXELS: [RangeInclusive<u32>; 2] = [320..=16_384, 200..=16_384];
    pub const MILLIMETRES: [RangeInclusive<f32>; 2] = [60.0..=600.0, 30.0..=600.0];

    pub fn pixels(self) -> [u32; 2] {
        match self {
            PictureSize::Pixels(size) => size,
            PictureSize::Millimetres(size) => size.map(|side| {
                (side * POINTS_PER_MILLIMETRE * PRINTED_PX_PER_POINT as f32).round() as u32
            }),
        }
    }

    /// Returns the pixels to a point. A large picture is the same picture, sharper, so that its text
    /// stays readable.
    pub fn scale(self) -> u32 {
        match self {
            PictureSize::Pixels([width, height]) => (width / 1600).min(height / 800).max(1),
            PictureSize::Millimetres(_) => PRINTED_PX_PER_POINT,
        }
    }

    /// Writes a scene of this size as SVG or PDF if the file's name says so, and otherwise as PNG.
    pub fn write(self, scene: &Scene, file: &Path) -> Result<()> {
        let millimetres = match self {
            PictureSize::Pixels(_) => None,
            PictureSize::Millimetres([width, _]) => Some(width),
        };
        let extension = file.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        write_file(file, |out| match &*extension {
            "svg" => Ok(write_svg(scene, millimetres, out)?),
            "pdf" => Ok(write_pdf(scene, millimetres, out)?),
            _ => Ok(write_png(scene, millimetres, out)?),
        })
    }
}

impl FromStr for PictureSize {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<PictureSize, &'static str> {
        let size = match text.strip_suffix("mm") {
            Some(numbers) => {
                let numbers = numbers.replace("mm", "").replace(',', ".");
                sides(&numbers, PictureSize::MILLIMETRES).map(PictureSize::Millimetres)
            }
            None => sides(text, PictureSize::PIXELS).map(PictureSize::Pixels),
        };
        size.ok_or("write WIDTHxHEIGHT, from 320x200 to 16384x16384, or from 60x30mm to 600x600mm")
    }
}

fn sides<T: FromStr + PartialOrd>(text: &str, limits: [RangeInclusive<T>; 2]) -> Option<[T; 2]> {
    let (width, height) = text.split_once(['x', 'X', '×'])?;
    let side = |text: &str, limit: &RangeInclusive<T>| {
        text.trim().parse().ok().filter(|side| limit.contains(side))
    };
    Some([side(width, &limits[0])?, side(height, &limits[1])?])
}
