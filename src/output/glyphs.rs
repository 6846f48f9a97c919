//! Draws text, from a cache of rasterised glyphs.

use super::canvas::Canvas;
use crate::view::font::{self, FONT};
use crate::view::{Color, Rect};
use ab_glyph::{Font, point};
use rustc_hash::FxHashMap;

/// A glyph is rasterised at this many positions within a pixel, which keeps small text evenly spaced.
const PHASES: f32 = 3.0;
/// The height of the font's capitals, at size 1.
const CAP_HEIGHT: f32 = 0.727;

#[derive(Default)]
struct Glyph {
    /// From the pen's position on the baseline.
    rect: Rect,
    coverage: Vec<u8>,
}

#[derive(Default)]
pub(super) struct Glyphs(FxHashMap<(char, u32, u8), Glyph>);

fn rasterise(c: char, size: f32, offset: f32) -> Glyph {
    let scale = size * FONT.height_unscaled() / FONT.units_per_em().unwrap_or(1.0);
    let Some(outline) =
        FONT.outline_glyph(FONT.glyph_id(c).with_scale_and_position(scale, point(offset, 0.0)))
    else {
        return Glyph::default();
    };
    let bounds = outline.px_bounds();
    let rect = Rect::new(
        [bounds.min.x as i32, bounds.max.x as i32],
        [bounds.min.y as i32, bounds.max.y as i32],
    );
    let mut coverage = vec![0; (rect.width() * rect.height()) as usize];
    // Blending happens in gamma space, where thin strokes would otherwise look too light.
    outline.draw(|x, y, covered| {
        coverage[(y * rect.width() as u32 + x) as usize] =
            (covered.min(1.0).powf(0.82) * 255.0) as u8
    });
    Glyph { rect, coverage }
}

impl Glyphs {
    pub fn draw(
        &mut self,
        canvas: &mut Canvas,
        [mut x, y]: [f32; 2],
        size: f32,
        text: &str,
        color: Color,
    ) {
        let baseline = (y + size * CAP_HEIGHT / 2.0).round() as i32;
        for c in text.chars() {
            let steps = (x * PHASES + 0.5) as i32;
            let (left, phase) = (steps / PHASES as i32, (steps % PHASES as i32) as u8);
            let key = (c, size.to_bits(), phase);
            let Glyph { rect, coverage } =
                self.0.entry(key).or_insert_with(|| rasterise(c, size, f32::from(phase) / PHASES));
            let rect = Rect::new(rect.xs().map(|x| x + left), rect.ys().map(|y| y + baseline));
            canvas.mask(rect, coverage, color);
            x += font::advance(c) * size;
        }
    }
}
