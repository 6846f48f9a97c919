//! Shares out the sorted items of a track among rows, so that the calls of each row nest.
//!
//! A call goes to the first row in which it fits (first-fit colouring of intervals).

use super::item::Item;
use crate::model::{Error, Result};
use crate::store::{RecordWriter, SegmentWriter, Series};

const MAX_ROWS: usize = 4096;

#[derive(Default)]
struct Row {
    /// The ends of the open calls, the outermost first.
    open_ends: Vec<i64>,
    writer: RecordWriter<Item>,
}

#[derive(Default)]
pub(super) struct Rows(Vec<Row>);

impl Rows {
    /// Returns the item's row. A kernel that runs during another is no part of that, so it may not
    /// nest.
    pub fn push(&mut self, item: &Item, may_nest: bool, out: &mut SegmentWriter) -> Result<usize> {
        let fits = |row: &mut Row| {
            while row.open_ends.pop_if(|end| *end <= item.start).is_some() {}
            row.open_ends.last().is_none_or(|&end| may_nest && item.end <= end)
        };
        let found = if item.is_call() { self.0.iter_mut().position(fits) } else { Some(0) };
        let position = found.unwrap_or(self.0.len());
        if position == MAX_ROWS {
            return Err(Error::unusable(
                format!("More than {MAX_ROWS} calls of one thread overlap without nesting."),
                "Give calls that run at the same time a tid each.",
            ));
        }
        if position == self.0.len() {
            self.0.push(Row::default());
        }
        let row = &mut self.0[position];
        if item.is_call() {
            row.open_ends.push(item.end);
        }
        row.writer.push(item, out);
        Ok(position)
    }

    pub fn finish(self, out: &mut SegmentWriter) -> Vec<Series> {
        self.0.into_iter().map(|mut row| row.writer.finish(out)).collect()
    }
}
