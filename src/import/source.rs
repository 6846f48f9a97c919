//! The interface through which the rest of the crate reads a trace of any format.

use crate::model::{
    Batch, Call, Definition, Definitions, Diagnostics, LaneId, Record, Result, Time,
};
use std::ops::ControlFlow;
use std::sync::Arc;

/// Receives each batch of a lane as it is read. An error ends the reading.
pub(crate) type Sink<'a> = &'a mut dyn FnMut(&Batch) -> Result<()>;

/// Receives the time of each record, and a function that describes the record. Describing costs far
/// more than reading, so it is done only for the records that are wanted.
pub(crate) type RecordSink<'a> =
    &'a mut dyn FnMut(Time, &mut dyn FnMut() -> Record) -> ControlFlow<()>;

/// Receives each definition of a listing. An error ends the listing.
pub(crate) type DefinitionSink<'a> = &'a mut dyn FnMut(Definition) -> Result<()>;

/// An open trace. Its lanes can be read in any order, and in parallel.
pub(crate) trait Source: Send + Sync {
    fn definitions(&self) -> &Arc<Definitions>;

    /// Returns a guess at the time of the last event, made without reading the whole trace.
    fn estimated_end(&self) -> Time;

    /// Reads all events of a lane, and passes them to `sink` in batches.
    fn read_lane(&self, lane: LaneId, diagnostics: &mut Diagnostics, sink: Sink) -> Result<()>;

    /// Passes every definition to `sink`, as the trace has it.
    fn list_definitions(&self, sink: DefinitionSink) -> Result<()>;

    /// Passes a lane's records from the time `from` on to `sink`. Their times never decrease.
    fn records(&self, lane: LaneId, from: Time, sink: RecordSink) -> Result<()>;

    /// Returns the records that open and close a call, and the first of those directly inside it.
    fn call_records(&self, lane: LaneId, call: Call) -> Result<Vec<Record>>;
}
