//! Infers the call that completed a receive, where the trace records only its post.
//!
//! The posts of each lane are merged with its wait, test and cancel calls, and replayed in order.
//! "Missing receives" in `docs/repairs.md` gives the rules.

use super::context::MatchContext;
use super::unknown_senders::UnknownSenderPool;
use crate::link::records::{P2pRecord, SCRATCH_CHUNK_BYTES};
use crate::model::{Call, EventPosition, LaneId, Region, RegionId, RegionRole, Result, Span, Time};
use crate::store::{ExternalSorter, Packed, RecordReader, Series, SortRecord, SortedRecords};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::VecDeque;

/// A post is given up once more than this many later ones are open.
const MAX_OPEN_POSTS: usize = 1 << 16;
/// The sorter gets this fraction of the memory.
const SORTER_MEMORY_DIVISOR: usize = 4;

/// Passes each unfinished receive for which a completing call is found to `unknown_senders`.
pub(super) fn infer_completions(
    context: &mut MatchContext,
    posts: &Series,
    unknown_senders: &mut UnknownSenderPool,
) -> Result<()> {
    let definitions = context.definitions();
    if posts.is_empty() || !definitions.omits_completions {
        return Ok(());
    }
    let effects: Vec<Option<Effect>> = definitions.regions.iter().map(Effect::of).collect();
    let sorted = sort_posts_and_calls(context, posts, &effects)?;
    let mut events = sorted.read(context.scratch.segments())?;

    let cancel = context.cancel;
    let mut on_completion = |receive| unknown_senders.add_receive(&receive, context.scratch);
    while let Some(lane) = events.peek().map(LaneEvent::lane) {
        let mut open_posts = OpenPosts::new(&mut on_completion);
        while let Some(event) = events.next_if(|event| event.lane() == lane)? {
            cancel.check()?;
            match event {
                LaneEvent::Post(post) => open_posts.add_post(post),
                LaneEvent::Call { call, .. } => {
                    if let Some(effect) = effects[call.region.index()] {
                        open_posts.add_call(call, effect);
                    }
                }
            }
        }
        open_posts.apply_noted_calls();
    }
    Ok(())
}

/// Sorts the posts together with the later calls of their lanes that can affect them.
fn sort_posts_and_calls(
    context: &mut MatchContext,
    posts: &Series,
    effects: &[Option<Effect>],
) -> Result<SortedRecords<LaneEvent>> {
    let mut sorter = ExternalSorter::new(context.memory_bytes / SORTER_MEMORY_DIVISOR);
    let mut first_post_times: FxHashMap<LaneId, Time> = FxHashMap::default();
    RecordReader::new(posts, context.scratch.segments()).for_each(|post: P2pRecord| {
        let position = post.endpoint.start;
        first_post_times.entry(position.lane).or_insert(position.time);
        sorter.push(LaneEvent::Post(post), context.scratch);
    })?;
    for (lane, first_post_time) in first_post_times {
        let span = Span::through(first_post_time, Time::MAX);
        context.index.lane(lane).calls(span, context.cancel, |call| {
            if effects[call.region.index()].is_some() {
                sorter.push(LaneEvent::Call { lane, call }, context.scratch);
            }
        })?;
    }
    sorter.finish(context.scratch)
}

/// What an MPI call can do to the posted receives of its lane.
#[derive(Clone, Copy)]
enum Effect {
    WaitAll,
    WaitOne,
    Test,
    Cancel,
}

impl Effect {
    fn of(region: &Region) -> Option<Effect> {
        match region.role {
            RegionRole::WaitAll => Some(Effect::WaitAll),
            RegionRole::WaitOne => Some(Effect::WaitOne),
            RegionRole::Test => Some(Effect::Test),
            RegionRole::Cancel => Some(Effect::Cancel),
            _ => None,
        }
    }
}

/// The open posts of one lane, and the calls since the last post that may have completed them.
struct OpenPosts<F> {
    posts: VecDeque<P2pRecord>,
    waits: Vec<Call>,
    last_test: Option<Call>,
    /// Gets each receive once its finish is known.
    on_completion: F,
}

impl<F: FnMut(P2pRecord)> OpenPosts<F> {
    fn new(on_completion: F) -> Self {
        OpenPosts { posts: VecDeque::new(), waits: Vec::new(), last_test: None, on_completion }
    }

    fn add_post(&mut self, post: P2pRecord) {
        self.apply_noted_calls();
        while self.posts.len() > MAX_OPEN_POSTS {
            self.posts.pop_front();
        }
        self.posts.push_back(post);
    }

    fn add_call(&mut self, call: Call, effect: Effect) {
        match effect {
            Effect::WaitAll => {
                self.last_test = None;
                self.apply_noted_calls();
                self.complete_all(call);
            }
            Effect::Cancel => {
                self.posts.pop_back();
            }
            // The trace says what this call completed, so it was none of these posts.
            Effect::WaitOne | Effect::Test if call.communicates => {}
            Effect::WaitOne => self.waits.push(call),
            Effect::Test => self.last_test = Some(call),
        }
        // Pruning now and then bounds the memory.
        if self.waits.len() > 2 * self.posts.len() {
            self.keep_longest_waits();
        }
    }

    /// Lets each wait complete the oldest post. The last test completes the rest, because a
    /// program stops polling when it succeeds.
    fn apply_noted_calls(&mut self) {
        self.keep_longest_waits();
        for wait in std::mem::take(&mut self.waits) {
            self.complete_oldest(wait);
        }
        if let Some(test) = self.last_test.take() {
            self.complete_all(test);
        }
    }

    /// Keeps one wait for each post. Sends are waited for too, but seldom as long as receives.
    fn keep_longest_waits(&mut self) {
        self.waits.sort_by_key(|call| Reverse(call.duration_ns()));
        self.waits.truncate(self.posts.len());
        self.waits.sort_by_key(|call| call.enter_index);
    }

    fn complete_all(&mut self, call: Call) {
        while !self.posts.is_empty() {
            self.complete_oldest(call);
        }
    }

    fn complete_oldest(&mut self, call: Call) {
        let Some(mut receive) = self.posts.pop_front() else { return };
        receive.endpoint.finish = EventPosition {
            lane: receive.endpoint.start.lane,
            time: call.end,
            open_calls: call.depth + 1,
            enter_index: call.enter_index,
        };
        (self.on_completion)(receive);
    }
}

/// A post or a call, as it is sorted.
#[derive(Clone, Copy)]
enum LaneEvent {
    Post(P2pRecord),
    Call { lane: LaneId, call: Call },
}

impl LaneEvent {
    fn lane(&self) -> LaneId {
        match self {
            LaneEvent::Post(post) => post.endpoint.start.lane,
            LaneEvent::Call { lane, .. } => *lane,
        }
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct LaneEventKey {
    lane: LaneId,
    /// The position in the lane of the call, or of the call around the post.
    call: u64,
    within_call: OrderWithinCall,
}

/// The posts that a call makes come before the call itself.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum OrderWithinCall {
    /// The packed words of a post start with its time, and break all ties.
    Post(<P2pRecord as Packed>::Words),
    Call,
}

impl SortRecord for LaneEvent {
    type Key = LaneEventKey;

    fn key(&self) -> LaneEventKey {
        let lane = self.lane();
        match self {
            LaneEvent::Post(post) => LaneEventKey {
                lane,
                call: post.endpoint.start.enter_index,
                within_call: OrderWithinCall::Post(post.pack()),
            },
            LaneEvent::Call { call, .. } => {
                LaneEventKey { lane, call: call.enter_index, within_call: OrderWithinCall::Call }
            }
        }
    }
}

impl Packed for LaneEvent {
    /// A flag, a lane, and the words of a post, or those of a call and some padding.
    type Words = [u64; 11];
    const DELTA_WORDS: usize = 11;
    const CHUNK_BYTES: usize = SCRATCH_CHUNK_BYTES;

    fn pack(&self) -> [u64; 11] {
        let mut words = [0; 11];
        let [is_call, lane, payload @ ..] = &mut words;
        *lane = self.lane().0.into();
        match self {
            LaneEvent::Post(post) => *payload = post.pack(),
            LaneEvent::Call { call, .. } => {
                let Call { enter_index, start, end, region, depth, communicates } = *call;
                let [start, end] = [start, end].map(|time| time.0 as u64);
                *is_call = 1;
                *payload = [
                    enter_index,
                    start,
                    end,
                    region.0.into(),
                    depth.into(),
                    communicates.into(),
                    0,
                    0,
                    0,
                ];
            }
        }
        words
    }

    fn unpack(words: &[u64; 11]) -> LaneEvent {
        let [is_call, lane, payload @ ..] = *words;
        if is_call == 0 {
            return LaneEvent::Post(P2pRecord::unpack(&payload));
        }
        let [enter_index, start, end, region, depth, communicates, ..] = payload;
        let call = Call {
            enter_index,
            start: Time(start as i64),
            end: Time(end as i64),
            region: RegionId(region as u32),
            depth: depth as u32,
            communicates: communicates != 0,
        };
        LaneEvent::Call { lane: LaneId(lane as u32), call }
    }
}
