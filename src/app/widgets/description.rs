//! Lays out a `Description`, in the details panel or in a tooltip.

use super::controls::{section_title, set_accessible_name};
use super::list::{ListRow, paint_swatch, shortened};
use super::style::{self, color};
use crate::app::actions::Action;
use crate::view::{Command, Description, Line, Section};
use egui::{Align2, FontId, Label, RichText, Role, Sense, Ui, vec2};

/// The width of the names in a list of facts.
const NAME_POINTS: f32 = 92.0;

pub(crate) fn show(ui: &mut Ui, description: &Description, actions: &mut Vec<Action>) {
    show_title(ui, description);
    show_sections(ui, &description.sections, actions);
}

pub(crate) fn show_title(ui: &mut Ui, description: &Description) {
    ui.spacing_mut().item_spacing.y = 2.0;
    if !description.title.is_empty() {
        ui.horizontal_top(|ui| {
            if let Some(fill) = description.swatch {
                let (rect, _) = ui.allocate_exact_size(vec2(10.0, 17.0), Sense::hover());
                paint_swatch(ui, rect, fill);
            }
            ui.add(Label::new(RichText::new(&description.title).font(style::bold(13.5))).wrap());
        });
    }
    if !description.subtitle.is_empty() {
        let text = RichText::new(&description.subtitle);
        ui.add(Label::new(if description.title.is_empty() { text } else { text.weak() }).wrap());
    }
}

pub(crate) fn show_sections(ui: &mut Ui, sections: &[Section], actions: &mut Vec<Action>) {
    for section in sections {
        let (Section::Facts(title, lines) | Section::List(title, lines)) = section;
        if title.is_empty() {
            ui.add_space(5.0);
        } else {
            section_title(ui, title);
        }
        for line in lines {
            let is_clicked = match section {
                Section::Facts(..) => show_fact(ui, line),
                Section::List(..) => show_list_item(ui, line),
            };
            if !line.remark.is_empty() {
                ui.add_space(-5.0);
                ui.add(Label::new(RichText::new(&line.remark).small().weak()).truncate());
            }
            if is_clicked && let Some(command) = &line.link {
                actions.push(Action::View(command.clone()));
            }
        }
    }
}

/// Returns whether it was clicked.
fn show_list_item(ui: &mut Ui, line: &Line) -> bool {
    let row = ListRow {
        swatch: line.swatch,
        name: &line.name,
        value: &line.value,
        is_button: line.link.is_some(),
        is_link: matches!(line.link, Some(Command::GoTo(_))),
        ..ListRow::default()
    };
    row.show(ui).clicked()
}

/// Returns whether its link was clicked.
fn show_fact(ui: &mut Ui, line: &Line) -> bool {
    let row = ui.horizontal_top(|ui| {
        show_fact_name(ui, &line.name);
        ui.style_mut().wrap_mode = Some(egui::TextWrapMode::Wrap);
        if line.link.is_some() {
            return ui.link(&line.value).clicked();
        }
        ui.label(&line.value);
        if let Some(exact) = line.exact.as_ref().filter(|exact| **exact != line.value) {
            show_exact_value(ui, exact);
        }
        false
    });
    row.inner
}

fn show_fact_name(ui: &mut Ui, name: &str) {
    let (rect, response) = ui.allocate_exact_size(vec2(NAME_POINTS, 16.0), Sense::hover());
    set_accessible_name(&response, Role::Label, name);
    let shown = shortened(name, NAME_POINTS);
    if shown != name {
        response.on_hover_text(name);
    }
    let font = FontId::proportional(style::BODY_POINTS);
    let text_color = color(style::theme(ui).faint_text);
    ui.painter().text(rect.left_top(), Align2::LEFT_TOP, shown, font, text_color);
}

fn show_exact_value(ui: &mut Ui, exact: &str) {
    let text = RichText::new(exact).small().weak();
    let label = Label::new(text).sense(Sense::click()).selectable(false).truncate();
    if ui.add(label).on_hover_text("Click to copy").clicked() {
        ui.copy_text(exact.to_owned());
    }
}
