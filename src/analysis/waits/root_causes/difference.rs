//! The partner's time in each region, minus any that is subtracted for the waiting lane.
//!
//! It is filled and emptied for each wait. A branch on the times would often be mispredicted, so a
//! bit set notes the regions that have any.

use crate::model::RegionId;

const WORD_BITS: usize = u64::BITS as usize;

pub(super) struct ProfileDifference {
    ns_by_region: Vec<i64>,
    /// A bit for each region that has been added to.
    touched: Vec<u64>,
    /// The positions of the words of `touched` that are not zero.
    touched_words: Vec<usize>,
}

impl ProfileDifference {
    pub fn new(region_count: usize) -> ProfileDifference {
        ProfileDifference {
            ns_by_region: vec![0; region_count],
            touched: vec![0; region_count.div_ceil(WORD_BITS)],
            touched_words: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn add(&mut self, region: RegionId, ns: i64) {
        self.ns_by_region[region.index()] += ns;
        let position = region.index() / WORD_BITS;
        let word = &mut self.touched[position];
        if *word == 0 {
            self.touched_words.push(position);
        }
        *word |= 1 << (region.index() % WORD_BITS);
    }

    /// Visits the regions with a positive difference, and resets all to zero. They come in order,
    /// since neither a sample nor rounding may depend on how the profile was read.
    #[inline]
    pub fn drain_positive(&mut self, mut visit: impl FnMut(RegionId, i64)) {
        self.touched_words.sort_unstable();
        for position in self.touched_words.drain(..) {
            let first_region = position * WORD_BITS;
            let times = &mut self.ns_by_region[first_region..];
            let mut positive = 0;
            for bit in set_bits(std::mem::take(&mut self.touched[position])) {
                positive |= u64::from(times[bit] > 0) << bit;
                times[bit] = times[bit].max(0);
            }
            for bit in set_bits(positive) {
                visit(RegionId((first_region + bit) as u32), std::mem::take(&mut times[bit]));
            }
        }
    }
}

/// Returns the positions of the bits that are set, the lowest first.
#[inline(always)]
fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(lowest)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use std::collections::BTreeMap;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn it_agrees_with_a_plain_map(
            rounds in prop::collection::vec(prop::collection::vec((0..200u32, -5..5i64), 0..300), 3),
        ) {
            let mut difference = ProfileDifference::new(200);
            for additions in rounds {
                let mut plain = BTreeMap::new();
                for (region, ns) in additions {
                    difference.add(RegionId(region), ns);
                    *plain.entry(RegionId(region)).or_insert(0) += ns;
                }
                plain.retain(|_, ns| *ns > 0);
                let mut found = Vec::new();
                difference.drain_positive(|region, ns| found.push((region, ns)));
                prop_assert_eq!(found, Vec::from_iter(plain));
            }
        }
    }
}
