//! The values of a counter that is plotted or shown as a heat map.

use super::bars::Bar;
use super::latest_query::{Answered, LatestQuery};
use crate::analysis::ChosenCounter;
use crate::engine::{CounterBin, CounterSeries, CounterSeriesQuery, Grid, Session};
use crate::model::{Lanes, Result, Time};
use crate::view::geometry::Viewport;
use std::cell::OnceCell;
use std::sync::Arc;

/// A counter's columns in colour, by row and tile.
pub(crate) type CounterBars = Vec<Vec<Arc<[Bar]>>>;

#[derive(Default)]
pub(crate) struct CounterOverlay {
    query: LatestQuery<CounterSeriesQuery>,
    /// The last answer. It stands in until the next arrives.
    series: Option<(Grid, CounterSeries)>,
    bars: OnceCell<CounterBars>,
}

impl CounterOverlay {
    /// Returns whether the values for the viewport have arrived, or none are wanted.
    pub fn ask(
        &mut self,
        counter: Option<ChosenCounter>,
        viewport: &Viewport,
        session: &Session,
    ) -> bool {
        let query = counter.map(|counter| CounterSeriesQuery { counter, grid: viewport.grid() });
        self.query.ask_or_reset(query, session)
    }

    pub(super) fn take_answer(&mut self) -> Result<()> {
        if let Some(Answered { query, answer }) = self.query.take_answer()? {
            self.series = Some((query.grid, answer));
            self.recolor();
        }
        Ok(())
    }

    pub(super) fn invalidate(&mut self) {
        self.query.reset();
    }

    pub fn recolor(&mut self) {
        self.bars = OnceCell::new();
    }

    pub fn series(&self) -> Option<&(Grid, CounterSeries)> {
        self.series.as_ref()
    }

    /// Returns the values in colour. `color` makes them if the values or the colours have changed.
    pub fn bars(&self, color: impl FnOnce() -> CounterBars) -> &CounterBars {
        self.bars.get_or_init(color)
    }

    /// Returns the counter's value in a row at a time, and the length of that column.
    pub fn bin_at(&self, lanes: Lanes, time: Time) -> Option<(CounterBin, i64)> {
        let (grid, curves) = self.series.as_ref()?;
        let column = grid.positions(time, time).next()?;
        let level = curves.rows[grid.row_of(lanes)?].get(column)?;
        if level.max.is_nan() { None } else { Some((*level, 1 << grid.level)) }
    }
}
