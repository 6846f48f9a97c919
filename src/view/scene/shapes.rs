//! A scene, and the shapes that it is made of.

use crate::view::data::Bar;
use crate::view::geometry::Rect;
use crate::view::style::font;
use crate::view::style::{Color, Theme};
use std::sync::Arc;

/// In pixels. The ends of a line can be far outside the picture.
pub(crate) type Point = [f64; 2];

/// The alpha of a shape that hides what is under it.
pub(crate) const OPAQUE: u32 = 256;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    /// Confines the shapes after it.
    Clip(Rect),
    Fill {
        rect: Rect,
        color: Color,
        alpha: u32,
    },
    /// The full name of what the shape before shows. Only an SVG file has a place for it.
    Title(String),
    /// The pixel `x` from the left of `rect` shows `bars[columns[x]]`.
    Bars {
        rect: Rect,
        bars: Arc<[Bar]>,
        columns: Arc<[u8]>,
    },
    /// A tint with diagonal stripes, `period` pixels apart and moved by `phase`.
    Hatch {
        rect: Rect,
        color: Color,
        period: i32,
        phase: i32,
    },
    /// The pixel `x` from the left of `rect` is hatched from the bottom for `shares[columns[x]]` of
    /// 255. A rectangle that is too low for stripes is tinted instead.
    Shares {
        rect: Rect,
        color: Color,
        period: i32,
        shares: Arc<[u8]>,
        columns: Arc<[u32]>,
    },
    /// `pixels` holds one row after another.
    Image {
        rect: Rect,
        pixels: Arc<[Color]>,
    },
    Line {
        ends: [Point; 2],
        width: f32,
        color: Color,
        alpha: u32,
        is_dashed: bool,
    },
    Triangle {
        corners: [Point; 3],
        color: Color,
        alpha: u32,
    },
    Disc {
        center: Point,
        radius: f32,
        color: Color,
    },
    /// `at` is the left end of the line through the middle of the capitals.
    Text {
        at: [f32; 2],
        size: f32,
        text: String,
        color: Color,
    },
}

impl Shape {
    /// Returns the place of a text, and `None` for any other shape.
    pub fn text_bounds(&self) -> Option<Rect> {
        let Shape::Text { at: [x, y], size, text, .. } = self else { return None };
        let xs = [*x, x + font::width(text, *size)].map(|x| x as i32);
        let ys = [y - size / 2.0, y + size / 2.0].map(|y| y as i32);
        Some(Rect::new(xs, ys))
    }

    /// Returns whether a hatched rectangle gets stripes. On a low one they are only noise.
    pub fn has_stripes(rect: Rect, period: i32) -> bool {
        2 * rect.height() >= 3 * period
    }

    /// The alpha of a mark that is too small for stripes, such as a short wait.
    pub const TINT_ALPHA: u32 = 140;
    pub const HATCH_GROUND_ALPHA: u32 = 36;
    pub const HATCH_STRIPE_ALPHA: u32 = 190;
    /// Each stripe has a dark line beside it, so that it shows on calls of its own colour.
    pub const HATCH_SHADOW_ALPHA: u32 = 96;
    pub const HATCH_GROUND: Color = Color::hex(0x000000);

    fn move_down(&mut self, px: i32) {
        match self {
            Shape::Clip(rect)
            | Shape::Fill { rect, .. }
            | Shape::Bars { rect, .. }
            | Shape::Hatch { rect, .. }
            | Shape::Shares { rect, .. }
            | Shape::Image { rect, .. } => {
                rect.top += px;
                rect.bottom += px;
            }
            Shape::Line { ends, .. } => ends.iter_mut().for_each(|[_, y]| *y += f64::from(px)),
            Shape::Triangle { corners, .. } => {
                corners.iter_mut().for_each(|[_, y]| *y += f64::from(px));
            }
            Shape::Disc { center: [_, y], .. } => *y += f64::from(px),
            Shape::Text { at: [_, y], .. } => *y += px as f32,
            Shape::Title(_) => {}
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Scene {
    pub size: [i32; 2],
    /// From back to front.
    pub shapes: Vec<Shape>,
}

impl Scene {
    /// Makes the scene taller by another of the same width.
    pub fn add_below(&mut self, lower: Scene) {
        let [width, height] = lower.size;
        let clip = Shape::Clip(Rect::new([0, width], [0, height]));
        for mut shape in std::iter::once(clip).chain(lower.shapes) {
            shape.move_down(self.size[1]);
            self.shapes.push(shape);
        }
        self.size[1] += height;
    }

    /// Makes the scene taller by a line of text.
    pub fn add_title(&mut self, text: String, height: i32, theme: &Theme) {
        let size = [self.size[0], height];
        let rect = Rect::new([0, size[0]], [0, height]);
        let middle = height as f32 / 2.0;
        let text = font::fit(&text, middle, size[0] as f32 - 2.0 * middle).unwrap_or_default();
        let shapes = vec![
            Shape::Fill { rect, color: theme.panel, alpha: OPAQUE },
            Shape::Text { at: [middle, middle], size: middle, text, color: theme.text },
        ];
        self.add_below(Scene { size, shapes });
    }
}
