//! A trace as it would be if its clocks agreed.

use super::{DefinitionSink, RecordSink, Sink, Source};
use crate::model::{
    Band, Batch, Call, Clock, Definitions, Diagnostics, Exchange, LaneId, Record, Repair, Result,
    Sample, Site, Span, Step, Time,
};
use std::sync::Arc;

pub(crate) struct Retimed {
    recorded: Arc<dyn Source>,
    repair: Repair,
    definitions: Definitions,
}

impl Retimed {
    pub fn new(recorded: Arc<dyn Source>, repair: &Repair) -> Retimed {
        let (original, mut definitions) = (recorded.definitions(), recorded.definitions().clone());
        for annotation in &mut definitions.annotations {
            if let Some(lane) = original.lanes.get(annotation.lanes.first().index()) {
                let time = |time| repair.clock(lane.rank).repaired(time).max(Time::ZERO);
                annotation.span = Span::new(time(annotation.span.start), time(annotation.span.end));
            }
        }
        definitions.annotations.sort_by_key(|annotation| annotation.span.start);
        Retimed { recorded, repair: repair.clone(), definitions }
    }

    fn clock(&self, lane: LaneId) -> Clock {
        self.repair.clock(self.definitions.lane(lane).rank)
    }
}

/// Fills `buffer` with changed copies of `items`.
fn copies<'a, T: Copy>(buffer: &'a mut Vec<T>, items: &[T], change: impl FnMut(&mut T)) -> &'a [T] {
    buffer.clear();
    buffer.extend_from_slice(items);
    buffer.iter_mut().for_each(change);
    buffer
}

impl Source for Retimed {
    fn definitions(&self) -> &Definitions {
        &self.definitions
    }

    fn estimated_end(&self) -> Time {
        let ends =
            self.repair.clocks.iter().map(|clock| clock.repaired(self.recorded.estimated_end()));
        // The last event is on the clock that is furthest ahead, and so is put back most.
        ends.min().unwrap_or_default().max(Time::ZERO)
    }

    fn read_lane(&self, lane: LaneId, diagnostics: &mut Diagnostics, sink: Sink) -> Result<()> {
        let clock = self.clock(lane);
        let repaired = |time| clock.repaired(time).clamp(Time::ZERO, Time::MAX);
        let repair = |time: &mut Time| *time = repaired(*time);
        let (mut steps, mut exchanges, mut samples, mut bands) = Default::default();
        self.recorded.read_lane(lane, diagnostics, &mut |batch| {
            sink(&Batch {
                steps: copies(&mut steps, batch.steps, |step: &mut Step| repair(&mut step.time)),
                exchanges: copies(
                    &mut exchanges,
                    batch.exchanges,
                    |(site, exchange): &mut (Site, _)| {
                        repair(&mut site.time);
                        if let Exchange::OneSided { start, .. }
                        | Exchange::Collective { start, .. } = exchange
                        {
                            repair(start);
                        }
                    },
                ),
                samples: copies(&mut samples, batch.samples, |sample: &mut Sample| {
                    repair(&mut sample.time)
                }),
                bands: copies(&mut bands, batch.bands, |band: &mut Band| {
                    repair(&mut band.end.start.time);
                    repair(&mut band.end.finish.time);
                }),
                lifetime: batch.lifetime.map(|(first, last)| (repaired(first), repaired(last))),
                ..*batch
            })
        })
    }

    fn list_definitions(&self, each: DefinitionSink) -> Result<()> {
        self.recorded.list_definitions(each)
    }

    fn records(&self, lane: LaneId, from: Time, each: RecordSink) -> Result<()> {
        let clock = self.clock(lane);
        self.recorded.records(lane, clock.recorded(from).max(Time::ZERO), &mut |time, record| {
            each(clock.repaired(time), &mut || retime(record(), clock))
        })
    }

    fn call_records(&self, lane: LaneId, call: Call) -> Result<Vec<Record>> {
        let clock = self.clock(lane);
        // Where a clock is slowed, two recorded nanoseconds now and then become one.
        for start in clock.recorded(call.start).0..clock.recorded(call.start + 1).0 {
            let recorded =
                Call { start: Time(start), end: clock.recorded(call.end).max(Time(start)), ..call };
            let records = self.recorded.call_records(lane, recorded)?;
            if !records.is_empty() {
                return Ok(records.into_iter().map(|record| retime(record, clock)).collect());
            }
        }
        Ok(Vec::new())
    }
}

fn retime(record: Record, clock: Clock) -> Record {
    let time = clock.repaired(record.time);
    let ns = record.ns.map(|ns| clock.repaired(record.time + ns.clamp(0, Time::MAX.0)) - time);
    Record { time, ns, ..record }
}
