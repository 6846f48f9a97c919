//! Writes a scene as SVG, with real text.

mod attributes;
mod document;

pub(super) use document::write_svg;
