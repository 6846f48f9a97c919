//! Writes a scene as one page of PDF, with real text in an embedded font.

mod document;
mod font;
mod page;

pub(super) use document::write_pdf;
