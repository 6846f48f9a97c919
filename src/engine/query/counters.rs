//! The values of a counter, binned into the columns of the picture.

use super::contract::{Pool, Query};
use super::grid::Grid;
use crate::analysis::ChosenCounter;
use crate::model::Definitions;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CounterSeriesQuery {
    pub counter: ChosenCounter,
    pub grid: Grid,
}

impl Query for CounterSeriesQuery {
    type Answer = CounterSeries;
    const POOL: Pool = Pool::Picture;

    fn is_valid(&self, series: &CounterSeries, _: &Definitions) -> bool {
        series.rows.len() == self.grid.rows.len()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CounterSeries {
    /// The bins of each row of the grid. A row whose lanes lack the counter is empty.
    pub rows: Vec<Vec<CounterBin>>,
    /// The lowest and the highest value in any bin.
    pub range: [f32; 2],
}

/// A counter in one column. Both numbers are NaN where no value is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct CounterBin {
    pub mean: f32,
    /// The highest value is kept so that zooming out hides no spike.
    pub max: f32,
}
