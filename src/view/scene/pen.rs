//! Adds shapes to a scene. Widths and radii are given in points, and positions in pixels.

use super::shapes::{OPAQUE, Point, Scene, Shape};
use crate::view::geometry::{Areas, Rect, TEXT_POINTS};
use crate::view::style::{Color, Theme, font};

/// Half the width of an arrowhead, over its length.
const ARROWHEAD_SPREAD: f64 = 0.38;

pub(super) struct Pen {
    pub theme: &'static Theme,
    /// Pixels per point.
    pub scale: f32,
    /// The size of labels, in pixels.
    pub text_size: f32,
    /// The width of the thinnest line, in pixels.
    pub hairline: i32,
    scene: Scene,
}

impl Pen {
    pub fn new(areas: &Areas, theme: &'static Theme) -> Pen {
        let size = [areas.all.width(), areas.all.height()];
        Pen {
            theme,
            scale: areas.scale,
            text_size: TEXT_POINTS * areas.scale,
            hairline: (areas.scale as i32).max(1),
            scene: Scene { size, shapes: Vec::with_capacity(4096) },
        }
    }

    pub fn finish(self) -> Scene {
        self.scene
    }

    /// Converts points to whole pixels.
    pub fn px(&self, points: f32) -> i32 {
        (points * self.scale).round() as i32
    }

    /// Returns the gap that sets a box off from the next: a hairline, or none if the box is smaller
    /// than `min_points`.
    pub fn gap(&self, length_px: i32, min_points: f32) -> i32 {
        if length_px >= self.px(min_points) { self.hairline } else { 0 }
    }

    pub fn add(&mut self, shape: Shape) {
        self.scene.shapes.push(shape);
    }

    /// Removes the labels that `rect` would cover in part.
    pub fn remove_text_under(&mut self, rect: Rect) {
        let is_clear = |bounds: Rect| bounds.intersect(rect).is_empty();
        self.scene.shapes.retain(|shape| shape.text_bounds().is_none_or(is_clear));
    }

    pub fn clip(&mut self, rect: Rect) {
        self.add(Shape::Clip(rect));
    }

    pub fn fill(&mut self, rect: Rect, color: Color) {
        self.tint(rect, color, OPAQUE);
    }

    pub fn tint(&mut self, rect: Rect, color: Color, alpha: u32) {
        if !rect.is_empty() {
            self.add(Shape::Fill { rect, color, alpha });
        }
    }

    /// Draws a frame just outside `rect`. It may reach out of `area` by its own width.
    pub fn frame(&mut self, rect: Rect, area: Rect, width_px: i32, color: Color) {
        self.outline(rect.intersect(area).grown(width_px), width_px, color);
    }

    /// Draws a frame just inside `rect`.
    pub fn outline(&mut self, rect: Rect, width_px: i32, color: Color) {
        self.fill(Rect { bottom: rect.top + width_px, ..rect }, color);
        self.fill(Rect { top: rect.bottom - width_px, ..rect }, color);
        self.fill(Rect { right: rect.left + width_px, ..rect }, color);
        self.fill(Rect { left: rect.right - width_px, ..rect }, color);
    }

    pub fn line(&mut self, ends: [Point; 2], points: f32, color: Color, alpha: u32) {
        self.add(Shape::Line { ends, width: points * self.scale, color, alpha, is_dashed: false });
    }

    pub fn dashes(&mut self, ends: [Point; 2], points: f32, color: Color, alpha: u32) {
        self.add(Shape::Line { ends, width: points * self.scale, color, alpha, is_dashed: true });
    }

    pub fn triangle(&mut self, corners: [Point; 3], color: Color, alpha: u32) {
        self.add(Shape::Triangle { corners, color, alpha });
    }

    pub fn arrowhead(&mut self, neck: Point, tip: Point, color: Color, alpha: u32) {
        let dx = (tip[0] - neck[0]) * ARROWHEAD_SPREAD;
        let dy = (tip[1] - neck[1]) * ARROWHEAD_SPREAD;
        let corners = [tip, [neck[0] - dy, neck[1] + dx], [neck[0] + dy, neck[1] - dx]];
        self.triangle(corners, color, alpha);
    }

    pub fn disc(&mut self, center: Point, radius_points: f32, color: Color) {
        self.add(Shape::Disc { center, radius: radius_points * self.scale, color });
    }

    /// Draws the open end of a message whose other end is not recorded.
    pub fn ring(&mut self, center: Point, line_points: f32, color: Color) {
        self.disc(center, 2.0 + line_points, color);
        self.disc(center, 1.8, self.theme.canvas);
    }

    pub fn diamond(&mut self, [x, y]: Point, radius_points: f32, color: Color) {
        let radius = f64::from(radius_points * self.scale);
        // Two triangles that meet within a pixel would leave a seam.
        let y = y.round();
        for tip in [y - radius, y + radius] {
            self.triangle([[x - radius, y], [x + radius, y], [x, tip]], color, OPAQUE);
        }
    }

    pub fn width_of(&self, text: &str) -> i32 {
        font::width(text, self.text_size).ceil() as i32
    }

    /// Writes as much of `text` as fits between `left` and `right`. Returns the x at which it ends.
    pub fn label(&mut self, text: &str, [left, right]: [i32; 2], y: f32, color: Color) -> i32 {
        let Some(text) = font::fit(text, self.text_size, (right - left) as f32) else {
            return left;
        };
        let end = left + self.width_of(&text);
        self.add(Shape::Text { at: [left as f32, y], size: self.text_size, text, color });
        end
    }

    /// Writes a label against the right edge. Returns the x at which it starts.
    pub fn label_right(
        &mut self,
        text: &str,
        [left, right]: [i32; 2],
        y: f32,
        color: Color,
    ) -> i32 {
        let start = left.max(right - self.width_of(text));
        self.label(text, [start, right], y, color);
        start
    }
}
