//! The list of actions. Widgets return them, and the shell carries them out.

use super::files::{Export, Purpose};
use crate::model::{Change, Message, Rank, RegionId};
use crate::remote::Address;
use crate::settings::ThemeChoice;
use crate::view::{Color, Command, Side};
use std::path::PathBuf;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Action {
    // Opening and closing.
    /// Opens a trace or a saved view.
    Open(PathBuf),
    /// Opens a trace with the saved view that has lost it.
    OpenMovedTrace(PathBuf),
    /// Asks for a file or a folder, in the system's dialog.
    PickFile(Purpose),
    /// Asks for a trace in our own dialog.
    OpenChooser,
    OpenRemoteDialog,
    OpenRemote {
        address: Address,
        /// What starts ranklane on that host. Empty for the default.
        command: String,
    },
    OpenSample,
    Reconnect,
    Reload,
    CancelLoading,
    Close,
    Quit,

    // The trace that is open.
    View(Command),
    /// Searches for regions, and lists the longest calls that match.
    Find(String),
    /// Opens a page of the report panel by its titles. An empty `page` means the last one used.
    ShowPanel {
        tab: &'static str,
        page: &'static str,
    },
    /// Chooses a path of the call tree, and shows its figures by rank beside the tree.
    ShowCallPath(String),
    ShowSource(RegionId),
    AddBookmark,
    /// Writes a file. If it exists, the user is asked first.
    Write(Export, PathBuf),
    Overwrite(Export, PathBuf),
    ToggleGraph,
    /// Switches between repaired and recorded times.
    ToggleClocks,

    // Two runs.
    /// Opens a second run under the first.
    Compare(PathBuf),
    /// Predicts the active run with one more change.
    WhatIf(Change),
    /// Opens the first run as it would be with these changes, under it.
    Predict(Vec<Change>),
    ShowPredictedFindings,
    CloseSecond,
    Align(Alignment),
    /// Shows a rank, and highlights regions, in both runs.
    ShowChange {
        rank: Option<Rank>,
        region_pattern: Option<String>,
    },

    // Panels and dialogs.
    ToggleSidePanel,
    ToggleTables,
    ToggleSideBySide,
    ToggleLargeTables,
    ShowFindings,
    ShowBookmarks,
    ShowWarnings,
    ShowFilter,
    ShowPalette {
        /// Whether commands are listed before regions.
        for_commands: bool,
    },
    ShowHelp,
    ShowCache,
    ExportPicture,
    ExportChart(Side),
    ExportTable(Side),

    // Settings.
    UseCacheFolder(PathBuf),
    SetCacheLimit(u64),
    AddSourceFolder(PathBuf),
    SetEditor(String),
    /// Says whether a counter is a level, whatever the trace declares it as.
    SetLevel {
        counter_name: String,
        is_level: bool,
    },
    SetTheme(ThemeChoice),
    /// Multiplies the size of text and widgets by a factor.
    ScaleText(f32),
    ResetTextSize,
    ToggleColorBlind,
    SetColor {
        region_name: String,
        /// `None` goes back to the default.
        color: Option<Color>,
    },
}

impl Action {
    /// Returns the action that uses a file which the user has picked.
    pub fn for_picked(purpose: Purpose, path: PathBuf) -> Action {
        match purpose {
            Purpose::Trace => Action::Open(path),
            Purpose::SecondTrace => Action::Compare(path),
            Purpose::MovedTrace => Action::OpenMovedTrace(path),
            Purpose::CacheFolder => Action::UseCacheFolder(path),
            Purpose::SourceFolder => Action::AddSourceFolder(path),
            Purpose::Save(export) => Action::Write(export, path),
        }
    }

    /// Returns whether a menu entry for it is disabled while no trace is open.
    pub fn needs_trace(&self) -> bool {
        matches!(
            self,
            Action::View(_)
                | Action::PickFile(Purpose::SecondTrace | Purpose::Save(_))
                | Action::WhatIf(_)
                | Action::Reload
                | Action::CancelLoading
                | Action::Close
                | Action::ToggleSidePanel
                | Action::ToggleTables
                | Action::ToggleSideBySide
                | Action::ToggleLargeTables
                | Action::ExportTable(_)
                | Action::ToggleClocks
                | Action::ToggleGraph
                | Action::ShowWarnings
                | Action::ShowFindings
                | Action::ShowFilter
                | Action::ShowBookmarks
                | Action::AddBookmark
                | Action::ShowPanel { .. }
                | Action::ExportPicture
        )
    }
}

/// What is to start at the same x in two runs.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Alignment {
    Start,
    /// The calls selected in both runs. If only one has a selection, that call and its counterpart.
    Calls,
    Iteration(u64),
    Messages(Box<[Message; 2]>),
}
