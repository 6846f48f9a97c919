//! The OTF2 reader, for archives of library versions 1.0 to 3.2.
//!
//! From the lowest up:
//!
//! - `format`: files, chunks, records and their fields.
//! - `definitions`: global and local definitions, resolved to those of the model.
//! - `pairing`: finds the calls that do not nest.
//! - `archive`: an open archive, which the rest reads from.
//! - `time_range`, `markers`: what is read besides the definitions when an archive is opened.
//! - `events`: a location's events, for the index.
//! - `listings`: records with all their fields, for a person to read.
//! - `source`: opens an archive, and makes it a `Source`.
//! - `detect`: tells which paths belong to an archive.

mod archive;
mod definitions;
mod detect;
mod events;
mod format;
mod listings;
mod markers;
mod pairing;
mod source;
mod time_range;

#[cfg(test)]
mod tests;

pub(super) use detect::Otf2Format;
