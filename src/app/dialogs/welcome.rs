//! What the window shows with no timeline: the ways to open a trace, or why one did not open.

use super::failure;
use crate::app::actions::{Action, Purpose};
use crate::app::document::Document;
use crate::app::widgets;
use crate::app::widgets::style::{self, color};
use crate::model::{Error, Group};
use egui::{Button, Rect, RichText, ScrollArea, Sense, Ui, UiBuilder, vec2};
use std::path::PathBuf;

const WIDTH_POINTS: f32 = 540.0;

/// `document` is a trace that is still opening, or has failed to.
pub(crate) fn show(
    ui: &mut Ui,
    document: Option<&Document>,
    recent: &[PathBuf],
    actions: &mut Vec<Action>,
) {
    let room = ui.available_rect_before_wrap();
    let width = WIDTH_POINTS.min(room.width() - 40.0);
    let column = room.shrink2(vec2((room.width() - width) / 2.0, 0.0));
    ui.scope_builder(UiBuilder::new().max_rect(column), |ui| {
        ScrollArea::vertical().show(ui, |ui| {
            ui.add_space((room.height() * 0.5 - 230.0).max(16.0));
            show_title(ui);
            if let Some(document) = document {
                let Some(error) = document.failure() else {
                    show_progress(ui, document, actions);
                    return;
                };
                show_error(ui, error, actions);
            }
            show_ways_to_open(ui, recent, actions);
        });
    });
}

fn show_title(ui: &mut Ui) {
    ui.horizontal(|ui| {
        show_logo(ui);
        ui.vertical(|ui| {
            ui.spacing_mut().item_spacing.y = 0.0;
            ui.label(RichText::new("ranklane").font(style::bold(28.0)));
            ui.label(large("See where a parallel program spends its time.").weak());
        });
    });
    ui.add_space(28.0);
}

/// Draws four lanes, each with some work and then MPI.
fn show_logo(ui: &mut Ui) {
    let theme = style::theme(ui);
    let (rect, _) = ui.allocate_exact_size(vec2(62.0, 52.0), Sense::hover());
    for (lane, work_end) in [24.0, 32.0, 46.0, 19.0].into_iter().enumerate() {
        let corner = rect.min + vec2(0.0, 2.0 + 13.0 * lane as f32);
        let paint_bar = |left: f32, right: f32, group: Group| {
            let bar = Rect::from_min_max(corner + vec2(left, 0.0), corner + vec2(right, 10.0));
            ui.painter().rect_filled(bar, 2.0, color(theme.group(group)));
        };
        paint_bar(0.0, work_end, Group::Application);
        paint_bar(work_end + 2.0, 54.0, Group::Mpi);
    }
}

fn show_progress(ui: &mut Ui, document: &Document, actions: &mut Vec<Action>) {
    ui.label(format!("Opening {}…", document.name()));
    widgets::progress_bar(ui, document.opening);
    ui.add_space(6.0);
    widgets::notices(ui, &document.notices);
    if ui.button("Cancel").clicked() {
        actions.push(Action::Close);
    }
}

fn show_error(ui: &mut Ui, error: &Error, actions: &mut Vec<Action>) {
    let frame = egui::Frame::group(ui.style()).fill(color(style::theme(ui).panel)).inner_margin(14);
    frame.show(ui, |ui| {
        ui.take_available_width();
        failure::show(ui, error, actions);
    });
    ui.add_space(20.0);
}

fn show_ways_to_open(ui: &mut Ui, recent: &[PathBuf], actions: &mut Vec<Action>) {
    let theme = style::theme(ui);
    ui.horizontal(|ui| {
        ui.spacing_mut().button_padding = vec2(18.0, 9.0);
        let open = Button::new(large("Open a trace…").color(color(theme.canvas)));
        if ui.add(open.fill(color(theme.accent))).clicked() {
            actions.push(Action::PickFile(Purpose::Trace));
        }
        if ui.button(large("Explore the sample")).clicked() {
            actions.push(Action::OpenSample);
        }
        if ui.button(large("On a cluster…")).clicked() {
            actions.push(Action::OpenRemoteDialog);
        }
    });
    ui.add_space(8.0);
    ui.weak(
        "Or drop an OTF2, DUMPI or PyTorch trace, or the folder that holds it, on this window.",
    );
    if !recent.is_empty() {
        ui.add_space(14.0);
        widgets::section_title(ui, "Recent");
        failure::show_trace_list(ui, recent, actions);
    }
}

fn large(text: &str) -> RichText {
    RichText::new(text).size(14.0)
}
