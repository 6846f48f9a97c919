//! A choice of ranks or tags, as the user types it.

use super::Rank;
use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// Ranges such as `0-3,8`, with both ends included. Without ranges it holds every number.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NumberSet(Vec<(u32, u32)>);

impl NumberSet {
    pub fn is_all(&self) -> bool {
        self.0.is_empty()
    }

    pub fn contains(&self, rank: Rank) -> bool {
        self.contains_number(rank.0)
    }

    pub fn contains_number(&self, number: u32) -> bool {
        self.is_all() || self.0.iter().any(|&(first, last)| (first..=last).contains(&number))
    }

    /// Parses `text`. Blank text means every number.
    pub fn parse_or_all(text: &str) -> Result<NumberSet, String> {
        if text.trim().is_empty() { Ok(NumberSet::default()) } else { text.parse() }
    }

    /// Joins consecutive numbers into ranges. No numbers at all give the set of every number.
    pub fn from_numbers(numbers: impl IntoIterator<Item = u32>) -> NumberSet {
        let mut ranges: Vec<(u32, u32)> = Vec::new();
        for number in numbers {
            match ranges.last_mut() {
                Some((_, last)) if last.checked_add(1) == Some(number) => *last = number,
                _ => ranges.push((number, number)),
            }
        }
        NumberSet(ranges)
    }

    /// Returns the numbers that it names. The set of all numbers names none.
    pub fn named(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|&(first, last)| first..=last)
    }

    /// The highest number named, unless the set is all numbers.
    pub fn highest(&self) -> Option<u32> {
        self.0.iter().map(|&(_, last)| last).max()
    }

    /// The lowest rank named, unless the set is all ranks.
    pub fn lowest(&self) -> Option<Rank> {
        self.0.iter().map(|&(first, _)| Rank(first)).min()
    }
}

impl FromStr for NumberSet {
    type Err = String;

    fn from_str(text: &str) -> Result<NumberSet, String> {
        let range = |part: &str| {
            // Editors and mail programs turn a hyphen into a dash or a minus sign.
            let (first, last) = part.split_once(['-', '–', '—', '−']).unwrap_or((part, part));
            match (first.trim().parse(), last.trim().parse()) {
                (Ok(first), Ok(last)) if first <= last => Ok((first, last)),
                _ => Err(format!("'{part}' is no number or range; write 0-3,8")),
            }
        };
        let ranges = text.split(',').map(range).collect::<Result<_, _>>();
        ranges.map(NumberSet)
    }
}

impl std::fmt::Display for NumberSet {
    fn fmt(&self, to: &mut std::fmt::Formatter) -> std::fmt::Result {
        let range = |&(first, last): &(u32, u32)| {
            if first == last { first.to_string() } else { format!("{first}-{last}") }
        };
        to.write_str(&self.0.iter().map(range).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rank_sets_hold_what_they_name() {
        let set: NumberSet = "0-2, 8".parse().unwrap();
        let chosen: Vec<u32> = (0..10).filter(|&r| set.contains(Rank(r))).collect();
        assert_eq!(chosen, [0, 1, 2, 8]);
        assert_eq!("0–2, 8".parse::<NumberSet>().unwrap().to_string(), "0-2,8");
        for bad in ["", "3-1", "a", "1,,2", "-1"] {
            assert!(bad.parse::<NumberSet>().is_err(), "{bad}");
        }
    }
}
