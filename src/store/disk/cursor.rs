//! Exponential (galloping) search, starting where the last search ended.

/// Remembers the last answer. Where answers lie close together, a search then reads a few
/// neighbours, and not a path through the whole list.
#[derive(Clone, Copy, Default)]
pub(crate) struct Cursor(usize);

impl Cursor {
    /// Returns the same as `slice::partition_point`.
    #[inline]
    pub fn partition_point<T>(&mut self, items: &[T], is_before: impl Fn(&T) -> bool) -> usize {
        let mut low = self.0.min(items.len());
        let mut high = low;
        let mut stride = 1;
        // Gallop forward or backward until the answer is in `low..=high`.
        while high < items.len() && is_before(&items[high]) {
            low = high + 1;
            high = items.len().min(high + stride);
            stride *= 2;
        }
        while low > 0 && !is_before(&items[low - 1]) {
            high = low - 1;
            low = low.saturating_sub(stride);
            stride *= 2;
        }
        self.0 = low + items[low..high].partition_point(is_before);
        self.0
    }

    /// Makes the next search start so many items further on.
    #[inline]
    pub fn advance(&mut self, count: usize) {
        self.0 += count;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_answer_is_found_from_every_start() {
        let items = Vec::from_iter(0..40);
        for start in 0..45 {
            for answer in 0..=40 {
                assert_eq!(Cursor(start).partition_point(&items, |&item| item < answer), answer);
            }
        }
    }
}
