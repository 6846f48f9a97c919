//! Small files that hold one value, with a version and a checksum.
//!
//! Layout: `MAGIC`, the CRC-32 of the rest (little-endian), and the value in postcard's encoding.

use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::Write;
use std::path::Path;
use std::{fs, io};

/// Raise the number with any change to what is stored, or to how a trace is read.
pub(in crate::store) const MAGIC: &[u8] =
    concat!("ranklane index 8, release ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();

pub(in crate::store) fn write_checked(file: &Path, value: &impl Serialize) -> io::Result<()> {
    let body = postcard::to_stdvec(value).map_err(io::Error::other)?;
    let checksum = crc32fast::hash(&body).to_le_bytes();
    let mut out = fs::File::create(file)?;
    out.write_all(&[MAGIC, &checksum].concat())?;
    out.write_all(&body)
}

/// Reads the value. A wrong version, checksum or encoding gives an error of kind `InvalidData`.
pub(in crate::store) fn read_checked<T: DeserializeOwned>(file: &Path) -> io::Result<T> {
    let bytes = fs::read(file)?;
    decode(&bytes).ok_or(io::ErrorKind::InvalidData.into())
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Option<T> {
    let (checksum, body) = bytes.strip_prefix(MAGIC)?.split_first_chunk()?;
    if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
        return None;
    }
    postcard::from_bytes(body).ok()
}
