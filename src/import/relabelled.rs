//! Makes the kernels that the user has named count as communication.

use super::source::{DefinitionSink, RecordSink, Sink, Source};
use crate::model::{
    Call, Definitions, Diagnostics, Error, Group, LaneId, Pattern, Record, RegionRole, Result, Time,
};
use std::sync::Arc;

struct RelabelledSource {
    recorded: Arc<dyn Source>,
    definitions: Arc<Definitions>,
}

/// Fails if one of the patterns matches no kernel.
pub(crate) fn with_communication_kernels(
    recorded: Arc<dyn Source>,
    patterns: &[String],
) -> Result<Arc<dyn Source>> {
    if patterns.is_empty() {
        return Ok(recorded);
    }
    let mut definitions = Definitions::clone(recorded.definitions());
    for text in patterns {
        let pattern = Pattern::new(text);
        let mut has_match = false;
        for region in &mut definitions.regions {
            if region.role.runs_on_gpu() && pattern.matches(region.label()) {
                region.role = RegionRole::CommunicationKernel;
                region.group = Group::Mpi;
                has_match = true;
            }
        }
        if !has_match {
            return Err(Error::unusable(
                format!("--communication {text} matches no kernel of the trace."),
                "`ranklane report profile` lists their names.",
            ));
        }
    }
    Ok(Arc::new(RelabelledSource { recorded, definitions: Arc::new(definitions) }))
}

impl Source for RelabelledSource {
    fn definitions(&self) -> &Arc<Definitions> {
        &self.definitions
    }

    fn estimated_end(&self) -> Time {
        self.recorded.estimated_end()
    }

    fn read_lane(&self, lane: LaneId, diagnostics: &mut Diagnostics, sink: Sink) -> Result<()> {
        self.recorded.read_lane(lane, diagnostics, sink)
    }

    fn list_definitions(&self, sink: DefinitionSink) -> Result<()> {
        self.recorded.list_definitions(sink)
    }

    fn records(&self, lane: LaneId, from: Time, sink: RecordSink) -> Result<()> {
        self.recorded.records(lane, from, sink)
    }

    fn call_records(&self, lane: LaneId, call: Call) -> Result<Vec<Record>> {
        self.recorded.call_records(lane, call)
    }
}
