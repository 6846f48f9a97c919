//! The columns of the reports on counters.

use crate::analysis::query::Column;
use crate::analysis::query::column_types::{InRowUnit, InTotalUnit, Text};

pub(crate) const COUNTER: Column<Text> = Column::new("counter", "Counter");
/// The lane, or the part of the system, that the counter was measured for.
pub(crate) const SUBJECT: Column<Text> = Column::new("of", "Measured on");
pub(crate) const MIN: Column<InRowUnit> = Column::new("min", "Min");
pub(crate) const MEAN: Column<InRowUnit> = Column::new("mean", "Mean");
pub(crate) const MAX: Column<InRowUnit> = Column::new("max", "Max");
/// The integral of a counter that is shown as a rate.
pub(crate) const TOTAL: Column<InTotalUnit> = Column::new("total", "Total");
pub(crate) const DESCRIPTION: Column<Text> = Column::new("description", "Description");
