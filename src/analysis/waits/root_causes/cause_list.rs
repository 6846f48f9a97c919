//! The causes of many waits in one vector, which spares an allocation for each wait.

use crate::model::Cause;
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

    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    fn last_range(&self, count: usize) -> CauseRange {
        (self.0.len() - count) as u32..self.0.len() as u32
    }
}
