//! The shifts of one lane so far. Other lanes look them up, since a message may have been sent long
//! before it is received.

use super::edges::Position;
use super::steps::Step;
use crate::model::{Span, Time};
use crate::store::{Cursor, SegmentWriter, TimeMapWriter, prefetch_all};

/// A wait that is not yet known may replace the newest steps, so this many of them stay unwritten.
const MAX_TENTATIVE_STEPS: usize = 16;
const PREFETCHED_STEPS: usize = 4;

pub(super) struct History {
    /// The number of scenarios.
    width: usize,
    /// The first is a step of no length at time zero.
    steps: Vec<Step>,
    /// For each step, a row with the shifts at its end. They hold until the next step.
    shifts: Vec<f64>,
    cursor: Cursor,
    /// How many of the newest steps `write` has not written.
    unwritten: usize,
}

impl History {
    pub fn new(width: usize) -> History {
        let steps = vec![Step::default()];
        History { width, steps, shifts: vec![0.0; width], cursor: Cursor::default(), unwritten: 0 }
    }

    #[inline]
    fn row(&self, step: usize) -> &[f64] {
        &self.shifts[step * self.width..][..self.width]
    }

    #[inline]
    pub fn last_shifts(&self) -> &[f64] {
        self.row(self.steps.len() - 1)
    }

    /// Brings the newest steps into the CPU cache.
    #[inline]
    pub fn prefetch(&self) {
        let first = self.steps.len().saturating_sub(PREFETCHED_STEPS);
        prefetch_all(&self.steps[first..]);
        prefetch_all(&self.shifts[first * self.width..]);
    }

    pub fn end(&self) -> Time {
        self.steps[self.steps.len() - 1].span.end
    }

    /// `shift_of` is given each scenario with its shift before the step.
    #[inline]
    pub fn push(&mut self, step: Step, mut shift_of: impl FnMut(usize, f64) -> f64) {
        let last_row = self.shifts.len() - self.width;
        for scenario in 0..self.width {
            let shift = shift_of(scenario, self.shifts[last_row + scenario]);
            self.shifts.push(shift);
        }
        self.steps.push(step);
        self.unwritten += 1;
    }

    /// Adds steps of own time. `changes` has a row for each, with how much longer it gets.
    #[inline]
    pub fn extend(&mut self, steps: &[Step], changes: &[f64]) {
        let start = self.shifts.len();
        self.steps.extend_from_slice(steps);
        self.shifts.extend_from_slice(changes);
        for position in start..self.shifts.len() {
            self.shifts[position] += self.shifts[position - self.width];
        }
        self.unwritten += steps.len();
    }

    /// Visits each scenario with its shift at a position. Within a wait, that is the shift at its
    /// start: what a lane does there cannot depend on how the wait ends.
    #[inline]
    pub fn shifts_at(&mut self, position: Position, mut visit: impl FnMut(usize, f64)) {
        let count =
            self.cursor.partition_point(&self.steps, |step| step.is_before(position)).max(1);
        let before = self.row(count - 1).iter().enumerate();
        match self.steps.get(count) {
            Some(step) if step.span.start < position.time && !step.is_wait() => {
                let share = (position.time - step.span.start) as f64 / step.span.ns() as f64;
                for ((scenario, before), after) in before.zip(self.row(count)) {
                    visit(scenario, before + share * (after - before));
                }
            }
            _ => before.for_each(|(scenario, &shift)| visit(scenario, shift)),
        }
    }

    pub fn row_at(&mut self, time: Time) -> Vec<f64> {
        let mut row = vec![0.0; self.width];
        self.shifts_at(Position::last_at(time), |scenario, shift| row[scenario] = shift);
        row
    }

    /// Forgets what follows `time`.
    pub fn cut_at(&mut self, time: Time) {
        let shifts = self.row_at(time);
        let count = self.steps.partition_point(|step| step.span.end <= time).max(1);
        let Some(&cut) = self.steps.get(count) else { return };
        self.unwritten = self.unwritten.saturating_sub(self.steps.len() - count);
        self.steps.truncate(count);
        self.shifts.truncate(count * self.width);
        if cut.span.start < time {
            let span = Span::new(cut.span.start, time);
            self.push(Step::of_own_time(span), |scenario, _| shifts[scenario]);
        }
    }

    /// If there are more than `max_steps`, joins the older ones into parts of equal length, within
    /// which the shift is interpolated.
    pub fn thin_out(&mut self, max_steps: usize) {
        if self.steps.len() <= max_steps {
            return;
        }
        let old_count = self.steps.len() - max_steps / 2;
        let part_ns = self.steps[old_count - 1].span.end.0 / (max_steps / 4) as i64 + 1;
        let mut kept = 1;
        let mut first = 1;
        let mut cursor = Cursor::default();
        while first < old_count {
            let part_end = Time((self.steps[first].span.end.0 / part_ns + 1) * part_ns);
            let end = cursor
                .partition_point(&self.steps[kept..old_count], |step| step.span.end < part_end);
            let last = (kept + end - 1).max(first);
            self.steps[kept] = if last == first {
                self.steps[first]
            } else {
                Step::of_own_time(Span::new(
                    self.steps[first].span.start,
                    self.steps[last].span.end,
                ))
            };
            self.shifts.copy_within(last * self.width..(last + 1) * self.width, kept * self.width);
            kept += 1;
            first = last + 1;
        }
        self.steps.drain(kept..old_count);
        self.shifts.drain(kept * self.width..old_count * self.width);
    }

    /// Writes the new steps of the first scenario, as far as they are certain.
    pub fn write(&mut self, is_run_over: bool, map: &mut TimeMapWriter, out: &mut SegmentWriter) {
        let first = self.steps.len() - self.unwritten;
        let newest = self.steps[first..].iter().rev().take(MAX_TENTATIVE_STEPS);
        self.unwritten = newest.take_while(|step| !step.is_wait() && !is_run_over).count();
        for position in first..self.steps.len() - self.unwritten {
            map.push(self.steps[position].span, self.row(position)[0].round() as i64, out);
        }
    }
}
