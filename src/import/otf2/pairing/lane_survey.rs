//! Pairs the Enter and Leave records of one location, and notes those that do not nest.

use crate::model::RegionId;
use rustc_hash::FxHashMap;

/// An Enter or a Leave.
#[derive(Clone, Copy, Debug)]
pub(super) struct CallRecord {
    /// Its position among the location's events, from 1.
    pub number: u64,
    /// As the file has it.
    pub timestamp: u64,
    pub region: RegionId,
}

/// A Leave of a region that was not open.
#[derive(Clone, Copy)]
pub(super) struct LoneLeave {
    pub leave: CallRecord,
    /// The number of the Enter of the innermost call at that time.
    pub innermost: Option<u64>,
}

#[derive(Default)]
pub(super) struct LaneSurvey {
    /// The Enter and the Leave of each call that outlasts the one that it began in.
    pub crossing: Vec<[CallRecord; 2]>,
    /// The Enter and the Leave of each call of no length whose Leave is written first.
    pub reversed: Vec<[CallRecord; 2]>,
    pub lone_leaves: Vec<LoneLeave>,
    open: Vec<CallRecord>,
    open_counts: FxHashMap<RegionId, u32>,
    /// By region, the calls that were open when one around them ended, with the time of that.
    outlasting: FxHashMap<RegionId, Vec<(CallRecord, u64)>>,
    outlasting_count: usize,
}

impl LaneSurvey {
    pub fn enter(&mut self, enter: CallRecord) {
        let newest_first = self.lone_leaves.iter().rev();
        let mut just_before =
            newest_first.take_while(|lone| lone.leave.timestamp == enter.timestamp);
        if let Some(age) = just_before.position(|lone| lone.leave.region == enter.region) {
            let lone = self.lone_leaves.remove(self.lone_leaves.len() - 1 - age);
            self.reversed.push([enter, lone.leave]);
            return;
        }
        self.open.push(enter);
        *self.open_counts.entry(enter.region).or_default() += 1;
    }

    pub fn leave(&mut self, leave: CallRecord) {
        let innermost = self.open.last().copied();
        if innermost.is_some_and(|call| call.region == leave.region) {
            self.pop();
        } else if let Some((enter, outer_end)) = self.take_outlasting(leave.region) {
            // Two calls that end at one instant nest, in whichever order that is written.
            if leave.timestamp > outer_end {
                self.crossing.push([enter, leave]);
            }
        } else if self.open_counts.get(&leave.region).is_some_and(|&count| count > 0) {
            self.leave_outer_call(leave);
        } else {
            let innermost = innermost.map(|call| call.number);
            self.lone_leaves.push(LoneLeave { leave, innermost });
        }
    }

    /// Returns how many records so far have not nested.
    pub fn fault_count(&self) -> usize {
        self.crossing.len() + self.reversed.len() + self.lone_leaves.len() + self.outlasting_count
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Returns the Enter of each call that has had no Leave.
    pub fn lone_enters(&self) -> impl Iterator<Item = CallRecord> {
        let outlasting = self.outlasting.values().flatten().map(|(enter, _)| *enter);
        outlasting.chain(self.open.iter().copied())
    }

    fn leave_outer_call(&mut self, leave: CallRecord) {
        while let Some(inner) = self.pop()
            && inner.region != leave.region
        {
            self.outlasting.entry(inner.region).or_default().push((inner, leave.timestamp));
            self.outlasting_count += 1;
        }
    }

    fn pop(&mut self) -> Option<CallRecord> {
        let call = self.open.pop()?;
        *self.open_counts.entry(call.region).or_default() -= 1;
        Some(call)
    }

    fn take_outlasting(&mut self, region: RegionId) -> Option<(CallRecord, u64)> {
        let call = self.outlasting.get_mut(&region)?.pop()?;
        self.outlasting_count -= 1;
        Some(call)
    }
}
