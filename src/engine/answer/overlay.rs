//! Samples the arrows, collective markers and async slices of a view, down to what can be read.
//!
//! Each record has a fixed *sparsity*: half of all records have at least 1, a quarter at least 2,
//! and so on. The sample of thinning `t` is the records whose sparsity is at least `t`, so it does
//! not depend on the view. The index stores records in tiers by sparsity, and a thin sample reads
//! only the small tiers.

use super::executor::Executor;
use crate::engine::query::{CollectiveMarker, Execute, Overlay, OverlayQuery, Sample, SampleSize};
use crate::model::{AsyncSlice, Cancel, Collective, Lanes, Message, Result, Span};
use crate::store::{Bounds, Index, LinkRecord, Packed, SPARSITY_PER_TIER, Series};
use std::cell::Cell;

/// The sample that is on screen may outgrow its capacity by this factor before it is thinned.
const HYSTERESIS: f64 = 1.5;
/// A thinned sample only hints at a pattern, so it may fill only this share of the capacity.
const THINNED_SHARE: f64 = 0.4;
/// With this many times the capacity in the margin around the view, the margin is given up.
const MAX_MARGIN_FACTOR: f64 = 64.0;

impl Execute<OverlayQuery> for Executor<'_> {
    fn execute(&self, query: OverlayQuery) -> Result<Overlay> {
        let index = self.index();
        let Some(links) = index.links() else {
            return Ok(Overlay::default());
        };
        let sampler = Sampler { index, query: &query, cancel: self.cancel };
        let (messages, collectives) = rayon::join(
            || sampler.messages(&links.messages),
            || sampler.collectives(&links.collectives),
        );
        let mut overlay =
            Overlay { messages: messages?, collectives: collectives?, ..Overlay::default() };
        for (sample, tiers) in overlay.async_slices.iter_mut().zip(&links.async_slices) {
            *sample = sampler.async_slices(tiers)?;
        }
        Ok(overlay)
    }
}

/// A range of time on some lanes.
#[derive(Clone, Copy)]
struct Area {
    span: Span,
    lanes: Lanes,
}

impl Area {
    fn overlaps(&self, bounds: &Bounds) -> bool {
        bounds.touches(self.span) && bounds.lanes.overlaps(self.lanes)
    }
}

/// How records of one kind are sampled, and turned into the items of the sample.
struct SamplingRule<'a, Record, Item> {
    tiers: &'a [Series],
    size: SampleSize,
    /// How much of the capacity a record takes, given the share of the view's lanes that it
    /// crosses.
    weight: fn(f64) -> f64,
    filter: Option<&'a dyn Fn(&Record) -> bool>,
    to_item: &'a dyn Fn(Record) -> Item,
}

/// The records of one sparsity that are in view.
#[derive(Clone, Copy, Default)]
struct InView {
    count: u64,
    weight: f64,
}

struct Sampler<'a> {
    index: &'a Index,
    query: &'a OverlayQuery,
    cancel: &'a Cancel,
}

impl Sampler<'_> {
    fn view(&self) -> Area {
        Area { span: self.query.span, lanes: self.query.lanes }
    }

    /// With a margin, the answer still serves while the view moves and the next one is made.
    fn view_with_margin(&self) -> Area {
        let Area { span, lanes } = self.view();
        let margin = lanes.len() as u32 / 4;
        Area {
            span: span.padded(span.ns() / 2),
            lanes: Lanes::new(lanes.start.saturating_sub(margin), lanes.end.saturating_add(margin)),
        }
    }

    fn messages(&self, tiers: &[Series]) -> Result<Sample<Message>> {
        let filter = &self.query.filter;
        let is_shown = |message: &Message| {
            let (tail, head) = message.arrow();
            filter.has_envelope(message) && !filter.hides(tail.lane) && !filter.hides(head.lane)
        };
        let is_filtered = filter.comms.is_some()
            || !filter.tags.is_all()
            || !filter.receivers.is_all()
            || !filter.hidden.is_empty();
        let rule = SamplingRule {
            tiers,
            size: self.query.messages,
            // An arrow across the whole view counts as four short ones.
            weight: |height| 1.0 + 3.0 * height,
            filter: if is_filtered { Some(&is_shown) } else { None },
            to_item: &|message| message,
        };
        let mut sample = self.sample(&rule, self.view_with_margin())?;
        // The order in the index depends on the threads that have built it.
        sample.items.sort_unstable_by_key(Packed::pack);
        Ok(sample)
    }

    fn collectives(&self, tiers: &[Series]) -> Result<Sample<CollectiveMarker>> {
        let filter = &self.query.filter;
        let area = self.view_with_margin();
        let is_shown = |collective: &Collective| filter.has_comm(collective.comm);
        let to_marker = |collective: Collective| {
            let root = collective.root_member(&self.index.definitions);
            CollectiveMarker::of(&collective, root.map(|member| member.endpoint.finish), area.lanes)
        };
        let rule = SamplingRule {
            tiers,
            size: self.query.collectives,
            weight: |height| height.max(0.1),
            filter: if filter.comms.is_some() { Some(&is_shown) } else { None },
            to_item: &to_marker,
        };
        let mut sample = self.sample(&rule, area)?;
        sample.items.sort_unstable_by_key(|marker| {
            (marker.comm, marker.sequence, marker.exits.first().map(|exit| exit.lane))
        });
        Ok(sample)
    }

    fn async_slices(&self, tiers: &[Series]) -> Result<Sample<AsyncSlice>> {
        let rule = SamplingRule {
            tiers,
            size: SampleSize { capacity: self.query.slice_capacity, current_thinning: 0 },
            weight: |_| 1.0,
            filter: Some(&|slice: &AsyncSlice| !self.query.filter.hides(slice.endpoint.start.lane)),
            to_item: &|slice| slice,
        };
        let mut sample = self.sample(&rule, self.view_with_margin())?;
        // This is the order in which they are drawn.
        sample.items.sort_unstable_by_key(|slice| {
            (slice.kind as u8, slice.lane(), slice.endpoint.start.time, slice.pack())
        });
        Ok(sample)
    }

    /// Reads the tiers from the sparsest down, until the view holds more than its capacity.
    fn sample<Record: LinkRecord, Item>(
        &self,
        rule: &SamplingRule<Record, Item>,
        area: Area,
    ) -> Result<Sample<Item>> {
        if rule.size.capacity == 0 || rule.tiers.is_empty() {
            return Ok(Sample::default());
        }
        let view = self.view();
        let mut in_view = vec![InView::default(); rule.tiers.len() * SPARSITY_PER_TIER as usize];
        let mut found = Vec::new();
        let mut thinning = 0;
        for (tier, series) in rule.tiers.iter().enumerate().rev() {
            self.read_tier(series, rule, area, &mut in_view, &mut found)?;
            let lowest_read = tier as u32 * SPARSITY_PER_TIER;
            if let Some(needed) = needed_thinning(&in_view, lowest_read, rule.size) {
                thinning = needed;
                break;
            }
            // A quiet view beside a dense stretch must not collect all of that stretch.
            let max_found = MAX_MARGIN_FACTOR * f64::from(rule.size.capacity);
            if found.len() as f64 > max_found && area.span != view.span {
                return self.sample(rule, view);
            }
        }

        let has_read_all = thinning == 0 && view.lanes == self.index.definitions.drawn_lanes();
        let total = if has_read_all || rule.filter.is_some() {
            let sampled: u64 = in_view.iter().skip(thinning as usize).map(|some| some.count).sum();
            sampled << thinning
        } else {
            self.count::<Record>(rule.tiers)?
        };
        found.retain(|(sparsity, _)| *sparsity >= thinning);
        let items = found.into_iter().map(|(_, item)| item).collect();
        Ok(Sample { items, thinning, total })
    }

    /// Adds the records in `area` to `found` with their sparsities, and counts those in view.
    fn read_tier<Record: LinkRecord, Item>(
        &self,
        tier: &Series,
        rule: &SamplingRule<Record, Item>,
        area: Area,
        in_view: &mut [InView],
        found: &mut Vec<(u32, Item)>,
    ) -> Result<()> {
        let view = self.view();
        let is_wanted = |bounds: &Bounds| area.overlaps(bounds);
        Record::scan(tier, &self.index.segments, self.cancel, is_wanted, |record: Record| {
            if rule.filter.is_some_and(|is_shown| !is_shown(&record)) {
                return;
            }
            let bounds = record.reach();
            let sparsity = record.sparsity();
            if view.overlaps(&bounds) {
                let height = (bounds.lanes.len() as f64 / view.lanes.len() as f64).min(1.0);
                in_view[sparsity as usize].count += 1;
                in_view[sparsity as usize].weight += (rule.weight)(height);
            }
            if area.overlaps(&bounds) {
                found.push((sparsity, (rule.to_item)(record)));
            }
        })
    }

    /// Counts the records that touch the view's range of time, on any lane. A chunk that lies
    /// wholly inside knows its count, so only the chunks at the edges are read.
    fn count<Record: LinkRecord>(&self, tiers: &[Series]) -> Result<u64> {
        let span = self.query.span;
        let total = Cell::new(0);
        let count_or_read = |chunk: &Bounds| {
            if span.contains(chunk.first) && span.contains(chunk.last) {
                total.set(total.get() + chunk.count);
                return false;
            }
            chunk.touches(span)
        };
        for tier in tiers {
            Record::scan(
                tier,
                &self.index.segments,
                self.cancel,
                count_or_read,
                |record: Record| {
                    if record.reach().touches(span) {
                        total.set(total.get() + 1);
                    }
                },
            )?;
        }
        Ok(total.get())
    }
}

/// Returns the thinning to use if the records down to the sparsity `lowest_read` exceed the
/// capacity. Returns `None` if they all fit.
fn needed_thinning(in_view: &[InView], lowest_read: u32, size: SampleSize) -> Option<u32> {
    let sparsities = in_view.len() as u32;
    let mut thinning = sparsities;
    let mut weight = 0.0;
    for sparsity in (lowest_read..sparsities).rev() {
        weight += in_view[sparsity as usize].weight;
        let mut capacity = f64::from(size.capacity);
        if sparsity >= size.current_thinning {
            capacity *= HYSTERESIS;
        }
        if weight > capacity {
            return Some(thinning);
        }
        if weight <= capacity * THINNED_SHARE {
            thinning = sparsity;
        }
    }
    None
}
