//! Runs the steps of an import in order, on all processes. If the clocks turn out to disagree, it
//! adds their repair before it publishes the index.

use super::builder::{IndexBuilder, READING_SHARE};
use super::repair::Repairer;
use super::workers::catch_panic;
use crate::engine::session::Phase;
use crate::model::{Diagnostics, Result};
use crate::store::Index;
use std::time::{Duration, Instant};

pub(crate) struct Built {
    /// The index with the repaired times, if the clocks need that. Only that of rank 0 is finished.
    pub repaired: Option<Index>,
    /// The time of the work that is divided among the processes.
    pub parallel_time: Duration,
}

impl IndexBuilder<'_> {
    /// Builds and publishes the index. `diagnostics` are those of the definitions.
    pub fn build(&self, diagnostics: Diagnostics) -> Result<Built> {
        let group = self.shard.group;
        let scratch = group.all_succeed(self.open_scratch())?;
        let mut workers = self.workers(&scratch);

        let started = Instant::now();
        let outcome = catch_panic(|| self.read(&mut workers));
        let mut parallel_time = started.elapsed();
        let (own_result, local) = group.all_succeed(outcome)?;
        let buckets = self.own_buckets(group.all_gather_results(Ok(own_result))?);

        let started = Instant::now();
        let report =
            |share| (self.report)(Phase::Linking, READING_SHARE + (1.0 - READING_SHARE) * share);
        let matched =
            catch_panic(|| self.match_buckets(self.index, None, &mut workers, &buckets, &report));
        parallel_time += started.elapsed();
        let linked = self.gather(&local, matched, &diagnostics)?;
        let repair = group.on_root(|| self.finish_recorded(linked))?.flatten();

        let mut repaired = None;
        if let Some(repair) = group.broadcast(repair)? {
            let repairer = Repairer::new(self, &repair);
            parallel_time += repairer.write(&mut workers, &local, &buckets, &diagnostics)?;
            repaired = Some(repairer.index);
        }

        drop(workers);
        drop(scratch);
        if group.rank() == 0 {
            self.index.remove_shared_scratch();
            if let Some(repaired) = &repaired {
                repaired.publish()?;
            }
            self.index.publish()?;
        }
        Ok(Built { repaired, parallel_time })
    }
}
