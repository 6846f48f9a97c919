//! The numbers by which a saved view names lanes.
//!
//! The recorded lanes come first, and the extra lanes after them. So a number keeps its meaning,
//! however many extra lanes a release makes.

use crate::model::{Definitions, LaneId, LaneKind, Lanes};

pub(super) struct LaneNumbers {
    /// In ascending order, like `extra`.
    recorded: Vec<LaneId>,
    extra: Vec<LaneId>,
}

impl LaneNumbers {
    pub fn new(definitions: &Definitions) -> LaneNumbers {
        let is_extra = |lane: &LaneId| definitions.lane(*lane).kind == LaneKind::Extra;
        let (extra, recorded) = definitions.drawn_lanes().iter().partition(is_extra);
        LaneNumbers { recorded, extra }
    }

    pub fn of(&self, lane: LaneId) -> u32 {
        match self.extra.binary_search(&lane) {
            Ok(position) => (self.recorded.len() + position) as u32,
            Err(extra_lanes_before) => lane.0 - extra_lanes_before as u32,
        }
    }

    /// Returns `None` if the trace has no such lane.
    pub fn lane(&self, number: u32) -> Option<LaneId> {
        let number = number as usize;
        match number.checked_sub(self.recorded.len()) {
            Some(position) => self.extra.get(position).copied(),
            None => Some(self.recorded[number]),
        }
    }

    /// Like `of`, for a lane with a fraction.
    pub fn of_position(&self, position: f64) -> f64 {
        f64::from(self.of(LaneId(position as u32))) + position.fract()
    }

    /// Like `lane`, for a number with a fraction.
    pub fn position(&self, number: f64) -> f64 {
        self.lane(number as u32).map_or(number, |lane| f64::from(lane.0) + number.fract())
    }

    /// Returns the first of the recorded lanes in a range, and their end.
    pub fn of_range(&self, lanes: Lanes) -> [u32; 2] {
        [lanes.start, lanes.end].map(|id| self.recorded.partition_point(|lane| lane.0 < id) as u32)
    }

    /// Returns a range of recorded lanes, together with their extra lanes.
    pub fn range(&self, [start, end]: [u32; 2]) -> Option<Lanes> {
        if start >= end || end as usize > self.recorded.len() {
            return None;
        }
        let lane_count = (self.recorded.len() + self.extra.len()) as u32;
        let end = self.recorded.get(end as usize).map_or(lane_count, |lane| lane.0);
        Some(Lanes::new(self.recorded[start as usize].0, end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extra_lanes_do_not_move_the_numbers_of_the_others() {
        let numbers = LaneNumbers {
            recorded: [0, 1, 4].map(LaneId).into(),
            extra: [2, 3, 5].map(LaneId).into(),
        };
        assert_eq!([0, 1, 2, 3, 4, 5].map(|lane| numbers.of(LaneId(lane))), [0, 1, 3, 4, 2, 5]);
        assert_eq!(
            [2, 3, 6].map(|number| numbers.lane(number)),
            [Some(LaneId(4)), Some(LaneId(2)), None]
        );
        assert_eq!(numbers.position(2.5), 4.5);
        assert_eq!(numbers.range([0, 2]), Some(Lanes::new(0, 4)));
        assert_eq!(numbers.of_range(Lanes::new(4, 6)), [2, 3]);
        assert_eq!(numbers.range([2, 4]), None);
    }
}
