//! A histogram of nanoseconds with very many slots, of which few are in use at a time.
//!
//! It is a dense array together with a list of the slots in use. So adding is one indexed store,
//! and visiting or clearing costs only as much as there are such slots.

/// The slots in use of a histogram, each with its time.
pub(super) type SparseHistogram = Vec<(u32, u64)>;

pub(super) struct Histogram {
    /// Times are subtracted from zero. Only the first of a slot overflows, which tells for free that
    /// the slot is new.
    negated_ns: Vec<u64>,
    /// The first `used` are the slots in use.
    slots: Vec<u32>,
    used: usize,
}

impl Histogram {
    /// At most `max_used` of the `slot_count` slots may be in use at once.
    pub fn new(slot_count: usize, max_used: usize) -> Histogram {
        // Zeroed memory costs nothing until it is touched, and few slots ever are. The list has a
        // spare place, because `HistogramAdder::add` always writes beyond the used ones.
        Histogram { negated_ns: vec![0; slot_count], slots: vec![0; max_used + 1], used: 0 }
    }

    /// Lets `work` add times. As a local, the adder stays in registers throughout.
    #[inline(always)]
    pub fn add_with(&mut self, work: impl FnOnce(&mut HistogramAdder)) {
        let mut adder = HistogramAdder {
            negated_ns: &mut self.negated_ns,
            slots: &mut self.slots,
            used: self.used,
        };
        work(&mut adder);
        self.used = adder.used;
    }

    /// Returns the slots in use, each with its time.
    #[inline(always)]
    pub fn entries(&self) -> impl Iterator<Item = (u32, u64)> {
        let negated_ns = &self.negated_ns[..];
        self.slots[..self.used]
            .iter()
            .map(move |&slot| (slot, negated_ns[slot as usize].wrapping_neg()))
    }

    #[inline]
    pub fn clear(&mut self) {
        let negated_ns = &mut self.negated_ns[..];
        for &slot in &self.slots[..self.used] {
            negated_ns[slot as usize] = 0;
        }
        self.used = 0;
    }

    /// Replaces the content of `sparse` by that of this histogram, which is then empty.
    pub fn move_into(&mut self, sparse: &mut SparseHistogram) {
        let negated_ns = &mut self.negated_ns[..];
        let take =
            |&slot: &u32| (slot, std::mem::take(&mut negated_ns[slot as usize]).wrapping_neg());
        sparse.clear();
        sparse.extend(self.slots[..self.used].iter().map(take));
        self.used = 0;
    }
}

/// A borrowed `Histogram` that times are being added to.
pub(super) struct HistogramAdder<'a> {
    negated_ns: &'a mut [u64],
    slots: &'a mut [u32],
    used: usize,
}

impl HistogramAdder<'_> {
    /// Returns the slot's new time.
    #[inline(always)]
    pub fn add(&mut self, slot: u32, ns: u64) -> u64 {
        // A branch on whether the slot is new would often be mispredicted. So the slot is always
        // written to the list, which grows only if it is new.
        let (negated_ns, is_new) = self.negated_ns[slot as usize].overflowing_sub(ns);
        self.negated_ns[slot as usize] = negated_ns;
        self.slots[self.used] = slot;
        self.used += usize::from(is_new);
        negated_ns.wrapping_neg()
    }
}
