//! Replays the steps of each slice, and keeps the histories within the memory budget.

use super::leaders::Leaders;
use super::scheduler::Scheduler;
use super::setting::Setting;
use super::step_reader::SliceSteps;
use super::steps::Step;
use crate::analysis::run::ThreadKind;
use crate::model::{LaneId, Result, Span, Time};
use crate::store::{SegmentWriter, TimeMap, TimeMapWriter};

/// A lane's history is thinned out from a number of steps within these limits, as memory allows.
const MIN_HISTORY_STEPS: usize = 32;
const MAX_HISTORY_STEPS: usize = 1 << 12;

pub(super) struct Replayer<'w, 'o> {
    pub scheduler: Scheduler,
    max_history_steps: usize,
    /// It is empty unless there is an `out`.
    maps: Vec<TimeMapWriter>,
    out: Option<&'w mut SegmentWriter<'o>>,
}

impl<'w, 'o> Replayer<'w, 'o> {
    pub fn new(setting: &Setting, out: Option<&'w mut SegmentWriter<'o>>) -> Self {
        let lane_count = setting.lanes().count();
        let width = setting.rules.scenario_count();
        let step_bytes = size_of::<Step>() + width * size_of::<f64>();
        let affordable_steps = setting.context.memory_bytes / 4 / (lane_count.max(1) * step_bytes);
        let mut scheduler = Scheduler::new(lane_count, width);
        for lane in setting.lanes().filter(|&lane| setting.threads.kind(lane) == ThreadKind::Main) {
            let late_start = Span::new(Time::ZERO, setting.life(lane).unwrap_or_default().start);
            if !late_start.is_empty() {
                let shift_of = |scenario: usize, _| {
                    if setting.rules.starts_together[scenario] {
                        -late_start.ns() as f64
                    } else {
                        0.0
                    }
                };
                scheduler.lanes[lane.index()].history.push(Step::of_own_time(late_start), shift_of);
            }
        }
        let map_count = if out.is_some() { lane_count } else { 0 };
        Replayer {
            scheduler,
            max_history_steps: affordable_steps.clamp(MIN_HISTORY_STEPS, MAX_HISTORY_STEPS),
            maps: (0..map_count).map(|_| TimeMapWriter::default()).collect(),
            out,
        }
    }

    /// It leaves the lists of `slice` empty, to be used again.
    pub fn replay(&mut self, slice: &mut SliceSteps) -> Result<()> {
        self.scheduler.run(&mut slice.lanes, &slice.members);
        slice.members.clear();
        self.write_maps(false)?;
        for lane in &mut self.scheduler.lanes {
            lane.history.thin_out(self.max_history_steps);
        }
        Ok(())
    }

    fn write_maps(&mut self, is_run_over: bool) -> Result<()> {
        let Some(out) = &mut self.out else { return Ok(()) };
        for (lane, map) in self.scheduler.lanes.iter_mut().zip(&mut self.maps) {
            lane.history.write(is_run_over, map, out);
        }
        out.check()
    }

    /// Returns a map for every lane, or none at all if they were not asked for.
    pub fn finish_maps(mut self, leaders: &Leaders) -> Result<Vec<TimeMap>> {
        self.write_maps(true)?;
        let Some(out) = self.out else { return Ok(Vec::new()) };
        let maps: Vec<TimeMap> = self.maps.into_iter().map(|map| map.finish(out)).collect();
        out.flush()?;
        let lanes = (0..maps.len() as u32).map(LaneId);
        Ok(lanes.map(|lane| maps[leaders.of_lane(lane).index()].clone()).collect())
    }
}
