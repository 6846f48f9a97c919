//! Gives the messages of each time slice.
//!
//! With very many ranks, a chunk has all the messages of a few of them, and so every slice would
//! decode every chunk. The messages of several slices are then read at once, and kept.

use crate::analysis::query::{Filter, QueryContext, Scope};
use crate::model::{Message, Result, Span, Time};
use crate::store::Packed;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Reading ahead pays once a slice decodes this many times the messages that it needs.
const MIN_WASTE: usize = 4;
/// The kept messages take at most one part in this many of a query's memory.
const MEMORY_DIVISOR: usize = 2;

#[derive(Default)]
pub(super) struct MessageReader {
    /// A list for each thread.
    kept: Vec<Vec<Message>>,
    kept_until: Time,
    read_ahead_ns: i64,
}

impl MessageReader {
    /// Folds the messages that touch the time range of `context`, and returns one accumulator for
    /// each thread. The ranges must come in order.
    pub fn fold<A: Default + Send>(
        &mut self,
        context: &QueryContext,
        add: impl Fn(&mut A, &Message) + Sync,
    ) -> Result<Vec<A>> {
        let span = context.scope.span;
        if span.end > self.kept_until && self.read_ahead_ns > span.ns() {
            self.read_ahead(context)?;
        }
        if span.end > self.kept_until {
            return self.fold_from_index(context, add);
        }
        let fold_list = |messages: &Vec<Message>| {
            let mut accumulator = A::default();
            for message in messages.iter().filter(|message| message.bounds().touches(span)) {
                add(&mut accumulator, message);
            }
            accumulator
        };
        Ok(self.kept.par_iter().map(fold_list).collect())
    }

    /// It also decides how far to read ahead from now on.
    fn fold_from_index<A: Default + Send>(
        &mut self,
        context: &QueryContext,
        add: impl Fn(&mut A, &Message) + Sync,
    ) -> Result<Vec<A>> {
        let span = context.scope.span;
        let folds = context.fold_records(Counted::<A>::default, |fold, message: Message| {
            fold.decoded += 1;
            if message.bounds().touches(span) {
                fold.needed += 1;
                add(&mut fold.accumulator, &message);
            }
        })?;
        let decoded: usize = folds.iter().map(|fold| fold.decoded).sum();
        let needed = folds.iter().map(|fold| fold.needed).sum::<usize>().max(1);
        let waste = decoded / needed;
        // Half of the room is left for a denser part of the run.
        let slices = if waste >= MIN_WASTE { waste.min(max_kept(context) / 2 / needed) } else { 0 };
        self.read_ahead_ns = span.ns().saturating_mul(slices as i64).min(Time::MAX.0);
        self.kept.clear();
        Ok(folds.into_iter().map(|fold| fold.accumulator).collect())
    }

    /// Keeps nothing if the messages do not fit.
    fn read_ahead(&mut self, context: &QueryContext) -> Result<()> {
        let start = context.scope.span.start;
        let span = Span::new(start, start + self.read_ahead_ns);
        let scope = Scope { span, filter: Filter::default() };
        let max_count = max_kept(context);
        let count = AtomicUsize::new(0);
        self.kept.clear();
        self.kept = context.within(&scope).fold_records(Vec::new, |kept, message: Message| {
            if message.bounds().touches(span) && count.fetch_add(1, Relaxed) < max_count {
                kept.push(message);
            }
        })?;
        if count.into_inner() <= max_count {
            self.kept_until = span.end;
        }
        Ok(())
    }
}

fn max_kept(context: &QueryContext) -> usize {
    context.memory_bytes / MEMORY_DIVISOR / size_of::<Message>()
}

#[derive(Default)]
struct Counted<A> {
    accumulator: A,
    decoded: usize,
    needed: usize,
}
