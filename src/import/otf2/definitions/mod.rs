//! Reads the global and local definitions, and turns them into those of the model.

pub(super) mod clock_offsets;
pub(super) mod comms;
mod device_windows;
pub(super) mod groups;
pub(super) mod io_files;
pub(super) mod local;
pub(super) mod locations;
pub(super) mod metrics;
mod region_roles;
pub(super) mod regions;
pub(super) mod registry;
pub(super) mod scopes;
mod system_tree;
pub(super) mod timer;
