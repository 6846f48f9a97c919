//! Variable-length integers whose first byte tells their length, so that they decode without a loop.
//!
//! A value of n bytes is `(value << 1 | 1) << (n - 1)`, little-endian. A first byte of 0 means that
//! eight plain bytes follow.

/// Readers load eight bytes at a time, so their input is followed by this many spare ones.
pub(super) const PADDING: usize = 8;

#[derive(Default)]
pub(super) struct Encoder {
    bytes: Vec<u8>,
}

impl Encoder {
    #[inline(always)]
    pub fn put(&mut self, value: u64) {
        if value >> 56 != 0 {
            return self.put_wide(value);
        }
        let length = (value | 1).ilog2() * 37 / 256 + 1;
        let end = self.bytes.len() + length as usize;
        self.bytes.extend_from_slice(&((value << 1 | 1) << (length - 1)).to_le_bytes());
        self.bytes.truncate(end);
    }

    #[cold]
    fn put_wide(&mut self, value: u64) {
        self.bytes.push(0);
        self.bytes.extend_from_slice(&value.to_le_bytes());
    }

    #[inline(always)]
    pub fn put_signed(&mut self, value: i64) {
        self.put((value << 1 ^ value >> 63) as u64);
    }

    #[inline]
    pub fn put_bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn clear(&mut self) {
        self.bytes.clear();
    }
}

/// Reads zeros past the end; the chunk's checksum has vouched for the bytes before.
#[derive(Clone)]
pub(super) struct Decoder<'a> {
    padded: &'a [u8],
    at: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(padded: &'a [u8]) -> Decoder<'a> {
        Decoder { padded, at: 0 }
    }

    pub fn is_done(&self) -> bool {
        self.at + PADDING >= self.padded.len()
    }

    #[inline(always)]
    fn word(&self) -> u64 {
        let bytes = self.padded.get(self.at..self.at + 8).and_then(|b| b.try_into().ok());
        bytes.map_or(1, u64::from_le_bytes)
    }

    #[inline(always)]
    pub fn get(&mut self) -> u64 {
        let word = self.word();
        if word as u8 == 0 {
            self.at += 1;
            let value = self.word();
            self.at += 8;
            return value;
        }
        let length = word.trailing_zeros() + 1;
        self.at += length as usize;
        word << (64 - 8 * length) >> (64 - 7 * length)
    }

    #[inline(always)]
    pub fn get_signed(&mut self) -> i64 {
        let value = self.get();
        (value >> 1) as i64 ^ -((value & 1) as i64)
    }

    #[inline]
    pub fn get_byte(&mut self) -> u8 {
        self.at += 1;
        self.padded.get(self.at - 1).copied().unwrap_or(0)
    }

    pub fn skip(&mut self, bytes: usize) {
        self.at += bytes.min(self.padded.len());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_at_every_length_boundary_come_back() {
        let around = |bit: u32| [(1u64 << bit) - 1, 1 << bit, u64::MAX >> bit];
        let values: Vec<u64> = (0..64).flat_map(around).collect();
        let mut encoder = Encoder::default();
        for &value in &values {
            encoder.put(value);
            encoder.put_signed(value as i64);
        }
        encoder.put_bytes(&[0; PADDING]);
        let mut decoder = Decoder::new(encoder.bytes());
        for &value in &values {
            assert_eq!((decoder.get(), decoder.get_signed()), (value, value as i64));
        }
        assert!(decoder.is_done());
    }

    #[test]
    fn seven_bits_fit_a_byte() {
        for bytes in 1..=8 {
            let mut encoder = Encoder::default();
            encoder.put((1 << (7 * bytes)) - 1);
            assert_eq!(encoder.bytes().len(), bytes);
        }
    }
}
