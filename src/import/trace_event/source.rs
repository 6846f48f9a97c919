//! Implements `Source` for Trace Event JSON.

use super::trace::EventTrace;
use super::{lane_reader, listing};
use crate::import::{DefinitionSink, RecordSink, Sink, Source};
use crate::model::{Call, Definitions, Diagnostics, LaneId, Record, Result, Time};
use std::sync::Arc;

impl Source for EventTrace {
    fn definitions(&self) -> &Arc<Definitions> {
        &self.definitions
    }

    fn estimated_end(&self) -> Time {
        self.end
    }

    fn read_lane(&self, lane: LaneId, diagnostics: &mut Diagnostics, sink: Sink) -> Result<()> {
        lane_reader::read_lane(self, lane, diagnostics, sink)
    }

    fn list_definitions(&self, sink: DefinitionSink) -> Result<()> {
        listing::list_definitions(self, sink)
    }

    fn records(&self, lane: LaneId, from: Time, sink: RecordSink) -> Result<()> {
        listing::list_records(self, lane, from, sink)
    }

    fn call_records(&self, lane: LaneId, call: Call) -> Result<Vec<Record>> {
        listing::call_records(self, lane, call)
    }
}
