//! Sums of waits and of their causes. A page stores them, and a question adds them up.

use crate::model::{Cause, LaneId, RegionId, Site, Wait, WaitKind, apportion};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::hash::Hash;

const LONGEST: usize = 100;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(in crate::analysis) struct Total {
    pub ns: i64,
    pub count: u64,
    /// The part that rests on guessed receives.
    pub inferred_ns: i64,
    /// The largest part, and the entry of its call.
    pub worst: (i64, Site),
}

impl Total {
    #[inline]
    fn of(wait: &Wait, ns: i64) -> Total {
        Total {
            ns,
            count: 1,
            inferred_ns: if wait.is_inferred { ns } else { 0 },
            worst: (ns, wait.site()),
        }
    }

    #[inline]
    pub fn add(&mut self, other: &Total) {
        (self.ns, self.count) = (self.ns.saturating_add(other.ns), self.count + other.count);
        self.inferred_ns = self.inferred_ns.saturating_add(other.inferred_ns);
        let order = |(ns, site): (i64, Site)| (ns, Reverse(site.time), Reverse(site.lane));
        if order(other.worst) > order(self.worst) {
            self.worst = other.worst;
        }
    }
}

#[inline]
pub(super) fn add<K: Hash + Eq>(totals: &mut FxHashMap<K, Total>, key: K, total: Total) {
    match totals.entry(key) {
        Entry::Occupied(so_far) => so_far.into_mut().add(&total),
        Entry::Vacant(free) => _ = free.insert(total),
    }
}

/// Adds up by another key. The largest come first.
pub(in crate::analysis) fn regroup<K, G: Hash + Ord + Copy>(
    totals: &FxHashMap<K, Total>,
    key: impl Fn(&K) -> G,
) -> Vec<(G, Total)> {
    let mut groups = FxHashMap::default();
    totals.iter().for_each(|(own, total)| add(&mut groups, key(own), *total));
    let mut groups = Vec::from_iter(groups);
    groups.sort_unstable_by_key(|(key, total)| (Reverse(total.ns), *key));
    groups
}

pub(in crate::analysis) trait Sums: Default + Send {
    /// `ns` is the part of the wait that counts.
    fn push(&mut self, wait: &Wait, causes: &[Cause], ns: i64);
    /// Call it after the last `push`.
    fn settle(&mut self);
}

#[derive(Default, Serialize, Deserialize)]
pub(in crate::analysis) struct Waited {
    pub by_call: FxHashMap<(LaneId, WaitKind, RegionId), Total>,
    pub longest: Vec<(Wait, i64)>,
    /// A shorter wait is not among the longest.
    least_ns: i64,
}

impl Sums for Waited {
    #[inline]
    fn push(&mut self, wait: &Wait, _: &[Cause], ns: i64) {
        add(&mut self.by_call, (wait.lane, wait.kind, wait.call.region), Total::of(wait, ns));
        if ns >= self.least_ns {
            self.longest.push((*wait, ns));
            if self.longest.len() >= 8 * LONGEST {
                self.settle();
            }
        }
    }

    fn settle(&mut self) {
        self.longest.sort_unstable_by_key(|(wait, ns)| (Reverse(*ns), wait.call.start, wait.lane));
        self.longest.truncate(LONGEST);
        self.least_ns = self.longest.get(LONGEST - 1).map_or(0, |(_, ns)| *ns);
    }
}

impl Waited {
    pub fn merged(mut self, other: Waited) -> Waited {
        other.by_call.into_iter().for_each(|(key, total)| add(&mut self.by_call, key, total));
        self.longest.extend(other.longest);
        self.settle();
        self
    }
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Blamed {
    pub by_cause: FxHashMap<(LaneId, RegionId), Total>,
    /// The latest waits, while their causes are the same. They are shared out together.
    #[serde(skip)]
    run: (Vec<Cause>, Option<Total>),
}

impl Sums for Blamed {
    #[inline]
    fn push(&mut self, wait: &Wait, causes: &[Cause], ns: i64) {
        match &mut self.run {
            (same, Some(total))
                if same == causes && wait.is_inferred == (total.inferred_ns > 0) =>
            {
                total.add(&Total::of(wait, ns))
            }
            _ => {
                self.settle();
                self.run.0.extend_from_slice(causes);
                self.run.1 = Some(Total::of(wait, ns));
            }
        }
    }

    fn settle(&mut self) {
        if let Some(all) = self.run.1.take() {
            let worst_share = all.worst.0 as f64 / all.ns as f64;
            apportion(all.ns, &self.run.0, |cause, ns| {
                let worst = ((ns as f64 * worst_share) as i64, all.worst.1);
                add(
                    &mut self.by_cause,
                    (cause.lane, cause.region),
                    Total { ns, count: all.count, inferred_ns: all.inferred_ns.min(ns), worst },
                );
            });
        }
        self.run.0.clear();
    }
}
