//! The causes of many waits in one vector, which spares an allocation for each wait.

use crate::model::Cause;
use crate::store::prefetch_all;
use std::ops::Range;

/// Where the causes of one wait are in a `CauseList`.
pub(super) type CauseRange = Range<u32>;

#[derive(Default)]
pub(super) struct CauseList(Vec<Cause>);

impl CauseList {
    pub fn with_capacity(capacity: usize) -> CauseList {
        CauseList(Vec::with_capacity(capacity))
    }

    #[inline]
    pub fn get(&self, range: &CauseRange) -> &[Cause] {
        &self.0[range.start as usize..range.end as usize]
    }

    #[inline]
    pub fn push(&mut self, causes: &[Cause]) -> CauseRange {
        self.0.extend_from_slice(causes);
        self.last_range(causes.len())
    }

    /// Like `push`, but shares the end of the list if it has the same causes. The members of a
    /// collective follow each other, and mostly do have the same.
    #[inline]
    pub fn push_or_share(&mut self, causes: &[Cause]) -> CauseRange {
        if self.0.ends_with(causes) { self.last_range(causes.len()) } else { self.push(causes) }
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline]
    pub fn prefetch(&self, range: &CauseRange) {
        prefetch_all(self.get(range));
    }

    /// Drops all causes but those in `ranges`, which may overlap, and points these to the new
    /// places. This is the sliding compaction of a garbage collector.
    pub fn keep_only(&mut self, mut ranges: Vec<&mut CauseRange>) {
        ranges.sort_by_cached_key(|range| range.start);
        let mut kept_count = 0;
        let mut moved_until = 0;
        for range in ranges {
            let unmoved = range.start.max(moved_until)..range.end.max(moved_until);
            self.0.copy_within(unmoved.start as usize..unmoved.end as usize, kept_count as usize);
            kept_count += unmoved.end - unmoved.start;
            moved_until = unmoved.end;
            let distance = moved_until - kept_count;
            *range = range.start - distance..range.end - distance;
        }
        self.0.truncate(kept_count as usize);
    }

    #[inline]
    fn last_range(&self, count: usize) -> CauseRange {
        (self.0.len() - count) as u32..self.0.len() as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::CauseSource;

    #[test]
    fn ranges_keep_their_causes_when_the_others_are_dropped() {
        let cause = |weight| Cause { source: CauseSource(0), weight };
        let mut list = CauseList((0..20).map(cause).collect());
        let old = [12..16, 0..0, 3..6, 14..16, 4..8, 3..6, 13..14, 10..10, 19..20];
        let mut new = old.clone();
        list.keep_only(new.iter_mut().collect());
        for (old, new) in old.into_iter().zip(&new) {
            assert_eq!(list.get(new), Vec::from_iter(old.map(i64::from).map(cause)));
        }
        assert_eq!(list.len(), 10);
    }
}
