//! Says what makes a prediction doubtful for one trace.

use super::edges::LeftOut;
use crate::model::units::{counted, percent};
use crate::model::{LaneId, NumberSet, RegionRole};
use crate::store::Index;

/// Time that cannot be replayed is mentioned from this share of all lanes' time.
const MIN_UNEXPLAINED_SHARE: f64 = 0.005;
/// A longer list of ranks is given as their number.
const MAX_LISTED_RANKS: usize = 8;

/// What a pass has met on its way.
#[derive(Default)]
pub(super) struct Doubts {
    pub left_out: LeftOut,
    pub cycles: u64,
    /// The share of all lanes' time that is in calls whose partner is not known.
    pub unexplained_share: f64,
    /// The lanes that seem to receive from any source.
    pub wildcard_lanes: Vec<LaneId>,
}

impl Doubts {
    pub fn warnings(&self, index: &Index) -> Vec<String> {
        let has_tasks = index.roles.contains(&RegionRole::Task);
        let tasks = "The prediction leaves each task on the thread that ran it, so the real gain \
                     may be larger.";
        let warnings = [
            self.wildcards(index),
            has_tasks.then(|| tasks.into()),
            self.missing_partners(),
            self.bad_clocks(),
            (self.left_out.outside_mpi > 0).then(|| {
                let operations = counted(self.left_out.outside_mpi, "operation");
                let call = index.definitions.mpi_or("MPI call", "call that communicates");
                format!(
                    "The prediction leaves out the waiting for {operations} outside any {call}."
                )
            }),
        ];
        warnings.into_iter().flatten().collect()
    }

    fn wildcards(&self, index: &Index) -> Option<String> {
        let guessed = index.links().map_or(0, |links| links.counts.inferred);
        if guessed > 0 {
            return Some(format!(
                "The prediction keeps the guessed match of {}. With wildcards, a changed run may \
                 match others.",
                counted(guessed, "receive")
            ));
        }
        if self.wildcard_lanes.is_empty() {
            return None;
        }
        let subject = ranks_of(index, &self.wildcard_lanes);
        Some(format!(
            "Messages to {subject} seem to be taken from any source. The prediction keeps their \
             recorded order, and with such wildcards a changed run may not."
        ))
    }

    fn missing_partners(&self) -> Option<String> {
        if self.unexplained_share >= MIN_UNEXPLAINED_SHARE {
            return Some(format!(
                "{} of the time is in calls whose partner is missing from the trace, or comes too \
                 late by the clocks. The prediction keeps their length, so it may be off.",
                percent(self.unexplained_share)
            ));
        }
        (self.left_out.missing_partners > 0).then(|| {
            let operations = counted(self.left_out.missing_partners, "operation");
            format!("The trace lacks a partner of {operations}, so the prediction waits for none.")
        })
    }

    fn bad_clocks(&self) -> Option<String> {
        let early_returns = self.left_out.early_returns;
        if self.cycles == 0 && early_returns == 0 {
            return None;
        }
        let mut parts = Vec::new();
        if early_returns > 0 {
            parts.push(format!("{} whose partner comes too late", counted(early_returns, "call")));
        }
        if self.cycles > 0 {
            parts.push(format!("{} of waits for each other", counted(self.cycles, "cycle")));
        }
        Some(format!(
            "By the clocks, the trace has {}. The prediction leaves those out.",
            parts.join(" and ")
        ))
    }
}

/// Returns a phrase such as "ranks 1-3". The lanes must be sorted.
pub(super) fn ranks_of(index: &Index, lanes: &[LaneId]) -> String {
    let mut ranks: Vec<u32> =
        lanes.iter().map(|&lane| index.definitions.lane(lane).rank.0).collect();
    ranks.dedup();
    match ranks[..] {
        [rank] => format!("rank {rank}"),
        _ if ranks.len() > MAX_LISTED_RANKS => counted(ranks.len() as u64, "rank"),
        _ => format!("ranks {}", NumberSet::from_numbers(ranks)),
    }
}
