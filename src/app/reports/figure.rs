//! Records what a chart draws as a `Scene`, so that it can be written like the timeline.

use crate::app::widgets::style;
use crate::output::PictureSize;
use crate::view::{self, Color, OPAQUE, Point, Scene, Shape, Theme};
use egui::epaint::{ColorMode, ImageData, Mesh, PathShape, RectShape, TextShape};
use egui::{
    Color32, ColorImage, Context, Pos2, RawInput, Rect, Stroke, TextureId, Ui, UiBuilder, vec2,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;

const MARGIN_POINTS: f32 = 6.0;
/// A plot takes the width of its axes from the frame before.
const FRAMES: usize = 3;

pub(super) fn record(size: PictureSize, mut draw: impl FnMut(&mut Ui)) -> Scene {
    let [width, height] = size.pixels();
    let scale = size.scale() as f32;
    let page = Rect::from_min_size(Pos2::ZERO, vec2(width as f32, height as f32) / scale);
    let context = Context::default();
    style::install(&context);
    context.set_theme(egui::Theme::Light);
    context.all_styles_mut(|style| style.spacing.scroll = egui::style::ScrollStyle::floating());

    let mut recorder = Recorder { scale, textures: FxHashMap::default(), shapes: Vec::new() };
    let mut painted = Vec::new();
    for _ in 0..FRAMES {
        let input = RawInput { screen_rect: Some(page), ..RawInput::default() };
        let inside = || UiBuilder::new().max_rect(page.shrink(MARGIN_POINTS));
        let mut output = context.run_ui(input, |ui| draw(&mut ui.new_child(inside())));
        for (id, deltas) in &output.textures_delta.set {
            let images = deltas.iter().map(|delta| &delta.image);
            recorder.textures.extend(images.map(|ImageData::Color(image)| (*id, image.clone())));
        }
        output.textures_delta.clear();
        painted = output.shapes;
    }

    recorder.fill(page, style::color(Theme::LIGHT.canvas));
    for clipped in &painted {
        recorder.clip(clipped.clip_rect.intersect(page));
        recorder.add(&clipped.shape);
    }
    Scene { size: [width as i32, height as i32], shapes: recorder.shapes }
}

struct Recorder {
    /// The pixels to a point.
    scale: f32,
    textures: FxHashMap<TextureId, Arc<ColorImage>>,
    shapes: Vec<Shape>,
}

impl Recorder {
    fn add(&mut self, shape: &egui::Shape) {
        match shape {
            egui::Shape::Vec(shapes) => shapes.iter().for_each(|shape| self.add(shape)),
            egui::Shape::LineSegment { points, stroke } => self.line(*points, *stroke),
            egui::Shape::Path(path) => self.add_path(path),
            egui::Shape::Rect(rect) => self.add_rect(rect),
            egui::Shape::Text(text) => self.add_text(text),
            egui::Shape::Mesh(mesh) => self.add_mesh(mesh),
            // The charts draw no curves.
            _ => {}
        }
    }

    fn add_rect(&mut self, shape: &RectShape) {
        let rect = shape.rect;
        self.fill(rect, shape.fill);
        let corners = [rect.left_top(), rect.right_top(), rect.right_bottom(), rect.left_bottom()];
        for side in 0..4 {
            self.line([corners[side], corners[(side + 1) % 4]], shape.stroke);
        }
    }

    fn add_path(&mut self, path: &PathShape) {
        if let [a, b, c] = path.points[..]
            && let Some((color, alpha)) = visible(path.fill)
        {
            let corners = [a, b, c].map(|corner| self.point(corner));
            self.shapes.push(Shape::Triangle { corners, color, alpha });
        }
        if let ColorMode::Solid(color) = path.stroke.color {
            for ends in path.points.windows(2) {
                self.line([ends[0], ends[1]], Stroke::new(path.stroke.width, color));
            }
        }
    }

    fn add_text(&mut self, shape: &TextShape) {
        let Some(section) = shape.galley.job.sections.first() else { return };
        let own_color = Some(section.format.color).filter(|&color| color != Color32::PLACEHOLDER);
        let color = shape.override_text_color.or(own_color).unwrap_or(shape.fallback_color);
        let Some((color, _)) = visible(color) else { return };
        let size = section.format.font_id.size * self.scale;
        for row in &shape.galley.rows {
            let start = (shape.pos + row.rect().left_center().to_vec2()) * self.scale;
            self.shapes.push(Shape::Text { at: [start.x, start.y], size, text: row.text(), color });
        }
    }

    /// The meshes of the charts consist of rectangles. One with a texture shows all of it.
    fn add_mesh(&mut self, mesh: &Mesh) {
        if mesh.texture_id == TextureId::default() {
            for corners in mesh.vertices.chunks_exact(4) {
                self.fill(Rect::from_two_pos(corners[0].pos, corners[3].pos), corners[0].color);
            }
        } else if let Some(image) = self.textures.get(&mesh.texture_id).cloned() {
            let all = mesh.calc_bounds();
            let cell_size = all.size() / vec2(image.width() as f32, image.height() as f32);
            let ground = style::color(Theme::LIGHT.canvas);
            for (index, &color) in
                image.pixels().iter().enumerate().filter(|(_, color)| **color != ground)
            {
                let cell = vec2((index % image.width()) as f32, (index / image.width()) as f32);
                self.fill(Rect::from_min_size(all.min + cell * cell_size, cell_size), color);
            }
        }
    }

    fn clip(&mut self, rect: Rect) {
        self.shapes.push(Shape::Clip(self.pixels(rect)));
    }

    fn fill(&mut self, rect: Rect, color: Color32) {
        if let Some((color, alpha)) = visible(color) {
            self.shapes.push(Shape::Fill { rect: self.pixels(rect), color, alpha });
        }
    }

    fn line(&mut self, ends: [Pos2; 2], stroke: Stroke) {
        let Some((color, alpha)) = visible(stroke.color).filter(|_| stroke.width > 0.0) else {
            return;
        };
        let ends = ends.map(|end| self.point(end));
        let width = stroke.width * self.scale;
        self.shapes.push(Shape::Line { ends, width, color, alpha, is_dashed: false });
    }

    fn point(&self, at: Pos2) -> Point {
        [at.x, at.y].map(|points| f64::from(points * self.scale))
    }

    fn pixels(&self, rect: Rect) -> view::Rect {
        let to_px = |points: f32| (points * self.scale).round() as i32;
        view::Rect::new(
            [rect.left(), rect.right()].map(to_px),
            [rect.top(), rect.bottom()].map(to_px),
        )
    }
}

/// Returns a colour and its alpha, unless it is transparent.
fn visible(color: Color32) -> Option<(Color, u32)> {
    let [red, green, blue, alpha] = color.to_srgba_unmultiplied();
    (alpha > 0).then(|| (Color::rgb(red, green, blue), u32::from(alpha) * OPAQUE / 255))
}
