//! Reads the anchor file, which gives the writer's version and the sizes of chunks.
//!
//! | Offset | Field                                                          |
//! |--------|----------------------------------------------------------------|
//! | 0      | 0x03, and the byte-order mark                                  |
//! | 2      | `OTF2` and a NUL                                               |
//! | 7      | the anchor version and the trace format, a byte each           |
//! | 9      | the library's major, minor and bugfix version, a byte each     |
//! | 12     | the chunk sizes of event and of definition files, 8 bytes each |
//! | 28     | the substrate and the compression, a byte each                 |
//! | 30     | the numbers of locations and of definitions, 8 bytes each      |
//! | 46     | the machine's name and the creator, as strings                 |

use super::cursor::{ByteOrder, Cursor, ReadIntegers};
use crate::model::{Error, Result};
use std::fs::File;
use std::io::{self, Read};
use std::ops::RangeInclusive;
use std::path::Path;

const MAGIC: &[u8] = b"OTF2\0";
const MAGIC_OFFSET: usize = 2;
/// Enough bytes to hold the magic.
const DETECTION_BYTES: u64 = 8;
const MAX_ANCHOR_BYTES: u64 = 1 << 20;
const VALID_CHUNK_BYTES: RangeInclusive<u64> = (256 << 10)..=(16 << 20);

const SUBSTRATE_SION: u8 = 2;
const SUBSTRATE_NONE: u8 = 3;
const COMPRESSION_ZLIB: u8 = 2;

const COPY_AGAIN: &str = "Copy the trace again, or record it again.";

/// The version of the OTF2 library that wrote an archive.
#[derive(PartialEq, Eq)]
struct Version {
    major: u8,
    minor: u8,
}

pub(crate) struct Anchor {
    version: Version,
    pub event_chunk_bytes: u64,
    /// The chunk size of the marker file too.
    pub definition_chunk_bytes: u64,
    /// Whether the files of the locations are in SION containers.
    pub has_containers: bool,
    /// The tool that wrote the archive.
    pub creator: String,
}

impl Anchor {
    /// Reads an anchor file. Fails if it is damaged, or describes an archive that cannot be read.
    pub fn read(path: &Path) -> Result<Anchor> {
        let bytes =
            read_prefix(path, MAX_ANCHOR_BYTES).map_err(|cause| Error::unreadable(path, cause))?;
        if bytes.is_empty() {
            return refuse(path, "is empty, as after a killed run or a full disk", COPY_AGAIN);
        }
        let Some(mut cursor) = cursor_after_magic(&bytes) else {
            return refuse(path, "is no OTF2 anchor: it does not start like one", COPY_AGAIN);
        };

        let _anchor_version = cursor.u8();
        let _trace_format = cursor.u8();
        let version = Version { major: cursor.u8(), minor: cursor.u8() };
        let _bugfix_version = cursor.u8();
        let event_chunk_bytes = cursor.u64();
        let definition_chunk_bytes = cursor.u64();
        let substrate = cursor.u8();
        let compression = cursor.u8();
        if !cursor.is_valid() {
            return refuse(path, "is cut short", COPY_AGAIN);
        }
        if substrate == SUBSTRATE_NONE {
            return refuse(
                path,
                "was written without event files (substrate NONE)",
                "Record the trace with the POSIX substrate.",
            );
        }
        if compression == COMPRESSION_ZLIB {
            return refuse(
                path,
                "claims zlib compression, which OTF2 does not implement",
                "Record the trace without compression.",
            );
        }
        if !VALID_CHUNK_BYTES.contains(&event_chunk_bytes)
            || !VALID_CHUNK_BYTES.contains(&definition_chunk_bytes)
        {
            return refuse(path, "is damaged: its chunk sizes are impossible", COPY_AGAIN);
        }

        let _location_count = cursor.u64();
        let _definition_count = cursor.u64();
        let _machine_name = cursor.string();
        let creator = cursor.string().split_whitespace().collect::<Vec<_>>().join(" ");
        let has_containers = substrate == SUBSTRATE_SION;
        Ok(Anchor { version, event_chunk_bytes, definition_chunk_bytes, has_containers, creator })
    }

    /// Returns whether the records of sampling have the experimental layout of OTF2 1.5, which
    /// nothing converts.
    pub fn has_experimental_sampling(&self) -> bool {
        self.version == Version { major: 1, minor: 5 }
    }
}

/// Returns whether a file starts like an anchor file, whatever its name.
pub(crate) fn is_anchor(path: &Path) -> bool {
    read_prefix(path, DETECTION_BYTES).is_ok_and(|bytes| cursor_after_magic(&bytes).is_some())
}

fn read_prefix(path: &Path, max_bytes: u64) -> io::Result<Vec<u8>> {
    // Opening a pipe would wait for a writer.
    if !path.is_file() {
        return Err(io::Error::other("it is no regular file"));
    }
    let mut prefix = Vec::new();
    File::open(path)?.take(max_bytes).read_to_end(&mut prefix)?;
    Ok(prefix)
}

fn cursor_after_magic(bytes: &[u8]) -> Option<Cursor<'_>> {
    let byte_order = ByteOrder::from_header(bytes)?;
    let fields = bytes[MAGIC_OFFSET..].strip_prefix(MAGIC)?;
    Some(Cursor::new(fields, byte_order))
}

fn refuse<T>(path: &Path, problem: &str, advice: &str) -> Result<T> {
    Err(Error::unusable(format!("{} {problem}.", path.display()), advice))
}
