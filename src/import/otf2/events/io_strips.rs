//! Follows the file operations that are under way on one lane.

use crate::import::otf2::definitions::io_files::IoHandle;

/// Further operations share the last strip.
const MAX_STRIPS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct OpenIo {
    pub handle: u64,
    pub matching_id: u64,
    pub definition: Option<IoHandle>,
    pub is_blocking: bool,
}

/// The operation that is under way in each strip.
#[derive(Default)]
pub(super) struct IoStrips([Option<OpenIo>; MAX_STRIPS]);

impl IoStrips {
    /// Returns whether a new operation is part of one in a higher library, as a `pwrite` is of an
    /// `MPI_File_write`. Not every tracer names a handle's parent, but a thread that is blocked in
    /// one library can only reach another through it.
    pub fn has_operation_around(&self, inner: &OpenIo) -> bool {
        let Some(IoHandle { library, parent, .. }) = inner.definition else { return false };
        self.0.iter().flatten().any(|outer| {
            let is_other_library = outer.definition.is_some_and(|outer| outer.library != library);
            parent == Some(outer.handle) || (outer.is_blocking && is_other_library)
        })
    }

    /// Returns the strip of a new operation.
    pub fn begin(&mut self, operation: OpenIo) -> u8 {
        let strip = self.0.iter().position(Option::is_none).unwrap_or(MAX_STRIPS - 1);
        self.0[strip] = Some(operation);
        strip as u8
    }

    pub fn end(&mut self, handle: u64, matching_id: u64) {
        let is_ended = |open: &mut OpenIo| open.handle == handle && open.matching_id == matching_id;
        for strip in self.0.iter_mut().rev() {
            if strip.take_if(is_ended).is_some() {
                return;
            }
        }
    }
}
