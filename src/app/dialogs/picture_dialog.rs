//! Asks for the size, the parts and the format of an exported picture.

use crate::app::actions::{Action, Export, Purpose};
use crate::app::document::PictureChoices;
use crate::app::widgets;
use crate::output::PictureSize;
use crate::view::FigurePart;
use egui::emath::Numeric;
use egui::{DragValue, Ui};
use std::ops::RangeInclusive;

const PARTS: [(&str, FigurePart); 3] = [
    ("Overview", FigurePart::Overview),
    ("Bars on the right", FigurePart::Bars),
    ("Legend", FigurePart::Footer),
];

pub(crate) fn show(
    context: &egui::Context,
    choices: &mut PictureChoices,
    is_of_timeline: bool,
    actions: &mut Vec<Action>,
) -> bool {
    widgets::modal(context, "Export a picture", 420.0, |ui| {
        ui.weak(if is_of_timeline {
            "The view as it is now, on white."
        } else {
            "The chart, on white."
        });
        ui.add_space(6.0);
        ui.horizontal(|ui| show_usual_sizes(ui, choices));
        ui.horizontal(|ui| match &mut choices.size {
            PictureSize::Pixels(size) => show_sides(ui, size, PictureSize::PIXELS, " px"),
            PictureSize::Millimetres(size) => show_sides(ui, size, PictureSize::MILLIMETRES, " mm"),
        });
        if is_of_timeline {
            ui.add_space(6.0);
            ui.horizontal(|ui| show_parts(ui, &mut choices.omitted));
        }
        ui.add_space(10.0);
        ui.horizontal(|ui| {
            for export in [Export::Pdf, Export::Svg, Export::Png] {
                if ui.button(format!("Save as {}…", export.extension().to_uppercase())).clicked()
                {
                    actions.push(Action::PickFile(Purpose::Save(export)));
                    ui.close();
                }
            }
        });
    })
}

fn show_usual_sizes(ui: &mut Ui, choices: &mut PictureChoices) {
    for (title, size) in [
        ("As on screen", PictureSize::Pixels(choices.window_size)),
        ("One column of a paper", PictureSize::Millimetres([85.0, 55.0])),
        ("Two columns", PictureSize::Millimetres([175.0, 70.0])),
    ] {
        ui.selectable_value(&mut choices.size, size, title);
    }
}

fn show_sides<T: Numeric>(
    ui: &mut Ui,
    size: &mut [T; 2],
    limits: [RangeInclusive<T>; 2],
    unit: &str,
) {
    for ((name, side), limit) in ["Width", "Height"].into_iter().zip(size).zip(limits) {
        let label = ui.label(name);
        ui.add(DragValue::new(side).range(limit).suffix(unit)).labelled_by(label.id);
    }
}

fn show_parts(ui: &mut Ui, omitted: &mut Vec<FigurePart>) {
    for (title, part) in PARTS {
        let mut is_drawn = !omitted.contains(&part);
        if ui.checkbox(&mut is_drawn, title).changed() {
            omitted.retain(|&other| other != part);
            omitted.extend((!is_drawn).then_some(part));
        }
    }
}
