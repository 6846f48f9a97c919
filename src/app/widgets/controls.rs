//! Buttons, tabs, titles, progress bars and the frame of a dialog.

use super::style::{self, color};
use crate::model::units::printable;
use egui::{Button, Color32, Context, ProgressBar, Rect, Response, RichText, Role, Ui, pos2};
use regex::Regex;
use std::sync::LazyLock;

/// Names a widget for screen readers. The tests find widgets by these names too.
pub(crate) fn set_accessible_name(response: &Response, role: Role, name: &str) {
    response.widget_info(|| egui::WidgetInfo::labeled(role, true, name));
}

pub(crate) fn section_title(ui: &mut Ui, title: &str) {
    ui.add_space(10.0);
    ui.label(RichText::new(title).font(style::bold(11.5)).weak());
    ui.add_space(2.0);
}

pub(crate) fn warning(ui: &mut Ui, text: impl ToString) {
    ui.colored_label(ui.visuals().warn_fg_color, text.to_string());
}

/// Returns small text. It is orange only if it can change a conclusion.
pub(crate) fn note(ui: &Ui, text: &str, is_caveat: bool) -> RichText {
    let text = RichText::new(text).small();
    if is_caveat { text.color(ui.visuals().warn_fg_color) } else { text.weak() }
}

pub(crate) fn quiet_button(ui: &mut Ui, text: &str) -> Response {
    ui.add(Button::new(text).frame_when_inactive(false))
}

pub(crate) fn tab(ui: &mut Ui, title: &str, is_open: bool) -> Response {
    let theme = style::theme(ui);
    let text_color = if is_open { theme.text } else { theme.faint_text };
    let text = RichText::new(title).color(color(text_color));
    let response = ui.add(Button::new(text).frame_when_inactive(false));
    if is_open {
        let xs = response.rect.x_range().shrink(6.0);
        ui.painter().hline(xs, response.rect.bottom() + 1.0, (2.0, color(theme.accent)));
    }
    response
}

fn styled_progress_bar(ui: &Ui, share: f32) -> ProgressBar {
    ProgressBar::new(share).desired_height(6.0).fill(ui.visuals().hyperlink_color)
}

/// Shows a progress bar across the whole width.
pub(crate) fn progress_bar(ui: &mut Ui, share: f32) {
    ui.add(styled_progress_bar(ui, share));
}

/// Shows a progress bar that leaves room for text on the same line.
pub(crate) fn short_progress_bar(ui: &mut Ui, share: f32) {
    ui.add(styled_progress_bar(ui, share).desired_width(140.0));
}

/// Returns whether the user has just pressed Enter in a text field.
pub(crate) fn was_submitted(ui: &Ui, field: &Response) -> bool {
    field.lost_focus() && ui.input(|input| input.key_pressed(egui::Key::Enter))
}

/// Stretches all of a texture over `rect`.
pub(crate) fn whole_texture(ui: &Ui, texture: &egui::TextureHandle, rect: Rect) {
    let uv = Rect::from_min_max(pos2(0.0, 0.0), pos2(1.0, 1.0));
    ui.painter().image(texture.id(), rect, uv, Color32::WHITE);
}

/// Shows a dialog over the window. Returns whether it stays open.
pub(crate) fn modal(
    context: &Context,
    title: &str,
    width: f32,
    content: impl FnOnce(&mut Ui),
) -> bool {
    let modal = egui::Modal::new(egui::Id::unique(title))
        .frame(egui::Frame::window(&context.global_style()))
        .backdrop_color(Color32::from_black_alpha(50));
    let close_button = |ui: &mut Ui| {
        if ui.button("Close").clicked() {
            ui.close();
        }
    };
    let shown = modal.show(context, |ui| {
        ui.set_width(width.min(context.content_rect().width() - 60.0));
        egui::Sides::new().show(ui, |ui| ui.heading(title), close_button);
        ui.add_space(6.0);
        content(ui);
    });
    !shown.should_close()
}

/// Shows the latest lines of a login. A web address in one can be copied with a click.
pub(crate) fn notices(ui: &mut Ui, lines: &[String]) {
    const SHOWN_LINES: usize = 12;
    for line in &lines[lines.len().saturating_sub(SHOWN_LINES)..] {
        let line = printable(line);
        ui.label(&*line);
        if let Some(address) = line.split_whitespace().find(|word| word.starts_with("https://"))
            && ui.button("Copy the address").clicked()
        {
            ui.copy_text(address.into());
        }
    }
}

/// Puts a no-break space between each time and its unit, so that no line ends between them.
pub(crate) fn with_units_kept_together(text: &str) -> String {
    static TIME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(\d) (ns|µs|ms|s|h)\b").expect("the pattern is valid"));
    TIME.replace_all(text, "$1\u{a0}$2").into_owned()
}
