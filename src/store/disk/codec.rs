//! The integer encodings that chunks are made of. All are little-endian.
//!
//! - A *varint* is a prefix varint: its first byte tells its length, so it decodes without a loop.
//!   One of n bytes is `(value << 1 | 1) << (n - 1)`. A first byte of 0 means that eight plain bytes
//!   follow.
//! - A *signed* number is zigzag-coded, and then a varint.
//! - A *short* is two bytes with the low 15 bits of the value. If their top bit is set, a varint
//!   with the other bits follows.
//! - A *fixed* number is the low bytes of a signed number.
//! - A *sized* section is a two-byte count of bytes, and then those bytes.

/// A `Decoder` loads eight bytes at a time, so its input must end with this many spare ones.
pub(super) const PADDING: usize = 8;

const MAX_VARINT_BYTES: usize = 9;
/// The bits of a value that fit in a varint of eight bytes.
const PREFIXED_BITS: u32 = 56;
const ONE_BYTE_BITS: u32 = 7;
const SHORT_BITS: u32 = 15;
const MIN_BUFFER_BYTES: usize = 256;

/// A growing buffer of encoded values.
#[derive(Default)]
pub(in crate::store) struct Encoder {
    /// It is longer than `used`, so that every value can be written with one eight-byte store.
    buffer: Vec<u8>,
    used: usize,
}

impl Encoder {
    /// Reserves space for a number of varints, and returns the appender that fills it. In a loop,
    /// that is far faster than `put`, because its position stays in a register.
    #[inline(always)]
    pub fn reserve(&mut self, varints: usize) -> Appender<'_> {
        let bytes = varints * MAX_VARINT_BYTES;
        if self.buffer.len() < self.used + bytes {
            self.grow(bytes);
        }
        Appender { position: self.used, buffer: &mut self.buffer, used: &mut self.used }
    }

    #[cold]
    fn grow(&mut self, more_bytes: usize) {
        let needed = self.used + more_bytes;
        let length = needed.max(self.buffer.len() * 3 / 2).max(MIN_BUFFER_BYTES);
        self.buffer.resize(length, 0);
    }

    /// Appends a varint.
    #[inline]
    pub fn put(&mut self, value: u64) {
        self.reserve(1).put(value);
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[..self.used]
    }

    pub fn clear(&mut self) {
        self.used = 0;
    }
}

/// Writes into the reserved space of an `Encoder`, whose length it updates when it is dropped.
pub(in crate::store) struct Appender<'a> {
    buffer: &'a mut [u8],
    position: usize,
    used: &'a mut usize,
}

impl Appender<'_> {
    /// Stores all eight bytes of `word`, but keeps only the first `length`.
    #[inline(always)]
    fn store(&mut self, word: u64, length: usize) {
        // No buffer is near 4 GiB, and the cast spares the check of `start + 8` for overflow.
        let start = self.position as u32 as usize;
        self.buffer[start..start + 8].copy_from_slice(&word.to_le_bytes());
        self.position += length;
    }

    /// Appends a varint.
    #[inline(always)]
    pub fn put(&mut self, value: u64) {
        if value >> PREFIXED_BITS == 0 {
            // For these small numbers, `* 37 / 256` is a cheaper `/ 7`.
            let extra_bytes = (value | 1).ilog2() * 37 / 256;
            self.store((value << 1 | 1) << extra_bytes, extra_bytes as usize + 1);
        } else {
            self.put_byte(0);
            self.store(value, 8);
        }
    }

    /// Does what `put` does. It is faster where nearly all values fit a byte, or nearly none.
    #[inline(always)]
    pub fn put_small(&mut self, value: u64) {
        if value >> ONE_BYTE_BITS == 0 {
            self.put_byte((value as u8) << 1 | 1);
        } else {
            self.put(value);
        }
    }

    #[inline(always)]
    pub fn put_signed(&mut self, value: i64) {
        let zigzag = (value << 1) ^ (value >> 63);
        self.put(zigzag as u64);
    }

    /// Appends a short, which needs the space of two varints. Where most numbers are small, it is
    /// several times cheaper to write and to read than a varint.
    #[inline(always)]
    pub fn put_short(&mut self, value: u64) {
        if value >> SHORT_BITS == 0 {
            self.put_u16(value as u16);
        } else {
            self.put_u16(value as u16 | 1 << SHORT_BITS);
            self.put(value >> SHORT_BITS);
        }
    }

    /// Appends two shorts, with one store if both are small.
    #[inline(always)]
    pub fn put_two_shorts(&mut self, first: u64, second: u64) {
        if (first | second) >> SHORT_BITS == 0 {
            self.store(first | second << 16, 4);
        } else {
            self.put_short(first);
            self.put_short(second);
        }
    }

    #[inline(always)]
    fn put_u16(&mut self, value: u16) {
        self.store(value.into(), 2);
    }

    #[inline(always)]
    pub fn put_byte(&mut self, byte: u8) {
        self.buffer[self.position] = byte;
        self.position += 1;
    }

    /// Appends the low `WIDTH` bytes of each value.
    #[inline(always)]
    pub fn put_fixed<const WIDTH: usize>(&mut self, values: &[u64]) {
        let length = WIDTH * values.len();
        let (fields, _) = self.buffer[self.position..][..length].as_chunks_mut::<WIDTH>();
        for (field, value) in fields.iter_mut().zip(values) {
            field.copy_from_slice(&value.to_le_bytes()[..WIDTH]);
        }
        self.position += length;
    }

    /// Appends a sized section, which holds what `write` appends.
    #[inline(always)]
    pub fn put_sized(&mut self, write: impl FnOnce(&mut Self)) {
        self.position += 2;
        let start = self.position;
        write(self);
        let length = (self.position - start) as u16;
        self.buffer[start - 2..start].copy_from_slice(&length.to_le_bytes());
    }
}

impl Drop for Appender<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        *self.used = self.position;
    }
}

/// Reads the values of a chunk. It reports no errors, because the chunk's checksum has been
/// verified. Past the end, every varint is zero.
#[derive(Clone)]
pub(in crate::store) struct Decoder<'a> {
    padded: &'a [u8],
    position: usize,
}

impl<'a> Decoder<'a> {
    /// `padded` is the chunk, followed by `PADDING` bytes.
    pub fn new(padded: &'a [u8]) -> Decoder<'a> {
        Decoder { padded, position: 0 }
    }

    /// Goes on where another decoder of the same chunk has stopped.
    pub fn resume(padded: &'a [u8], position: usize) -> Decoder<'a> {
        Decoder { padded, position }
    }

    pub fn position(&self) -> usize {
        self.position
    }

    pub fn is_done(&self) -> bool {
        self.position + PADDING >= self.padded.len()
    }

    /// Returns the next eight bytes, without moving on.
    #[inline(always)]
    fn peek_word(&self) -> u64 {
        const ZERO_VARINT: u64 = 1;
        // The cast spares a check for overflow, as in `Appender::store`.
        let start = self.position as u32 as usize;
        let bytes = self.padded.get(start..start + 8).and_then(|bytes| bytes.try_into().ok());
        bytes.map_or(ZERO_VARINT, u64::from_le_bytes)
    }

    /// Reads a varint.
    #[inline(always)]
    pub fn get(&mut self) -> u64 {
        let word = self.peek_word();
        if word as u8 == 0 {
            self.position += 1;
            let value = self.peek_word();
            self.position += 8;
            return value;
        }
        let length = word.trailing_zeros() + 1;
        self.position += length as usize;
        // The first shift drops the bytes of later values, and the second the length prefix.
        word << (64 - 8 * length) >> (64 - 7 * length)
    }

    /// Does what `get` does. Where nearly all values fit a byte, the next need not wait for this one.
    #[inline(always)]
    pub fn get_small(&mut self) -> u64 {
        match self.padded.get(self.position) {
            Some(&byte) if byte & 1 == 1 => {
                self.position += 1;
                (byte >> 1).into()
            }
            _ => self.get(),
        }
    }

    #[inline(always)]
    pub fn get_signed(&mut self) -> i64 {
        let zigzag = self.get();
        (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64)
    }

    #[inline(always)]
    pub fn get_short(&mut self) -> u64 {
        let short = self.peek_word() & 0xFFFF;
        self.position += 2;
        if short >> SHORT_BITS == 0 {
            return short;
        }
        let low_bits = short & ((1 << SHORT_BITS) - 1);
        low_bits | self.get() << SHORT_BITS
    }

    #[inline]
    pub fn get_byte(&mut self) -> u8 {
        let byte = self.padded.get(self.position).copied().unwrap_or(0);
        self.position += 1;
        byte
    }

    /// Fills `values` with sign-extended numbers of `WIDTH` bytes each.
    #[inline(always)]
    pub fn get_fixed<const WIDTH: usize>(&mut self, values: &mut [u64]) {
        let length = WIDTH * values.len();
        let bytes = self.padded.get(self.position..self.position + length);
        self.position += length;
        let Some(bytes) = bytes else { return };
        let (fields, _) = bytes.as_chunks::<WIDTH>();
        for (value, field) in values.iter_mut().zip(fields) {
            let mut word = [0; 8];
            word[8 - WIDTH..].copy_from_slice(field);
            *value = (i64::from_le_bytes(word) >> (64 - 8 * WIDTH)) as u64;
        }
    }

    /// Skips a sized section, and returns a decoder that is at the start of its content.
    #[inline]
    pub fn get_sized(&mut self) -> Decoder<'a> {
        let length = u16::from_le_bytes([self.get_byte(), self.get_byte()]);
        let content = self.clone();
        self.position += usize::from(length);
        content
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
            encoder.reserve(1).put_signed(value as i64);
            encoder.reserve(2).put_short(value);
            encoder.reserve(1).put_small(value);
            encoder.put(value);
        }
        let padded = [encoder.bytes(), &[0; PADDING]].concat();
        let mut decoder = Decoder::new(&padded);
        for &value in &values {
            assert_eq!(decoder.get(), value);
            assert_eq!(decoder.get_signed(), value as i64);
            assert_eq!(decoder.get_short(), value);
            assert_eq!(decoder.get(), value);
            assert_eq!(decoder.get_small(), value);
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
