//! The times of two runs that are compared.

use super::region_times::RegionTime;
use crate::model::{Definitions, Rank};

#[derive(Clone, Copy)]
pub(super) struct Run<'a> {
    pub definitions: &'a Definitions,
    pub times: &'a [RegionTime],
}

impl<'a> Run<'a> {
    pub fn rank_count(&self) -> usize {
        self.definitions.processes.len()
    }

    pub fn times_of(&self, rank: Option<Rank>) -> &'a [RegionTime] {
        if rank.is_none() {
            return self.times;
        }
        let start = self.times.partition_point(|time| time.rank < rank);
        let end = self.times.partition_point(|time| time.rank <= rank);
        &self.times[start..end]
    }
}

pub(super) struct RunPair<'a> {
    pub before: Run<'a>,
    pub after: Run<'a>,
}

impl RunPair<'_> {
    /// Returns whether the runs have equally many ranks, and neither has had its ranks added up.
    pub fn have_comparable_ranks(&self) -> bool {
        let mut all_times = self.before.times.iter().chain(self.after.times);
        self.before.rank_count() == self.after.rank_count()
            && all_times.all(|time| time.rank.is_some())
    }
}
