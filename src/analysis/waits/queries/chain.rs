//! Follows one wait back through the waits behind it, to where the time was really spent.

use crate::analysis::run::{ThreadKind, Threads};
use crate::analysis::waits::excerpts::try_read_excerpt;
use crate::analysis::waits::stored::{LaneRegion, Waiter, Waits};
use crate::model::{
    Call, Cancel, Definitions, EventPosition, ExplainedWait, LaneId, Lanes, RegionId, Result, Span,
    Wait, WaitKind,
};
use crate::store::{Bounds, Excerpt, Index, LaneReader, read_waits};
use serde::{Deserialize, Serialize};

const MAX_CHAIN_LENGTH: usize = 256;
/// The delay is looked for in about this many of the last stack events before the wait ends.
const MAX_EVENTS_SEARCHED: usize = 1 << 22;

/// A wait, the waits that led to it, and the delay that started them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Chain {
    /// The waits, the latest first. More than half of each is passed on to the next. It is never
    /// empty.
    pub waits: Vec<ExplainedWait>,
    /// It is `None` if the chain could not be followed to its end.
    pub delay: Option<Delay>,
}

impl Chain {
    /// Returns the range that holds all the waits and the delay.
    pub fn span(&self) -> Span {
        let waits = self.waits.iter().map(|explained| explained.wait.span());
        let delay = self.delay.map(|delay| delay.span);
        waits.chain(delay).reduce(Span::hull).unwrap_or_default()
    }
}

/// Where the last partner of a chain was late.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Delay {
    pub lane: LaneId,
    /// The region that is the largest direct cause.
    pub region: RegionId,
    /// The longest uninterrupted stretch in that region.
    pub span: Span,
    /// The depth of the region's call.
    pub depth: u32,
    /// The calls that the region makes just before and just after that stretch.
    pub between: [Option<RegionId>; 2],
}

impl Delay {
    /// Returns a phrase such as `in solve, between MPI_Allreduce and MPI_Isend`.
    pub fn place(&self, definitions: &Definitions) -> String {
        let label = |region| definitions.region(region).label();
        let region = match self.region {
            RegionId::OUTSIDE => "uninstrumented code",
            region => label(region),
        };
        match self.between.map(|neighbour| neighbour.map(label)) {
            [Some(before), Some(after)] => format!("in {region}, between {before} and {after}"),
            [Some(before), None] => format!("in {region}, after {before}"),
            [None, Some(after)] => format!("in {region}, before {after}"),
            [None, None] => format!("in {region}"),
        }
    }
}

impl Waits {
    /// Returns the chain of waits behind a call, or `None` if it does not wait. Any call of a
    /// polling loop stands for the loop. Of several waits in one call, the longest is taken.
    pub fn chain(
        &self,
        index: &Index,
        lane: LaneId,
        call: Call,
        cancel: &Cancel,
    ) -> Result<Option<Chain>> {
        let is_of_call = |wait: &Wait| {
            let is_loop = wait.kind == WaitKind::Polling && wait.span().contains(call.start);
            is_loop || wait.call.is_some_and(|own| own.enter_index == call.enter_index)
        };
        let Some(mut last) = self.find_wait(Lanes::one(lane), call.span(), is_of_call)? else {
            return Ok(None);
        };
        let mut waits = vec![last.clone()];
        while is_mostly_passed_on(&last) {
            cancel.check()?;
            let end = last.longest_propagated_end;
            let mut lanes = Waiter::of(&last.wait, self.threads()).partners;
            let is_next = |wait: &Wait| {
                wait.start < end
                    && end <= wait.end()
                    && *wait != last.wait
                    && !wait.kind.is_for_gpu_link()
            };
            let mut next = self.find_wait(lanes, Span::through(end, end), is_next)?;
            // A stream may only go on with the lateness of its own wait before.
            if next.is_none() && self.threads().kind(last.wait.lane) == ThreadKind::Driven {
                lanes = Lanes::one(last.wait.lane);
                next = self.find_wait(lanes, Span::through(end, end), is_next)?;
            }
            match next {
                Some(next) if waits.len() < MAX_CHAIN_LENGTH => last = next,
                _ => return Ok(Some(Chain { waits, delay: None })),
            }
            waits.push(last.clone());
        }
        let delay = match largest_direct_cause(&last, self.threads()) {
            Some(source) => Some(find_delay(index, &last, source, cancel)?),
            None => None,
        };
        Ok(Some(Chain { waits, delay }))
    }

    /// Returns the wait whose own position is `position`.
    pub(in crate::analysis) fn wait_at(
        &self,
        position: EventPosition,
    ) -> Result<Option<ExplainedWait>> {
        let instant = Span::through(position.time, position.time);
        self.find_wait(Lanes::one(position.lane), instant, |wait| wait.position() == position)
    }

    /// Returns the longest wait of `lanes` that `matches`. It, or its call, must touch `span`.
    fn find_wait(
        &self,
        lanes: Lanes,
        span: Span,
        matches: impl Fn(&Wait) -> bool,
    ) -> Result<Option<ExplainedWait>> {
        let may_hold_it = |bounds: &Bounds| bounds.touches(span) && bounds.lanes.overlaps(lanes);
        let mut found: Option<ExplainedWait> = None;
        for page in &self.root.pages {
            read_waits(&page.waits, &self.segments, may_hold_it, |explained| {
                let wait = &explained.wait;
                let longest_ns = found.as_ref().map_or(0, |found| found.wait.duration_ns);
                if lanes.contains(wait.lane) && wait.duration_ns > longest_ns && matches(wait) {
                    found = Some(explained.owned());
                }
            })?;
        }
        Ok(found)
    }
}

fn is_mostly_passed_on(explained: &ExplainedWait) -> bool {
    2 * explained.propagated_ns > explained.wait.duration_ns
}

/// The causes of a wait for a lock are all direct. Of any other, those on the partner's lane are.
fn largest_direct_cause(explained: &ExplainedWait, threads: &Threads) -> Option<LaneRegion> {
    let wait = &explained.wait;
    let partners = Waiter::of(wait, threads).partners;
    let causes = explained.causes.iter();
    let direct =
        causes.filter(|cause| wait.kind.is_for_lock() || partners.contains(cause.source.lane()));
    let largest = direct.max_by_key(|cause| cause.weight)?;
    Some(LaneRegion { lane: largest.source.lane(), region: largest.source.region() })
}

/// Locates a direct cause of a wait.
pub(in crate::analysis) fn find_delay(
    index: &Index,
    explained: &ExplainedWait,
    source: LaneRegion,
    cancel: &Cancel,
) -> Result<Delay> {
    let LaneRegion { lane, region } = source;
    let wait = &explained.wait;
    if wait.kind.is_for_tracer() {
        return Ok(Delay {
            lane,
            region,
            span: wait.span(),
            depth: wait.depth(),
            between: [None; 2],
        });
    }
    let reader = index.lane(lane);
    let sync_interval = Span::new(explained.synchronised_at, explained.wait.end());
    let span = longest_stretch(&reader, region, sync_interval, cancel)?;
    let Surroundings { depth, before, after } = Surroundings::of(&reader, span, cancel)?;
    let if_called_by_region = |neighbour: Option<Call>| match neighbour {
        Some(call) if region == RegionId::OUTSIDE || call.depth > depth => Some(call.region),
        _ => None,
    };
    let between = [if_called_by_region(before), if_called_by_region(after)];
    Ok(Delay { lane, region, span, depth, between })
}

/// Returns the longest part of `span` in which `region` is the innermost call.
fn longest_stretch(
    reader: &LaneReader,
    region: RegionId,
    mut span: Span,
    cancel: &Cancel,
) -> Result<Span> {
    let mut excerpt = Excerpt::default();
    while !try_read_excerpt(reader, span, MAX_EVENTS_SEARCHED, &mut excerpt)? && span.ns() > 1 {
        cancel.check()?;
        let last_quarter_ns = (span.ns() / 4).max(1);
        span.start = span.end + -last_quarter_ns;
    }
    let mut longest = Span::new(span.end, span.end);
    excerpt.stretches(span, |part, innermost| {
        if innermost == region && part.ns() > longest.ns() {
            longest = part;
        }
    });
    Ok(longest)
}

/// The calls around a stretch that has no stack events inside it.
#[derive(Default)]
struct Surroundings {
    /// The depth of the innermost call that holds the stretch.
    depth: u32,
    /// The outermost call that ends where the stretch starts.
    before: Option<Call>,
    /// The outermost call that starts where the stretch ends.
    after: Option<Call>,
}

impl Surroundings {
    fn of(reader: &LaneReader, stretch: Span, cancel: &Cancel) -> Result<Surroundings> {
        let mut found = Surroundings::default();
        for edge in [stretch.start, stretch.end] {
            reader.calls(Span::through(edge, edge), cancel, |call| {
                if call.start >= stretch.end {
                    keep_outermost(&mut found.after, call);
                } else if call.end <= stretch.start {
                    keep_outermost(&mut found.before, call);
                } else {
                    found.depth = found.depth.max(call.depth);
                }
            })?;
        }
        Ok(found)
    }
}

fn keep_outermost(outermost: &mut Option<Call>, call: Call) {
    if outermost.is_none_or(|kept| call.depth < kept.depth) {
        *outermost = Some(call);
    }
}
