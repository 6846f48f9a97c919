//! Gives each call of a lane its exclusive time and its waiting, within the scope's range.

use crate::analysis::query::QueryContext;
use crate::analysis::waits::Waits;
use crate::model::{Call, LaneId, Result, Span, Time};
use crate::store::CoverageReader;

#[derive(Clone, Copy, Default)]
pub(super) struct OwnTime {
    pub exclusive_ns: i64,
    /// The part of the exclusive time in which the lane waits.
    pub wait_ns: i64,
    pub calls_inside: u64,
}

pub(super) enum Step {
    Enter(Call),
    Leave(Call, OwnTime),
}

/// Visits the start and the end of each call that touches the range, in order.
pub(super) fn walk(
    context: &QueryContext,
    waits: &Waits,
    lane: LaneId,
    mut visit: impl FnMut(Step) -> Result<()>,
) -> Result<()> {
    let range = context.scope.span;
    let waiting = waits.waiting(lane).reader(&waits.segments);
    let mut stack = Stack { range, waiting, now: Time::ZERO, open: Vec::new() };
    context.index.lane(lane).calls_in_order(range, |call| {
        context.cancel.check()?;
        stack.leave_from(call.depth, &mut visit)?;
        stack.advance(call.start)?;
        stack.open.push((call, OwnTime::default()));
        visit(Step::Enter(call))
    })?;
    stack.leave_from(0, &mut visit)
}

struct Stack<'a> {
    range: Span,
    waiting: CoverageReader<'a>,
    now: Time,
    open: Vec<(Call, OwnTime)>,
}

impl Stack<'_> {
    /// Gives the time until `time` to the innermost call.
    fn advance(&mut self, time: Time) -> Result<()> {
        let span = Span::new(self.now, time).intersect(self.range);
        self.now = self.now.max(time);
        if let Some((_, own)) = self.open.last_mut().filter(|_| !span.is_empty()) {
            own.exclusive_ns += span.ns();
            own.wait_ns += self.waiting.covered_ns(span)?;
        }
        Ok(())
    }

    /// Ends the calls at `depth` and deeper.
    fn leave_from(&mut self, depth: u32, visit: &mut impl FnMut(Step) -> Result<()>) -> Result<()> {
        while let Some(&(call, _)) = self.open.last().filter(|(call, _)| call.depth >= depth) {
            self.advance(call.end)?;
            let own = self.open.pop().map(|(_, own)| own).unwrap_or_default();
            if let Some((_, caller)) = self.open.last_mut() {
                caller.calls_inside += own.calls_inside + 1;
            }
            visit(Step::Leave(call, own))?;
        }
        Ok(())
    }
}
