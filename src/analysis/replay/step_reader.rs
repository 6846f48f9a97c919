//! Makes the steps of all lanes, slice by slice.

use super::doubts::Doubts;
use super::edges::{Edge, EdgeCollector, LeftOut, Target};
use super::interruptions::Interruptions;
use super::receive_order::ReceiveOrder;
use super::setting::Setting;
use super::steps::LaneSteps;
use super::walker::{Detail, Walker};
use crate::analysis::run::Phases;
use crate::analysis::waits::{Arrival, DependencyStream};
use crate::model::{LaneId, Result};
use rayon::prelude::*;

/// The steps of a slice are held about this many times: while they are made, replayed and kept.
const COPIES_OF_STEPS: usize = 3;

/// The steps of all lanes in one time slice.
#[derive(Default)]
pub(super) struct SliceSteps {
    pub lanes: Vec<LaneSteps>,
    /// The members of its meetings.
    pub members: Vec<Target>,
}

pub(super) struct StepReader<'a> {
    setting: Setting<'a>,
    stream: DependencyStream<'a>,
    /// A lane that is not replayed has none.
    walkers: Vec<Option<Walker<'a>>>,
    /// The edges whose partners arrive in a later slice. At first, those are the threads' starts.
    later_edges: Vec<Edge>,
    left_out: LeftOut,
}

impl<'a> StepReader<'a> {
    pub fn new(
        setting: &Setting<'a>,
        interruptions: &'a Interruptions,
        detail: Detail,
    ) -> Result<Self> {
        let walker_of = |lane: LaneId| {
            let life = setting.life(lane).filter(|_| setting.leaders.is_replayed(lane))?;
            Some(Walker::new(
                lane,
                life,
                detail,
                setting.rules.of_lane(lane),
                interruptions.of_lane(lane),
            ))
        };
        let start_of = |lane: LaneId| {
            let creation = Arrival::at(setting.creator_of(lane)?, setting.life(lane)?.start);
            Some(Edge::of_thread_start(lane, creation))
        };
        Ok(StepReader {
            setting: *setting,
            stream: DependencyStream::new(
                setting.context,
                &Phases::of(setting.context.index),
                setting.threads,
            )?,
            walkers: setting.lanes().map(walker_of).collect(),
            later_edges: setting.lanes().filter_map(start_of).collect(),
            left_out: LeftOut::default(),
        })
    }

    /// Fills `steps`, whose lists must be empty. Returns false at the end of the run.
    pub fn read_slice(&mut self, steps: &mut SliceSteps) -> Result<bool> {
        let Some(collectors) = self.stream.next_slice::<EdgeCollector>()? else { return Ok(false) };
        let SliceSteps { lanes, members } = steps;
        lanes.resize_with(self.walkers.len(), LaneSteps::default);
        let slice = self.stream.slice();
        for edge in self.later_edges.extract_if(.., |edge| edge.due() < slice.span.end) {
            lanes[edge.lane.index()].edges.push(edge);
        }
        let mut unexplained = Vec::new();
        for collector in collectors {
            collector.distribute(self.setting.leaders, members, |edge| {
                // A send is recorded when it starts, and so can be known long before its wait ends.
                if edge.due() >= slice.span.end && edge.meeting.count == 0 {
                    self.later_edges.push(edge);
                } else {
                    lanes[edge.lane.index()].edges.push(edge);
                }
            });
            unexplained.extend(collector.unexplained);
            self.left_out.add(collector.left_out);
        }
        unexplained.sort_unstable();

        self.walkers.par_iter_mut().zip(&mut *lanes).for_each(|(walker, steps)| {
            if let Some(walker) = walker {
                walker.walk(slice, &unexplained, steps);
            }
        });
        let member_bytes =
            size_of::<Target>() + size_of::<f64>() * self.setting.rules.scenario_count();
        let bytes =
            lanes.iter().map(LaneSteps::bytes).sum::<usize>() + members.len() * member_bytes;
        let share_done = self.stream.finish_slice(COPIES_OF_STEPS * bytes)?;
        (self.setting.context.progress)(share_done);
        Ok(true)
    }

    pub fn doubts(&self) -> Doubts {
        let threads = self.setting.threads;
        let mut unexplained_ns = 0.0;
        let mut all_ns = 0.0;
        for (lane, walker) in self.setting.lanes().zip(&self.walkers) {
            if let Some(walker) = walker.as_ref().filter(|_| threads.counts(lane)) {
                unexplained_ns += walker.unexplained_ns as f64;
                all_ns += threads.available(lane).ns() as f64;
            }
        }
        let unexplained_share = unexplained_ns / all_ns.max(1.0);
        Doubts { left_out: self.left_out, unexplained_share, ..Doubts::default() }
    }

    /// Returns one for every lane.
    pub fn into_receive_orders(self) -> Vec<ReceiveOrder> {
        let order_of = |walker: Option<Walker>| walker.map(|walker| walker.receive_order);
        self.walkers.into_iter().map(|walker| order_of(walker).unwrap_or_default()).collect()
    }
}
