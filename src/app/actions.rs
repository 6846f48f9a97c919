//! The one list of what the user can do. Menus, keys, the palette and the help all come from it.

use crate::engine::Direction;
use crate::settings::ThemeChoice;
use crate::view::{Command, Tier};
use egui::{Event, Key, KeyboardShortcut, Modifiers};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Action {
    View(Command),
    Open(PathBuf),
    OpenDialog,
    OpenChooser,
    OpenSample,
    Reload,
    CancelLoading,
    Close,
    Quit,
    ShowCache,
    ChooseCacheFolder,
    UseCacheFolder(PathBuf),
    SetCacheLimit(u64),
    SetTheme(ThemeChoice),
    ToggleSidePanel,
    ToggleTables,
    ShowWarnings,
    ShowPalette,
    ShowHelp,
}

pub(super) struct Entry {
    pub name: &'static str,
    pub keys: &'static [KeyboardShortcut],
    pub action: Action,
}

impl Entry {
    pub fn needs_trace(&self) -> bool {
        use Action::*;
        matches!(
            self.action,
            View(_)
                | Reload
                | CancelLoading
                | Close
                | ToggleSidePanel
                | ToggleTables
                | ShowWarnings
        )
    }

    pub fn keys_text(&self, context: &egui::Context) -> String {
        let text = |shortcut: &KeyboardShortcut| match (
            shortcut.modifiers.is_none(),
            shortcut.logical_key,
        ) {
            (true, Key::OpenBracket | Key::CloseBracket | Key::Questionmark | Key::Plus) => {
                shortcut.logical_key.symbol_or_name().to_owned()
            }
            (true, Key::Minus) => "-".into(),
            _ => context.format_shortcut(shortcut),
        };
        self.keys.iter().take(2).map(text).collect::<Vec<_>>().join("  or  ")
    }
}

const fn key(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::NONE, key)
}

const fn ctrl(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND, key)
}

const fn ctrl_shift(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), key)
}

const fn alt(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::ALT, key)
}

const fn app(name: &'static str, keys: &'static [KeyboardShortcut], action: Action) -> Entry {
    Entry { name, keys, action }
}

const fn view(name: &'static str, keys: &'static [KeyboardShortcut], command: Command) -> Entry {
    app(name, keys, Action::View(command))
}

/// Each menu, as groups of entries.
pub(super) static MENUS: [(&str, &[&[Entry]]); 4] =
    [("File", &FILE), ("View", &VIEW), ("Go", &GO), ("Help", &HELP)];

static FILE: [&[Entry]; 3] = [
    &[
        app("Open…", &[ctrl(Key::O)], Action::OpenDialog),
        app("Browse for a trace…", &[ctrl_shift(Key::O)], Action::OpenChooser),
        app("Open the sample", &[], Action::OpenSample),
    ],
    &[
        app("Reload", &[key(Key::F5)], Action::Reload),
        app("Stop loading", &[ctrl(Key::Period)], Action::CancelLoading),
        app("Close", &[ctrl(Key::W)], Action::Close),
    ],
    &[app("Index cache…", &[], Action::ShowCache), app("Quit", &[ctrl(Key::Q)], Action::Quit)],
];

static VIEW: [&[Entry]; 5] = [
    &[
        view(
            "Zoom in",
            &[key(Key::W), key(Key::Plus), key(Key::Equals)],
            Command::Zoom { factor: 1.5, x: None },
        ),
        view(
            "Zoom out",
            &[key(Key::S), key(Key::Minus)],
            Command::Zoom { factor: 1.0 / 1.5, x: None },
        ),
        view("Zoom to the selection", &[key(Key::F)], Command::ZoomToSelection),
        view("Whole trace", &[key(Key::Home)], Command::ShowWhole),
        view("Skip start-up", &[key(Key::End)], Command::SkipStartUp),
    ],
    &[
        view("Taller lanes", &[ctrl(Key::ArrowUp)], Command::ScaleRows { factor: 1.3, y: None }),
        view(
            "Shorter lanes",
            &[ctrl(Key::ArrowDown)],
            Command::ScaleRows { factor: 1.0 / 1.3, y: None },
        ),
        view("Fit lanes to the window", &[key(Key::L)], Command::FitLanes),
        view("Unfold everything", &[key(Key::E)], Command::NestAll(true)),
        view("Fold all call stacks", &[key(Key::Q)], Command::NestAll(false)),
        view(
            "Fold or unfold the selected lane",
            &[key(Key::X)],
            Command::ToggleSelected(Tier::Lane),
        ),
        view(
            "Fold or unfold the selected process",
            &[key(Key::P)],
            Command::ToggleSelected(Tier::Process),
        ),
        view(
            "Fold or unfold the selected node",
            &[key(Key::N)],
            Command::ToggleSelected(Tier::Node),
        ),
    ],
    &[
        view("Show or hide messages", &[key(Key::M)], Command::ToggleArrows),
        view("Show or hide collectives", &[key(Key::C)], Command::ToggleMarkers),
    ],
    &[
        app("Show or hide the side panel", &[key(Key::F9)], Action::ToggleSidePanel),
        app("Show or hide the tables", &[key(Key::T)], Action::ToggleTables),
        app("Warnings", &[], Action::ShowWarnings),
    ],
    &[
        app("Light theme", &[], Action::SetTheme(ThemeChoice::Light)),
        app("Dark theme", &[], Action::SetTheme(ThemeChoice::Dark)),
        app("System theme", &[], Action::SetTheme(ThemeChoice::System)),
    ],
];

static GO: [&[Entry]; 5] = [
    &[
        app(
            "Go to or find…",
            &[ctrl(Key::F), ctrl_shift(Key::P), ctrl(Key::G)],
            Action::ShowPalette,
        ),
        view("Back", &[alt(Key::ArrowLeft)], Command::Back),
        view("Forward", &[alt(Key::ArrowRight)], Command::Forward),
    ],
    &[
        view("Earlier", &[key(Key::A)], Command::Pan(-0.12)),
        view("Later", &[key(Key::D)], Command::Pan(0.12)),
        view("Lanes above", &[key(Key::PageUp)], Command::ScrollPages(-1.0)),
        view("Lanes below", &[key(Key::PageDown)], Command::ScrollPages(1.0)),
        view("Busiest rank", &[key(Key::B)], Command::RevealBusiest),
    ],
    &[
        view("Previous call", &[key(Key::ArrowLeft)], Command::Step(Direction::Previous)),
        view("Next call", &[key(Key::ArrowRight)], Command::Step(Direction::Next)),
        view("Caller", &[key(Key::ArrowUp)], Command::Step(Direction::Parent)),
        view("First call inside", &[key(Key::ArrowDown)], Command::Step(Direction::Child)),
        view("Call in the lane above", &[alt(Key::ArrowUp)], Command::StepLanes(-1)),
        view("Call in the lane below", &[alt(Key::ArrowDown)], Command::StepLanes(1)),
    ],
    &[
        view("Follow a message back", &[key(Key::OpenBracket)], Command::Follow { forward: false }),
        view(
            "Follow a message forward",
            &[key(Key::CloseBracket)],
            Command::Follow { forward: true },
        ),
    ],
    &[
        view("Select the visible range", &[key(Key::R)], Command::SelectVisible),
        view("Clear the selection", &[key(Key::Escape)], Command::Clear),
    ],
];

static HELP: [&[Entry]; 1] =
    [&[app("Keys and mouse", &[key(Key::Questionmark), key(Key::F1)], Action::ShowHelp)]];

pub(super) fn entries() -> impl Iterator<Item = &'static Entry> {
    MENUS.iter().flat_map(|(_, groups)| groups.iter().copied().flatten())
}

/// While one of these is down, it acts in every frame: zoom factors a second, or widths a second.
const HELD: [(Key, f64, f64); 4] =
    [(Key::W, 14.0, 0.0), (Key::S, 1.0 / 14.0, 0.0), (Key::A, 1.0, -1.1), (Key::D, 1.0, 1.1)];

/// The actions of this frame's keys. Plain keys belong to a widget that has the focus.
pub(super) fn from_keys(context: &egui::Context, actions: &mut Vec<Action>) {
    let widget_has_focus = context.egui_wants_keyboard_input() || egui::Popup::is_any_open(context);
    let is_held = context.input(|input| {
        for event in &input.events {
            let &Event::Key { key, pressed: true, repeat, modifiers, .. } = event else {
                continue;
            };
            // On many keyboards these need Shift or AltGr.
            let is_symbol =
                matches!(key, Key::OpenBracket | Key::CloseBracket | Key::Questionmark | Key::Plus);
            let fits = |shortcut: &KeyboardShortcut| {
                let is_plain = shortcut.modifiers.is_none();
                let modifiers_fit = modifiers.matches_exact(shortcut.modifiers)
                    || (is_plain && is_symbol && modifiers.command == modifiers.alt);
                shortcut.logical_key == key && modifiers_fit && !(is_plain && widget_has_focus)
            };
            if !(repeat && HELD.iter().any(|held| held.0 == key)) {
                actions.extend(
                    entries()
                        .find(|entry| entry.keys.iter().any(fits))
                        .map(|entry| entry.action.clone()),
                );
            }
        }
        let seconds = f64::from(input.stable_dt.min(0.05));
        let down = HELD.iter().filter(|held| {
            input.key_down(held.0) && input.modifiers.is_none() && !widget_has_focus
        });
        let act = |&(_, zoom, pan): &(Key, f64, f64)| match pan {
            0.0 => Command::Zoom { factor: zoom.powf(seconds), x: None },
            _ => Command::Pan(pan * seconds),
        };
        let before = actions.len();
        actions.extend(down.map(act).map(Action::View));
        actions.len() > before
    });
    if is_held {
        context.request_repaint();
    }
}
