//! What comes from the other machine is checked before anything is looked up with it.

use super::wire::invalid;
use crate::analysis::{Place, Row, Table, Unit};
use crate::engine::{
    BAND_ROWS, Content, Details, Reply, Request, Status, TILE_COLUMNS, Tile, TileKey, Update,
};
use crate::model::{
    Band, BandFamily, BandKind, Collective, Definitions, Group, IdLimits, Members, Side, Time,
};
use crate::store::STEP_NS;
use std::io;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Checker {
    pub definitions: Option<Arc<Definitions>>,
}

fn has_sound_definitions(definitions: &Definitions) -> bool {
    let is_list = |side: Side| side.members.max(side.numbering) < definitions.rank_lists.len();
    let has_lists = definitions.comms.iter().all(|comm| match comm.members {
        Members::Intra(side) => is_list(side),
        Members::Inter(a, b) => is_list(a) && is_list(b),
        Members::Unknown | Members::Own => true,
    });
    has_lists
        && definitions.regions.first().is_some_and(|region| region.group == Group::Outside)
        && !definitions.comms.is_empty()
}

fn is_table(table: &Table) -> bool {
    let parent = table.position("parent");
    let values = table.columns.iter().filter(|column| column.unit != Unit::Fields).count();
    let is_row = |(position, row): (usize, &Row)| {
        row.values.len() >= values
            && parent
                .and_then(|parent| row.values.get(parent)?.as_f64())
                .is_none_or(|parent| parent < position as f64)
    };
    table.rows.iter().enumerate().all(is_row)
        && (table.rows.is_empty() || table.shown().next().is_some())
}

fn is_tile(tile: &Tile) -> bool {
    let span = tile.key.span();
    match &tile.content {
        Content::Mixes(mixes) => mixes.len() == TILE_COLUMNS as usize,
        Content::Calls { rows, cells, boxes } => {
            (1..=BAND_ROWS as usize).contains(rows)
                && cells.len() == rows * TILE_COLUMNS as usize
                && boxes.iter().all(|call| {
                    call.start < call.end && call.start < span.end && call.end > span.start
                })
        }
    }
}

impl Checker {
    pub fn decode(&mut self, bytes: &[u8]) -> io::Result<Update> {
        let decode =
            |limits: IdLimits| limits.enforce(|| postcard::from_bytes::<Update>(bytes)).ok();
        let mut update = decode(self.limits());
        // The definitions that an opening brings are the measure of its own ids.
        if matches!(update, None | Some(Update::Opened(..)))
            && let Ok(Update::Opened(outline, _)) = postcard::from_bytes(bytes)
        {
            self.definitions =
                Some(outline.definitions).filter(|definitions| has_sound_definitions(definitions));
            update = decode(self.limits());
        }
        let update = update.ok_or_else(|| invalid("a message cannot be decoded"))?;
        let is_sound = match &update {
            Update::Opened(_, status) | Update::Status(status) => self.is_status(status),
            Update::Page(_, table) => self.is_table(table),
            _ => true,
        };
        is_sound.then_some(update).ok_or_else(|| invalid("a message does not fit the trace"))
    }

    fn limits(&self) -> IdLimits {
        self.definitions.as_deref().map(Definitions::limits).unwrap_or_default()
    }

    fn is_status(&self, status: &Status) -> bool {
        let limits = self.limits();
        self.definitions.is_some()
            && status.lanes.len() == limits.lanes
            && (Time::ZERO..=Time::MAX + STEP_NS).contains(&status.end)
            && status.lanes.iter().all(|lane| lane.depth < 1 << 24)
            && status.repair.iter().all(|repair| repair.clocks.len() == limits.ranks)
            && status.counters.iter().all(|(_, lanes)| lanes.start <= lanes.end)
    }

    fn is_band(&self, band: &Band) -> bool {
        match band.kind.family() {
            BandFamily::Files => {
                self.definitions.iter().any(|all| (band.subject as usize) < all.files.len())
            }
            _ => band.kind == BandKind::ThreadLock || (band.subject as usize) < self.limits().comms,
        }
    }

    fn is_table(&self, table: &Table) -> bool {
        is_table(table)
            && table
                .rows
                .iter()
                .all(|row| !matches!(&row.place, Place::Band(band) if !self.is_band(band)))
    }

    fn are_details(&self, details: &Details) -> bool {
        let has_members = |collective: &Collective| !collective.members.is_empty();
        match details {
            Details::Call(call) => {
                call.collectives.iter().all(has_members)
                    && call
                        .operations
                        .iter()
                        .all(|band| band.kind.family() == BandFamily::Files && self.is_band(band))
                    && call.chain.iter().all(|chain| !chain.waits.is_empty())
            }
            Details::Collective(collective) => has_members(collective),
            Details::Band(band) => self.is_band(band),
            Details::Message(_) => true,
        }
    }

    /// Whether a reply is of the kind and the shape that was asked for.
    pub fn answers(&self, request: &Request, reply: &Reply) -> bool {
        match (request, reply) {
            (Request::Tiles { sources, level, tiles }, Reply::Tiles(made)) => {
                let is_asked = |key: TileKey| {
                    key.level == *level
                        && tiles.contains(&key.index)
                        && sources.contains(&key.source)
                };
                made.iter().all(|tile| is_asked(tile.key) && is_tile(tile))
            }
            (Request::Overlay(_), Reply::Overlay(overlay)) => {
                let thinnings = overlay
                    .bands
                    .iter()
                    .map(|sample| sample.thinning)
                    .chain([overlay.messages.thinning, overlay.markers.thinning]);
                thinnings.max() < Some(48)
                    && overlay
                        .bands
                        .iter()
                        .flat_map(|sample| &sample.items)
                        .all(|band| self.is_band(band))
            }
            (Request::Load(_, lanes), Reply::Load(times)) => times.len() == lanes.len(),
            (
                Request::Inspect(_) | Request::Find { .. } | Request::NthCall(..),
                Reply::Inspect(details),
            ) => details.iter().all(|details| self.are_details(details)),
            (Request::Report(..) | Request::Stream(_), Reply::Report(table)) => {
                self.is_table(table)
            }
            (Request::Events(..), Reply::Events(keys, table)) => {
                keys.len() == table.rows.len() && self.is_table(table)
            }
            (Request::Curves(_, grid), Reply::Curves(curves)) => {
                curves.rows.len() == grid.rows.len()
            }
            (Request::Matches(_, grid), Reply::Matches(rows)) => rows.len() == grid.rows.len(),
            (Request::Shading(query), Reply::Shading(shading)) => shading
                .waiting
                .iter()
                .chain(&shading.on_path)
                .flatten()
                .all(|shade| [0, query.grid.width()].contains(&shade.shares.len())),
            (Request::Records(..), Reply::Records(_))
            | (Request::AnalyseWaits, Reply::Analysed)
            | (Request::Pass(_), Reply::Passed(_))
            | (Request::Iteration(..), Reply::Iteration(_))
            | (Request::Usage(_), Reply::Usage(_))
            | (Request::Arrivals(_), Reply::Arrivals(_))
            | (Request::CountCalls(..), Reply::Count(_)) => true,
            _ => false,
        }
    }
}
