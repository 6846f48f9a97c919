//! A scene as pixels, and as a PNG file.

use super::canvas::{BarScratch, Canvas, Stripes};
use super::glyphs::Glyphs;
use crate::view::{Color, Rect, Scene, Shape};
use std::io::{self, Write};

/// Keep one from frame to frame: it holds the glyphs.
#[derive(Default)]
pub(crate) struct Rasterizer {
    glyphs: Glyphs,
    scratch: BarScratch,
    stripes: Stripes,
}

impl Rasterizer {
    /// `pixels` has the scene's size, row after row.
    pub fn draw(&mut self, scene: &Scene, pixels: &mut [Color]) {
        let all = Rect::new([0, scene.size[0]], [0, scene.size[1]]);
        let mut canvas = Canvas { pixels, width: scene.size[0] as usize, clip: all };
        for shape in &scene.shapes {
            match shape {
                Shape::Clip(rect) => {
                    let clip = rect.intersect(all);
                    canvas.clip = if clip.is_empty() { Rect::default() } else { clip };
                }
                &Shape::Fill { rect, color, alpha } => canvas.fill(rect, color, alpha),
                Shape::Bars { rect, bars, columns } => {
                    canvas.bars(*rect, bars, columns, &mut self.scratch)
                }
                Shape::Title(_) => {}
                &Shape::Hatch { rect, color, period, phase } => {
                    canvas.hatch(rect, color, [period, phase], &mut self.stripes)
                }
                Shape::Shares { rect, color, shares, columns } => {
                    canvas.shares(*rect, *color, shares, columns, &mut self.scratch)
                }
                Shape::Image { rect, pixels } => canvas.image(*rect, pixels),
                &Shape::Line { ends, width, color, alpha, is_dashed } => {
                    canvas.line(ends, (width, is_dashed), color, alpha)
                }
                &Shape::Triangle { corners, color, alpha } => {
                    canvas.triangle(corners, color, alpha)
                }
                &Shape::Disc { center, radius, color } => canvas.disc(center, radius, color),
                Shape::Text { at, size, text, color } => {
                    self.glyphs.draw(&mut canvas, *at, *size, text, *color)
                }
            }
        }
    }

    pub fn pixels(&mut self, scene: &Scene) -> Vec<Color> {
        let mut pixels = vec![Color::default(); scene.size[0] as usize * scene.size[1] as usize];
        self.draw(scene, &mut pixels);
        pixels
    }
}

pub(crate) fn write_png(scene: &Scene, to: impl Write) -> io::Result<()> {
    let pixels = Rasterizer::default().pixels(scene);
    let bytes: Vec<u8> = pixels.iter().flat_map(|pixel| pixel.channels()).collect();
    let mut encoder = png::Encoder::new(to, scene.size[0] as u32, scene.size[1] as u32);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&bytes)?;
    Ok(writer.finish()?)
}
