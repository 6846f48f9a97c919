//! The own time of each region on a lane: its exclusive time without its waits.

use super::lane_account::LaneWaits;
use crate::analysis::query::QueryContext;
use crate::analysis::waits::WaitSums;
use crate::model::{LaneId, RegionId, Result, Span, Time};
use crate::store::{LaneReader, ProfileAccumulator, RegionTotal};
use rayon::prelude::*;

/// The lanes are profiled in this many parallel tasks.
const TASK_COUNT: usize = 8;

/// Gives the own times in one span.
pub(in crate::analysis) struct OwnTimes {
    span: Span,
    pub(super) waits: LaneWaits,
}

impl OwnTimes {
    /// `sums` are those of the waits in `span`.
    pub fn new(span: Span, sums: &WaitSums) -> OwnTimes {
        OwnTimes { span, waits: LaneWaits::new(sums) }
    }

    /// Visits the profile of each lane, whose `exclusive_ns` is the own time. Returns the
    /// accumulators of the parallel tasks, in the order of the lanes.
    pub fn fold<A: Send>(
        &self,
        context: &QueryContext,
        lanes: &[LaneId],
        new_accumulator: impl Fn() -> A + Sync,
        add_lane: impl Fn(&mut A, LaneId, &ProfileAccumulator) + Sync,
    ) -> Result<Vec<A>> {
        let region_count = context.index.roles.len();
        let fold_some = |lanes: &[LaneId]| {
            let mut accumulator = new_accumulator();
            let mut profile = ProfileAccumulator::new(region_count);
            let mut buffer = ProfileAccumulator::new(region_count);
            for &lane in lanes {
                context.cancel.check()?;
                profile.clear();
                self.tally(&context.index.lane(lane), &mut profile, &mut buffer)?;
                let waits = self.waits.of(lane).iter();
                for (key, ns) in waits.filter(|(key, _)| !key.kind.is_after_last_event()) {
                    profile.add(
                        key.region,
                        RegionTotal { exclusive_ns: *ns, ..RegionTotal::default() },
                        -1,
                    );
                }
                add_lane(&mut accumulator, lane, &profile);
            }
            Ok(accumulator)
        };
        lanes.par_chunks(lanes.len().div_ceil(TASK_COUNT).max(1)).map(fold_some).collect()
    }

    /// The profile of a whole lane is stored. So that of a span which leaves little out, such as
    /// the start-up, is found fastest by subtracting that little.
    fn tally(
        &self,
        lane: &LaneReader,
        profile: &mut ProfileAccumulator,
        buffer: &mut ProfileAccumulator,
    ) -> Result<()> {
        let (first, last) = lane.info().lifetime.unwrap_or_default();
        let life = Span::new(first, last);
        let span = self.span.intersect(life);
        if span.ns() > life.ns() / 2 {
            lane.tally(Span::ALL, profile)?;
            for edge in [Span::new(Time::ZERO, span.start), Span::new(span.end, last)] {
                buffer.clear();
                lane.tally(edge, buffer)?;
                for (region, total) in buffer.totals() {
                    profile.add(region, total, -1);
                }
            }
        } else {
            lane.tally(span, profile)?;
        }
        let in_calls = profile.totals().filter(|(region, _)| *region != RegionId::OUTSIDE);
        let in_calls_ns: i64 = in_calls.map(|(_, total)| total.exclusive_ns).sum();
        profile.set_outside(span.ns() - in_calls_ns);
        Ok(())
    }
}
