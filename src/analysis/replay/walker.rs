//! Goes along one lane, and cuts its time into steps.

use super::edges::UnexplainedCall;
use super::interruptions::LaneInterruptions;
use super::receive_order::ReceiveOrder;
use super::rules::{LaneRules, RuleSet};
use super::steps::{LaneSteps, Step};
use crate::analysis::waits::TimeSlice;
use crate::model::{
    EventPosition, LaneId, RegionId, RegionRole, RoleSet, Span, StackEvent, StackEventKind, Time,
};

/// How closely the steps follow a lane's own time.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Detail {
    /// All the program's own code between two calls of MPI or the threads' runtime is one step. No
    /// other lane depends on a point within it.
    BetweenRuntimeCalls,
    EveryCall,
}

/// The outermost MPI call that is open. What is nested in it belongs to it.
#[derive(Clone, Copy)]
struct MpiCall {
    open_calls: u32,
    enter_index: u64,
    rules: RuleSet,
    has_wait: bool,
}

pub(super) struct Walker<'a> {
    lane: LaneId,
    life: Span,
    detail: Detail,
    rules: LaneRules<'a>,
    interruptions: LaneInterruptions<'a>,
    /// The time up to which the steps are made.
    reached: Time,
    last_wait_end: Time,
    /// Those of the innermost call and of `mpi_call`.
    active_rules: RuleSet,
    mpi_call: Option<MpiCall>,
    pub receive_order: ReceiveOrder,
    /// The time in calls that may wait for something that the trace does not show.
    pub unexplained_ns: i64,
}

/// The work on one slice.
struct Walk<'s> {
    done: &'s mut LaneSteps,
    /// How many of the edges belong to waits that have been passed.
    passed_edges: usize,
    next_wait_start: Time,
    /// Whether more own time may join the last step.
    is_step_open: bool,
}

impl<'a> Walker<'a> {
    pub fn new(
        lane: LaneId,
        life: Span,
        detail: Detail,
        rules: LaneRules<'a>,
        interruptions: LaneInterruptions<'a>,
    ) -> Walker<'a> {
        Walker {
            lane,
            life,
            detail,
            interruptions,
            reached: life.start,
            last_wait_end: Time::ZERO,
            active_rules: rules.all.of_region(RegionId::OUTSIDE) & rules.applying,
            rules,
            mpi_call: None,
            receive_order: ReceiveOrder::default(),
            unexplained_ns: 0,
        }
    }

    /// Adds the steps up to the end of a slice to `steps`, which has the edges. A wait is known only
    /// once its call has ended, so the first may begin before steps of an earlier slice.
    pub fn walk(
        &mut self,
        slice: &TimeSlice,
        unexplained: &[UnexplainedCall],
        steps: &mut LaneSteps,
    ) {
        // They come in a few sorted runs, which a stable sort makes use of.
        steps
            .edges
            .sort_by(|a, b| a.start().cmp(&b.start()).then(a.target.lane.cmp(&b.target.lane)));
        let mut walk =
            Walk { done: steps, passed_edges: 0, next_wait_start: Time::ZERO, is_step_open: false };
        self.find_next_wait(&mut walk);
        let roles = &slice.context.index.roles[..];
        let rules_of_region = self.rules.all.by_region();
        let applying = self.rules.applying;
        let is_own_code =
            move |event: StackEvent| roles[event.region().index()] == RegionRole::Computation;
        let rules_after = move |event: StackEvent| rules_of_region[event.inner.index()] & applying;
        let mut events = slice.events_of(self.lane);
        loop {
            // Time under the same rules is taken in one piece, when they change.
            let joins_calls = self.mpi_call.is_none() && self.detail == Detail::BetweenRuntimeCalls;
            if joins_calls {
                let active_rules = self.active_rules;
                events.pass_while(move |event| {
                    is_own_code(event) && rules_after(event) == active_rules
                });
            }
            let Some((event, enter_index, depth)) = events.next() else { break };
            if joins_calls && is_own_code(event) {
                self.advance(event.time, &mut walk);
                self.active_rules = rules_after(event);
            } else {
                let position = EventPosition {
                    lane: self.lane,
                    time: event.time,
                    open_calls: depth + 1,
                    enter_index,
                };
                self.follow(event, position, roles[event.region().index()], unexplained, &mut walk);
            }
        }
        self.pass_waits_before(Span::ALL.end, &mut walk);
        self.add_own_time(slice.span.end, &mut walk);
    }

    /// Follows any event.
    #[inline]
    fn follow(
        &mut self,
        event: StackEvent,
        position: EventPosition,
        role: RegionRole,
        unexplained: &[UnexplainedCall],
        walk: &mut Walk,
    ) {
        match self.mpi_call {
            Some(call) if call.open_calls == position.open_calls => {
                let own = UnexplainedCall { lane: self.lane, enter_index: call.enter_index };
                self.leave_mpi(event, role, unexplained.binary_search(&own).is_ok(), walk);
            }
            _ => self.advance(event.time, walk),
        }
        if event.enters() && self.mpi_call.is_none() && role.is_mpi() {
            self.mpi_call = Some(MpiCall {
                open_calls: position.open_calls,
                enter_index: position.enter_index,
                rules: self.rules.all.of_region(event.region()),
                has_wait: false,
            });
        }
        let of_mpi_call = self.mpi_call.map_or(0, |call| call.rules);
        self.active_rules =
            (self.rules.all.of_region(event.inner) | of_mpi_call) & self.rules.applying;
        walk.is_step_open = false;
    }

    fn find_next_wait(&self, walk: &mut Walk) {
        let next = walk.done.edges.get(walk.passed_edges);
        walk.next_wait_start =
            next.map_or(Span::ALL.end, |edge| edge.start().time.max(self.last_wait_end));
    }

    fn leave_mpi(&mut self, event: StackEvent, role: RegionRole, is_listed: bool, walk: &mut Walk) {
        self.pass_waits_before(event.time, walk);
        let has_wait = self.mpi_call.take().is_some_and(|call| call.has_wait);
        let has_record = event.kind() == StackEventKind::LeaveCommunicating;
        if is_listed || (RoleSet::NEED_PARTNERS.contains(role) && !has_record && !has_wait) {
            self.active_rules &= !self.rules.all.of_network;
            self.unexplained_ns += (event.time - self.reached).max(0);
        }
        self.add_own_time(event.time, walk);
    }

    #[inline(always)]
    fn advance(&mut self, time: Time, walk: &mut Walk) {
        self.pass_waits_before(time, walk);
        self.add_own_time(time, walk);
    }

    #[inline(always)]
    fn pass_waits_before(&mut self, time: Time, walk: &mut Walk) {
        while walk.next_wait_start < time {
            self.pass_wait(walk);
        }
    }

    /// Joins the edges of the next call into a wait.
    fn pass_wait(&mut self, walk: &mut Walk) {
        let start = walk.next_wait_start;
        self.add_own_time(start, walk);
        let later = &walk.done.edges[walk.passed_edges..];
        let position = later[0].start();
        let edges = &later[..later.iter().take_while(|edge| edge.start() == position).count()];
        let end = edges.iter().map(|edge| edge.due()).fold(start, Time::max);
        let span = Span::new(start, end);
        let order = if end == start { position.order } else { 0 };
        self.receive_order.add(edges, span);
        walk.passed_edges += edges.len();
        walk.done.steps.push(Step { span, order, edge_count: edges.len() as u32 });
        walk.is_step_open = false;

        self.last_wait_end = end;
        self.reached = self.reached.max(end);
        self.find_next_wait(walk);
        if let Some(call) = &mut self.mpi_call {
            call.has_wait = true;
        }
    }

    #[inline(always)]
    fn add_own_time(&mut self, until: Time, walk: &mut Walk) {
        let span = Span::new(self.reached, until.min(self.life.end));
        if span.is_empty() {
            return;
        }
        self.reached = span.end;
        if self.interruptions.start_before(span.end) {
            self.add_interrupted_time(span, walk);
        } else if self.active_rules != 0 {
            self.scale(self.active_rules, span, span.ns(), walk);
        }
    }

    #[cold]
    fn add_interrupted_time(&mut self, span: Span, walk: &mut Walk) {
        let mut parts = Vec::new();
        self.interruptions.visit(span, |region, ns| parts.push((region, ns)));
        let mut own_ns = span.ns();
        for (region, ns) in parts {
            self.scale(self.rules.all.of_region(region) & self.rules.applying, span, ns, walk);
            own_ns -= ns;
        }
        self.scale(self.active_rules, span, own_ns, walk);
    }

    #[inline]
    fn scale(&mut self, rules: RuleSet, span: Span, ns: i64, walk: &mut Walk) {
        let LaneSteps { steps, changes, .. } = &mut *walk.done;
        let width = self.rules.all.scenario_count();
        match steps.last_mut() {
            Some(last) if walk.is_step_open => last.span.end = span.end,
            _ => {
                steps.push(Step::of_own_time(span));
                changes.resize(changes.len() + width, 0.0);
                walk.is_step_open = true;
            }
        }
        let row_start = changes.len() - width;
        self.rules.add_changes(rules, span, ns, &mut changes[row_start..]);
    }
}
