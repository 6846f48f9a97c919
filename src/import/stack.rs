//! A lane's call stack, and the stack events and comm events that it has produced for the current
//! batch.

use crate::model::{
    CommEvent, Endpoint, EventPosition, LaneId, RegionId, StackEvent, StackEventKind, Time,
};

/// The room that is reserved for a batch, so that a short lane never copies its events.
const USUAL_BATCH_EVENTS: usize = 8192;
const MIN_SPARE_EVENTS: usize = 1024;
const MIN_SPARE_FRAMES: usize = 32;

/// An open call.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub region: RegionId,
    /// The index of its enter among all stack events of the lane.
    pub enter_index: u64,
    pub has_comm_event: bool,
}

/// The frame at depth 0, which stands for being outside every call.
const ROOT_FRAME: Frame =
    Frame { region: RegionId::OUTSIDE, enter_index: u64::MAX, has_comm_event: false };

/// The open calls of a lane, and the batch that is being built.
///
/// `frames` and `events` are kept longer than their contents, so that the hot loop can write to
/// plain slices and never has to grow a `Vec`.
pub(super) struct Stack {
    lane: LaneId,
    /// `ROOT_FRAME`, then `depth` open calls, then spare slots.
    frames: Vec<Frame>,
    depth: usize,
    /// The `batch_len` stack events of this batch, then spare slots.
    events: Vec<StackEvent>,
    batch_len: usize,
    /// How many stack events the earlier batches had.
    batch_start: u64,
    comm_events: Vec<(EventPosition, CommEvent)>,
    /// By depth, the enter times of the open calls that were entered in earlier batches.
    earlier_enter_times: Vec<Time>,
}

impl Stack {
    pub fn new(lane: LaneId) -> Stack {
        Stack {
            lane,
            frames: vec![ROOT_FRAME],
            depth: 0,
            events: Vec::with_capacity(USUAL_BATCH_EVENTS),
            batch_len: 0,
            batch_start: 0,
            comm_events: Vec::new(),
            earlier_enter_times: Vec::new(),
        }
    }

    /// Returns how many calls are open.
    pub fn depth(&self) -> usize {
        self.depth
    }

    /// Returns the open calls, outermost first.
    pub fn calls(&self) -> &[Frame] {
        &self.frames[1..=self.depth]
    }

    /// Returns the frame at a depth. The outermost call is at 1, and the root frame at 0.
    pub fn frame(&self, depth: usize) -> Frame {
        self.frames[depth]
    }

    /// Returns the innermost call, or the root frame if none is open.
    pub fn top(&self) -> Frame {
        self.frames[self.depth]
    }

    /// Returns whether the lane has had any stack event, in this batch or before.
    pub fn has_events(&self) -> bool {
        self.batch_start > 0 || self.batch_len > 0
    }

    /// Returns the stack events and the comm events of the current batch.
    pub fn batch(&self) -> (&[StackEvent], &[(EventPosition, CommEvent)]) {
        (&self.events[..self.batch_len], &self.comm_events)
    }

    /// Returns when the call at a depth was entered. For the root frame that is time zero.
    pub fn enter_time(&self, depth: usize) -> Time {
        match self.frames[depth].enter_index.checked_sub(self.batch_start) {
            Some(index) => self.events.get(index as usize).map_or(Time::ZERO, |enter| enter.time),
            None => self.earlier_enter_times[depth],
        }
    }

    /// Returns the position of an event at `time` in the innermost call.
    pub fn position_at(&self, time: Time) -> EventPosition {
        EventPosition {
            lane: self.lane,
            time,
            open_calls: self.depth as u32,
            enter_index: self.top().enter_index,
        }
    }

    /// Returns the endpoint of an operation that starts and finishes in the innermost call.
    pub fn during(&self, [start, finish]: [Time; 2]) -> Endpoint {
        Endpoint { start: self.position_at(start), finish: self.position_at(finish) }
    }

    /// Discards the current batch, keeping the enter times of the calls that are still open.
    pub fn start_batch(&mut self) {
        self.earlier_enter_times.resize(self.depth + 1, Time::ZERO);
        for depth in (1..=self.depth).rev() {
            let is_saved_already = self.frames[depth].enter_index < self.batch_start;
            if is_saved_already {
                break;
            }
            self.earlier_enter_times[depth] = self.enter_time(depth);
        }
        self.batch_start += self.batch_len as u64;
        self.batch_len = 0;
        self.comm_events.clear();
    }

    #[inline(always)]
    pub fn innermost(&mut self) -> Innermost<'_> {
        Innermost {
            lane: self.lane,
            depth: self.depth,
            frame: &mut self.frames[self.depth],
            comm_events: &mut self.comm_events,
        }
    }

    /// Lends the stack to `work` as a cursor, which has space for one push or pop at least.
    #[inline(always)]
    pub fn with_cursor<T>(&mut self, work: impl FnOnce(&mut StackCursor) -> T) -> T {
        if self.batch_len == self.events.len() || self.depth + 1 == self.frames.len() {
            self.grow();
        }
        let mut cursor = StackCursor {
            lane: self.lane,
            frames: &mut self.frames,
            depth: self.depth,
            events: &mut self.events,
            batch_len: self.batch_len,
            batch_start: self.batch_start,
            comm_events: &mut self.comm_events,
        };
        let result = work(&mut cursor);
        self.depth = cursor.depth;
        self.batch_len = cursor.batch_len;
        result
    }

    #[cold]
    fn grow(&mut self) {
        let event_slots = self.events.len().max(self.batch_len + MIN_SPARE_EVENTS);
        self.events.resize(event_slots, StackEvent::default());
        let frame_slots = self.frames.len().max(self.depth * 2 + MIN_SPARE_FRAMES);
        self.frames.resize(frame_slots, ROOT_FRAME);
    }
}

/// A `Stack` borrowed as plain slices and counters, which a loop can keep in registers. It cannot
/// grow.
pub(super) struct StackCursor<'a> {
    lane: LaneId,
    frames: &'a mut [Frame],
    depth: usize,
    events: &'a mut [StackEvent],
    batch_len: usize,
    batch_start: u64,
    comm_events: &'a mut Vec<(EventPosition, CommEvent)>,
}

impl StackCursor<'_> {
    /// Opens a call. Returns false, having done nothing, if there is no space.
    #[inline(always)]
    pub fn try_push(&mut self, time: Time, kind: StackEventKind, region: RegionId) -> bool {
        let Some(frame) = self.frames.get_mut(self.depth + 1) else {
            return false;
        };
        let Some(event) = self.events.get_mut(self.batch_len) else {
            return false;
        };
        let enter_index = self.batch_start + self.batch_len as u64;
        *frame = Frame { region, enter_index, has_comm_event: false };
        *event = StackEvent::new(time, kind, region, region);
        self.depth += 1;
        self.batch_len += 1;
        true
    }

    /// Ends the innermost call. Returns false, having done nothing, if there is no space, if no
    /// call is open, or if the innermost is not of `region`.
    #[inline(always)]
    pub fn try_pop(&mut self, time: Time, region: RegionId) -> bool {
        // At depth 0 the index wraps, so the bounds check is also the check for an open call.
        let Some(caller) = self.frames.get(self.depth.wrapping_sub(1)) else {
            return false;
        };
        let Some(top) = self.frames.get(self.depth) else {
            return false;
        };
        let Some(event) = self.events.get_mut(self.batch_len) else {
            return false;
        };
        if top.region != region {
            return false;
        }
        let kind = if top.has_comm_event {
            StackEventKind::LeaveCommunicating
        } else {
            StackEventKind::Leave
        };
        *event = StackEvent::new(time, kind, region, caller.region);
        self.depth -= 1;
        self.batch_len += 1;
        true
    }

    #[inline(always)]
    pub fn innermost(&mut self) -> Innermost<'_> {
        Innermost {
            lane: self.lane,
            depth: self.depth,
            frame: &mut self.frames[self.depth],
            comm_events: self.comm_events,
        }
    }
}

/// The innermost call, borrowed so that a comm event can be added to it.
pub(super) struct Innermost<'a> {
    lane: LaneId,
    depth: usize,
    frame: &'a mut Frame,
    comm_events: &'a mut Vec<(EventPosition, CommEvent)>,
}

impl Innermost<'_> {
    /// Adds a comm event to the batch, and marks the call as one that communicates.
    #[inline(always)]
    pub fn push_comm_event(self, time: Time, event: CommEvent) {
        self.frame.has_comm_event = true;
        let position = EventPosition {
            lane: self.lane,
            time,
            open_calls: self.depth as u32,
            enter_index: self.frame.enter_index,
        };
        self.comm_events.push((position, event));
    }
}
