//! Finds the file behind each I/O handle.

use super::registry::Registry;
use crate::import::otf2::format::id_space::IdSpace;
use crate::import::otf2::format::layout::DecodedRecord;
use crate::model::Definitions;
use rustc_hash::FxHashMap;

/// No stack of I/O libraries has this many layers. A longer chain of parent handles is a cycle.
const MAX_LAYERS: usize = 16;

#[derive(Clone, Copy)]
pub(crate) struct IoHandle {
    /// An index into `Definitions::files`.
    pub file: u32,
    pub library: Option<u64>,
    /// The global id of the handle of the higher library that has opened this one.
    pub parent: Option<u64>,
}

/// By global id.
pub(crate) type IoHandles = FxHashMap<u64, IoHandle>;

/// Adds the files to `definitions`. A file gets one entry for each I/O library that it is used
/// through, because a library that is built on another records the same bytes again.
pub(crate) fn resolve(registry: &Registry, definitions: &mut Definitions) -> IoHandles {
    let named_libraries = registry
        .in_space(IdSpace::IoParadigm)
        .filter(|(_, library)| !registry.name(library).is_empty());
    let has_several_libraries = named_libraries.count() > 1;

    let mut by_name = FxHashMap::default();
    let mut by_handle = IoHandles::default();
    for (id, handle) in registry.in_space(IdSpace::IoHandle) {
        let mut name = match file_name(registry, &handle) {
            Some(name) => name,
            None => registry.name_or(&handle, || format!("Handle {id}")),
        };
        let library = registry.text(&handle, "io_paradigm");
        if has_several_libraries && !library.is_empty() {
            name = format!("{name} ({library})");
        }
        let file = *by_name.entry(name.clone()).or_insert_with(|| {
            definitions.files.push(name);
            definitions.files.len() as u32 - 1
        });
        let library = handle.number("io_paradigm");
        by_handle.insert(id, IoHandle { file, library, parent: handle.number("parent") });
    }
    by_handle
}

/// Returns the name of a handle's file, or else of the file of its nearest parent that has one.
fn file_name(registry: &Registry, handle: &DecodedRecord) -> Option<String> {
    let layers =
        std::iter::successors(Some(handle.clone()), |layer| registry.follow(layer, "parent"));
    layers.take(MAX_LAYERS).map(|layer| registry.text(&layer, "file")).find(|name| !name.is_empty())
}
