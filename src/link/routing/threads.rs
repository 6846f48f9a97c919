//! Routes the processes that have several lanes.
//!
//! Any thread may complete another's request. So the comm events of such a process are set aside
//! while its lanes are read, and are merged by time afterwards.

use super::requests::RequestTracker;
use super::router::Router;
use crate::link::records::BufferedReader;
use crate::model::{Cancel, CommEvent, Diagnostics, EventPosition, Rank, Result, Time};
use crate::store::{RecordWriter, Series};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Merged events are handed to the request tracker in batches of this many.
const EVENTS_PER_BATCH: usize = 4096;

/// Sets the comm events of one lane aside in a scratch file, for `merge_threads`.
#[derive(Default)]
pub(crate) struct DeferredEvents {
    writer: RecordWriter<(EventPosition, CommEvent)>,
}

impl DeferredEvents {
    pub fn push(&mut self, events: &[(EventPosition, CommEvent)], router: &mut Router) {
        for event in events {
            self.writer.push(event, &mut router.scratch);
        }
    }

    pub fn finish(mut self, router: &mut Router) -> Series {
        self.writer.finish(&mut router.scratch)
    }
}

/// The next event of one lane, as the merge orders it. At equal times, the earlier lane goes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct NextEvent {
    time: Time,
    lane: usize,
}

/// Merges the deferred events of the lanes of one process by time, and routes them.
pub(crate) fn merge_threads(
    rank: Rank,
    lanes: &[Series],
    router: &mut Router,
    cancel: &Cancel,
) -> Result<Diagnostics> {
    let segments = router.scratch.segments();
    let mut readers: Vec<BufferedReader<(EventPosition, CommEvent)>> =
        lanes.iter().map(|series| BufferedReader::new(series, segments)).collect();
    let mut next_events = BinaryHeap::new();
    for (lane, reader) in readers.iter_mut().enumerate() {
        if let Some((position, _)) = reader.peek()? {
            next_events.push(Reverse(NextEvent { time: position.time, lane }));
        }
    }

    let mut tracker = RequestTracker::new(router.definitions, rank);
    let mut batch = Vec::new();
    while let Some(Reverse(NextEvent { lane, .. })) = next_events.pop() {
        let reader = &mut readers[lane];
        if let Some(event) = reader.next()? {
            batch.push(event);
        }
        if let Some((position, _)) = reader.peek()? {
            next_events.push(Reverse(NextEvent { time: position.time, lane }));
        }
        if batch.len() == EVENTS_PER_BATCH || next_events.is_empty() {
            cancel.check()?;
            tracker.push(&batch, router);
            batch.clear();
        }
    }
    tracker.finish(router)
}
