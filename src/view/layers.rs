//! What is drawn over or under the lanes by column: a counter, and the matches of a search.

use super::bars::Bar;
use super::questions::Topic;
use super::state::View;
use crate::engine::{Curves, Grid, Level, Reply, Request, Session, TILE_COLUMNS, TileKey};
use crate::model::{CounterId, LaneId, Lanes, Time};
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Layers {
    pub counter: Option<CounterId>,
    /// Whether the counter takes the place of the calls. Otherwise it is plotted under them.
    pub is_heat_map: bool,
    /// By lane: whether the counter has values there.
    pub(super) has_counter: Vec<bool>,
    pub(super) curves: Option<(Grid, Curves)>,
    /// The curves in colour, by row and tile. Empty until they are drawn.
    pub(super) bars: Vec<Vec<Arc<[Bar]>>>,
    pub(super) matches: Option<(Grid, Vec<Vec<bool>>)>,
}

impl Layers {
    pub(super) fn has_plot(&self, lane: LaneId) -> bool {
        !self.is_heat_map && self.has_counter.get(lane.index()) == Some(&true)
    }

    pub fn shows_heat_map(&self) -> bool {
        self.counter.is_some() && self.is_heat_map
    }

    pub(super) fn recolor(&mut self) {
        self.bars.clear();
    }

    pub(super) fn receive(&mut self, request: &Request, reply: Reply) {
        match (request, reply) {
            (Request::Curves(_, grid), Reply::Curves(curves)) => {
                (self.curves, self.bars) = (Some((grid.clone(), curves)), Vec::new())
            }
            (Request::Matches(_, grid), Reply::Matches(rows)) => {
                self.matches = Some((grid.clone(), rows))
            }
            _ => {}
        }
    }

    /// The counter in a row at a time, and the length of its column.
    pub(super) fn level_at(&self, lanes: Lanes, time: Time) -> Option<(Level, i64)> {
        let (grid, curves) = self.curves.as_ref()?;
        let level = curves.rows[grid.row_of(lanes)?].get(grid.positions(time, time).next()?)?;
        (!level.max.is_nan()).then_some((*level, 1 << grid.level))
    }
}

impl View {
    pub(super) fn show_counter(&mut self, counter: Option<CounterId>, is_heat_map: bool) {
        let (definitions, layers) = (&self.outline.definitions, &mut self.layers);
        layers.has_counter = vec![false; definitions.lanes.len()];
        for &(_, lanes) in self.status.counters.iter().filter(|(known, _)| Some(*known) == counter)
        {
            layers.has_counter[lanes.start as usize..lanes.end as usize].fill(true);
        }
        layers.curves.take_if(|_| layers.counter != counter);
        (layers.counter, layers.is_heat_map, layers.bars) = (counter, is_heat_map, Vec::new());
        self.answers_are_stale = true;
        self.lay_out();
    }

    /// The visible rows, and the tiles where the camera is going.
    pub(super) fn grid(&self) -> Grid {
        let (level, span) = (self.level_of(self.camera.target), self.camera.target.span());
        let (tiles, mut rows) = (
            TileKey::indices(span, level),
            Vec::from_iter(self.visible_rows().iter().map(|row| row.lanes)),
        );
        rows.sort_by_key(|lanes| lanes.start);
        Grid { rows, level, columns: tiles.start * TILE_COLUMNS..tiles.end * TILE_COLUMNS }
    }

    /// Returns whether the answers are in. Those before stand in until then.
    pub(super) fn ask_layers(&mut self, session: &mut Session) -> bool {
        let lit = self.search.as_ref().map(|search| search.regions.clone());

        let curves = self.layers.counter.map(|counter| Request::Curves(counter, self.grid()));
        let matches = lit.map(|regions| Request::Matches(regions, self.grid()));
        let mut has_all = true;
        for (topic, request) in [(Topic::Curves, curves), (Topic::Matches, matches)] {
            match request.filter(|_| !self.is_loading) {
                Some(request) => has_all &= self.questions.ask(topic, request, session),
                None => self.questions.withdraw(topic, session),
            }
        }
        has_all
    }
}
