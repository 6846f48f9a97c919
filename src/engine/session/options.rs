//! How a trace is to be opened.

use crate::model::Change;
use crate::store::{Budget, Cache};
use std::collections::BTreeMap;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Options {
    pub cache: Cache,
    pub budget: Budget,
    /// Whether a window shares the cores. If so, the workers run at a lower priority.
    pub is_interactive: bool,
    /// Whether clocks that break causality are made to agree.
    pub repairs_clocks: bool,
    /// Kernels whose names match one of these count as communication.
    pub communication_kernels: Vec<String>,
    /// The counters with these names are levels, whatever the trace declares.
    pub level_counters: Vec<String>,
    /// Whether the session is on the trace's event graph, and not on its timeline.
    pub is_graph: bool,
    /// If there are any, the session is on the run as it would be with these.
    pub changes: Vec<Change>,
    pub remote_commands: RemoteCommands,
}

/// The shell code that starts ranklane on other machines.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RemoteCommands {
    /// From `--remote-command`. It overrides `by_host`.
    pub for_all: Option<String>,
    /// From the settings.
    pub by_host: BTreeMap<String, String>,
}

impl RemoteCommands {
    pub fn of(&self, host: &str) -> &str {
        let chosen = self.for_all.as_ref().or(self.by_host.get(host));
        chosen.map_or("ranklane", String::as_str)
    }
}
