//! The menus with their keys. The palette and the help are made from the same list.

use super::action::Action;
use super::entry::Entry;
use super::files::{Export, Purpose};
use crate::engine::{Direction, Seek};
use crate::model::Change;
use crate::settings::ThemeChoice;
use crate::view::{Command, LaneOrder, Side, Tier};
use egui::{Key, KeyboardShortcut, Modifiers};

const fn key(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::NONE, key)
}

const fn ctrl(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND, key)
}

const fn ctrl_shift(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::COMMAND.plus(Modifiers::SHIFT), key)
}

const fn shift(key: Key) -> KeyboardShortcut {
    KeyboardShortcut::new(Modifiers::SHIFT, key)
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

const fn panel(
    name: &'static str,
    keys: &'static [KeyboardShortcut],
    tab: &'static str,
    page: &'static str,
) -> Entry {
    app(name, keys, Action::ShowPanel { tab, page })
}

pub(crate) struct Menu {
    pub title: &'static str,
    /// A line separates one group from the next.
    pub groups: &'static [&'static [Entry]],
}

impl Menu {
    pub fn entries(&self) -> impl Iterator<Item = &'static Entry> + use<> {
        self.groups.iter().copied().flatten()
    }
}

pub(crate) static MENUS: [Menu; 6] = [
    Menu { title: "File", groups: &FILE },
    Menu { title: "View", groups: &VIEW },
    Menu { title: "Lanes", groups: &LANES },
    Menu { title: "Go", groups: &GO },
    Menu { title: "Panels", groups: &PANELS },
    Menu { title: "Help", groups: &HELP },
];

static FILE: [&[Entry]; 4] = [
    &[
        app("Open…", &[ctrl(Key::O)], Action::PickFile(Purpose::Trace)),
        app("Browse for a trace…", &[ctrl_shift(Key::O)], Action::OpenChooser),
        app("Open remote…", &[ctrl(Key::R)], Action::OpenRemoteDialog),
        app("Open the sample", &[], Action::OpenSample),
        app("Compare with another run…", &[ctrl(Key::D)], Action::PickFile(Purpose::SecondTrace)),
    ],
    &[
        app("Save the view…", &[ctrl(Key::S)], Action::PickFile(Purpose::Save(Export::View))),
        app("Export a picture…", &[ctrl(Key::E)], Action::ExportPicture),
        app("Export the table as CSV…", &[], Action::ExportTable(Side::Left)),
        app(
            "Export the range for Perfetto…",
            &[],
            Action::PickFile(Purpose::Save(Export::TraceEvents)),
        ),
        app(
            "Export a filter for Score-P…",
            &[],
            Action::PickFile(Purpose::Save(Export::ScorepFilter)),
        ),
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
        view("Show messages", &[key(Key::M)], Command::ToggleMessages),
        view("Show collectives", &[key(Key::C)], Command::ToggleCollectives),
        view("Show files, locks and epochs", &[key(Key::U)], Command::ToggleAsyncSlices),
        view("Show waiting", &[key(Key::V)], Command::ToggleWaiting),
        view("Show the critical path", &[shift(Key::C)], Command::ToggleCriticalPath),
        view("Next counter", &[key(Key::K)], Command::NextCounter),
        view("Counter as a heat map", &[shift(Key::K)], Command::ToggleHeatMap),
        view("Taller plots", &[], Command::ScalePlots { factor: 1.4, y: None }),
        view("Shorter plots", &[], Command::ScalePlots { factor: 1.0 / 1.4, y: None }),
    ],
    &[
        app("Event graph", &[key(Key::G)], Action::ToggleGraph),
        app("Filter…", &[ctrl(Key::L)], Action::ShowFilter),
        app("Repair the clocks", &[], Action::ToggleClocks),
    ],
    &[
        app("Larger text", &[ctrl(Key::Plus), ctrl(Key::Equals)], Action::ScaleText(1.1)),
        app("Smaller text", &[ctrl(Key::Minus)], Action::ScaleText(1.0 / 1.1)),
        app("Usual text size", &[ctrl(Key::Num0)], Action::ResetTextSize),
        app("Colour-blind palette", &[], Action::ToggleColorBlind),
    ],
    &[
        app("Light theme", &[], Action::SetTheme(ThemeChoice::Light)),
        app("Dark theme", &[], Action::SetTheme(ThemeChoice::Dark)),
        app("System theme", &[], Action::SetTheme(ThemeChoice::System)),
    ],
];

static LANES: [&[Entry]; 3] = [
    &[
        view("Taller lanes", &[ctrl(Key::ArrowUp)], Command::ScaleRows { factor: 1.3, y: None }),
        view(
            "Shorter lanes",
            &[ctrl(Key::ArrowDown)],
            Command::ScaleRows { factor: 1.0 / 1.3, y: None },
        ),
        view("Fit lanes to the window", &[key(Key::L)], Command::FitLanes),
        view("Unfold everything", &[key(Key::E)], Command::NestAll),
        view("Fold all call stacks", &[key(Key::Q)], Command::FlattenAll),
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
        view("Group ranks that behave alike", &[shift(Key::G)], Command::ToggleClusters),
        view("Pin or unpin the selected rank", &[shift(Key::P)], Command::TogglePin(None)),
        view("Hide the selected lane", &[key(Key::H)], Command::HideLane(None)),
        view("Show hidden lanes", &[shift(Key::H)], Command::ShowHiddenLanes),
    ],
    &[
        view(
            "Sort by time outside communication",
            &[key(Key::O)],
            Command::SortLanes(LaneOrder::OutsideMpi),
        ),
        view(
            "Sort by time in the found regions",
            &[key(Key::I)],
            Command::SortLanes(LaneOrder::InMatches),
        ),
        view("Sort by rank", &[shift(Key::O)], Command::SortLanes(LaneOrder::ByRank)),
    ],
];

static PANELS: [&[Entry]; 3] = [
    &[
        panel("Profile", &[key(Key::Num1)], "Profile", "Regions"),
        panel("Longest calls", &[], "Profile", "Longest"),
        panel("Ranks that behave alike", &[], "Profile", "Clusters"),
        panel("Call tree", &[key(Key::Num2)], "Call tree", "Tree"),
        panel("Flame graph", &[], "Call tree", "Flame graph"),
        panel("Communication matrix", &[key(Key::Num3)], "Messages", "Matrix"),
        panel("Collectives", &[key(Key::Num4)], "Collectives", "Operations"),
        panel("Communicators over time", &[], "Collectives", "Over time"),
        panel("Waits", &[key(Key::Num0)], "Waits", "Patterns"),
        panel("Causes of waiting", &[], "Waits", "Causes"),
        panel("Critical path", &[], "Waits", "Critical path"),
        panel("Efficiency", &[], "Waits", "Efficiency"),
        panel("Iterations", &[shift(Key::I)], "Iterations", ""),
        panel("One-sided communication", &[key(Key::Num5)], "RMA", ""),
        panel("File I/O", &[key(Key::Num6)], "I/O", ""),
        panel("Counters", &[key(Key::Num7)], "Counters", ""),
        panel("Markers", &[], "Markers", ""),
        panel("Events", &[key(Key::Num8)], "Events", ""),
        panel("Definitions", &[key(Key::Num9)], "Definitions", ""),
    ],
    &[
        app("Findings", &[shift(Key::F)], Action::ShowFindings),
        panel("Where to optimise", &[], "Profile", "Where to optimise"),
        app("What if the network were ideal?", &[], Action::WhatIf(Change::IdealNetwork)),
        app("Bookmarks", &[], Action::ShowBookmarks),
        app("Warnings", &[], Action::ShowWarnings),
    ],
    &[
        app("Show the side panel", &[key(Key::F9)], Action::ToggleSidePanel),
        app("Show the tables", &[key(Key::T)], Action::ToggleTables),
        app("Two tables side by side", &[ctrl(Key::T)], Action::ToggleSideBySide),
        app("Large tables", &[shift(Key::T)], Action::ToggleLargeTables),
    ],
];

static GO: [&[Entry]; 5] = [
    &[
        app(
            "Go to or find…",
            &[ctrl(Key::F), ctrl(Key::G)],
            Action::ShowPalette { for_commands: false },
        ),
        view("Next match", &[key(Key::F3)], Command::FindNext(Seek::Forward)),
        view("Previous match", &[shift(Key::F3)], Command::FindNext(Seek::Backward)),
        app("Add a bookmark", &[ctrl(Key::B)], Action::AddBookmark),
        view("Back", &[alt(Key::ArrowLeft)], Command::Back),
        view("Forward", &[alt(Key::ArrowRight)], Command::Forward),
    ],
    &[
        view("Earlier", &[key(Key::A)], Command::Pan(-0.12)),
        view("Later", &[key(Key::D)], Command::Pan(0.12)),
        view("Lanes above", &[key(Key::PageUp)], Command::ScrollPages(-1.0)),
        view("Lanes below", &[key(Key::PageDown)], Command::ScrollPages(1.0)),
        view("Previous iteration", &[key(Key::Comma)], Command::StepIterations(Seek::Backward)),
        view("Next iteration", &[key(Key::Period)], Command::StepIterations(Seek::Forward)),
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
        view("Cause of the selected wait", &[key(Key::J)], Command::StepToCause),
        view(
            "Follow a message back",
            &[key(Key::OpenBracket)],
            Command::FollowMessage(Seek::Backward),
        ),
        view(
            "Follow a message forward",
            &[key(Key::CloseBracket)],
            Command::FollowMessage(Seek::Forward),
        ),
    ],
    &[
        view("Select the visible range", &[key(Key::R)], Command::SelectVisible),
        view("Clear the selection", &[key(Key::Escape)], Command::Clear),
    ],
];

static HELP: [&[Entry]; 1] = [&[
    app("Keys and mouse", &[key(Key::Questionmark), key(Key::F1)], Action::ShowHelp),
    app("All commands…", &[ctrl_shift(Key::P)], Action::ShowPalette { for_commands: true }),
]];

pub(crate) fn entries() -> impl Iterator<Item = &'static Entry> {
    MENUS.iter().flat_map(Menu::entries)
}
