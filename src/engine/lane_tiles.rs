//! Makes the tiles of one lane: from summaries where they are stored, and from steps elsewhere.

use super::tile::{
    BAND_ROWS, BOX_COLUMNS, CallBox, Content, RowSource, TILE_COLUMNS, Tile, TileKey,
};
use crate::model::{Call, Cancel, RegionId, Result, Span, Time};
use crate::store::{Block, Cell, Index, LaneInfo, LaneReader, Summary, Sweep};
use std::ops::Range;

/// The columns, of those wanted, in which a lane may have something to show.
pub(super) fn live_columns(lane: LaneInfo, level: u32, wanted: Range<i64>) -> Range<i64> {
    let Some((first, last)) = lane.lifetime else {
        return wanted.start..wanted.start;
    };
    let start = wanted.start.max(first.0 >> level);
    start..wanted.end.min((last.0 >> level) + 1).min(lane.mark.0 >> level).max(start)
}

pub(super) fn span_of(columns: &Range<i64>, level: u32) -> Span {
    Span::new(Time(columns.start << level), Time(columns.end << level))
}

/// Visits the stored summaries among `columns`, and returns the runs of columns that have none.
pub(super) fn read_summaries(
    lane: &LaneReader,
    (level, columns): (u32, Range<i64>),
    rows: usize,
    mut each: impl FnMut(i64, &Summary),
) -> Result<Vec<Range<i64>>> {
    let (mut gaps, mut next) = (Vec::new(), columns.start);
    lane.summaries(level, span_of(&columns, level), rows, |column, summary| {
        gaps.extend((next < column).then_some(next..column));
        next = column + 1;
        each(column, summary);
    })?;
    gaps.extend((next < columns.end).then_some(next..columns.end));
    Ok(gaps)
}

/// Neighbouring tiles are made together, because they share blocks.
struct Strip {
    level: u32,
    columns: Range<i64>,
    /// The depth of the first row; `None` for the innermost call.
    first_depth: Option<u32>,
    rows: usize,
    cells: Vec<Cell>,
}

impl Strip {
    /// The position, in a summary, of the first row.
    fn first_cell(&self) -> usize {
        self.first_depth.is_some().into()
    }

    fn set(&mut self, column: i64, summary: &Summary) {
        if self.columns.contains(&column) {
            let wanted = summary.cells.iter().skip(self.first_cell()).take(self.rows);
            let start = (column - self.columns.start) as usize * self.rows;
            self.cells[start..].iter_mut().zip(wanted).for_each(|(cell, wanted)| *cell = *wanted);
        }
    }
}

struct Boxes {
    min_ns: i64,
    span: Span,
    depths: Option<Range<u32>>,
    found: Vec<CallBox>,
}

impl Boxes {
    fn offer(&mut self, row: u32, start: Time, end: Time, region: RegionId) {
        if end - start >= self.min_ns && start < self.span.end && end > self.span.start {
            self.found.push(CallBox { row, start, end, region });
        }
    }

    fn offer_call(&mut self, call: Call) {
        if let Some(depths) = self.depths.as_ref().filter(|depths| depths.contains(&call.depth)) {
            self.offer(call.depth - depths.start, call.start, call.end, call.region);
        }
    }

    fn offer_block(&mut self, block: &Block) {
        match self.depths {
            Some(_) => block.short_calls(|call| self.offer_call(call)),
            None => block.stretches(|start, end, region| {
                if region != RegionId::OUTSIDE {
                    self.offer(0, start, end, region);
                }
            }),
        }
    }
}

pub(super) fn make(
    index: &Index,
    source: RowSource,
    (level, tiles): (u32, Range<i64>),
    sweep: &mut Sweep,
    cancel: &Cancel,
) -> Result<Vec<Tile>> {
    let lane = index.lane(source.lanes().first());
    let first_depth = match source {
        RowSource::Nested { band, .. } => Some(band * BAND_ROWS),
        _ => None,
    };
    let rows =
        first_depth.map_or(1, |first| lane.info().depth.saturating_sub(first).clamp(1, BAND_ROWS));
    let columns = tiles.start * TILE_COLUMNS..tiles.end * TILE_COLUMNS;
    let mut boxes = Boxes {
        min_ns: if level == 0 { 1 } else { BOX_COLUMNS << level },
        span: span_of(&columns, level),
        depths: first_depth.map(|first| first..first + rows),
        found: Vec::new(),
    };
    let rows = rows as usize;
    let cells = vec![Cell::default(); (columns.end - columns.start) as usize * rows];
    let mut strip = Strip { level, columns, first_depth, rows, cells };
    fill(&lane, &mut strip, &mut boxes, sweep, cancel)?;

    boxes.found.sort_unstable();
    let tile = |(index, cells): (i64, &[Cell])| {
        let key = TileKey { source, level, index };
        let Span { start, end } = key.span();
        let boxes =
            boxes.found.iter().filter(|b| b.start < end && b.end > start).copied().collect();
        Tile {
            key,
            version: Tile::version_of(&lane.info()),
            content: Content::Calls { rows, cells: cells.to_vec(), boxes },
        }
    };
    Ok(tiles.zip(strip.cells.chunks(TILE_COLUMNS as usize * rows)).map(tile).collect())
}

fn fill(
    lane: &LaneReader,
    strip: &mut Strip,
    boxes: &mut Boxes,
    sweep: &mut Sweep,
    cancel: &Cancel,
) -> Result<()> {
    let level = strip.level;
    if strip.first_depth.is_some() {
        lane.long_calls(boxes.span, boxes.min_ns, |call| boxes.offer_call(call))?;
    }
    // A box that only just reaches into the strip is found in the columns beside it.
    let widened = strip.columns.start - BOX_COLUMNS..strip.columns.end + BOX_COLUMNS;
    let columns = live_columns(lane.info(), level, widened);
    let gaps = match strip.first_depth.unwrap_or(0) {
        0 => {
            let rows = strip.first_cell() + strip.rows;
            read_summaries(lane, (level, columns), rows, |column, summary| {
                strip.set(column, summary)
            })?
        }
        _ => vec![columns],
    };
    let mut replay = lane.replay();
    let mut summary = Summary::default();
    let on_block = &mut |block: &Block| boxes.offer_block(block);
    for gap in gaps.into_iter().filter(|gap| !gap.is_empty()) {
        let start = Time(gap.start << level);
        // For the innermost call, depths that no stack reaches spare the sweep their rows.
        let swept_depth = strip.first_depth.unwrap_or(u32::MAX) as usize;
        sweep.restart(start, replay.seek(start, on_block)?, swept_depth);
        let mut was_empty = false;
        for column in gap {
            cancel.check()?;
            let end = Time((column + 1) << level);
            let is_empty = !replay.advance(end, on_block, |steps| sweep.feed(steps))?;
            match is_empty && was_empty {
                true => sweep.skip_to(end),
                false => {
                    sweep.close(end);
                    sweep.summarise(level, &mut summary);
                    sweep.clear();
                }
            }
            strip.set(column, &summary);
            was_empty = is_empty;
        }
    }
    Ok(())
}
