//! From one wait, back along the waits behind it, to where the time was spent.

use super::layer::Waits;
use crate::model::{Call, Cancel, Definitions, Explained, LaneId, RegionId, Result, Span, Time};
use crate::store::Index;
use serde::{Deserialize, Serialize};

const MOST_LINKS: usize = 256;
/// The delay is looked for in this many of the last steps before the wait ends.
const MOST_STEPS: usize = 1 << 22;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Chain {
    /// Most of each passes on to the next. Never empty.
    pub waits: Vec<Explained>,
    /// None if the chain is too long to be followed.
    pub delay: Option<Delay>,
}

/// Where the last partner of a chain was late.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Delay {
    pub lane: LaneId,
    /// The region with most of the blame.
    pub region: RegionId,
    /// Its longest stretch.
    pub span: Span,
    pub depth: u32,
    /// The calls that it makes just before and just after.
    pub between: [Option<RegionId>; 2],
}

impl Delay {
    /// Such as `in solve, between MPI_Allreduce and MPI_Isend`.
    pub fn place(&self, definitions: &Definitions) -> String {
        let name = |region| definitions.region(region).label();
        let own = if self.region == RegionId::OUTSIDE {
            "uninstrumented code"
        } else {
            name(self.region)
        };
        match self.between.map(|call| call.map(name)) {
            [Some(before), Some(after)] => format!("in {own}, between {before} and {after}"),
            [Some(before), None] => format!("in {own}, after {before}"),
            [None, Some(after)] => format!("in {own}, before {after}"),
            [None, None] => format!("in {own}"),
        }
    }
}

impl Chain {
    pub fn span(&self) -> Span {
        let waits = self.waits.iter().map(|link| link.wait.span());
        waits.chain(self.delay.map(|delay| delay.span)).reduce(Span::hull).unwrap_or_default()
    }
}

/// The longest stretch of `region` in `span`.
pub(in crate::analysis) fn locate(
    index: &Index,
    (lane, region): (LaneId, RegionId),
    mut span: Span,
    cancel: &Cancel,
) -> Result<Delay> {
    let (reader, mut excerpt, steps) =
        (index.lane(lane), Default::default(), std::cell::Cell::new(0));
    while !reader
        .excerpt(span, &mut excerpt, |more| steps.replace(steps.get() + more) < MOST_STEPS)?
        && span.ns() > 1
    {
        cancel.check()?;
        span.start = span.end + -(span.ns() / 4).max(1);
        steps.set(0);
    }
    let mut longest = Span::new(span.end, span.end);
    excerpt.stretches(span, |part, inner| {
        longest = if inner == region && part.ns() > longest.ns() { part } else { longest }
    });
    let (mut depth, mut between) = (0, [None::<Call>; 2]);
    for edge in [longest.start, longest.end] {
        reader.calls(Span::through(edge, edge), cancel, |call| {
            match (call.end <= longest.start, call.start >= longest.end) {
                (false, false) => depth = depth.max(call.depth),
                (_, is_after) => {
                    let slot = &mut between[usize::from(is_after)];
                    *slot = slot.iter().copied().chain([call]).min_by_key(|call| call.depth);
                }
            }
        })?;
    }
    let is_inside = |call: &Call| region == RegionId::OUTSIDE || call.depth > depth;
    Ok(Delay {
        lane,
        region,
        span: longest,
        depth,
        between: between.map(|call| call.filter(is_inside).map(|call| call.region)),
    })
}

impl Waits {
    /// `None` if the call that starts at `time` and `step` does not wait.
    pub fn chain(
        &self,
        index: &Index,
        (lane, time, step): (LaneId, Time, u64),
        cancel: &Cancel,
    ) -> Result<Option<Chain>> {
        let Some(mut last) = self.find(lane, time, |wait| wait.call.step == step)? else {
            return Ok(None);
        };
        let mut waits = vec![last.clone()];
        while 2 * last.passed_ns > last.wait.ns {
            cancel.check()?;
            match self.find(last.wait.partner, last.via, |wait| wait.end() == last.via)? {
                Some(next) if waits.len() < MOST_LINKS => last = next,
                _ => return Ok(Some(Chain { waits, delay: None })),
            }
            waits.push(last.clone());
        }
        let own = last.causes.iter().filter(|cause| cause.lane == last.wait.partner);
        let delay = own.max_by_key(|cause| cause.weight).map(|cause| {
            locate(
                index,
                (cause.lane, cause.region),
                Span::new(last.since, last.wait.end()),
                cancel,
            )
        });
        Ok(Some(Chain { waits, delay: delay.transpose()? }))
    }
}
