//! Reads one lane and gathers, for each region, what is needed to tell whether its calls repeat.
//!
//! What happens between two calls of a region is described by a *signature*: the sum of a hash of
//! each MPI call there, with its receivers. Time plays no part, so a stalled iteration is as
//! regular as the others.

use crate::analysis::query::QueryContext;
use crate::analysis::waits::try_read_excerpt;
use crate::model::{LaneId, Message, Region, RegionRole, Result, RoleSet, Span, StackEvent, Time};
use crate::store::{Bounds, Excerpt, LinkRecord};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;

/// The signatures are sampled at this many of each region's first exits.
const MAX_SAMPLES: usize = 400;
/// Receivers are looked up for about this many of the lane's first stack events.
const MAX_EVENTS_WITH_RECEIVERS: usize = 1 << 16;
/// A lane is read in this many parts, with a check for cancellation after each.
const READ_PARTS: i128 = 64;

/// What goes into a signature.
#[derive(Clone, Copy)]
pub(super) enum Signature {
    Calls,
    CallsAndReceivers,
}

/// The calls of one region. Recursive calls count as part of the outermost one.
#[derive(Default)]
pub(super) struct RegionSurvey {
    pub calls: u64,
    pub inclusive_ns: i64,
    /// The range from the first exit to the last.
    pub exits: Span,
    /// The longest time from one exit to the next.
    pub longest_gap_ns: i64,
    /// The state of the lane at each of the first exits.
    pub samples: Vec<Sample>,
    open_calls: u32,
    entered: Time,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Sample {
    /// The signature of the lane so far. That of a part is the wrapping difference of two.
    pub signature: u64,
    /// The number of stack events so far.
    pub position: u64,
}

impl RegionSurvey {
    fn enter(&mut self, time: Time) {
        if self.open_calls == 0 {
            self.entered = time;
        }
        self.open_calls += 1;
    }

    /// `sample` is `None` if the signature is not known this far into the lane.
    fn leave(&mut self, time: Time, sample: Option<Sample>) {
        self.open_calls = self.open_calls.saturating_sub(1);
        if self.open_calls > 0 {
            return;
        }
        if self.calls == 0 {
            self.exits.start = time;
        } else {
            self.longest_gap_ns = self.longest_gap_ns.max(time - self.exits.end);
        }
        self.exits.end = time;
        self.calls += 1;
        self.inclusive_ns += time - self.entered;
        if let Some(sample) = sample
            && self.samples.len() < MAX_SAMPLES
        {
            self.samples.push(sample);
        }
    }
}

/// Returns the survey of each region.
pub(super) fn survey(
    context: &QueryContext,
    lane: LaneId,
    kind: Signature,
) -> Result<Vec<RegionSurvey>> {
    let region_hashes = region_hashes(context, lane);
    let receivers = match kind {
        Signature::Calls => ReceiverHashes::none(),
        Signature::CallsAndReceivers => ReceiverHashes::read(context, lane)?,
    };
    let mut surveys: Vec<_> = region_hashes.iter().map(|_| RegionSurvey::default()).collect();
    let mut so_far = Sample::default();
    for_each_stack_event(context, lane, |event| {
        let region = event.region().index();
        if event.enters() {
            surveys[region].enter(event.time);
            let hash = region_hashes[region].wrapping_add(receivers.of_call(so_far.position));
            so_far.signature = so_far.signature.wrapping_add(hash);
        } else {
            let sample = if so_far.position < receivers.known_until { Some(so_far) } else { None };
            surveys[region].leave(event.time, sample);
        }
        so_far.position += 1;
    })?;
    Ok(surveys)
}

pub(super) fn for_each_stack_event(
    context: &QueryContext,
    lane: LaneId,
    mut visit: impl FnMut(StackEvent),
) -> Result<()> {
    let reader = context.index.lane(lane);
    let (_, last_event) = reader.info().lifetime.unwrap_or_default();
    let end = last_event + 1;
    let mut replay = reader.replay();
    for part in 1..=READ_PARTS {
        let until = Time((i128::from(end.0) * part / READ_PARTS) as i64);
        replay.advance(until, &mut |_| {}, |events| {
            for &event in events {
                visit(event);
            }
        })?;
        context.cancel.check()?;
    }
    Ok(())
}

const LOOKING_FOR_MESSAGES: RoleSet =
    RoleSet::of(&[RegionRole::Test, RegionRole::Probe, RegionRole::ProbeOnce]);

/// Returns what a call of each region adds to a signature. On a lane with MPI, only MPI calls
/// count, and of those no tests or probes, whose number differs from turn to turn.
fn region_hashes(context: &QueryContext, lane: LaneId) -> Vec<u64> {
    let has_mpi = context.index.lane(lane).info().mpi_ns > 0;
    let is_regular_mpi_call =
        |region: &Region| region.role.is_mpi() && !LOOKING_FOR_MESSAGES.contains(region.role);
    let hash = |(region, number): (&Region, u64)| {
        if !has_mpi || is_regular_mpi_call(region) { FxBuildHasher.hash_one(number) } else { 0 }
    };
    context.definitions().regions.iter().zip(1..).map(hash).collect()
}

/// A hash of the receivers of each call that sends, among a lane's first calls.
struct ReceiverHashes {
    /// The key is the position of the call's enter event.
    by_call: FxHashMap<u64, u64>,
    /// The hashes are complete for the positions before this one.
    known_until: u64,
}

impl ReceiverHashes {
    fn none() -> ReceiverHashes {
        ReceiverHashes { by_call: FxHashMap::default(), known_until: u64::MAX }
    }

    fn read(context: &QueryContext, lane: LaneId) -> Result<ReceiverHashes> {
        let index = context.index;
        let mut excerpt = Excerpt::default();
        let is_whole_lane = try_read_excerpt(
            &index.lane(lane),
            Span::ALL,
            MAX_EVENTS_WITH_RECEIVERS,
            &mut excerpt,
        )?;
        let mut hashes = ReceiverHashes::none();
        let mut until = Time::MAX;
        if !is_whole_lane {
            hashes.known_until = 0;
            until = Time::ZERO;
            excerpt.for_each_event(Span::ALL, |event, position, _| {
                if event.enters() {
                    hashes.known_until = position;
                    until = event.time;
                }
            });
        }

        let Some(links) = index.links() else { return Ok(hashes) };
        let span = Span::through(Time::ZERO, until);
        let is_wanted = |bounds: &Bounds| bounds.touches(span) && bounds.lanes.contains(lane);
        for tier in &links.messages {
            Message::scan(tier, &index.segments, context.cancel, is_wanted, |message| {
                if let Some(send) = message.send
                    && send.start.lane == lane
                    && !message.is_transfer()
                {
                    let hash = hashes.by_call.entry(send.start.enter_index).or_default();
                    *hash = hash.wrapping_add(FxBuildHasher.hash_one(message.to));
                }
            })?;
        }
        Ok(hashes)
    }

    #[inline]
    fn of_call(&self, position: u64) -> u64 {
        if position >= self.known_until {
            return 0;
        }
        self.by_call.get(&position).copied().unwrap_or(0)
    }
}
