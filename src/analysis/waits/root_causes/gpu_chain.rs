//! Follows the waits between a host and its GPU, so that a rank is compared by what really holds it
//! up: kernels while its queue is full, and the host's calls while that is empty.

use super::history::{LaneHistory, PastWait};
use crate::model::{LaneId, Lanes, Span, Wait};

/// A stream waits for a stream, that for the backward thread, that for the main thread, and so on.
const MAX_DEPTH: usize = 8;
/// So many earlier collectives of a stream may carry the same lateness.
const MAX_CARRYING_WAITS: usize = 256;

/// Refers to a wait in the histories.
#[derive(Clone, Copy)]
pub(super) struct WaitRef {
    pub lane: LaneId,
    pub position: u32,
}

impl WaitRef {
    pub fn get(self, histories: &[LaneHistory]) -> &PastWait {
        &histories[self.lane.index()].waits[self.position as usize]
    }
}

/// What a lane depends on during some span.
#[derive(Default)]
pub(super) struct GpuChain {
    pub work: Vec<(LaneId, Span)>,
    /// The waits for anything but the process's own host and GPU, in the order of time.
    pub waits: Vec<(WaitRef, Span)>,
}

impl GpuChain {
    pub fn of(histories: &[LaneHistory], lane: LaneId, span: Span) -> GpuChain {
        let mut chain = GpuChain::default();
        chain.follow(histories, lane, span, 0);
        chain
    }

    fn follow(&mut self, histories: &[LaneHistory], lane: LaneId, span: Span, depth: usize) {
        let waits = &histories[lane.index()].waits;
        let first = waits.partition_point(|past| past.span.end <= span.start);
        let mut reached = span.start;
        for (position, past) in waits.iter().enumerate().skip(first) {
            if past.span.start >= span.end {
                break;
            }
            let part = past.span.intersect(span);
            self.work.push((lane, Span::new(reached, part.start)));
            reached = part.end;
            if !past.kind.is_for_gpu_link() {
                self.waits.push((WaitRef { lane, position: position as u32 }, part));
            } else if depth < MAX_DEPTH {
                self.follow(histories, past.partner, part, depth + 1);
            }
        }
        self.work.push((lane, Span::new(reached, span.end)));
    }

    /// Returns how much of `span` the chain spends waiting.
    pub fn waiting_ns(&self, span: Span) -> i64 {
        let first = self.waits.partition_point(|(_, part)| part.end <= span.start);
        let overlapping = self.waits[first..].iter().take_while(|(_, part)| part.start < span.end);
        overlapping.map(|(_, part)| part.intersect(span).ns()).sum()
    }
}

/// A collective on a stream of its own does not bring two ranks back in step, unless something waits
/// for it. The late rank is then as late for the next, as with the buckets of a gradient.
///
/// Returns the longest of the stream's earlier waits whose lateness `wait` may still carry.
/// `earlier_count` is the number of all its earlier waits, and `computes_in` says whether it runs
/// any other kernel in a span.
pub(super) fn carried_lateness(
    histories: &[LaneHistory],
    wait: &Wait,
    earlier_count: usize,
    [own_lanes, partner_lanes]: [Lanes; 2],
    mut computes_in: impl FnMut(Span) -> bool,
) -> Option<WaitRef> {
    let earlier = histories[wait.lane.index()].waits[..earlier_count].iter().enumerate().rev();
    let mut longest: Option<(usize, i64)> = None;
    let mut next_start = wait.start;
    for (position, past) in earlier.take(MAX_CARRYING_WAITS) {
        if past.kind.is_for_gpu_link() {
            continue;
        }
        let between = Span::new(past.span.end, next_start + 1);
        let is_awaited = |lane: LaneId| waits_for(&histories[lane.index()], wait.lane, between);
        if !partner_lanes.contains(past.partner)
            || own_lanes.iter().any(is_awaited)
            || computes_in(between)
        {
            break;
        }
        if longest.is_none_or(|(_, ns)| ns <= past.span.ns()) {
            longest = Some((position, past.span.ns()));
        }
        next_start = past.span.start;
    }
    longest.map(|(position, _)| WaitRef { lane: wait.lane, position: position as u32 })
}

/// Returns whether a wait for `partner` ends in `span`.
fn waits_for(history: &LaneHistory, partner: LaneId, span: Span) -> bool {
    let first = history.waits.partition_point(|past| past.span.end < span.start);
    let mut ending = history.waits[first..].iter().take_while(|past| past.span.end < span.end);
    ending.any(|past| past.partner == partner)
}
