//! Says which entries of the menus are switched on.

use crate::app::actions::Action;
use crate::app::reports::Panels;
use crate::settings::Settings;
use crate::view::{Command, View};

pub(crate) struct Switches<'a> {
    /// The view of the active run.
    pub view: Option<&'a View>,
    pub preferences: &'a Settings,
    pub panels: &'a Panels,
    pub has_side_panel: bool,
}

impl Switches<'_> {
    /// Returns `None` for an action that is no switch.
    pub fn is_on(&self, action: &Action) -> Option<bool> {
        Some(match action {
            Action::View(command) => is_on_in(self.view?, command)?,
            Action::ToggleGraph => self.view?.definitions().is_logical,
            Action::ToggleClocks => self.view?.status().repair.as_ref()?.is_applied,
            Action::ToggleSidePanel => self.has_side_panel,
            Action::ToggleTables => self.panels.is_open(),
            Action::ToggleSideBySide => self.panels.has_two_sides(),
            Action::ToggleLargeTables => self.panels.is_large(),
            Action::ToggleColorBlind => self.preferences.color_blind,
            Action::SetTheme(choice) => self.preferences.theme == *choice,
            _ => return None,
        })
    }
}

fn is_on_in(view: &View, command: &Command) -> Option<bool> {
    let toggles = view.options().toggles();
    let lanes = &view.viewport().lanes;
    Some(match command {
        Command::ToggleMessages => toggles.messages,
        Command::ToggleCollectives => toggles.collectives,
        Command::ToggleWaiting => toggles.waiting,
        Command::ToggleCriticalPath => toggles.critical_path,
        Command::ToggleAsyncSlices => lanes.shows_async_slices(),
        Command::ToggleHeatMap => view.options().shows_heat_map(),
        Command::ToggleClusters => lanes.folding().open_clusters.is_some(),
        _ => return None,
    })
}
