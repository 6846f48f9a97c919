//! Puts the raw events of several lanes in one order, and finds the first or last few in a range.
//!
//! The index does not hold raw events, so they are read from the trace's own files.

use crate::analysis::query::QueryContext;
use crate::import::Source;
use crate::model::{LaneId, Record, Result, Time};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use std::ops::{ControlFlow, Range};
use std::sync::{Mutex, PoisonError};

/// An event's place in the order: its time, its lane, and its position among the events of that
/// lane and time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct EventKey(pub Time, pub LaneId, pub u64);

impl EventKey {
    /// Returns the lowest key of a time.
    pub fn at(time: Time) -> EventKey {
        EventKey(time, LaneId(0), 0)
    }

    /// Returns the lowest key above this one.
    pub fn next(self) -> EventKey {
        let EventKey(time, lane, position) = self;
        EventKey(time, lane, position + 1)
    }

    pub fn time(self) -> Time {
        self.0
    }

    pub fn lane(self) -> LaneId {
        self.1
    }
}

/// Visits a lane's events in a range, until `visit` breaks. Decoding a record is costly, so `visit`
/// gets a function that does it.
pub(super) fn visit_events(
    source: &dyn Source,
    lane: LaneId,
    range: Range<EventKey>,
    mut visit: impl FnMut(EventKey, &mut dyn FnMut() -> Record) -> ControlFlow<()>,
) -> Result<()> {
    // No event has a negative time, so the first one gets position 0.
    let mut key = EventKey(Time(-1), lane, 0);
    source.records(lane, range.start.time(), &mut |time, decode| {
        key = if time == key.time() { key.next() } else { EventKey(time, lane, 0) };
        if key >= range.end {
            ControlFlow::Break(())
        } else if key < range.start {
            ControlFlow::Continue(())
        } else {
            visit(key, decode)
        }
    })
}

/// Which of the events in a range are wanted.
#[derive(Clone, Copy)]
pub(super) enum Take {
    First(usize),
    Last(usize),
}

impl Take {
    fn count(self) -> usize {
        let (Take::First(count) | Take::Last(count)) = self;
        count
    }

    /// Sorts the keys, and keeps the wanted ones.
    fn trim(self, keys: &mut Vec<EventKey>) {
        keys.sort_unstable();
        match self {
            Take::First(count) => keys.truncate(count),
            Take::Last(count) => {
                keys.drain(..keys.len().saturating_sub(count));
            }
        }
    }
}

/// Returns the keys of the first or the last events of some lanes in a range, in order.
pub(super) fn find_keys(
    context: &QueryContext,
    lanes: &[LaneId],
    range: Range<EventKey>,
    take: Take,
) -> Result<Vec<EventKey>> {
    if take.count() == 0 {
        return Ok(Vec::new());
    }
    let source = context.files.source(context.cancel)?;
    let candidates = Mutex::new(Candidates { keys: Vec::new(), range });
    let lock = || candidates.lock().unwrap_or_else(PoisonError::into_inner);
    lanes.par_iter().try_for_each(|&lane| {
        context.cancel.check()?;
        let range = lock().range.clone();
        let keys = keys_of_lane(source, lane, range, take)?;
        lock().add(keys, take);
        Ok(())
    })?;
    let mut keys = std::mem::take(&mut lock().keys);
    take.trim(&mut keys);
    Ok(keys)
}

/// What the lanes so far have found.
struct Candidates {
    keys: Vec<EventKey>,
    /// The range that the other lanes must look through. It shrinks once there are enough keys.
    range: Range<EventKey>,
}

impl Candidates {
    fn add(&mut self, keys: Vec<EventKey>, take: Take) {
        self.keys.extend(keys);
        if self.keys.len() < 2 * take.count() {
            return;
        }
        take.trim(&mut self.keys);
        match take {
            Take::First(count) => self.range.end = self.keys[count - 1].next(),
            Take::Last(_) => self.range.start = self.keys[0],
        }
    }
}

/// Returns the wanted keys of one lane, and perhaps as many others.
fn keys_of_lane(
    source: &dyn Source,
    lane: LaneId,
    range: Range<EventKey>,
    take: Take,
) -> Result<Vec<EventKey>> {
    let mut keys = Vec::new();
    visit_events(source, lane, range, |key, _| {
        keys.push(key);
        match take {
            Take::First(count) if keys.len() == count => return ControlFlow::Break(()),
            Take::Last(count) if keys.len() == 2 * count => take.trim(&mut keys),
            _ => {}
        }
        ControlFlow::Continue(())
    })?;
    Ok(keys)
}
