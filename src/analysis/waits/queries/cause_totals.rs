//! Adds up the root causes of the waits in a scope, within the memory budget.

use crate::analysis::query::QueryContext;
use crate::analysis::waits::stored::{
    CauseKey, CauseSums, CauseTotals, TotalsByKey, WaitTotal, Waits,
};
use crate::model::Result;
use rayon::prelude::*;
use std::hash::Hash;
use std::sync::{Mutex, PoisonError};

/// A thread's totals may take one part in this many of its memory. The rest is headroom: a hash map
/// has spare capacity, and several are alive while they are merged.
const MEMORY_DIVISOR: usize = 8;

impl Waits {
    /// Returns the waiting that each group of causes brings about, the largest first. `group`
    /// leaves a cause out by returning `None`. The groups must be few enough to fit in memory.
    pub(in crate::analysis) fn cause_totals<K: Hash + Ord + Copy + Send>(
        &self,
        context: &QueryContext,
        group: impl Fn(CauseKey) -> Option<K> + Sync,
    ) -> Result<Vec<(K, WaitTotal)>> {
        let mut totals = TotalsByKey::default();
        self.for_each_partial_total(context, group, |key, total| totals.add(key, total))?;
        Ok(totals.group_by(|key| *key))
    }

    /// Visits the total of each cause on each page, in no particular order.
    pub(in crate::analysis) fn for_each_cause(
        &self,
        context: &QueryContext,
        visit: impl FnMut(CauseKey, &WaitTotal) + Send,
    ) -> Result<()> {
        let visit = Mutex::new(visit);
        self.sums_by_page::<CauseSums>(context, |page| &page.cause_sums).try_for_each(|page| {
            let totals = page?;
            let mut visit = visit.lock().unwrap_or_else(PoisonError::into_inner);
            for (key, total) in totals {
                visit(key, &total);
            }
            Ok(())
        })
    }

    /// Visits partial totals in no particular order. A group may come several times, because a
    /// thread hands its totals over whenever they outgrow its memory.
    pub(super) fn for_each_partial_total<K: Hash + Eq + Send>(
        &self,
        context: &QueryContext,
        group: impl Fn(CauseKey) -> Option<K> + Sync,
        visit: impl FnMut(K, WaitTotal) + Send,
    ) -> Result<()> {
        let bytes_per_thread = context.memory_bytes / rayon::current_num_threads();
        let max_keys = bytes_per_thread / (MEMORY_DIVISOR * size_of::<(K, WaitTotal)>());
        let visit = Mutex::new(visit);
        let hand_over = |totals: &mut TotalsByKey<K>| {
            let mut visit = visit.lock().unwrap_or_else(PoisonError::into_inner);
            for (key, total) in totals.drain() {
                visit(key, total);
            }
        };

        let add_page = |mut totals: TotalsByKey<K>, page: Result<CauseTotals>| -> Result<_> {
            for (cause, total) in page? {
                if let Some(key) = group(cause) {
                    totals.add(key, total);
                }
            }
            if totals.len() > max_keys {
                hand_over(&mut totals);
            }
            Ok(totals)
        };
        let merge = |a: TotalsByKey<K>, b: TotalsByKey<K>| {
            let (mut larger, smaller) = if a.len() < b.len() { (b, a) } else { (a, b) };
            larger.add_all(smaller);
            if larger.len() > max_keys {
                hand_over(&mut larger);
            }
            Ok(larger)
        };
        let mut rest = self
            .sums_by_page::<CauseSums>(context, |page| &page.cause_sums)
            .try_fold(TotalsByKey::default, add_page)
            .try_reduce(TotalsByKey::default, merge)?;
        hand_over(&mut rest);
        Ok(())
    }
}
