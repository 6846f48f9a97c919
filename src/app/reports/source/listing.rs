//! The lines of a source file, with their syntax coloured.

use crate::app::widgets::style::{self, color};
use crate::model::{SourceText, units};
use egui::text::{LayoutJob, TextFormat};
use egui::{Color32, FontId, Label, ScrollArea, Ui};
use std::sync::LazyLock;
use two_face::re_exports::syntect::easy::HighlightLines;
use two_face::re_exports::syntect::parsing::SyntaxSet;
use two_face::theme::EmbeddedThemeName;

/// Colouring is slow, so it is done only this far before and after the region's line.
const COLORED_LINES: usize = 400;
const MAX_LINE_CHARS: usize = 300;
const LINE_POINTS: f32 = 16.0;
const FONT_POINTS: f32 = 11.5;
/// How many lines are shown above the region's.
const CONTEXT_LINES: usize = 2;

static SYNTAXES: LazyLock<SyntaxSet> = LazyLock::new(two_face::syntax::extra_newlines);

/// Pieces of text. One without a colour has that of plain text.
type Line = Vec<(String, Option<Color32>)>;

pub(super) struct Listing {
    pub source: SourceText,
    lines: Vec<Line>,
    /// The index of the line at which the region starts.
    marked: Option<usize>,
    has_scrolled: bool,
}

impl Listing {
    /// `line` counts from 1.
    pub fn new(source: SourceText, line: Option<usize>, is_dark: bool) -> Listing {
        let marked = line.and_then(|line| line.checked_sub(1));
        let extension = source.path.extension().unwrap_or_default().to_string_lossy();
        // CUDA and HIP are close enough to C++.
        let extension =
            if matches!(&*extension, "cu" | "cuh" | "hip") { "cpp" } else { &extension };
        let syntax = SYNTAXES.find_syntax_by_extension(extension);
        let themes = two_face::theme::extra();
        let theme = if is_dark {
            EmbeddedThemeName::OneHalfDark
        } else {
            EmbeddedThemeName::InspiredGithub
        };
        let mut highlighter = syntax.map(|syntax| HighlightLines::new(syntax, themes.get(theme)));

        let mut lines = Vec::new();
        for (index, text) in source.text.lines().enumerate() {
            let text: String = text.replace('\t', "    ").chars().take(MAX_LINE_CHARS).collect();
            let text = units::printable(&text);
            let is_near = index.abs_diff(marked.unwrap_or(0)) <= COLORED_LINES;
            let colored =
                highlighter.as_mut().filter(|_| is_near).and_then(|it| colored(it, &text));
            lines.push(colored.unwrap_or_else(|| vec![(text.into(), None)]));
        }
        Listing { source, lines, marked, has_scrolled: false }
    }

    /// Returns whether the file ends before the line that the trace names.
    pub fn is_too_short(&self) -> bool {
        self.marked.is_some_and(|marked| marked >= self.lines.len())
    }

    pub fn show(&mut self, ui: &mut Ui) {
        let mut area = ScrollArea::both().id_salt("source").auto_shrink(false);
        if !self.has_scrolled {
            self.has_scrolled = true;
            let top = self.marked.unwrap_or(0).min(self.lines.len()).saturating_sub(CONTEXT_LINES);
            area = area.scroll_offset(egui::vec2(0.0, top as f32 * LINE_POINTS));
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        area.show_rows(ui, LINE_POINTS, self.lines.len(), |ui, visible| {
            for index in visible {
                self.show_line(ui, index);
            }
        });
    }

    fn show_line(&self, ui: &mut Ui, index: usize) {
        let theme = style::theme(ui);
        if self.marked == Some(index) {
            let top = ui.cursor().top();
            let rect =
                egui::Rect::from_x_y_ranges(ui.clip_rect().x_range(), top..=top + LINE_POINTS);
            ui.painter().rect_filled(rect, 0.0, ui.visuals().selection.bg_fill);
        }
        let format = |color| TextFormat {
            line_height: Some(LINE_POINTS),
            ..TextFormat::simple(FontId::monospace(FONT_POINTS), color)
        };
        let mut job = LayoutJob::default();
        job.append(&format!("{:>5}  ", index + 1), 0.0, format(color(theme.faint_text)));
        for (text, own_color) in &self.lines[index] {
            job.append(text, 0.0, format(own_color.unwrap_or(color(theme.text))));
        }
        ui.add(Label::new(job).extend());
    }
}

fn colored(highlighter: &mut HighlightLines, text: &str) -> Option<Line> {
    let with_end = format!("{text}\n");
    let pieces = highlighter.highlight_line(&with_end, &SYNTAXES).ok()?;
    let line = pieces.into_iter().map(|(style, piece)| {
        let rgb = style.foreground;
        (piece.trim_end_matches('\n').to_owned(), Some(Color32::from_rgb(rgb.r, rgb.g, rgb.b)))
    });
    Some(line.collect())
}
