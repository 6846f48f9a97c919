//! The bytes of an archive: its files, their chunks and records, and the fields of each record.

pub(super) mod anchor;
pub(super) mod chunks;
pub(super) mod cursor;
pub(super) mod definition_layouts;
mod enums;
pub(super) mod event_ids;
pub(super) mod event_layouts;
pub(super) mod framing;
pub(super) mod id_space;
pub(super) mod layout;
pub(super) mod location_files;
pub(super) mod lookahead;
pub(super) mod paths;
mod pieces;
mod sion;
pub(super) mod timestamps;
pub(super) mod value;
