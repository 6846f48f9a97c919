//! Small files that hold one value, with a version and a checksum.
//!
//! Layout: `MAGIC`, the value in postcard's encoding, and the CRC-32 of that (little-endian).

use flate2::CrcWriter;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::{fs, io};

/// Raise the number with any change to what is stored, or to how a trace is read.
pub(in crate::store) const MAGIC: &[u8] =
    concat!("ranklane index 14, release ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

pub(in crate::store) fn write_checked(file: &Path, value: &impl Serialize) -> io::Result<()> {
    let mut out = fs::File::create(file)?;
    out.write_all(MAGIC)?;
    // The value can have a hundred megabytes of names, so it is not encoded in memory first.
    let mut body = BufWriter::new(CrcWriter::new(&out));
    postcard::to_io(value, &mut body).map_err(io::Error::other)?;
    let checksum = body.into_inner().map_err(|failure| failure.into_error())?.crc().sum();
    out.write_all(&checksum.to_le_bytes())
}

/// Reads the value. A wrong version, checksum or encoding gives an error of kind `InvalidData`.
pub(in crate::store) fn read_checked<T: DeserializeOwned>(file: &Path) -> io::Result<T> {
    let bytes = fs::read(file)?;
    decode(&bytes).ok_or(io::ErrorKind::InvalidData.into())
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (body, checksum) = bytes.strip_prefix(MAGIC)?.split_last_chunk()?;
    if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
        return None;
    }
    postcard::from_bytes(body).ok()
}
