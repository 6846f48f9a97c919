//! Finds the synchronisation interval of a wait: the time since the waiting lane and its partner
//! were last in step.

use super::history::{LaneHistory, PastWait, SYNC_POINTS_KEPT};
use crate::analysis::run::{ThreadKind, Threads};
use crate::analysis::waits::detect::SyncPoint;
use crate::analysis::waits::slice::TimeSlice;
use crate::model::{Span, Time, Wait, WaitKind};
use crate::store::Cursor;

/// Two waits end at the same time if the difference is at most one part in this many of the wait
/// that is to be explained.
const SAME_TIME_DIVISOR: i64 = 16;

/// A wait, with the past of both of its lanes.
pub(super) struct WaitWithPast<'a> {
    pub wait: &'a Wait,
    pub waiter: LanePast<'a>,
    pub partner: LanePast<'a>,
}

/// One lane's history, as seen from one wait.
pub(super) struct LanePast<'a> {
    pub history: &'a LaneHistory,
    /// The waits of the history that come before that wait.
    pub waits: &'a [PastWait],
}

pub(super) struct SyncInterval {
    /// It ends when the wait ends.
    pub span: Span,
    /// Whether it starts later than it should, because it holds more waits than are looked at.
    pub is_truncated: bool,
}

impl WaitWithPast<'_> {
    /// Returns the interval. It starts at the last synchronisation point of both lanes, when one last
    /// stopped waiting for the other, or when both did for a third. It holds at most `look_back`
    /// waits of each lane.
    ///
    /// `cursor` speeds up the search in the synchronisation points of the waiting lane.
    #[inline]
    pub fn sync_interval(
        &self,
        slice: &TimeSlice,
        threads: &Threads,
        look_back: usize,
        cursor: &mut Cursor,
    ) -> SyncInterval {
        let wait = self.wait;
        if wait.kind.is_idle() || matches!(wait.kind, WaitKind::TaskWait | WaitKind::Gpu) {
            // The thread has no work of its own to compare, so all that the partner does counts.
            return SyncInterval { span: wait.span(), is_truncated: false };
        }
        let definitions = slice.definitions();
        let is_within_process =
            definitions.lane(wait.lane).rank == definitions.lane(wait.partner).rank;
        let mut start = self.last_shared_sync_point(slice, cursor);
        if start == Time::ZERO {
            start = threads.init_end(wait.lane).min(threads.init_end(wait.partner)).min(wait.start);
        }
        for (past, other_lane) in [(&self.waiter, wait.partner), (&self.partner, wait.lane)] {
            let searched = Span::new(start, wait.start);
            // The threads of a team are in step when it is forked.
            let brings_in_step = |past: &PastWait| {
                past.partner == other_lane
                    || (is_within_process && past.kind == WaitKind::IdleThread)
            };
            if let Some(end) = past.end_of_last_wait(brings_in_step, searched, look_back) {
                start = end;
            }
        }

        let horizon = self.waiter.horizon(look_back).max(self.partner.horizon(look_back));
        let is_truncated = horizon > start;
        start = start.max(horizon.min(wait.start));
        start = self.last_joint_release(start).unwrap_or(start);

        if is_within_process {
            start = self.skip_idle_time(slice, threads, start);
        }
        SyncInterval { span: Span::new(start, wait.end()), is_truncated }
    }

    /// Returns the time of the last collective or barrier before the wait that held both lanes, or
    /// zero if there is none.
    #[inline]
    fn last_shared_sync_point(&self, slice: &TimeSlice, cursor: &mut Cursor) -> Time {
        let definitions = slice.definitions();
        let is_shared = |point: &SyncPoint| {
            point.includes_all_ranks(definitions)
                || self.partner.history.sync_points.binary_search(point).is_ok()
        };
        let points = &self.waiter.history.sync_points;
        let count = cursor.partition_point(points, |point| point.time <= self.wait.start);
        let mut latest_first = points[..count].iter().rev().take(SYNC_POINTS_KEPT);
        latest_first.find(|point| is_shared(point)).map_or(Time::ZERO, |point| point.time)
    }

    /// Returns when both lanes last stopped waiting for the same lane at about the same time, if
    /// that is after `start`.
    #[inline]
    fn last_joint_release(&self, start: Time) -> Option<Time> {
        let tolerance_ns = self.wait.duration_ns / SAME_TIME_DIVISOR;
        let mut own_waits = self.waiter.waits_after(start);
        if own_waits.is_empty() {
            return None;
        }
        let mut partner_waits = self.partner.waits_after(start);
        loop {
            let (own, earlier_own) = own_waits.split_last()?;
            let (other, earlier_others) = partner_waits.split_last()?;
            let lead_ns = other.span.end - own.span.end;
            if own.partner == other.partner && lead_ns.abs() <= tolerance_ns {
                return Some(own.span.end.min(other.span.end));
            }
            if lead_ns > 0 {
                partner_waits = earlier_others;
            } else {
                own_waits = earlier_own;
            }
        }
    }

    /// Moves `start` past the time in which a thread had nothing to do, and so was not late: before
    /// it began, or for a helper, while it was in no call.
    #[inline]
    fn skip_idle_time(&self, slice: &TimeSlice, threads: &Threads, mut start: Time) -> Time {
        let wait = self.wait;
        for (lane, arrival) in [(wait.lane, wait.start), (wait.partner, wait.end())] {
            let busy_since = match threads.kind(lane) {
                ThreadKind::Independent => threads.available(lane).start,
                ThreadKind::Helper => slice.busy_since(lane, Span::new(start, arrival)),
                ThreadKind::Main | ThreadKind::TeamWorker | ThreadKind::Driven => start,
            };
            start = busy_since.clamp(start, wait.start);
        }
        start
    }
}

impl<'a> LanePast<'a> {
    /// Returns the waits at the end of the list that all end after `time`.
    #[inline]
    pub fn waits_after(&self, time: Time) -> &'a [PastWait] {
        let count = self.waits.iter().rev().take_while(|past| past.span.end > time).count();
        &self.waits[self.waits.len() - count..]
    }

    /// Returns the end of this lane's last wait that `matches`, if that is after the start of
    /// `searched` and no later than its end.
    #[inline]
    fn end_of_last_wait(
        &self,
        matches: impl Fn(&PastWait) -> bool,
        searched: Span,
        look_back: usize,
    ) -> Option<Time> {
        for past in self.waits.iter().rev().take(look_back) {
            if past.span.end <= searched.start {
                break;
            }
            if matches(past) && past.span.end <= searched.end {
                return Some(past.span.end);
            }
        }
        None
    }

    /// Returns the end of the latest wait that is too old to be looked at.
    #[inline]
    fn horizon(&self, look_back: usize) -> Time {
        let too_old = &self.waits[..self.waits.len().saturating_sub(look_back)];
        too_old.last().map_or(self.history.forgotten_until, |past| past.span.end)
    }
}
