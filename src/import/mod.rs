//! Bytes in, model out. This is the only layer that knows a file format.

mod locate;
mod nesting;
mod otf2;
mod stack;

pub(crate) use locate::{Located, locate};

use crate::model::{Batch, Call, Cancel, Definitions, Diagnostics, LaneId, Record, Result, Time};

/// Takes each stretch of a lane as it is read. An error ends the reading.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&Batch) -> Result<()>;

/// An open trace. Its lanes can be read in any order, and at the same time.
pub(crate) trait Source: Send + Sync {
    fn definitions(&self) -> &Definitions;

    /// A guess at the time of the last event, made without reading the whole trace.
    fn estimated_end(&self) -> Time;

    fn read_lane(&self, lane: LaneId, diagnostics: &mut Diagnostics, sink: Sink) -> Result<()>;

    /// The records that open and close a call, and the first of those directly inside it.
    fn call_records(&self, lane: LaneId, call: Call) -> Result<Vec<Record>>;
}

/// `progress` is told, now and then, the share of the work that is done.
pub(crate) fn open(
    trace: &Located,
    diagnostics: &mut Diagnostics,
    (cancel, progress): (&Cancel, &(dyn Fn(f32) + Sync)),
) -> Result<Box<dyn Source>> {
    Ok(Box::new(otf2::Archive::open(&trace.path, diagnostics, (cancel, progress))?))
}
