//! What is kept of an event while a file is sorted, and afterwards in its lane.

use crate::model::Time;
use crate::store::{Bounds, Packed, SortRecord, pair, unpair};
use std::cmp::Reverse;
use std::ops::Range;
use strum::VariantArray;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, VariantArray)]
pub(super) enum ItemKind {
    #[default]
    Call,
    /// A call that no event stands for.
    InferredCall,
    Instant,
    /// The two events of a call, before they are paired.
    Begin,
    End,
    /// The value of a counter, or a change of it.
    Level,
    Change,
}

/// Times are the file's own, without its base.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Item {
    pub kind: ItemKind,
    pub track: u32,
    pub start: i64,
    pub end: i64,
    /// A position among the file's names, or among its counters.
    pub name: u32,
    /// The correlation of a call, or the bits of a counter's value.
    pub value: Option<u64>,
    /// Where the event is in the text. It also identifies the item.
    pub offset: u64,
    pub text_bytes: u32,
}

impl Item {
    pub fn is_call(&self) -> bool {
        matches!(self.kind, ItemKind::Call | ItemKind::InferredCall)
    }

    pub fn text_range(&self) -> Range<u64> {
        self.offset..self.offset + u64::from(self.text_bytes)
    }
}

impl Packed for Item {
    type Words = [u64; 7];
    const DELTA_WORDS: usize = 5;
    const CHUNK_BYTES: usize = 16 << 10;

    fn pack(&self) -> [u64; 7] {
        let kind = (self.kind as u32) << 1 | u32::from(self.value.is_some());
        [
            self.start as u64,
            (self.end - self.start) as u64,
            self.offset,
            self.value.unwrap_or_default(),
            self.text_bytes.into(),
            pair(self.name, kind),
            self.track.into(),
        ]
    }

    fn unpack(&[start, ns, offset, value, text_bytes, name_and_kind, track]: &[u64; 7]) -> Item {
        let (name, kind) = unpair(name_and_kind);
        Item {
            kind: ItemKind::VARIANTS[kind as usize >> 1],
            track: track as u32,
            start: start as i64,
            end: start.wrapping_add(ns) as i64,
            name,
            value: (kind & 1 == 1).then_some(value),
            offset,
            text_bytes: text_bytes as u32,
        }
    }

    /// A series has no negative times.
    fn bounds(&self) -> Bounds {
        let start = Time(self.start.max(0));
        Bounds::of(start, start)
    }
}

impl SortRecord for Item {
    type Key = (u32, i64, Reverse<i64>, u64, u32);

    /// Of two calls that start together, the longer holds the other.
    fn key(&self) -> Self::Key {
        let end = if self.is_call() { self.end } else { i64::MIN };
        (self.track, self.start, Reverse(end), self.offset, self.name)
    }

    /// The tracks take turns in a file, but each of them is nearly in order.
    fn sort(items: &mut [Item]) {
        items.sort_by_key(|item| item.track);
        for track in items.chunk_by_mut(|a, b| a.track == b.track) {
            track.sort_by_key(Item::key);
        }
    }
}
