//! The counters that describe a single lane, and their sums over parts of its time.

use crate::analysis::query::QueryContext;
use crate::model::{CounterId, LaneId, Lanes, Result, Span};
use crate::store::{Index, SampleSummary};

const NS_PER_SECOND: f64 = 1e9;

/// A counter over some time.
#[derive(Clone, Copy, Default)]
pub(super) struct CounterSum {
    /// The integral of the value over nanoseconds.
    pub integral: f64,
    /// The time in which a value is known.
    pub known_ns: f64,
}

impl CounterSum {
    pub fn add(&mut self, other: CounterSum) {
        self.integral += other.integral;
        self.known_ns += other.known_ns;
    }

    /// Adds two lists, of which either may be empty.
    pub fn add_each(sums: &mut Vec<CounterSum>, others: &[CounterSum]) {
        sums.resize(sums.len().max(others.len()), CounterSum::default());
        for (sum, &other) in sums.iter_mut().zip(others) {
            sum.add(other);
        }
    }

    pub fn add_value(&mut self, value: f64, span: Span) {
        let known_ns = span.ns() as f64;
        self.add(CounterSum { integral: value * known_ns, known_ns });
    }

    /// It is NaN if no value is known.
    pub fn mean(self) -> f64 {
        self.integral / self.known_ns
    }

    /// The amount that a rate adds up to.
    pub fn total(self) -> f64 {
        self.integral / NS_PER_SECOND
    }
}

#[derive(Clone, Copy)]
pub(super) struct OwnTrack {
    pub lane: LaneId,
    pub counter: CounterId,
    recorder: LaneId,
    /// Its position among the tracks of the recorder.
    position: usize,
}

/// The tracks that describe one lane each, sorted by that. A node's power belongs to no one call.
pub(super) struct OwnTracks(Vec<OwnTrack>);

impl OwnTracks {
    pub fn of(index: &Index) -> OwnTracks {
        let definitions = &index.definitions;
        let mut tracks = Vec::new();
        for recorder in Lanes::new(0, definitions.lanes.len() as u32).iter() {
            for (position, &(instance, _)) in index.lane(recorder).tracks().iter().enumerate() {
                let lanes = definitions.lanes_of(instance, recorder);
                let counter = definitions.counter_instances[instance.index()].counter;
                if lanes.len() == 1 {
                    tracks.push(OwnTrack { lane: lanes.first(), counter, recorder, position });
                }
            }
        }
        tracks.sort_by_key(|track| track.lane);
        OwnTracks(tracks)
    }

    pub fn on(&self, lane: LaneId) -> &[OwnTrack] {
        let start = self.0.partition_point(|track| track.lane < lane);
        let end = self.0.partition_point(|track| track.lane <= lane);
        &self.0[start..end]
    }
}

/// Visits each known value in the scope's range with the time for which it holds, in order.
pub(super) fn for_each_value(
    context: &QueryContext,
    track: &OwnTrack,
    mut visit: impl FnMut(Span, f64) -> Result<()>,
) -> Result<()> {
    let range = context.clipped_span();
    let mut held = SampleSummary::at(range.start, f32::NAN);
    let mut outcome = Ok(());
    let mut add = |next: SampleSummary| {
        let span = Span::new(held.last, next.first);
        if outcome.is_ok() && !held.value.is_nan() && !span.is_empty() {
            outcome = context.cancel.check().and_then(|()| visit(span, held.value.into()));
        }
        held = next;
    };
    let recorder = context.index.lane(track.recorder);
    let (_, samples) = &recorder.tracks()[track.position];
    let finest_level = 0;
    samples.read(&context.index.segments, range, finest_level, &mut add)?;
    add(SampleSummary::at(range.end, f32::NAN));
    outcome
}
