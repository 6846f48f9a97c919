//! What a lane did in one column of time.
//!
//! Layout: a byte with a bit for each group that has a share in the mix, and a byte for each of
//! those shares; a byte with the number of cells; and the cells as a sized section.
//!
//! A cell is a byte for `covered`, and then its two parts. A part is a byte for its group's share.
//! Unless that is zero, a byte for its region's share and a varint for the region follow.

use crate::model::{Group, RegionId};
use crate::store::disk::{Appender, Decoder, Encoder};
use serde::{Deserialize, Serialize};

/// The share that stands for all of a column. Any time at all is a share of at least 1.
pub(crate) const FULL_SHARE: u8 = 255;
/// The depths that stored summaries cover. Deeper ones are drawn from the events themselves.
pub(crate) const SUMMARY_DEPTHS: usize = 32;

/// The space to reserve, counted in varints.
const HEAD_VARINTS: usize = 3;
const CELL_VARINTS: usize = 2;

const _: () = assert!(Group::INSIDE.len() <= 8, "the stored mask of groups is one byte");

/// The share of the column that the innermost call spent in each group, by the group's number.
pub(crate) type GroupShares = [u8; Group::INSIDE.len()];

/// The time of one group of regions in a cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct CellPart {
    /// The region that has the most time within the group.
    pub region: RegionId,
    pub group_share: u8,
    pub region_share: u8,
}

impl CellPart {
    #[inline(always)]
    fn encode(&self, out: &mut Appender) {
        out.put_byte(self.group_share);
        if self.group_share > 0 {
            out.put_byte(self.region_share);
            out.put_small(self.region.0.into());
        }
    }

    #[inline(always)]
    fn decode(chunk: &mut Decoder) -> CellPart {
        let group_share = chunk.get_byte();
        if group_share == 0 {
            return CellPart::default();
        }
        let region_share = chunk.get_byte();
        let region = RegionId(chunk.get() as u32);
        CellPart { region, group_share, region_share }
    }
}

/// One row of a column.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Cell {
    /// The two groups with the most time. A single dominant region would paint a column that is
    /// one fifth MPI, and four fifths many small functions, as all MPI.
    pub parts: [CellPart; 2],
    /// The share that is in any call.
    pub covered: u8,
}

/// One column of one lane.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Summary {
    pub mix: GroupShares,
    /// The innermost call, then each depth. Rows after the last with a call are left out.
    pub cells: Vec<Cell>,
}

impl Summary {
    pub(super) fn encode(&self, chunk: &mut Encoder) {
        let mut out = chunk.reserve(HEAD_VARINTS + CELL_VARINTS * self.cells.len());
        let mut present = 0;
        for (group, &share) in self.mix.iter().enumerate() {
            present |= u8::from(share > 0) << group;
        }
        out.put_byte(present);
        for &share in &self.mix {
            if share > 0 {
                out.put_byte(share);
            }
        }
        out.put_byte(self.cells.len() as u8);
        out.put_sized(|out| {
            for cell in &self.cells {
                out.put_byte(cell.covered);
                for part in &cell.parts {
                    part.encode(out);
                }
            }
        });
    }

    /// Reads the mix and the first `rows` cells, and skips the rest.
    pub(super) fn decode(&mut self, chunk: &mut Decoder, rows: usize) {
        let present = chunk.get_byte();
        for (group, share) in self.mix.iter_mut().enumerate() {
            *share = if present & (1 << group) != 0 { chunk.get_byte() } else { 0 };
        }
        let stored_rows = usize::from(chunk.get_byte());
        let mut cells = chunk.get_sized();
        self.cells.clear();
        for _ in 0..stored_rows.min(rows) {
            let covered = cells.get_byte();
            let parts = [CellPart::decode(&mut cells), CellPart::decode(&mut cells)];
            self.cells.push(Cell { parts, covered });
        }
    }
}
