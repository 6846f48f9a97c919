//! The report `rma-stats`: the distribution of each figure, over the run or for each rank, window
//! or epoch.
//!
//! The samples are sorted by row and value, so that a median needs no more memory than a mean.

use super::columns::{EPOCH, WINDOW};
use super::samples::{Figure, Owner, visit_samples};
use crate::analysis::query::column_types::{InRowUnit, Text};
use crate::analysis::query::shared_columns::{COUNT, RANK, UNIT};
use crate::analysis::query::{
    Column, QueryContext, RowTarget, RowWriter, SORT_CHUNK_BYTES, Sorted, TableWriter,
};
use crate::model::{Rank, Result, Span, Time};
use crate::store::{MergeReader, Packed, SortRecord};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

pub(crate) const FIGURE: Column<Text> = Column::new("figure", "Figure");
pub(crate) const SUM: Column<InRowUnit> = Column::new("sum", "Sum");
pub(crate) const MIN: Column<InRowUnit> = Column::new("min", "Min");
pub(crate) const MAX: Column<InRowUnit> = Column::new("max", "Max");
pub(crate) const MEAN: Column<InRowUnit> = Column::new("mean", "Mean");
pub(crate) const MEDIAN: Column<InRowUnit> = Column::new("median", "Median");
/// The population standard deviation.
pub(crate) const DEVIATION: Column<InRowUnit> = Column::new("deviation", "Std. deviation");

/// What a row of the report stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum RmaStatsBy {
    #[default]
    Run,
    Rank,
    Window,
    Epoch,
}

pub(in crate::analysis) fn write(
    by: RmaStatsBy,
    context: &QueryContext,
    table: &mut TableWriter,
) -> Result<()> {
    let sorted = Sorted::collect(context, |push| {
        visit_samples(context, |owner, figure, value| {
            if let Some(subject) = Subject::of(owner, by) {
                let Span { start, end } = owner.span;
                push(Sample { subject, figure, value, start, end });
            }
        })
    })?;
    Subject::add_columns(by, table);
    table.column(FIGURE).column(UNIT).column(COUNT).column(SUM).column(MIN).column(MAX);
    table.column(MEAN).column(MEDIAN).column(DEVIATION);

    // One reader runs a row ahead, so that the other knows the mean and where the median is.
    let mut first_pass = sorted.reader()?;
    let mut second_pass = sorted.reader()?;
    while let Some(totals) = Totals::read_next(context, &mut first_pass)? {
        let dispersion = Dispersion::read(&totals, &mut second_pass)?;
        let Sample { subject, figure, .. } = totals.largest;
        let row = table.row(target_of(context, by, totals.largest));
        subject
            .fill(by, row)
            .with(FIGURE, figure.name())
            .with(UNIT, figure.unit())
            .with(COUNT, totals.count)
            .with(SUM, totals.sum)
            .with(MIN, totals.min)
            .with(MAX, totals.largest.value)
            .with(MEAN, totals.mean())
            .with(MEDIAN, dispersion.median)
            .with(DEVIATION, dispersion.deviation)
            .push()?;
    }
    Ok(())
}

/// A row leads to its largest sample, or to the whole time range if that sample has no time.
fn target_of(context: &QueryContext, by: RmaStatsBy, largest: Sample) -> RowTarget {
    let span = Span::new(largest.start, largest.end);
    let span = if span.is_empty() { context.scope.span } else { span };
    let lane = match by {
        RmaStatsBy::Rank => Some(context.definitions().processes[largest.subject.id].lanes.first()),
        _ => None,
    };
    RowTarget::TimeRange(span, lane)
}

/// What a row is about. The fields that the grouping does not use are 0.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Subject {
    /// A rank, or the number of a window.
    id: usize,
    epoch: u64,
}

impl Subject {
    /// Returns `None` if the owner lacks what the rows are grouped by.
    fn of(owner: Owner, by: RmaStatsBy) -> Option<Subject> {
        Some(match by {
            RmaStatsBy::Run => Subject { id: 0, epoch: 0 },
            RmaStatsBy::Rank => Subject { id: owner.rank?.index(), epoch: 0 },
            RmaStatsBy::Window => Subject { id: owner.window?, epoch: 0 },
            RmaStatsBy::Epoch => Subject { id: owner.window?, epoch: owner.epoch? },
        })
    }

    fn add_columns(by: RmaStatsBy, table: &mut TableWriter) {
        match by {
            RmaStatsBy::Run => table,
            RmaStatsBy::Rank => table.column(RANK),
            RmaStatsBy::Window => table.column(WINDOW),
            RmaStatsBy::Epoch => table.column(WINDOW).column(EPOCH),
        };
    }

    fn fill<'w, 'a>(self, by: RmaStatsBy, row: RowWriter<'w, 'a>) -> RowWriter<'w, 'a> {
        match by {
            RmaStatsBy::Run => row,
            RmaStatsBy::Rank => row.with(RANK, Rank(self.id as u32)),
            RmaStatsBy::Window => row.with(WINDOW, self.id),
            RmaStatsBy::Epoch => row.with(WINDOW, self.id).with(EPOCH, self.epoch),
        }
    }
}

/// One value of a figure, with the time range in which it was taken.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sample {
    subject: Subject,
    figure: Figure,
    value: i64,
    start: Time,
    end: Time,
}

impl SortRecord for Sample {
    type Key = Sample;

    fn key(&self) -> Sample {
        *self
    }
}

impl Packed for Sample {
    type Words = [u64; 6];
    const DELTA_WORDS: usize = 6;
    const CHUNK_BYTES: usize = SORT_CHUNK_BYTES;

    fn pack(&self) -> [u64; 6] {
        let Sample { subject: Subject { id, epoch }, figure, value, start, end } = *self;
        [id as u64, epoch, figure as u64, value as u64, start.0 as u64, end.0 as u64]
    }

    fn unpack(&[id, epoch, figure, value, start, end]: &[u64; 6]) -> Sample {
        Sample {
            subject: Subject { id: id as usize, epoch },
            figure: Figure::VARIANTS[figure as usize],
            value: value as i64,
            start: Time(start as i64),
            end: Time(end as i64),
        }
    }
}

/// What a first pass over the samples of a row finds.
struct Totals {
    count: u64,
    sum: i128,
    min: i64,
    largest: Sample,
}

impl Totals {
    /// Reads the samples of the next row. Returns `None` after the last row.
    fn read_next(
        context: &QueryContext,
        reader: &mut MergeReader<Sample>,
    ) -> Result<Option<Totals>> {
        let Some(&first) = reader.peek() else { return Ok(None) };
        let is_in_row =
            |sample: &Sample| sample.subject == first.subject && sample.figure == first.figure;
        let mut totals = Totals { count: 0, sum: 0, min: first.value, largest: first };
        while let Some(sample) = reader.next_if(is_in_row)? {
            context.cancel.check()?;
            totals.count += 1;
            totals.sum += i128::from(sample.value);
            totals.largest = sample;
        }
        Ok(Some(totals))
    }

    fn mean(&self) -> f64 {
        self.sum as f64 / self.count as f64
    }
}

/// What a second pass over the samples of a row finds.
struct Dispersion {
    median: f64,
    deviation: f64,
}

impl Dispersion {
    fn read(totals: &Totals, reader: &mut MergeReader<Sample>) -> Result<Dispersion> {
        let mean = totals.mean();
        // The two middle positions are the same if the count is odd.
        let lower_middle = (totals.count - 1) / 2;
        let upper_middle = totals.count / 2;
        let mut median = 0.0;
        let mut sum_of_squares = 0.0;
        for position in 0..totals.count {
            let value = reader.next_record()?.map_or(0.0, |sample| sample.value as f64);
            sum_of_squares += (value - mean).powi(2);
            if position == lower_middle {
                median += value / 2.0;
            }
            if position == upper_middle {
                median += value / 2.0;
            }
        }
        Ok(Dispersion { median, deviation: (sum_of_squares / totals.count as f64).sqrt() })
    }
}
