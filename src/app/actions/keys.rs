//! Turns the keys of a frame into actions.

use super::action::Action;
use super::menus::entries;
use crate::view::Command;
use egui::{Event, InputState, Key, KeyboardShortcut, Modifiers};

/// These keys move the view in every frame while they are down, so their repeats are ignored.
const HELD_KEYS: [Key; 4] = [Key::W, Key::S, Key::A, Key::D];
const ZOOM_FACTOR_PER_SECOND: f64 = 14.0;
const PAN_WIDTHS_PER_SECOND: f64 = 1.1;
/// A slow frame moves the view no further than one of this length.
const LONGEST_FRAME_SECONDS: f32 = 0.05;

/// Adds the actions of this frame's keys. Keys without modifiers belong to a widget that has the
/// focus, if there is one.
pub(crate) fn collect(context: &egui::Context, actions: &mut Vec<Action>) {
    let widget_has_focus = context.egui_wants_keyboard_input() || egui::Popup::is_any_open(context);
    actions.extend(context.input(|input| pressed(input, widget_has_focus)));
    if widget_has_focus {
        return;
    }
    let moves = context.input(held);
    if !moves.is_empty() {
        context.request_repaint();
    }
    actions.extend(moves.into_iter().map(Action::View));
}

fn pressed(input: &InputState, widget_has_focus: bool) -> Vec<Action> {
    let mut actions = Vec::new();
    for event in &input.events {
        let &Event::Key { key, physical_key, pressed: true, repeat, modifiers } = event else {
            continue;
        };
        if repeat && HELD_KEYS.contains(&key) {
            continue;
        }
        let entry_of = |key| {
            let is_triggered = |shortcut: &KeyboardShortcut| {
                let is_for_widget = widget_has_focus && shortcut.modifiers.is_none();
                !is_for_widget && matches(shortcut, key, modifiers)
            };
            entries().find(|entry| entry.keys.iter().any(is_triggered))
        };
        // On a French keyboard, the digits' keys give symbols unless Shift is down.
        let digit_on_key = physical_key.filter(|&key| is_digit(key) && !modifiers.shift);
        if let Some(entry) = entry_of(key).or_else(|| entry_of(digit_on_key?)) {
            actions.push(entry.action.clone());
        }
    }
    actions
}

fn matches(shortcut: &KeyboardShortcut, key: Key, modifiers: Modifiers) -> bool {
    if shortcut.logical_key != key {
        return false;
    }
    if modifiers.matches_exact(shortcut.modifiers) {
        return true;
    }
    // On many keyboards these need Shift or AltGr. AltGr arrives as Ctrl and Alt together.
    let is_symbol =
        matches!(key, Key::OpenBracket | Key::CloseBracket | Key::Questionmark | Key::Plus);
    if is_symbol && shortcut.modifiers.is_none() && modifiers.command == modifiers.alt {
        return true;
    }
    (key == Key::Plus || is_digit(key))
        && !modifiers.alt
        && modifiers.matches_logically(shortcut.modifiers)
}

fn is_digit(key: Key) -> bool {
    (Key::Num0..=Key::Num9).contains(&key)
}

/// Returns this frame's share of the movement that the keys which are down ask for.
fn held(input: &InputState) -> Vec<Command> {
    if !input.modifiers.is_none() {
        return Vec::new();
    }
    let seconds = f64::from(input.stable_dt.min(LONGEST_FRAME_SECONDS));
    let zoom = ZOOM_FACTOR_PER_SECOND.powf(seconds);
    let pan = PAN_WIDTHS_PER_SECOND * seconds;
    let commands = [
        Command::Zoom { factor: zoom, x: None },
        Command::Zoom { factor: 1.0 / zoom, x: None },
        Command::Pan(-pan),
        Command::Pan(pan),
    ];
    let down = HELD_KEYS.into_iter().zip(commands).filter(|(key, _)| input.key_down(*key));
    down.map(|(_, command)| command).collect()
}
