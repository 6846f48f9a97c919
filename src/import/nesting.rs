//! Turns a writer's enters and leaves into steps that nest properly, whatever the writer did.

use super::stack::{Frame, Stack};
use crate::model::{Definitions, Error, LaneId, Oddity, RegionId, Result, StepKind, Time};
use rustc_hash::FxHashMap;

/// How many calls that were ended early are remembered, in case their own Leave follows.
const REMEMBERED_OVERLAPS: usize = 64;
const MAX_DEPTH: usize = 1 << 20;

/// An explicit task: its team, the thread that made it, and its number there.
pub(super) type TaskId = (u32, u32, u64);

/// The explicit task that is running, and the depth at which its calls start.
type Running = Option<(TaskId, usize)>;

pub(super) struct Nesting {
    pub stack: Stack,
    /// Calls that a Leave of an outer call ended, each with the step of the call they were left in.
    ended_early: Vec<(RegionId, u64)>,
    running: Running,
    outer_teams: Vec<Running>,
    suspended: FxHashMap<TaskId, Vec<RegionId>>,
    /// Calls that were ended by something other than their own Leave.
    pub unclosed: u64,
}

impl Nesting {
    pub fn new(lane: LaneId) -> Nesting {
        Nesting {
            stack: Stack::new(lane),
            ended_early: Vec::new(),
            running: None,
            outer_teams: Vec::new(),
            suspended: FxHashMap::default(),
            unclosed: 0,
        }
    }

    pub fn check_depth(&self, definitions: &Definitions, lane: LaneId) -> Result<()> {
        if self.depth() <= MAX_DEPTH {
            return Ok(());
        }
        Err(Error::unusable(
            format!("{} nests calls more than {MAX_DEPTH} deep.", definitions.lane_title(lane)),
            "Its calls are probably never left. Check the instrumentation.",
        ))
    }

    pub fn depth(&self) -> usize {
        self.stack.calls().len()
    }

    fn top(&self) -> Frame {
        self.stack.frame(self.depth())
    }

    #[inline]
    pub fn enter(&mut self, time: Time, region: RegionId) {
        self.stack.change(|stack| stack.push(time, StepKind::Enter, region));
    }

    /// Ends the innermost call, if there is one.
    #[inline]
    pub fn pop(&mut self, time: Time) {
        let region = self.top().region;
        self.stack.change(|stack| stack.pop(time, region));
    }

    /// Returns what was wrong with the Leave, if anything.
    pub fn leave(&mut self, time: Time, region: RegionId) -> Option<Oddity> {
        if self.stack.change(|stack| stack.pop(time, region)) {
            return None;
        }
        let here = (region, self.top().step);
        if let Some(position) = self.ended_early.iter().position(|&call| call == here) {
            self.ended_early.remove(position);
            self.unclosed -= 1;
            return Some(Oddity::OverlappingCalls);
        }
        // A task cannot end the calls of the thread that runs it.
        let floor = self.running.map_or(0, |(_, depth)| depth.min(self.depth()));
        if self.depth() == floor {
            return Some(Oddity::StrayLeave);
        }
        let Some(offset) = self.stack.calls()[floor..].iter().rposition(|f| f.region == region)
        else {
            self.pop(time);
            return Some(Oddity::WrongLeave);
        };
        let depth = floor + offset;
        let parent = self.stack.frame(depth).step;
        for frame in &self.stack.calls()[depth + 1..] {
            self.ended_early.push((frame.region, parent));
            self.unclosed += 1;
        }
        let forgotten = self.ended_early.len().saturating_sub(REMEMBERED_OVERLAPS);
        self.ended_early.drain(..forgotten);
        self.unwind(time, depth);
        None
    }

    pub fn unwind(&mut self, time: Time, depth: usize) {
        while self.depth() > depth {
            self.pop(time);
        }
    }

    /// Makes `path` the stack. At most its first `continued` calls go on from before.
    pub fn set_stack(&mut self, time: Time, path: &[RegionId], continued: usize) {
        let same = |(frame, region): &(&Frame, &RegionId)| frame.region == **region;
        let kept = self.stack.calls().iter().zip(path).take(continued).take_while(same).count();
        self.unwind(time, kept);
        for &region in &path[kept..] {
            self.enter(time, region);
        }
    }

    /// Suspends the running task's calls and resumes those of `task`. `None` is the thread itself.
    pub fn switch_task(&mut self, time: Time, task: Option<TaskId>) {
        if let Some((old, depth)) = self.running.take()
            && depth < self.depth()
        {
            let calls = self.stack.calls()[depth..].iter().map(|f| f.region).collect();
            self.suspended.insert(old, calls);
            self.unwind(time, depth);
        }
        if let Some(task) = task {
            self.running = Some((task, self.depth()));
            for region in self.suspended.remove(&task).unwrap_or_default() {
                self.stack.change(|stack| stack.push(time, StepKind::Resume, region));
            }
        }
    }

    pub fn begin_team(&mut self) {
        self.outer_teams.push(self.running.take());
    }

    pub fn end_team(&mut self) {
        self.running = self.outer_teams.pop().flatten();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Step;

    /// Plays a script in which `A` enters and `a` leaves, and writes the steps the same way.
    fn nest(script: &str) -> (String, Vec<Oddity>, u64) {
        let mut nesting = Nesting::new(LaneId(0));
        let mut oddities = Vec::new();
        for c in script.chars() {
            let region = RegionId(c.to_ascii_lowercase() as u32);
            match c {
                '0' => nesting.switch_task(Time(0), None),
                '1'..='9' => nesting.switch_task(Time(0), Some((0, 0, c as u64))),
                'A'..='Z' => nesting.enter(Time(0), region),
                _ => oddities.extend(nesting.leave(Time(0), region)),
            }
        }
        let spell = |step: &Step| {
            let c = step.region().0 as u8 as char;
            match step.kind() {
                StepKind::Enter => c.to_ascii_uppercase().to_string(),
                StepKind::Resume => format!("^{c}"),
                _ => c.to_string(),
            }
        };
        let steps = nesting.stack.batch().0.iter().map(spell).collect();
        (steps, oddities, nesting.unclosed)
    }

    #[test]
    fn a_leave_closes_down_to_its_region() {
        assert_eq!(nest("MABCam"), ("MABCcbam".into(), vec![], 2));
    }

    #[test]
    fn the_late_leave_of_an_overlapping_call_does_not_end_the_caller() {
        let expected = ("MABbaCcm".into(), vec![Oddity::OverlappingCalls], 0);
        assert_eq!(nest("MABaCcbm"), expected);
    }

    #[test]
    fn a_leave_of_something_else_ends_the_innermost_call() {
        let oddities = vec![Oddity::WrongLeave, Oddity::StrayLeave];
        assert_eq!(nest("MAxmx"), ("MAam".into(), oddities, 0));
    }

    #[test]
    fn tasks_keep_their_own_stacks() {
        assert_eq!(nest("M1AB2Cc1ba0m"), ("MABbaCc^a^bbam".into(), vec![], 0));
    }
}
