//! The objects of the file: one page, its content and its resources.

use super::font::{FONT_NAME, FontSubset};
use super::page::{Page, alpha_name};
use crate::view::{OPAQUE, Scene};
use flate2::Compression;
use flate2::write::ZlibEncoder;
use pdf_writer::{Filter, Finish, Name, Pdf, Rect, Ref};
use std::io::{self, Write};

const POINTS_PER_MILLIMETRE: f32 = 72.0 / 25.4;
/// Without a printed size, a pixel is that of CSS: 96 to the inch.
const POINTS_PER_PIXEL: f32 = 0.75;

/// `millimetres` is the width of the page, if one is given.
pub(in crate::output) fn write_pdf(
    scene: &Scene,
    millimetres: Option<f32>,
    out: &mut impl Write,
) -> io::Result<()> {
    let [width, height] = scene.size.map(|px| px as f32);
    let points_per_px =
        millimetres.map_or(POINTS_PER_PIXEL, |width_mm| width_mm * POINTS_PER_MILLIMETRE / width);
    let Page { content, font, alphas, .. } = Page::draw(scene, points_per_px);

    let mut pdf = Pdf::new();
    let mut next_id = Ref::new(1);
    let [catalog_id, tree_id, page_id, content_id] = [(); 4].map(|()| next_id.bump());
    let font_id = FontSubset::write(&font, &mut pdf, &mut next_id, compress)?;
    pdf.catalog(catalog_id).pages(tree_id);
    pdf.pages(tree_id).kids([page_id]).count(1);
    pdf.stream(content_id, &compress(&content.finish())?).filter(Filter::FlateDecode);

    let mut page = pdf.page(page_id);
    page.parent(tree_id).contents(content_id);
    page.media_box(Rect::new(0.0, 0.0, width * points_per_px, height * points_per_px));
    let mut resources = page.resources();
    resources.fonts().pair(FONT_NAME, font_id);
    let mut states = resources.ext_g_states();
    for alpha in alphas {
        let opacity = alpha as f32 / OPAQUE as f32;
        let mut state = states.insert(Name(alpha_name(alpha).as_bytes())).dict();
        state.pair(Name(b"ca"), opacity).pair(Name(b"CA"), opacity);
    }
    states.finish();
    resources.finish();
    page.finish();
    out.write_all(&pdf.finish())
}

fn compress(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes)?;
    encoder.finish()
}
