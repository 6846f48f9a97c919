//! What the analyses of lost time need to know about the run as a whole: where its start-up ends,
//! and which lanes count.

mod phases;
mod threads;

pub(super) use phases::Phases;
pub(super) use threads::{ThreadKind, Threads};
