//! Reads one lane and gathers, for each region, what is needed to tell whether its calls repeat.
//!
//! What happens between two calls of a region is described by a *signature*: the sum of a hash of
//! each MPI call there, with its receivers. Time plays no part, so a stalled iteration is as
//! regular as the others.

use crate::analysis::query::QueryContext;
use crate::analysis::waits::try_read_excerpt;
use crate::model::{
    Activity, Group, LaneId, Message, Region, RegionRole, Result, RoleSet, Span, StackEvent, Time,
};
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
    /// It leaves out the calls that usually serve output, which need not be in every iteration.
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
    /// The same, with the sizes of the messages.
    pub sized_signature: u64,
    /// The time outside MPI so far.
    pub work_ns: i64,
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
    let region_hashes = region_hashes(context, lane, kind);
    let receivers = match kind {
        Signature::Calls => ReceiverHashes::none(),
        Signature::CallsAndReceivers => ReceiverHashes::read(context, lane)?,
    };
    let mut surveys: Vec<_> = region_hashes.iter().map(|_| RegionSurvey::default()).collect();
    let mut so_far = Sample::default();
    let mut work = WorkClock::default();
    for_each_stack_event(context, lane, |event| {
        so_far.work_ns = work.advance(context, event);
        let region = event.region().index();
        if event.enters() {
            surveys[region].enter(event.time);
            let sent = receivers.of_call(so_far.position);
            let hash = region_hashes[region].wrapping_add(sent.receivers);
            so_far.signature = so_far.signature.wrapping_add(hash);
            let sized_hash = hash.wrapping_add(sent.sizes);
            so_far.sized_signature = so_far.sized_signature.wrapping_add(sized_hash);
        } else {
            let sample = if so_far.position < receivers.known_until { Some(so_far) } else { None };
            surveys[region].leave(event.time, sample);
        }
        so_far.position += 1;
    })?;
    Ok(surveys)
}

/// Adds up a lane's time outside MPI.
#[derive(Default)]
pub(super) struct WorkClock {
    work_ns: i64,
    /// It is `None` inside MPI, and before the first event.
    working_since: Option<Time>,
}

impl WorkClock {
    /// Returns the work up to the lane's next event.
    #[inline]
    pub fn advance(&mut self, context: &QueryContext, event: StackEvent) -> i64 {
        self.work_ns += self.working_since.map_or(0, |since| event.time - since);
        let is_in_mpi = context.index.groups[event.inner.index()] == Group::Mpi;
        self.working_since = if is_in_mpi { None } else { Some(event.time) };
        self.work_ns
    }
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

/// Returns whether calls are on files, or are collectives with a root.
pub(super) fn is_for_output(role: RegionRole) -> bool {
    role == RegionRole::Collective || matches!(role.activity(), Activity::File | Activity::MpiFile)
}

const LOOKING_FOR_MESSAGES: RoleSet =
    RoleSet::of(&[RegionRole::Test, RegionRole::Probe, RegionRole::ProbeOnce]);

/// Returns what a call of each region adds to a signature. On a lane with MPI, only MPI calls
/// count, and of those no tests or probes, whose number differs from turn to turn.
fn region_hashes(context: &QueryContext, lane: LaneId, kind: Signature) -> Vec<u64> {
    let has_mpi = context.index.lane(lane).info().mpi_ns > 0;
    let is_regular_mpi_call = |region: &Region| {
        let is_left_out =
            matches!(kind, Signature::CallsAndReceivers) && is_for_output(region.role);
        region.role.is_mpi() && !LOOKING_FOR_MESSAGES.contains(region.role) && !is_left_out
    };
    let hash = |(region, number): (&Region, u64)| {
        if !has_mpi || is_regular_mpi_call(region) { FxBuildHasher.hash_one(number) } else { 0 }
    };
    context.definitions().regions.iter().zip(1..).map(hash).collect()
}

/// Hashes of what one call sends.
#[derive(Clone, Copy, Default)]
struct Sent {
    receivers: u64,
    sizes: u64,
}

/// The hashes of each call that sends, among a lane's first calls.
struct ReceiverHashes {
    /// The key is the position of the call's enter event.
    by_call: FxHashMap<u64, Sent>,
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
            excerpt.events_in(Span::ALL).for_each(|(event, position, _)| {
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
                    let sent = hashes.by_call.entry(send.start.enter_index).or_default();
                    sent.receivers =
                        sent.receivers.wrapping_add(FxBuildHasher.hash_one(message.to));
                    sent.sizes = sent.sizes.wrapping_add(FxBuildHasher.hash_one(message.bytes));
                }
            })?;
        }
        Ok(hashes)
    }

    #[inline]
    fn of_call(&self, position: u64) -> Sent {
        if position >= self.known_until {
            return Sent::default();
        }
        self.by_call.get(&position).copied().unwrap_or_default()
    }
}
