//! What joins the lanes of a process that uses a GPU.

use super::{EventPosition, Time};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

/// What a trace says of a call, by an id that is unique within its process.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Correlation {
    /// A call of the host starts the work that has this id.
    Launches(u64),
    /// Work on a stream has this id. All the kernels of a graph share one.
    LaunchedBy(u64),
    /// A call of the host cannot end, or work on a stream cannot begin, before that work is done.
    Awaits(u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, VariantArray)]
pub(crate) enum GpuLinkKind {
    /// From the end of a launch to the start of its work, which may also begin during the launch.
    Launch,
    /// From the end of work on one stream to the start of work on another.
    StreamWait,
    /// From the end of work to the end of a call of the host.
    HostWait,
    /// From the main thread to the thread on which a backward pass begins.
    BackwardStart,
    /// From the end of a backward pass back to the main thread.
    BackwardEnd,
}

/// One lane cannot pass `to` before another of its process has reached `from`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct GpuLink {
    pub kind: GpuLinkKind,
    pub from: EventPosition,
    pub to: EventPosition,
    /// From this time on, the lane of `to` has had nothing else to do.
    pub ready: Time,
    /// Whether it follows only from the times.
    pub is_inferred: bool,
}
