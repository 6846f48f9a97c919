//! The waits of threads for others of their process. `sources` runs the other files.

mod barriers;
mod idle;
mod locks;
mod sleepers;
mod sources;
mod sync_calls;
mod tasks;

pub(super) use sources::ThreadSources;
