//! The keys and the mouse, on one page.

use crate::app::actions::{MENUS, Menu};
use crate::app::widgets::{self, ListRow};
use egui::{ScrollArea, Ui, vec2};

const MOUSE: [(&str, &str); 15] = [
    ("Zoom at the pointer", "Ctrl+wheel  or  pinch"),
    ("Pan", "drag  or  Shift+wheel"),
    ("Scroll lanes", "wheel"),
    ("Lane height", "Ctrl+Shift+wheel"),
    ("Select", "click"),
    ("Zoom to a call", "double-click"),
    ("Select or measure", "Shift+drag, or drag the ruler"),
    ("Zoom to a range", "right drag"),
    ("Move through the run", "drag the overview"),
    ("Fold a lane or group", "click its name"),
    ("Highlight a region", "click it in the legend"),
    ("Change its colour", "right-click it there"),
    ("Source, what if", "right-click a call or a row"),
    ("Resize counter plots", "drag their lower edge"),
    ("Pin, hide or sort lanes", "right-click one"),
];

/// The column of each menu, chosen so that the three are about equally long.
const COLUMN_OF_MENU: [usize; MENUS.len()] = [0, 1, 1, 2, 2, 0];

pub(crate) fn show(context: &egui::Context) -> bool {
    widgets::modal(context, "Keys and mouse", 1000.0, |ui| {
        let height = context.content_rect().height() - 130.0;
        ScrollArea::vertical().max_height(height).min_scrolled_height(height).show(ui, |ui| {
            ui.spacing_mut().item_spacing = vec2(28.0, 0.0);
            ui.columns_const(|columns: &mut [Ui; 3]| {
                show_mouse(&mut columns[0]);
                for (menu, column) in MENUS.iter().zip(COLUMN_OF_MENU) {
                    show_keys(&mut columns[column], menu);
                }
            });
        });
    })
}

fn show_mouse(ui: &mut Ui) {
    widgets::section_title(ui, "Mouse");
    for (name, value) in MOUSE {
        ListRow { name, value, ..ListRow::default() }.show(ui);
    }
}

fn show_keys(ui: &mut Ui, menu: &Menu) {
    widgets::section_title(ui, menu.title);
    for entry in menu.entries().filter(|entry| !entry.keys.is_empty()) {
        let keys = entry.keys_text(ui.ctx());
        ListRow { name: entry.name, value: &keys, ..ListRow::default() }.show(ui);
    }
}
