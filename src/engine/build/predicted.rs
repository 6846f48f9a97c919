//! Builds the index of a predicted run, in a folder inside the index of the recorded one.
//!
//! The trace is read again with the times that the replay gives. So the prediction is a run like any
//! other, with its own waits, critical path and findings.

use super::builder::{IndexBuilder, events_per_interval};
use super::ensure::BuildContext;
use super::indexed::IndexedTrace;
use super::memory_needs;
use super::process_group::Shard;
use crate::analysis::{PredictedTimes, QueryContext, Scope, predict_times};
use crate::import::{BatchBuffers, DefinitionSink, RecordSink, Sink, Source, TimeKind};
use crate::model::{
    Call, Change, Definitions, Diagnostics, Error, LaneId, Prediction, Record, Result, Time,
};
use crate::store::{Cache, CacheKey, Index};
use std::sync::Arc;
use xxhash_rust::xxh64::xxh64;

const LAYER_NAME: &str = "prediction";
/// The part of the progress bar that stands for the replay. The rest is for the import.
const REPLAY_SHARE: f32 = 0.4;

/// Returns the run as it would be with the changes of the options, building it unless it is there.
pub(crate) fn ensure_predicted_index(
    recorded: &IndexedTrace,
    context: &BuildContext,
) -> Result<IndexedTrace> {
    let changes = &context.options.changes;
    // Each prediction is as large as the recorded index, so only those in use are kept.
    let cache = Cache { folder: recorded.index.subfolder("predictions"), limit_bytes: 0 };
    let key = cache_key(changes)?;
    if let Some(index) = Index::open(&cache, &key)?
        && let Some((prediction, _)) = index.layer::<Prediction>(LAYER_NAME)
    {
        return Ok(IndexedTrace::predicted(recorded.location.clone(), index, prediction));
    }

    let times = replay(recorded, context)?;
    let source = PredictedSource::new(recorded.source(context.cancel)?, &times);
    let shard = Shard::new(context.group, context.options.budget.threads)?;
    cache.tidy(&key, 0);
    let index = Index::create(&cache, &key, source.definitions(), shard.segment_count)?;
    let builder = IndexBuilder {
        source: &source,
        index: &index,
        files: &recorded.location.files,
        budget: context.options.budget,
        cancel: context.cancel,
        checks_clocks: false,
        events_per_interval: events_per_interval(&recorded.location.files),
        shard: &shard,
        report: &|_, share| context.observer.opening(REPLAY_SHARE + (1.0 - REPLAY_SHARE) * share),
    };
    builder.build(Diagnostics::default())?;
    index.draft(LAYER_NAME, 1)?.publish(&times.prediction)?;
    Ok(IndexedTrace::predicted(recorded.location.clone(), index, times.prediction))
}

fn cache_key(changes: &[Change]) -> Result<CacheKey> {
    let bytes = postcard::to_stdvec(changes).map_err(|cause| Error::Internal(cause.to_string()))?;
    Ok(CacheKey { trace: LAYER_NAME.into(), fingerprint: xxh64(&bytes, 0) })
}

fn replay(recorded: &IndexedTrace, context: &BuildContext) -> Result<PredictedTimes> {
    let observer = context.observer;
    let budget = memory_needs::for_waits(context.options.budget, &recorded.index)?;
    let query = QueryContext {
        index: &recorded.index,
        files: recorded,
        scope: &Scope::whole(),
        memory_bytes: budget.report_bytes(),
        cancel: context.cancel,
        progress: &|share| observer.opening(REPLAY_SHARE * share),
    };
    let changes = &context.options.changes;
    context.pool.install(|| predict_times(&query, changes))
}

/// Gives the events of a trace at their predicted times. It has no records to list.
struct PredictedSource<'a> {
    recorded: &'a dyn Source,
    times: &'a PredictedTimes,
    /// Without the annotations, which were made on the recorded run.
    definitions: Arc<Definitions>,
}

impl<'a> PredictedSource<'a> {
    fn new(recorded: &'a dyn Source, times: &'a PredictedTimes) -> PredictedSource<'a> {
        let mut definitions = recorded.definitions().clone();
        if !definitions.annotations.is_empty() {
            Arc::make_mut(&mut definitions).annotations.clear();
        }
        PredictedSource { recorded, times, definitions }
    }
}

impl Source for PredictedSource<'_> {
    fn definitions(&self) -> &Arc<Definitions> {
        &self.definitions
    }

    fn estimated_end(&self) -> Time {
        Time(self.times.prediction.after_ns)
    }

    fn read_lane(&self, lane: LaneId, diagnostics: &mut Diagnostics, sink: Sink) -> Result<()> {
        let new_reader = || self.times.maps[lane.index()].reader(&self.times.segments);
        let mut of_stack_events = new_reader();
        let mut of_comm_events = new_reader();
        let mut of_others = new_reader();
        let mut buffers = BatchBuffers::default();
        self.recorded.read_lane(lane, diagnostics, &mut |batch| {
            let predicted = buffers.retime(batch, |kind, time| match kind {
                TimeKind::StackEvent => of_stack_events.predicted(time),
                TimeKind::CommEvent => of_comm_events.predicted(time),
                TimeKind::Other => of_others.predicted(time),
            })?;
            sink(&predicted)
        })
    }

    fn list_definitions(&self, sink: DefinitionSink) -> Result<()> {
        self.recorded.list_definitions(sink)
    }

    fn records(&self, _: LaneId, _: Time, _: RecordSink) -> Result<()> {
        Ok(())
    }

    fn call_records(&self, _: LaneId, _: Call) -> Result<Vec<Record>> {
        Ok(Vec::new())
    }
}
