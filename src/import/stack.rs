//! A lane's call stack, and the steps and exchanges that have come of it since the last batch.

use crate::model::{End, Exchange, LaneId, RegionId, Site, Step, StepKind, Time};

#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub region: RegionId,
    pub step: u64,
    communicates: bool,
}

/// Stands for being outside every call.
const BOTTOM: Frame = Frame { region: RegionId::OUTSIDE, step: u64::MAX, communicates: false };

pub(super) struct Stack {
    lane: LaneId,
    /// `BOTTOM`, then `depth` open calls, then spare room.
    frames: Vec<Frame>,
    depth: usize,
    /// The first `pending` are this batch's; `earlier` came before them.
    steps: Vec<Step>,
    pending: usize,
    earlier: u64,
    exchanges: Vec<(Site, Exchange)>,
    /// By depth, the starts of the calls that were entered in earlier batches.
    starts: Vec<Time>,
}

impl Stack {
    pub fn new(lane: LaneId) -> Stack {
        Stack {
            lane,
            frames: vec![BOTTOM],
            depth: 0,
            steps: Vec::new(),
            pending: 0,
            earlier: 0,
            exchanges: Vec::new(),
            starts: Vec::new(),
        }
    }

    /// The open calls, outermost first.
    pub fn calls(&self) -> &[Frame] {
        &self.frames[1..=self.depth]
    }

    /// The innermost of the outermost `depth` calls.
    pub fn frame(&self, depth: usize) -> Frame {
        self.frames[depth]
    }

    pub fn has_steps(&self) -> bool {
        self.earlier + self.pending as u64 > 0
    }

    pub fn batch(&self) -> (&[Step], &[(Site, Exchange)]) {
        (&self.steps[..self.pending], &self.exchanges)
    }

    /// When the innermost of the outermost `depth` calls was entered.
    pub fn start_of(&self, depth: usize) -> Time {
        match self.frames[depth].step.checked_sub(self.earlier) {
            Some(position) => {
                self.steps.get(position as usize).map_or(Time::ZERO, |step| step.time)
            }
            None => self.starts[depth],
        }
    }

    /// A place in the innermost call.
    pub fn site(&self, time: Time) -> Site {
        Site {
            lane: self.lane,
            time,
            open_calls: self.depth as u32,
            step: self.frames[self.depth].step,
        }
    }

    pub fn during(&self, [start, finish]: [Time; 2]) -> End {
        End { start: self.site(start), finish: self.site(finish) }
    }

    pub fn start_batch(&mut self) {
        self.starts.resize(self.depth + 1, Time::ZERO);
        for depth in
            (1..=self.depth).rev().take_while(|&depth| self.frames[depth].step >= self.earlier)
        {
            self.starts[depth] = self.start_of(depth);
        }
        self.earlier += std::mem::take(&mut self.pending) as u64;
        self.exchanges.clear();
    }

    #[inline(always)]
    pub fn innermost(&mut self) -> Innermost<'_> {
        let Stack { lane, depth, ref mut frames, ref mut exchanges, .. } = *self;
        Innermost { lane, depth, frame: &mut frames[depth], exchanges }
    }

    /// Runs `work` with room for one step at least.
    #[inline(always)]
    pub fn change<T>(&mut self, work: impl FnOnce(&mut Changer) -> T) -> T {
        if self.pending == self.steps.len() || self.depth + 1 == self.frames.len() {
            self.grow();
        }
        let mut changer = Changer {
            lane: self.lane,
            frames: &mut self.frames,
            depth: self.depth,
            steps: &mut self.steps,
            pending: self.pending,
            earlier: self.earlier,
            exchanges: &mut self.exchanges,
        };
        let result = work(&mut changer);
        (self.depth, self.pending) = (changer.depth, changer.pending);
        result
    }

    #[cold]
    fn grow(&mut self) {
        self.steps.resize(self.steps.len().max(self.pending * 2).max(1024), Step::default());
        self.frames.resize(self.frames.len().max(self.depth * 2 + 32), BOTTOM);
    }
}

/// The stack as plain slices and counters, which a loop keeps in registers. Where a method returns
/// false it has done nothing.
pub(super) struct Changer<'a> {
    lane: LaneId,
    frames: &'a mut [Frame],
    depth: usize,
    steps: &'a mut [Step],
    pending: usize,
    earlier: u64,
    exchanges: &'a mut Vec<(Site, Exchange)>,
}

impl Changer<'_> {
    /// False if there is no room.
    #[inline(always)]
    pub fn push(&mut self, time: Time, kind: StepKind, region: RegionId) -> bool {
        let (Some(frame), Some(step)) =
            (self.frames.get_mut(self.depth + 1), self.steps.get_mut(self.pending))
        else {
            return false;
        };
        *frame = Frame { region, step: self.earlier + self.pending as u64, communicates: false };
        *step = Step::new(time, kind, region, region);
        self.depth += 1;
        self.pending += 1;
        true
    }

    /// False if there is no room, or the innermost call is not of `region`.
    #[inline(always)]
    pub fn pop(&mut self, time: Time, region: RegionId) -> bool {
        let frames = (self.frames.get(self.depth.wrapping_sub(1)), self.frames.get(self.depth));
        let ((Some(below), Some(top)), Some(step)) = (frames, self.steps.get_mut(self.pending))
        else {
            return false;
        };
        if top.region != region {
            return false;
        }
        let kind = if top.communicates { StepKind::LeaveCommunicating } else { StepKind::Leave };
        *step = Step::new(time, kind, region, below.region);
        self.depth -= 1;
        self.pending += 1;
        true
    }

    #[inline(always)]
    pub fn innermost(&mut self) -> Innermost<'_> {
        Innermost {
            lane: self.lane,
            depth: self.depth,
            frame: &mut self.frames[self.depth],
            exchanges: self.exchanges,
        }
    }
}

/// The call in which an exchange happens.
pub(super) struct Innermost<'a> {
    lane: LaneId,
    depth: usize,
    frame: &'a mut Frame,
    exchanges: &'a mut Vec<(Site, Exchange)>,
}

impl Innermost<'_> {
    #[inline(always)]
    pub fn exchange(self, time: Time, exchange: Exchange) {
        self.frame.communicates = true;
        let site =
            Site { lane: self.lane, time, open_calls: self.depth as u32, step: self.frame.step };
        self.exchanges.push((site, exchange));
    }
}
