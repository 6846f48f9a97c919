//! The sizes of a rank's datatypes.
//!
//! The file's table has only the first size that each handle had, so constructors overrule it.

use super::calls::Arguments;

/// On 64-bit Linux, by handle.
const BUILT_IN: [u64; 28] =
    [0, 0, 1, 1, 1, 1, 4, 2, 2, 4, 4, 8, 8, 4, 8, 16, 8, 8, 8, 1, 0, 0, 8, 12, 12, 6, 8, 20];
const BLOCK: i32 = 1;
const CYCLIC: i32 = 2;

pub(super) struct Datatypes(Vec<Option<u64>>);

impl Datatypes {
    pub fn new(table: &[i32]) -> Datatypes {
        let size = |handle: usize| {
            let listed = table.get(handle).and_then(|&size| u64::try_from(size).ok());
            listed.filter(|&size| size > 0).or(BUILT_IN.get(handle).copied())
        };
        Datatypes((0..table.len().max(BUILT_IN.len())).map(size).collect())
    }

    /// `None` if the type's size is not known.
    #[inline(always)]
    pub fn bytes(&self, count: i32, handle: u16) -> Option<u64> {
        match count {
            ..=0 => Some(0),
            _ => Some((*self.0.get(usize::from(handle))?)?.saturating_mul(count as u64)),
        }
    }

    /// The size of several blocks, each of its own type.
    pub fn sum(
        &self,
        counts: impl Iterator<Item = i32>,
        types: impl Iterator<Item = i32>,
    ) -> Option<u64> {
        let mut blocks = counts.zip(types);
        blocks.try_fold(0u64, |sum, (count, handle)| {
            Some(sum.saturating_add(self.bytes(count, handle as u16)?))
        })
    }

    pub fn follow(&mut self, call: &Arguments) {
        let name = call.layout.name.trim_start_matches("MPI_Type_").trim_start_matches("create_");
        let lengths = || call.list("lengths").chain(call.list("blocklengths"));
        let of_old =
            |elements: u64| Some(self.bytes(1, call.handle("oldtype"))?.saturating_mul(elements));
        let size = match name {
            "size" | "match_size" => u64::try_from(call.int("size")).ok(),
            "contiguous" => of_old(call.count("count")),
            "vector" | "hvector" | "indexed_block" => {
                of_old(call.count("count") * call.count("blocklength"))
            }
            "indexed" | "hindexed" => of_old(lengths().map(|length| length.max(0) as u64).sum()),
            "struct" => self.sum(lengths(), call.list("oldtypes")),
            "subarray" => {
                of_old(call.list("subsizes").map(|n| n.max(0) as u64).fold(1, u64::saturating_mul))
            }
            "darray" => distributed_share(call).and_then(of_old),
            _ => of_old(1),
        };
        let handle =
            usize::from(call.number("newtype").or(call.number("datatype")).unwrap_or(0) as u16);
        if handle >= BUILT_IN.len() && (size.is_some() || call.number("newtype").is_some()) {
            self.0.resize(self.0.len().max(handle + 1), None);
            self.0[handle] = size;
        }
    }
}

/// How many elements of a distributed array are this rank's. The grid of processes is row-major.
fn distributed_share(call: &Arguments) -> Option<u64> {
    let lists =
        ["gsizes", "distribs", "dargs", "psizes"].map(|name| call.list(name).collect::<Vec<_>>());
    let (mut rest, mut share) = (call.count("rank"), 1u64);
    for dimension in (0..lists[0].len()).rev() {
        let [size, distribution, argument, processes] =
            lists.each_ref().map(|list| list.get(dimension).copied());
        let (size, processes) = (u64::try_from(size?).ok()?, u64::try_from(processes?).ok()?);
        let own = rest.checked_rem(processes)?;
        rest /= processes;
        // Each library has its own negative number for the default.
        let block = match (distribution?, argument?) {
            (BLOCK | CYCLIC, chosen @ 1..) => chosen as u64,
            (BLOCK, _) => size.div_ceil(processes).max(1),
            (CYCLIC, _) => 1,
            _ => size.max(1),
        };
        let round = block * processes;
        let elements = size / round * block + (size % round).saturating_sub(own * block).min(block);
        share = share.saturating_mul(elements);
    }
    Some(share)
}
