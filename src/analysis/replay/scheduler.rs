//! Works out the shifts of all lanes in causal order, by depth-first search: a lane that needs a
//! partner's shift first brings that partner up to the point in question.

use super::edges::{Edge, Position, Target};
use super::history::History;
use super::steps::{LaneSteps, Step};
use crate::analysis::waits::Meeting;
use crate::model::{LaneId, Span};
use prefetch_index::prefetch_index;

/// How far ahead of its work a lane brings its lists into the CPU cache.
const EDGES_AHEAD: usize = 3;
const STEPS_AHEAD: usize = 8;
/// With thousands of lanes, those lists are gone from the cache by the lane's next turn. So the
/// lane that is this many turns ahead is prefetched too.
const LANES_AHEAD: usize = 3;
const MAX_CACHED_LANES: usize = 1024;

pub(super) struct LaneState {
    pub history: History,
    /// All its waiting in each scenario.
    pub waiting_ns: Vec<f64>,
    pending: LaneSteps,
    /// How many of the pending steps, changes and edges are in the history.
    done_steps: usize,
    done_changes: usize,
    done_edges: usize,
    /// How many of the pending edges have a partner that is far enough.
    ready_edges: usize,
    is_on_stack: bool,
}

impl LaneState {
    #[inline]
    fn next_step(&self) -> Option<Step> {
        self.pending.steps.get(self.done_steps).copied()
    }

    #[inline]
    fn has_reached(&self, position: Position) -> bool {
        self.next_step().is_none_or(|step| !step.is_before(position))
    }

    /// Own time depends on nobody, so the next pending step is always a wait.
    #[inline]
    fn pass_own_time(&mut self) {
        let steps = &self.pending.steps[self.done_steps..];
        let count = steps.iter().take_while(|step| !step.is_wait()).count();
        if count > 0 {
            let changes =
                &self.pending.changes[self.done_changes..][..count * self.waiting_ns.len()];
            self.history.extend(&steps[..count], changes);
            self.done_steps += count;
            self.done_changes += changes.len();
        }
    }

    /// The lanes take turns, so the processor does not see that each reads its lists in order.
    #[inline]
    fn prefetch(&self) {
        let LaneSteps { steps, changes, edges } = &self.pending;
        for ahead in [EDGES_AHEAD, EDGES_AHEAD + 1] {
            prefetch_index(edges, self.done_edges + ahead);
        }
        prefetch_index(steps, self.done_steps + STEPS_AHEAD);
        prefetch_index(changes, self.done_changes + STEPS_AHEAD);
    }

    #[inline]
    fn prefetch_next_turn(&self) {
        self.pending.prefetch_from(self.done_steps, self.done_changes, self.done_edges);
        self.history.prefetch();
        prefetch_index(&self.waiting_ns, 0);
    }

    fn begin(&mut self, steps: LaneSteps) {
        self.pending = steps;
        self.done_steps = 0;
        self.done_changes = 0;
        self.done_edges = 0;
        self.ready_edges = 0;
        self.make_room_for_late_waits();
        self.pass_own_time();
    }

    /// A wait that began in an earlier slice was taken for own time there. Removes that from the
    /// history, but keeps the changes of the own time after the wait.
    fn make_room_for_late_waits(&mut self) {
        let end = self.history.end();
        let steps = &self.pending.steps;
        let late = steps[..steps.partition_point(|step| step.span.start < end)].to_vec();
        let Some(first) = late.first() else { return };
        let mut new_steps = Vec::new();
        let mut new_changes = Vec::new();
        for (position, &wait) in late.iter().enumerate() {
            new_steps.push(wait);
            let gap = Span::new(
                wait.span.end,
                late.get(position + 1).map_or(end, |next| next.span.start),
            );
            if !gap.is_empty() {
                let before = self.history.row_at(gap.start);
                let after = self.history.row_at(gap.end);
                new_steps.push(Step::of_own_time(gap));
                new_changes.extend(after.iter().zip(before).map(|(after, before)| after - before));
            }
        }
        self.history.cut_at(first.span.start);
        self.pending.steps.splice(..late.len(), new_steps);
        self.pending.changes.splice(..0, new_changes);
    }
}

/// The members of the slice's meetings.
#[derive(Default)]
struct Meetings {
    members: Vec<Target>,
    /// At the position of each meeting's first member, how many of its members are known.
    known_counts: Vec<u32>,
    /// For each member, a row with the latest predicted arrival of it and those before it, counted
    /// from the recorded arrival of the first.
    latest_ns: Vec<f64>,
}

pub(super) struct Scheduler {
    width: usize,
    pub lanes: Vec<LaneState>,
    meetings: Meetings,
    /// How often a wait has depended on itself, through others.
    pub cycles: u64,
    /// For each scenario, how much longer the waits for locks have become, over all lanes.
    pub added_lock_waiting_ns: Vec<f64>,
    /// The shifts that the partners of the present wait impose.
    imposed: Vec<f64>,
}

impl Scheduler {
    pub fn new(lane_count: usize, width: usize) -> Scheduler {
        let new_lane = |_| LaneState {
            history: History::new(width),
            waiting_ns: vec![0.0; width],
            pending: LaneSteps::default(),
            done_steps: 0,
            done_changes: 0,
            done_edges: 0,
            ready_edges: 0,
            is_on_stack: false,
        };
        Scheduler {
            width,
            lanes: (0..lane_count).map(new_lane).collect(),
            meetings: Meetings::default(),
            cycles: 0,
            added_lock_waiting_ns: vec![0.0; width],
            imposed: vec![0.0; width],
        }
    }

    /// Adds the steps of one slice to the histories. `members` are those of its meetings.
    pub fn run(&mut self, steps: &mut [LaneSteps], members: &[Target]) {
        members.clone_into(&mut self.meetings.members);
        self.meetings.known_counts.clear();
        self.meetings.known_counts.resize(members.len(), 0);
        self.meetings.latest_ns.resize(members.len() * self.width, 0.0);
        for lane in 0..steps.len() {
            if let Some(ahead) = steps.get(lane + LANES_AHEAD) {
                ahead.prefetch_from(0, 0, 0);
                self.lanes[lane + LANES_AHEAD].history.prefetch();
            }
            self.lanes[lane].begin(std::mem::take(&mut steps[lane]));
        }
        let mut stack = Vec::new();
        for (lane, steps) in steps.iter_mut().enumerate() {
            stack.push((LaneId(lane as u32), Position::END));
            while let Some(&(lane, goal)) = stack.last() {
                self.lanes[lane.index()].is_on_stack = true;
                if let Some(ahead) = self.lanes.get(lane.index() + LANES_AHEAD)
                    && self.lanes.len() > MAX_CACHED_LANES
                {
                    ahead.prefetch_next_turn();
                }
                if let Some(needed) = self.advance(lane, goal) {
                    stack.push((needed.lane, needed.position()));
                } else {
                    self.lanes[lane.index()].is_on_stack = false;
                    stack.pop();
                }
            }
            *steps = std::mem::take(&mut self.lanes[lane].pending);
            steps.clear();
        }
    }

    /// Brings a lane up to `goal`, or returns a partner that must be brought up first.
    fn advance(&mut self, lane: LaneId, goal: Position) -> Option<Target> {
        while let Some(wait) =
            self.lanes[lane.index()].next_step().filter(|step| step.is_before(goal))
        {
            let state = &self.lanes[lane.index()];
            for position in state.ready_edges..state.done_edges + wait.edge_count as usize {
                let edge = self.lanes[lane.index()].pending.edges[position];
                if let Some(needed) = self.first_missing(&edge) {
                    return Some(needed);
                }
                self.lanes[lane.index()].ready_edges += 1;
            }
            self.resolve(lane, wait);
        }
        None
    }

    #[inline]
    fn first_missing(&mut self, edge: &Edge) -> Option<Target> {
        if edge.meeting.count > 0 {
            return self.first_missing_member(edge.meeting);
        }
        self.is_missing(edge.target).then_some(edge.target)
    }

    /// Clocks that are a little apart can make a cycle. It is broken by taking the partner as it is.
    #[inline]
    fn is_missing(&mut self, target: Target) -> bool {
        let partner = &self.lanes[target.lane.index()];
        if partner.has_reached(target.position()) {
            return false;
        }
        if partner.is_on_stack {
            self.cycles += 1;
        }
        !partner.is_on_stack
    }

    /// Takes in the members that are far enough. Each is looked at once, however many wait for it.
    fn first_missing_member(&mut self, meeting: Meeting) -> Option<Target> {
        let first = meeting.first as usize;
        let known_count = self.meetings.known_counts[first] as usize;
        for position in first + known_count..first + meeting.count as usize {
            let member = self.meetings.members[position];
            if self.is_missing(member) {
                return Some(member);
            }
            let Meetings { members, known_counts, latest_ns } = &mut self.meetings;
            let offset_ns = (member.time - members[first].time) as f64;
            let row = position * self.width;
            self.lanes[member.lane.index()].history.shifts_at(
                member.position(),
                |scenario, shift| {
                    let so_far = if position > first {
                        latest_ns[row - self.width + scenario]
                    } else {
                        f64::MIN
                    };
                    latest_ns[row + scenario] = so_far.max(offset_ns + shift);
                },
            );
            known_counts[first] += 1;
        }
        None
    }

    /// A wait ends when the lane has begun it and its last partner has arrived.
    fn resolve(&mut self, lane: LaneId, wait: Step) {
        let state = &self.lanes[lane.index()];
        let edges = state.done_edges..state.ready_edges;
        let is_for_lock = state.pending.edges[edges.start].kind.is_for_lock();
        self.imposed.fill(f64::MIN);
        for position in edges {
            let edge = self.lanes[lane.index()].pending.edges[position];
            self.impose(&edge, wait);
        }

        let state = &mut self.lanes[lane.index()];
        let recorded_ns = wait.span.ns() as f64;
        state.history.push(wait, |scenario, before| {
            let after = self.imposed[scenario].max(before - recorded_ns);
            state.waiting_ns[scenario] += recorded_ns + after - before;
            if is_for_lock {
                self.added_lock_waiting_ns[scenario] += after - before;
            }
            after
        });
        state.done_steps += 1;
        state.done_edges = state.ready_edges;
        state.pass_own_time();
        state.prefetch();
    }

    #[inline]
    fn impose(&mut self, edge: &Edge, wait: Step) {
        let imposed = &mut self.imposed;
        let slack_ns = wait.span.end - edge.due();
        if edge.meeting.count == 0 {
            let partner = &mut self.lanes[edge.target.lane.index()].history;
            partner.shifts_at(edge.target.position(), |scenario, shift| {
                imposed[scenario] = imposed[scenario].max(shift - slack_ns as f64);
            });
            return;
        }
        let first = edge.meeting.first as usize;
        let last = first + edge.meeting.count as usize - 1;
        let recorded_ns = edge.target.time - self.meetings.members[first].time;
        let latest_ns = &self.meetings.latest_ns[last * self.width..];
        for (imposed, latest_ns) in imposed.iter_mut().zip(latest_ns) {
            *imposed = imposed.max(latest_ns - (recorded_ns + slack_ns) as f64);
        }
    }
}
