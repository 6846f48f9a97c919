//! The bar above a predicted run: what is changed, what that gains, and what it assumes.

use super::text_and_link;
use crate::app::actions::Action;
use crate::app::document::Document;
use crate::app::reports::Changes;
use crate::app::widgets::{self, style};
use crate::model::{Prediction, units};
use egui::{Align, Button, Layout, RichText, Role, Ui, vec2};

pub(crate) const LINE_POINTS: f32 = 25.0;
/// The name of a C++ function can be very long.
const MAX_CHANGE_POINTS: f32 = 320.0;

pub(crate) fn show(
    ui: &mut Ui,
    predicted: &Document,
    changes: &mut Changes,
    actions: &mut Vec<Action>,
) {
    let prediction =
        predicted.view.as_ref().and_then(|view| view.trace().info().prediction.as_ref());
    let line = vec2(ui.available_width(), LINE_POINTS);
    let layout = Layout::left_to_right(Align::Center);
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.allocate_ui_with_layout(line, layout, |ui| {
        ui.label(style::bold_text("Prediction").color(style::color(style::theme(ui).marker)));
        if let Some(prediction) = prediction {
            ui.label(style::bold_text(prediction.run_time()));
        }
        ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
            if ui.link("Close the prediction").clicked() {
                actions.push(Action::CloseSecond);
            }
            if changes.is_hidden && ui.link("What changed").clicked() {
                changes.is_hidden = false;
            }
            ui.with_layout(layout, |ui| show_changes(ui, predicted, actions));
        });
    });
    ui.allocate_ui_with_layout(line, layout, |ui| {
        let warnings =
            prediction.map(|prediction| prediction.warnings.join(" ")).unwrap_or_default();
        let text = if warnings.is_empty() {
            RichText::new(Prediction::ASSUMPTIONS).weak()
        } else {
            let text = format!("{} {}", units::printable(&warnings), Prediction::ASSUMPTIONS);
            RichText::new(text).color(ui.visuals().warn_fg_color)
        };
        if text_and_link::show(ui, text.small(), "Its findings") {
            actions.push(Action::ShowPredictedFindings);
        }
    });
}

/// A click on a change takes it back.
fn show_changes(ui: &mut Ui, predicted: &Document, actions: &mut Vec<Action>) {
    ui.weak("with");
    let share_points =
        (ui.available_width() / predicted.changes.len() as f32 - 40.0).min(MAX_CHANGE_POINTS);
    for (position, change) in predicted.changes.iter().enumerate() {
        let text = units::printable(&change.describe()).into_owned();
        let button = ui.add(Button::new(format!("{}  ×", widgets::shortened(&text, share_points))));
        widgets::set_accessible_name(&button, Role::Button, &format!("Take back: {text}"));
        if button.on_hover_text(format!("Take back: {text}")).clicked() {
            let mut others = predicted.changes.clone();
            others.remove(position);
            actions.push(Action::Predict(others));
        }
    }
}
