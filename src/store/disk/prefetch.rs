//! Brings memory into the CPU cache before it is needed.

use prefetch_index::prefetch_index;

const CACHE_LINE_BYTES: usize = 64;
/// More would push out what is needed first.
const MAX_BYTES: usize = 4 << 10;

/// Starts to load the first few kilobytes of `items`, and does not wait for them.
#[inline]
pub(crate) fn prefetch_all<T>(items: &[T]) {
    let count = items.len().min(MAX_BYTES / size_of::<T>());
    for position in (0..count).step_by((CACHE_LINE_BYTES / size_of::<T>()).max(1)) {
        prefetch_index(items, position);
    }
}

/// Starts to load the start and the end of one item.
#[inline(always)]
pub(crate) fn prefetch_item<T>(items: &[T], position: usize) {
    prefetch_index(items, position);
    prefetch_index(items, position + 1);
}
