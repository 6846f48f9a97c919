//! The threads of an open trace, and their priorities.

use crate::engine::query::Pool;
use crate::engine::session::Options;
use crate::model::{Error, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::fmt::Display;

/// Beside a window, its frames and the picture's tiles come first, then the import and tables, and
/// last the analysis of waits. These are values for `nice`. Higher ones would let any other busy
/// program starve the workers.
const PICTURE_NICENESS: i32 = 1;
pub(super) const BULK_NICENESS: i32 = 3;
const ANALYSIS_NICENESS: i32 = 4;

pub(super) struct Pools {
    picture: ThreadPool,
    lookup: ThreadPool,
    report: ThreadPool,
    analysis: ThreadPool,
}

impl Pools {
    pub fn new(options: &Options) -> Result<Pools> {
        Ok(Pools {
            picture: new_pool(options, PICTURE_NICENESS)?,
            lookup: new_pool(options, BULK_NICENESS)?,
            report: new_pool(options, BULK_NICENESS)?,
            analysis: new_pool(options, ANALYSIS_NICENESS)?,
        })
    }

    pub fn get(&self, pool: Pool) -> &ThreadPool {
        match pool {
            Pool::Picture => &self.picture,
            Pool::Lookup => &self.lookup,
            Pool::Report => &self.report,
            Pool::Analysis => &self.analysis,
        }
    }
}

fn new_pool(options: &Options, niceness: i32) -> Result<ThreadPool> {
    let mut builder = ThreadPoolBuilder::new().num_threads(options.budget.threads);
    if options.is_interactive {
        builder = builder.start_handler(move |_| lower_priority(niceness));
    }
    builder.build().map_err(cannot_start_thread)
}

pub(super) fn cannot_start_thread(cause: impl Display) -> Error {
    Error::Internal(format!("no thread can start: {cause}"))
}

/// Lowers the priority of this thread, and of the threads that it starts. If that fails, frames are
/// merely less even.
#[cfg(target_os = "linux")]
pub(super) fn lower_priority(niceness: i32) {
    rustix::process::nice(niceness).ok();
}

/// Elsewhere `nice` would slow the whole process, and the window with it.
#[cfg(not(target_os = "linux"))]
pub(super) fn lower_priority(_niceness: i32) {}
