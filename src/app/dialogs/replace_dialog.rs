//! Asks before a file is replaced.

use crate::app::actions::{Action, Export};
use crate::app::widgets;
use std::path::Path;

const WIDTH_POINTS: f32 = 440.0;

pub(crate) fn show(
    context: &egui::Context,
    export: Export,
    file: &Path,
    actions: &mut Vec<Action>,
) -> bool {
    widgets::modal(context, "This file exists", WIDTH_POINTS, |ui| {
        ui.label(widgets::shortened_path(file, ui.available_width()));
        ui.add_space(10.0);
        ui.horizontal(|ui| {
            if ui.button("Replace it").clicked() {
                actions.push(Action::Overwrite(export, file.to_owned()));
                ui.close();
            }
            if ui.button("Keep it").clicked() {
                ui.close();
            }
        });
    })
}
