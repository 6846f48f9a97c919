//! Big-endian numbers from a slice.

/// Reads zeros past its end. Whoever needs to tell checks the length first.
#[derive(Clone, Copy)]
pub(super) struct Bytes<'a>(pub &'a [u8]);

impl<'a> Bytes<'a> {
    #[inline(always)]
    pub fn array<const N: usize>(&mut self) -> [u8; N] {
        let (head, rest) = self.0.split_first_chunk().unwrap_or((&[0; N], &[]));
        self.0 = rest;
        *head
    }

    #[inline(always)]
    pub fn take(&mut self, count: usize) -> &'a [u8] {
        let (head, rest) = self.0.split_at(count.min(self.0.len()));
        self.0 = rest;
        head
    }

    #[inline(always)]
    pub fn u8(&mut self) -> u8 {
        self.array::<1>()[0]
    }

    #[inline(always)]
    pub fn u16(&mut self) -> u16 {
        u16::from_be_bytes(self.array())
    }

    #[inline(always)]
    pub fn u32(&mut self) -> u32 {
        u32::from_be_bytes(self.array())
    }

    #[inline(always)]
    pub fn i32(&mut self) -> i32 {
        i32::from_be_bytes(self.array())
    }

    #[inline(always)]
    pub fn u64(&mut self) -> u64 {
        u64::from_be_bytes(self.array())
    }

    /// The items of an array whose count comes first.
    #[inline(always)]
    pub fn items(&mut self, item_bytes: usize) -> &'a [u8] {
        let count = self.u32() as usize;
        self.take(count.saturating_mul(item_bytes))
    }

    /// Text whose length comes first, in two bytes.
    pub fn name(&mut self) -> String {
        let length = self.u16();
        String::from_utf8_lossy(self.take(length.into())).into_owned()
    }

    /// As many items as a count says, or as there are bytes for.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Bytes<'a>) -> T) -> Vec<T> {
        (0..self.u32()).map_while(|_| (!self.0.is_empty()).then(|| item(self))).collect()
    }
}
