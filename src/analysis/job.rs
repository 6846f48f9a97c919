//! What an analysis works with: the index, ways to go through it on all threads, and a place for rows.

use super::{Columns, Graph, Row, Scope, Table, Waits};
use crate::import::Source;
use crate::model::{Cancel, Definitions, Error, LaneId, Result, Span, Time};
use crate::store::{Bounds, Index, Linked, Series};
use rayon::prelude::*;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

const PAGE_ROWS: usize = 4096;
const PROGRESS_STEPS: u64 = 50;

/// What is opened or worked out only for the questions that need it.
pub(crate) trait Extras: Sync {
    /// The trace's own files.
    fn source(&self, cancel: &Cancel) -> Result<&dyn Source>;
    fn waits(&self, job: &Job) -> Result<&Waits>;
    fn graph(&self) -> Result<Graph<'_>>;
}

pub(crate) struct Job<'a> {
    pub index: &'a Index,
    pub extras: &'a dyn Extras,
    pub scope: &'a Scope,
    pub memory_bytes: usize,
    pub cancel: &'a Cancel,
    /// Is told the share of the work that is done.
    pub progress: &'a (dyn Fn(f32) + Sync),
}

/// Counts work from any thread.
pub(super) struct Meter<'a> {
    job: &'a Job<'a>,
    done: AtomicU64,
    all: u64,
}

impl Meter<'_> {
    pub fn add(&self, work: u64) -> Result<()> {
        let step = |done: u64| done.saturating_mul(PROGRESS_STEPS) / self.all.max(1);
        let before = self.done.fetch_add(work, Relaxed);
        if step(before + work) > step(before) {
            (self.job.progress)((step(before + work) as f32 / PROGRESS_STEPS as f32).min(1.0));
        }
        self.job.cancel.check()
    }
}

impl<'a> Job<'a> {
    pub(super) fn definitions(&self) -> &'a Definitions {
        &self.index.definitions
    }

    pub(super) fn waits(&self) -> Result<&'a Waits> {
        self.extras.waits(self)
    }

    pub(super) fn meter(&self, all: u64) -> Meter<'_> {
        Meter { job: self, done: AtomicU64::new(0), all }
    }

    /// The range, cut to the run.
    pub(super) fn span(&self) -> Span {
        self.scope.span.intersect(Span::through(Time::ZERO, self.index.end()))
    }

    /// Folds the chosen lanes, each in slices of the range, into one value for each thread.
    pub(super) fn fold_lanes<A: Send>(
        &self,
        start: impl Fn() -> A + Sync,
        each: impl Fn(&mut A, LaneId, &mut dyn Iterator<Item = Result<Span>>) -> Result<()> + Sync,
    ) -> Result<Vec<A>> {
        let (lanes, span) = (self.scope.filter.lanes(self.definitions()), self.span());
        let slices = (256 / lanes.len().max(1)).max(1) as i64;
        let (meter, next) = (self.meter(slices as u64 * lanes.len() as u64), AtomicU64::new(0));
        let edge = |slice: i64| {
            span.start + (i128::from(span.ns()) * i128::from(slice) / i128::from(slices)) as i64
        };
        let work = |_| {
            let mut folded = start();
            while let Some(&lane) = lanes.get(next.fetch_add(1, Relaxed) as usize) {
                let slice = |slice| meter.add(1).map(|()| Span::new(edge(slice), edge(slice + 1)));
                each(&mut folded, lane, &mut (0..slices).map(slice))?;
            }
            Ok(folded)
        };
        (0..rayon::current_num_threads()).into_par_iter().map(work).collect()
    }

    fn pieces<T: Linked>(&self) -> (Vec<Series>, Meter<'_>) {
        let tiers = self.index.links().map(T::tiers).unwrap_or_default();
        (
            tiers.iter().flat_map(Series::pieces).collect(),
            self.meter(tiers.iter().map(Series::count).sum()),
        )
    }

    /// Folds the records that may touch the range into one value for each thread.
    pub(super) fn fold<T: Linked, A: Send>(
        &self,
        start: impl Fn() -> A + Sync,
        each: impl Fn(&mut A, T) + Sync,
    ) -> Result<Vec<A>> {
        let ((pieces, meter), next) = (self.pieces::<T>(), AtomicU64::new(0));
        let wanted = |bounds: &Bounds| bounds.touches(self.scope.span);
        let work = |_| {
            let mut folded = start();
            while let Some(piece) = pieces.get(next.fetch_add(1, Relaxed) as usize) {
                T::scan(piece, &self.index.segments, self.cancel, wanted, |record| {
                    each(&mut folded, record)
                })?;
                meter.add(piece.count())?;
            }
            Ok(folded)
        };
        (0..rayon::current_num_threads()).into_par_iter().map(work).collect()
    }

    /// Visits the records that may touch `span`, on this thread.
    pub(super) fn each<T: Linked>(&self, span: Span, mut each: impl FnMut(T)) -> Result<()> {
        let (pieces, meter) = self.pieces::<T>();
        pieces.iter().try_for_each(|piece| {
            T::scan(
                piece,
                &self.index.segments,
                self.cancel,
                |bounds| bounds.touches(span),
                &mut each,
            )?;
            meter.add(piece.count())
        })
    }
}

/// Takes rows one by one, so that a table of any length needs no more memory than a short one.
pub(crate) struct Rows<'a> {
    table: Table,
    outlet: Outlet<'a>,
}

pub(crate) enum Outlet<'a> {
    /// The work stops after this many rows.
    Limit(usize),
    /// Takes every page but the last.
    Pages(&'a mut dyn FnMut(Table) -> Result<()>),
}

impl<'a> Rows<'a> {
    pub(super) fn collect(
        outlet: Outlet<'a>,
        work: impl FnOnce(&mut Rows) -> Result<()>,
    ) -> Result<Table> {
        let mut rows = Rows { table: Table::default(), outlet };
        match work(&mut rows) {
            Err(error) if !rows.table.is_cut => Err(error),
            _ => Ok(rows.table),
        }
    }

    /// Call it before the first row, as often as there are parts.
    pub(super) fn columns(&mut self, columns: Columns) {
        self.table.columns.extend(Table::new(columns, []).columns);
    }

    pub(super) fn summarise(&mut self, summary: String) {
        self.table.summary = summary;
    }

    pub(super) fn note(&mut self, notes: impl IntoIterator<Item = String>) {
        self.table.notes.extend(notes);
    }

    /// How many rows are taken at most.
    pub(super) fn room(&self) -> usize {
        if let Outlet::Limit(limit) = self.outlet { limit } else { usize::MAX }
    }

    /// Pass its error on: that is how the work is stopped.
    pub(super) fn push(&mut self, row: Row) -> Result<()> {
        match &mut self.outlet {
            Outlet::Limit(limit) if self.table.rows.len() == *limit => {
                self.table.is_cut = true;
                return Err(Error::Cancelled);
            }
            Outlet::Pages(send) if self.table.rows.len() == PAGE_ROWS => {
                send(Table {
                    columns: self.table.columns.clone(),
                    rows: std::mem::take(&mut self.table.rows),
                    ..Table::default()
                })?;
            }
            _ => {}
        }
        self.table.rows.push(row);
        Ok(())
    }

    pub(super) fn extend(&mut self, rows: impl IntoIterator<Item = Row>) -> Result<()> {
        rows.into_iter().try_for_each(|row| self.push(row))
    }
}
