//! Draws the shapes of a scene with PDF's operators, in the scene's own pixels.

use super::font::{FONT_NAME, FontSubset};
use crate::output::vector::{self, Block, HALF_CAP_HEIGHT};
use crate::view::{Color, OPAQUE, Point, Rect, Scene, Shape};
use pdf_writer::types::LineCapStyle;
use pdf_writer::{Content, Name, Str};
use std::collections::BTreeSet;

pub(super) struct Page {
    pub content: Content,
    pub font: FontSubset,
    /// Those that are used. Each needs a resource of the name `alpha_name`.
    pub alphas: BTreeSet<u32>,
    size: [i32; 2],
}

pub(super) fn alpha_name(alpha: u32) -> String {
    format!("A{alpha}")
}

impl Page {
    pub fn draw(scene: &Scene, points_per_px: f32) -> Page {
        let size = scene.size;
        let mut page = Page {
            content: Content::new(),
            font: FontSubset::new(),
            alphas: BTreeSet::new(),
            size,
        };
        // PDF's y runs upwards.
        let top = size[1] as f32 * points_per_px;
        page.content.transform([points_per_px, 0.0, 0.0, -points_per_px, 0.0, top]);
        page.content.save_state();
        for shape in &scene.shapes {
            page.add(shape);
        }
        page.content.restore_state();
        page
    }

    fn add(&mut self, shape: &Shape) {
        match *shape {
            Shape::Clip(rect) => {
                self.content.restore_state().save_state();
                self.outline_rect(if rect.is_empty() { Rect::default() } else { rect });
                self.content.clip_nonzero().end_path();
            }
            Shape::Fill { rect, color, alpha } => {
                self.fill(color, alpha, |page| page.outline_rect(rect))
            }
            Shape::Title(_) => {}
            Shape::Bars { rect, ref bars, ref columns } => {
                self.blocks(rect, vector::blocks_of_bars(rect, bars, columns))
            }
            Shape::Image { rect, ref pixels } => {
                self.blocks(rect, vector::blocks_of_image(rect, pixels))
            }
            Shape::Hatch { rect, color, period, .. } => {
                self.hatch(rect, color, period, |page| page.outline_rect(rect))
            }
            Shape::Shares { rect, color, period, ref shares, ref columns } => {
                let outline =
                    |page: &mut Page| page.outline(&vector::staircase(rect, shares, columns));
                if !Shape::has_stripes(rect, period) {
                    self.fill(color, Shape::TINT_ALPHA, outline);
                } else {
                    self.hatch(rect, color, period, outline);
                }
            }
            Shape::Line { ends, width, color, alpha, is_dashed } => {
                let Some(ends) = vector::clip_line(ends, self.size) else { return };
                self.start_stroke(color, alpha, width);
                if is_dashed {
                    self.content.set_dash_pattern([4.0 * width, 3.0 * width], 0.0);
                }
                self.outline(&ends.map(single_precision));
                self.content.stroke().restore_state();
            }
            Shape::Triangle { corners, color, alpha } => {
                self.fill(color, alpha, |page| page.outline(&corners.map(single_precision)))
            }
            // A line of no length with round ends is a disc.
            Shape::Disc { center, radius, color } => {
                self.start_stroke(color, OPAQUE, 2.0 * radius);
                self.content.set_line_cap(LineCapStyle::RoundCap);
                self.outline(&[single_precision(center); 2]);
                self.content.stroke().restore_state();
            }
            Shape::Text { at: [x, y], size, ref text, color } => {
                let [red, green, blue] = fractions(color);
                self.content.set_fill_rgb(red, green, blue).begin_text().set_font(FONT_NAME, size);
                self.content.set_text_matrix([1.0, 0.0, 0.0, -1.0, x, y + size * HALF_CAP_HEIGHT]);
                self.content.show(Str(&self.font.encode(text))).end_text();
            }
        }
    }

    /// The caller ends it with `restore_state`.
    fn start_with_alpha(&mut self, alpha: u32) {
        self.content.save_state();
        if alpha != OPAQUE {
            self.alphas.insert(alpha);
            self.content.set_parameters(Name(alpha_name(alpha).as_bytes()));
        }
    }

    fn start_stroke(&mut self, color: Color, alpha: u32, width: f32) {
        let [red, green, blue] = fractions(color);
        self.start_with_alpha(alpha);
        self.content.set_stroke_rgb(red, green, blue).set_line_width(width);
    }

    fn fill(&mut self, color: Color, alpha: u32, outline: impl Fn(&mut Page)) {
        let [red, green, blue] = fractions(color);
        self.start_with_alpha(alpha);
        self.content.set_fill_rgb(red, green, blue);
        outline(self);
        self.content.fill_nonzero().restore_state();
    }

    fn outline_rect(&mut self, rect: Rect) {
        self.content.rect(
            rect.left as f32,
            rect.top as f32,
            rect.width() as f32,
            rect.height() as f32,
        );
    }

    fn outline(&mut self, corners: &[[f32; 2]]) {
        let Some((&[x, y], rest)) = corners.split_first() else { return };
        self.content.move_to(x, y);
        for &[x, y] in rest {
            self.content.line_to(x, y);
        }
    }

    /// Each block reaches under the later ones. Viewers would show a seam where two only meet.
    fn blocks(&mut self, rect: Rect, blocks: Vec<Block>) {
        const OVERLAP_PX: i32 = 4;
        for Block { xs: [left, right], top, bottom, color } in blocks {
            let [red, green, blue] = fractions(color);
            let width = (right + OVERLAP_PX).min(rect.right) - left;
            let height = (bottom + OVERLAP_PX).min(rect.bottom) as f32 - top;
            self.content.set_fill_rgb(red, green, blue);
            self.content.rect(left as f32, top, width as f32, height).fill_nonzero();
        }
    }

    /// Draws stripes across `bounds`, within an outline.
    fn hatch(&mut self, bounds: Rect, color: Color, period: i32, outline: impl Fn(&mut Page)) {
        self.fill(Shape::HATCH_GROUND, Shape::HATCH_GROUND_ALPHA, &outline);
        let stripe_width = period as f32 / 3.0 * std::f32::consts::FRAC_1_SQRT_2;
        self.start_stroke(color, Shape::HATCH_STRIPE_ALPHA, stripe_width);
        outline(self);
        self.content.clip_nonzero().end_path();
        let Rect { left, right, top, bottom } = bounds.grown(period);
        // The stripes are the lines on which x + y is a multiple of the period.
        for sum in ((left + top) / period * period..right + bottom).step_by(period as usize) {
            self.outline(&[top, bottom].map(|y| [(sum - y) as f32, y as f32]));
        }
        self.content.stroke().restore_state();
    }
}

fn fractions(color: Color) -> [f32; 3] {
    color.channels().map(|channel| (f32::from(channel) / 255.0 * 1000.0).round() / 1000.0)
}

fn single_precision(point: Point) -> [f32; 2] {
    point.map(|coordinate| coordinate as f32)
}
