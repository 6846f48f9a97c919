//! Prefix sums of the exclusive time in an excerpt, so that a long span costs no more than a short.

use super::excerpt::Excerpt;
use crate::model::{RegionId, Span, Time};
use rustc_hash::FxHashMap;

const MIN_EVENTS_PER_ROW: usize = 32;

pub(crate) struct PrefixTimes {
    excerpt: Excerpt,
    /// The regions that the excerpt has.
    regions: Vec<RegionId>,
    /// For each of these times, `sums` has a row with the time of each region before it.
    times: Vec<Time>,
    sums: Vec<i64>,
}

impl PrefixTimes {
    pub fn new(excerpt: Excerpt) -> PrefixTimes {
        let mut regions = Vec::new();
        let mut columns = FxHashMap::default();
        excerpt.stretches(excerpt.span, |_, region| {
            columns.entry(region).or_insert_with(|| {
                regions.push(region);
                regions.len() - 1
            });
        });

        // So the sums are never larger than the events.
        let events_per_row = regions.len().max(MIN_EVENTS_PER_ROW);
        let mut times = Vec::new();
        let mut sums = Vec::new();
        let mut row = vec![0; regions.len()];
        let mut event_count = 0;
        excerpt.stretches(excerpt.span, |part, region| {
            row[columns[&region]] += part.ns();
            event_count += 1;
            if event_count % events_per_row == 0 {
                times.push(part.end);
                sums.extend_from_slice(&row);
            }
        });
        PrefixTimes { excerpt, regions, times, sums }
    }

    pub fn covers(&self, span: Span) -> bool {
        self.excerpt.covers(span)
    }

    /// Visits the exclusive time in `span`, which must be covered. A region may come several times.
    pub fn exclusive(&self, span: Span, mut visit: impl FnMut(RegionId, i64)) {
        let first = self.times.partition_point(|&time| time < span.start);
        let end = self.times.partition_point(|&time| time <= span.end);
        let mut middle = Span::new(span.end, span.end);
        if first + 1 < end {
            middle = Span::new(self.times[first], self.times[end - 1]);
            let differences = self.row(end - 1).iter().zip(self.row(first)).map(|(a, b)| a - b);
            for (&region, ns) in self.regions.iter().zip(differences) {
                visit(region, ns);
            }
        }
        for edge in [Span::new(span.start, middle.start), Span::new(middle.end, span.end)] {
            self.excerpt.stretches(edge, |part, region| visit(region, part.ns()));
        }
    }

    fn row(&self, number: usize) -> &[i64] {
        &self.sums[number * self.regions.len()..][..self.regions.len()]
    }
}
