//! The columns and notes that the tables of waits share.

use crate::analysis::query::column_types::Nanoseconds;
use crate::analysis::query::shared_columns::{RANK, REGION};
use crate::analysis::query::{Column, QueryContext, RowWriter, TableWriter};
use crate::analysis::waits::queries::RankRegion;
use crate::analysis::waits::stored::{LaneRegion, Waits};
use crate::model::{Definitions, Rank, RegionId};

/// The part of a row's waiting whose partner the trace does not record.
pub(crate) const INFERRED: Column<Nanoseconds> = Column::new("inferred_ns", "Of that, inferred");

pub(in crate::analysis) fn add_caveats(
    context: &QueryContext,
    waits: &Waits,
    table: &mut TableWriter,
) {
    for caveat in waits.caveats(context.index) {
        table.add_caveat(caveat);
    }
    if let Some(note) = waits.note_on_long_chains() {
        table.add_note(note);
    }
}

/// What each row of a table is about.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    RankAndRegion,
    Rank,
    Region,
}

impl Subject {
    fn has_rank(self) -> bool {
        self != Subject::Region
    }

    fn has_region(self) -> bool {
        self != Subject::Rank
    }

    pub fn add_columns(self, table: &mut TableWriter) {
        if self.has_rank() {
            table.column(RANK);
        }
        if self.has_region() {
            table.column(REGION);
        }
    }

    /// Returns the key of the row that `source` counts for. The part of the key that the table does
    /// not show is zero.
    pub fn row_key(self, source: LaneRegion, definitions: &Definitions) -> RankRegion {
        RankRegion {
            rank: if self.has_rank() { definitions.lane(source.lane).rank } else { Rank(0) },
            region: if self.has_region() { source.region } else { RegionId(0) },
        }
    }

    /// Sets the cells of the columns that `add_columns` has added.
    pub fn set_cells<'w, 'a>(
        self,
        mut row: RowWriter<'w, 'a>,
        key: RankRegion,
        definitions: &Definitions,
    ) -> RowWriter<'w, 'a> {
        if self.has_rank() {
            row = row.with(RANK, key.rank);
        }
        if self.has_region() {
            row = row.with(REGION, &definitions.region(key.region).name);
        }
        row
    }
}
