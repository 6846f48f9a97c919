//! The arrows and collective markers of a view, thinned to what can be read.

use crate::analysis::Filter;
use crate::model::{
    Band, BandFamily, Cancel, Collective, CollectiveOp, CommId, Lanes, Message, Result, Site, Span,
};
use crate::store::{Bounds, Index, Linked, SPARSITY_PER_TIER, Series};
use serde::{Deserialize, Serialize};
use std::cell::Cell;

/// A marker across more lanes than this passes through some of its members only.
const MARKER_SITES: usize = 96;
/// A sample may grow by this factor before it is thinned, so that panning does not flip it.
const TOLERANCE: f64 = 1.5;
/// A sample only hints at a pattern, so it gets less of the room than the whole truth may take.
const SAMPLE_SHARE: f64 = 0.4;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct OverlayQuery {
    pub span: Span,
    pub lanes: Lanes,
    /// About how many short arrows, and how many markers of full height, can be read.
    pub room: [u32; 2],
    /// The thinning of each that is on screen now.
    pub thinning: [u32; 2],
    /// How many bands of each family can be drawn.
    pub band_room: u32,
    /// Arrows to its hidden lanes take no room.
    pub filter: Filter,
}

/// What to sample, and how much of it there is room for.
struct Wanted<'a, T> {
    tiers: &'a [Series],
    room: u32,
    /// The thinning that is on screen now.
    previous: u32,
    /// The room that one item takes, from the share of the view's lanes that it crosses.
    ink: fn(f64) -> f64,
    keeps: Option<&'a (dyn Fn(&T) -> bool + Sync)>,
}

/// One in `1 << thinning` of those in and around the view.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Sample<T> {
    pub items: Vec<T>,
    pub thinning: u32,
    /// How many touch the view's range of time, on any lane. Under a filter it is those in view,
    /// judged from the sample.
    pub total: u64,
}

impl<T> Default for Sample<T> {
    fn default() -> Self {
        Sample { items: Vec::new(), thinning: 0, total: 0 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Marker {
    pub comm: CommId,
    pub sequence: u64,
    pub op: CollectiveOp,
    /// Where members leave the operation, in the order of their lanes.
    pub exits: Vec<Site>,
    pub root: Option<Site>,
    /// Of a fence: where the last member enters it.
    pub latest: Option<Site>,
}

impl Marker {
    pub fn touches(&self, span: Span) -> bool {
        let times = || self.exits.iter().map(|site| site.time);
        times().any(|time| time < span.end) && times().any(|time| time >= span.start)
    }
    /// Keeps the members in `lanes`, and one on each side for the line to run to.
    pub fn of(collective: &Collective, root: Option<Site>, lanes: Lanes) -> Marker {
        let members = &collective.members;
        let before = |lane: u32| members.partition_point(|member| member.end.start.lane.0 < lane);
        let near = &members
            [before(lanes.start).saturating_sub(1)..members.len().min(before(lanes.end) + 1)];
        let some = near.iter().step_by(near.len().div_ceil(MARKER_SITES).max(1));
        let mut exits: Vec<Site> =
            some.chain(near.last()).map(|member| member.end.finish).collect();
        exits.dedup();
        Marker {
            comm: collective.comm,
            sequence: collective.sequence,
            op: collective.op,
            exits,
            root,
            latest: (collective.op == CollectiveOp::FENCE && members.len() > 1)
                .then(|| Some(collective.last_to_arrive()?.end.start))
                .flatten(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Overlay {
    pub messages: Sample<Message>,
    pub markers: Sample<Marker>,
    pub bands: [Sample<Band>; BandFamily::ALL.len()],
}

pub(super) fn make(index: &Index, query: &OverlayQuery, cancel: &Cancel) -> Result<Overlay> {
    // With a margin, the answer still serves while the view moves and the next is made.
    let margin = query.lanes.len() as u32 / 4;
    let lanes = Lanes::new(
        query.lanes.start.saturating_sub(margin),
        query.lanes.end.saturating_add(margin),
    );
    let around = (query.span.padded(query.span.ns() / 2), lanes);
    let marker = |collective: Collective| {
        let root = collective.root_member(&index.definitions).map(|member| member.end.finish);
        Marker::of(&collective, root, lanes)
    };
    let Some(links) = index.links() else {
        return Ok(Overlay::default());
    };
    let filter = &query.filter;
    let is_hidden = |site: Site| filter.hides(site.lane);
    let keeps_message = |message: &Message| {
        filter.has_envelope(message)
            && !is_hidden(message.arrow().0)
            && !is_hidden(message.arrow().1)
    };
    let keeps_collective = |collective: &Collective| filter.has_comm(collective.comm);
    let has_filter = filter.comms.is_some()
        || !filter.tags.is_all()
        || !filter.receivers.is_all()
        || !filter.hidden.is_empty();
    let messages = Wanted {
        tiers: &links.messages,
        room: query.room[0],
        previous: query.thinning[0],
        ink: |height| 1.0 + 3.0 * height,
        keeps: has_filter.then_some(&keeps_message),
    };
    let markers = Wanted {
        tiers: &links.collectives,
        room: query.room[1],
        previous: query.thinning[1],
        ink: |height| height.max(0.1),
        keeps: filter.comms.is_some().then_some(&keeps_collective),
    };
    let (messages, markers) = rayon::join(
        || sample(index, (query, &messages), around, |message| message, cancel),
        || sample(index, (query, &markers), around, marker, cancel),
    );
    let mut overlay = Overlay { messages: messages?, markers: markers?, ..Overlay::default() };
    for (found, tiers) in overlay.bands.iter_mut().zip(&links.bands) {
        let keeps = |band: &Band| !is_hidden(band.end.start);
        let wanted =
            Wanted { tiers, room: query.band_room, previous: 0, ink: |_| 1.0, keeps: Some(&keeps) };
        *found = sample(index, (query, &wanted), around, |band| band, cancel)?;
        found.items.sort_by_key(|band| (band.kind as u8, band.lane(), band.end.start.time));
    }
    Ok(overlay)
}

/// Reads tiers from the sparsest down until there is more than room for.
fn sample<T: Linked, U>(
    index: &Index,
    (query, wanted): (&OverlayQuery, &Wanted<T>),
    (span, lanes): (Span, Lanes),
    reduce: impl Fn(T) -> U,
    cancel: &Cancel,
) -> Result<Sample<U>> {
    let (room, previous) = (f64::from(wanted.room), wanted.previous);
    let tiers = if room > 0.0 { wanted.tiers } else { &[] };
    let near = |bounds: &Bounds| bounds.touches(span) && bounds.lanes.overlaps(lanes);
    let mut found: Vec<(u32, U)> = Vec::new();
    let mut ink_by_sparsity = vec![0.0; tiers.len() * SPARSITY_PER_TIER as usize];
    let (mut thinning, mut sparse_enough) = (0, ink_by_sparsity.len() as u32);
    let (mut ink_so_far, mut seen) = (0.0, vec![0u64; ink_by_sparsity.len()]);
    'tiers: for (tier, series) in tiers.iter().enumerate().rev() {
        T::scan(series, &index.segments, cancel, near, |item: T| {
            if wanted.keeps.is_some_and(|keeps| !keeps(&item)) {
                return;
            }
            let (reach, sparsity) = (item.reach(), item.sparsity());
            if reach.touches(query.span) && reach.lanes.overlaps(query.lanes) {
                let height = (reach.lanes.len() as f64 / query.lanes.len() as f64).min(1.0);
                ink_by_sparsity[sparsity as usize] += (wanted.ink)(height);
                seen[sparsity as usize] += 1;
            }
            if near(&reach) {
                found.push((sparsity, reduce(item)));
            }
        })?;
        let first = tier as u32 * SPARSITY_PER_TIER;
        for sparsity in (first..first + SPARSITY_PER_TIER).rev() {
            ink_so_far += ink_by_sparsity[sparsity as usize];
            let allowed = if sparsity >= previous { room * TOLERANCE } else { room };
            if ink_so_far <= allowed * SAMPLE_SHARE {
                sparse_enough = sparsity;
            }
            if ink_so_far > allowed {
                thinning = sparse_enough;
                break 'tiers;
            }
        }
        // A quiet view beside a dense stretch must not collect all of that stretch.
        if found.len() as f64 > 64.0 * room && span != query.span {
            return sample(index, (query, wanted), (query.span, query.lanes), reduce, cancel);
        }
    }
    let has_seen_all = thinning == 0 && query.lanes == index.definitions.drawn_lanes();
    found.retain(|(sparsity, _)| *sparsity >= thinning);
    Ok(Sample {
        items: found.into_iter().map(|(_, item)| item).collect(),
        thinning,
        total: if has_seen_all || tiers.is_empty() || wanted.keeps.is_some() {
            seen.iter().skip(thinning as usize).sum::<u64>() << thinning
        } else {
            count::<T>(index, query.span, cancel)?
        },
    })
}

/// Only the chunks at the edges of `span` are read.
fn count<T: Linked>(index: &Index, span: Span, cancel: &Cancel) -> Result<u64> {
    let total = Cell::new(0);
    let is_at_edge = |bounds: &Bounds| {
        let is_inside = span.contains(bounds.first) && span.contains(bounds.last);
        total.set(total.get() + if is_inside { bounds.count } else { 0 });
        !is_inside && bounds.touches(span)
    };
    for series in index.links().map(T::tiers).unwrap_or_default() {
        T::scan(series, &index.segments, cancel, is_at_edge, |item: T| {
            total.set(total.get() + u64::from(item.reach().touches(span)));
        })?;
    }
    Ok(total.get())
}
