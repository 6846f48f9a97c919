//! Embeds the glyphs that a page uses, as publishers require.

use crate::output::vector::HALF_CAP_HEIGHT;
use crate::view::font::{self, FONT};
use ab_glyph::Font;
use pdf_writer::types::{CidFontType, FontFlags, SystemInfo, UnicodeCmap};
use pdf_writer::{Filter, Name, Pdf, Rect, Ref, Str};
use std::collections::BTreeMap;
use std::io;
use subsetter::GlyphRemapper;

/// What the page calls the font.
pub(super) const FONT_NAME: Name = Name(b"F");
/// Six capitals and a plus mark a subset.
const BASE_FONT: Name = Name(b"RANKLA+Inter-Regular");
const IDENTITY: SystemInfo =
    SystemInfo { registry: Str(b"Adobe"), ordering: Str(b"Identity"), supplement: 0 };
/// PDF measures glyphs in thousandths of the font's size.
const UNITS: f32 = 1000.0;

pub(super) struct FontSubset {
    glyphs: GlyphRemapper,
    /// The character of each glyph of the subset, so that the text can be searched and copied.
    characters: BTreeMap<u16, char>,
}

impl FontSubset {
    pub fn new() -> FontSubset {
        FontSubset { glyphs: GlyphRemapper::new(), characters: BTreeMap::new() }
    }

    /// Returns two bytes for each character: the number of its glyph.
    pub fn encode(&mut self, text: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        for character in text.chars() {
            let glyph = self.glyphs.remap(FONT.glyph_id(character).0);
            self.characters.entry(glyph).or_insert(character);
            bytes.extend(glyph.to_be_bytes());
        }
        bytes
    }

    /// Returns the id of the font.
    pub fn write(
        &self,
        pdf: &mut Pdf,
        next_id: &mut Ref,
        compress: fn(&[u8]) -> io::Result<Vec<u8>>,
    ) -> io::Result<Ref> {
        let [font_id, glyphs_id, descriptor_id, file_id, map_id] = [(); 5].map(|()| next_id.bump());
        pdf.type0_font(font_id)
            .base_font(BASE_FONT)
            .encoding_predefined(Name(b"Identity-H"))
            .descendant_font(glyphs_id)
            .to_unicode(map_id);

        let mut glyphs = pdf.cid_font(glyphs_id);
        glyphs.subtype(CidFontType::Type2).base_font(BASE_FONT).system_info(IDENTITY);
        glyphs.font_descriptor(descriptor_id).cid_to_gid_map_predefined(Name(b"Identity"));
        let mut widths = glyphs.widths();
        let mut to_unicode = UnicodeCmap::new(Name(b"Custom"), IDENTITY);
        for (&glyph, &character) in &self.characters {
            widths.same(glyph, glyph, UNITS * font::advance(character));
            to_unicode.pair(glyph, character);
        }
        drop(widths);
        drop(glyphs);
        pdf.cmap(map_id, &to_unicode.finish());

        let scale = UNITS / FONT.units_per_em().unwrap_or(UNITS);
        let ascent = scale * FONT.ascent_unscaled();
        let descent = scale * FONT.descent_unscaled();
        pdf.font_descriptor(descriptor_id)
            .name(BASE_FONT)
            .flags(FontFlags::SYMBOLIC)
            .bbox(Rect::new(0.0, descent, UNITS, ascent))
            .italic_angle(0.0)
            .ascent(ascent)
            .descent(descent)
            .cap_height(2.0 * UNITS * HALF_CAP_HEIGHT)
            .stem_v(80.0)
            .font_file2(file_id);
        let file = subsetter::subset(font::BYTES, 0, &self.glyphs).map_err(io::Error::other)?;
        pdf.stream(file_id, &compress(&file)?)
            .filter(Filter::FlateDecode)
            .pair(Name(b"Length1"), file.len() as i32);
        Ok(font_id)
    }
}
