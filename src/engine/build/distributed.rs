//! Builds an index, and its waits, with all ranks of an MPI job.

use super::ensure::{BuildContext, BuildObserver, ensure_index};
use super::indexed::IndexedTrace;
use super::memory_needs;
use super::process_group::{ProcessGroup, SingleProcess};
use super::workers::catch_panic;
use crate::analysis::{QueryContext, Scope, Waits, WaitsBuilder};
use crate::engine::session::{Options, Phase};
use crate::model::{Cancel, Error, Result};
use crate::store::LayerDraft;
use rayon::ThreadPoolBuilder;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long one process took to build an index.
pub(crate) struct BuildTimes {
    pub total: Duration,
    /// The part of `total` that more processes would not shorten.
    pub serial: Duration,
}

/// A job shows no progress: its ranks share one terminal, or have none.
struct Silent;

impl BuildObserver for Silent {
    fn opening(&self, _: f32) {}

    fn progress(&self, _: &Arc<IndexedTrace>, _: Phase, _: f32) {}
}

/// Every process of the group must call it. Returns `None` if all was in the cache.
pub(crate) fn index_distributed(
    group: &dyn ProcessGroup,
    path: &Path,
    with_waits: bool,
    options: &Options,
) -> Result<Option<BuildTimes>> {
    let started = Instant::now();
    let pool = ThreadPoolBuilder::new().num_threads(options.budget.threads).build();
    let pool = group.all_succeed(pool.map_err(|cause| Error::Internal(cause.to_string())))?;
    let context =
        BuildContext { options, group, observer: &Silent, pool: &pool, cancel: &Cancel::default() };
    let mut parallel_time = ensure_index(path, &context)?.parallel_time;
    if with_waits && let Some(time) = ensure_waits(path, &context)? {
        parallel_time = Some(parallel_time.unwrap_or_default() + time);
    }
    let total = started.elapsed();
    Ok(parallel_time.map(|time| BuildTimes { total, serial: total.saturating_sub(time) }))
}

/// Returns the time of the work that is divided, or `None` if the waits were there already.
fn ensure_waits(path: &Path, context: &BuildContext) -> Result<Option<Duration>> {
    let BuildContext { group, pool, cancel, options, .. } = *context;
    // Only rank 0 has the finished index so far. Now each finds it in the cache.
    let alone = BuildContext { group: &SingleProcess, ..*context };
    let trace = group.all_succeed(ensure_index(path, &alone))?.trace;
    let trace = trace.expect("a process that is alone gets the index");
    let index = &trace.index;
    let budget = group.all_succeed(memory_needs::for_waits(options.budget, index))?;

    let draft_if_missing =
        || Waits::open(index).is_none().then(|| Waits::draft(index, group.size())).transpose();
    let draft = group.on_root(draft_if_missing)?.flatten();
    let folder = draft.as_ref().map(|draft| draft.folder().to_owned());
    let Some(folder) = group.broadcast(folder)? else { return Ok(None) };
    let segments = group.all_succeed(LayerDraft::join(&folder, group.size()))?;

    let query = QueryContext {
        index,
        files: trace.as_ref(),
        scope: &Scope::whole(),
        memory_bytes: budget.report_bytes(),
        cancel,
        progress: &|_| {},
    };
    let mut builder = WaitsBuilder::new(&query, &segments, group.rank());
    let started = Instant::now();
    let part = pool.install(|| catch_panic(|| builder.write_part()));
    let parallel_time = started.elapsed();
    let parts = group.all_gather_results(part)?;
    let published = match draft {
        Some(draft) => pool.install(|| builder.join(parts)?.publish(draft)).map(drop),
        None => Ok(()),
    };
    group.all_succeed(published)?;
    Ok(Some(parallel_time))
}
