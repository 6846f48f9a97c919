//! Writes the document, with an element for each shape.

use super::attributes::{geometry, opacity};
use crate::output::vector::{self, Block, HALF_CAP_HEIGHT, clip_line};
use crate::output::xml;
use crate::view::{Color, Rect, Scene, Shape};
use std::io::{self, Write};

/// `millimetres` is the width at which it is to be printed, if there is one.
pub(crate) fn write_svg(
    scene: &Scene,
    millimetres: Option<f32>,
    out: &mut impl Write,
) -> io::Result<()> {
    let [width, height] = scene.size;
    write!(out, r#"<svg xmlns="http://www.w3.org/2000/svg" "#)?;
    let length = |px: i32| match millimetres {
        Some(millimetres) => format!("{:.1}mm", px as f32 * millimetres / width as f32),
        None => px.to_string(),
    };
    write!(out, r#"width="{}" height="{}" "#, length(width), length(height))?;
    writeln!(out, r#"viewBox="0 0 {width} {height}""#)?;
    writeln!(out, r#" font-family="Inter, Helvetica, Arial, sans-serif">"#)?;
    writeln!(out, "<style>rect {{ shape-rendering: crispEdges }}</style><g>")?;
    let mut has_hatch_pattern = false;
    for (position, shape) in scene.shapes.iter().enumerate() {
        // All hatches of a scene look alike, so the first defines the pattern.
        if let Shape::Hatch { color, period, .. } | Shape::Shares { color, period, .. } = *shape
            && !has_hatch_pattern
        {
            write_hatch_pattern(out, color, period)?;
            has_hatch_pattern = true;
        }
        write_shape(out, scene, position)?;
    }
    writeln!(out, "</g></svg>")
}

fn write_shape(out: &mut impl Write, scene: &Scene, position: usize) -> io::Result<()> {
    match &scene.shapes[position] {
        Shape::Clip(rect) => start_clipped_group(out, *rect, position),
        Shape::Fill { rect, color, alpha } => {
            write!(
                out,
                r#"<rect {} fill="{}"{}"#,
                geometry(*rect),
                color.to_hex(),
                opacity(*alpha)
            )?;
            match scene.shapes.get(position + 1) {
                Some(Shape::Title(title)) => {
                    writeln!(out, "><title>{}</title></rect>", xml::escape(title))
                }
                _ => writeln!(out, "/>"),
            }
        }
        // It has been written with the shape before it.
        Shape::Title(_) => Ok(()),
        Shape::Bars { rect, bars, columns } => {
            write_blocks(out, vector::blocks_of_bars(*rect, bars, columns))
        }
        Shape::Hatch { rect, .. } => {
            writeln!(out, r#"<rect {} fill="url(#hatch)"/>"#, geometry(*rect))
        }
        Shape::Shares { rect, color, period, shares, columns } => {
            write!(out, r#"<polygon points=""#)?;
            for [x, y] in vector::staircase(*rect, shares, columns) {
                write!(out, "{x},{y:.1} ")?;
            }
            if !Shape::has_stripes(*rect, *period) {
                return writeln!(
                    out,
                    r#"" fill="{}"{}/>"#,
                    color.to_hex(),
                    opacity(Shape::TINT_ALPHA)
                );
            }
            writeln!(out, r#"" fill="url(#hatch)"/>"#)
        }
        Shape::Image { rect, pixels } => write_blocks(out, vector::blocks_of_image(*rect, pixels)),
        Shape::Line { ends, width, color, alpha, is_dashed } => {
            let Some([[x1, y1], [x2, y2]]) = clip_line(*ends, scene.size) else { return Ok(()) };
            let dashes = if *is_dashed { r#" stroke-dasharray="4 3""# } else { "" };
            write!(out, r#"<line x1="{x1:.1}" y1="{y1:.1}" x2="{x2:.1}" y2="{y2:.1}" "#)?;
            write!(out, r#"stroke="{}" stroke-width="{width}""#, color.to_hex())?;
            writeln!(out, "{dashes}{}/>", opacity(*alpha))
        }
        Shape::Triangle { corners, color, alpha } => {
            let points = corners.map(|[x, y]| format!("{x:.1},{y:.1}")).join(" ");
            let fill = color.to_hex();
            writeln!(out, r#"<polygon points="{points}" fill="{fill}"{}/>"#, opacity(*alpha))
        }
        Shape::Disc { center: [x, y], radius, color } => {
            let fill = color.to_hex();
            writeln!(out, r#"<circle cx="{x:.1}" cy="{y:.1}" r="{radius}" fill="{fill}"/>"#)
        }
        Shape::Text { at: [x, y], size, text, color } => {
            let baseline = y + size * HALF_CAP_HEIGHT;
            let fill = color.to_hex();
            write!(out, r#"<text x="{x}" y="{baseline:.1}" font-size="{size}" fill="{fill}">"#)?;
            writeln!(out, "{}</text>", xml::escape(text))
        }
    }
}

fn write_blocks(out: &mut impl Write, blocks: Vec<Block>) -> io::Result<()> {
    for Block { xs: [left, right], top, bottom, color } in blocks {
        let top = (top * 100.0).round() / 100.0;
        let height = ((bottom as f32 - top) * 100.0).round() / 100.0;
        write!(out, r#"<rect x="{left}" y="{top}" width="{}" height="{height}" "#, right - left)?;
        write!(out, r#"fill="{}"/>"#, color.to_hex())?;
    }
    writeln!(out)
}

/// Ends the open group, and starts one that is clipped to `rect`. `id` must be unique.
fn start_clipped_group(out: &mut impl Write, rect: Rect, id: usize) -> io::Result<()> {
    let rect = if rect.is_empty() { Rect::default() } else { rect };
    write!(out, r#"</g><clipPath id="c{id}"><rect {}/></clipPath>"#, geometry(rect))?;
    writeln!(out, r#"<g clip-path="url(#c{id})">"#)
}

/// Defines a square with upright stripes, turned by 45 degrees.
fn write_hatch_pattern(out: &mut impl Write, color: Color, period: i32) -> io::Result<()> {
    let side = period as f32 * std::f32::consts::FRAC_1_SQRT_2;
    write!(out, r#"<pattern id="hatch" width="{side}" height="{side}" "#)?;
    write!(out, r#"patternUnits="userSpaceOnUse" patternTransform="rotate(45)">"#)?;
    let mut write_stripe = |left: f32, right: f32, color: Color, alpha: u32| {
        write!(out, r#"<path d="M{left} 0H{right}V{side}H{left}Z" "#)?;
        write!(out, r#"fill="{}"{}/>"#, color.to_hex(), opacity(alpha))
    };
    write_stripe(side / 2.0, side, Shape::HATCH_GROUND, Shape::HATCH_GROUND_ALPHA)?;
    write_stripe(side / 3.0, side / 2.0, Shape::HATCH_GROUND, Shape::HATCH_SHADOW_ALPHA)?;
    write_stripe(0.0, side / 3.0, color, Shape::HATCH_STRIPE_ALPHA)?;
    writeln!(out, "</pattern>")
}
