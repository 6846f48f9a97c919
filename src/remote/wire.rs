//! The bytes between the two programs.
//!
//! The server first writes one line of greeting. After it, each message is a little-endian length of
//! four bytes, and that much of deflated postcard.

use crate::engine::{Request, RequestId};
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, ErrorKind, Read, Write};

pub(super) const GREETING: &str = "ranklane serves ";
/// Raise the protocol's number with any change to what travels.
pub(super) const RELEASE: &str = concat!(env!("CARGO_PKG_VERSION"), ", protocol 1");
/// The largest message is the definitions of a trace.
const MOST_BYTES: u64 = 256 << 20;
/// What a login script may print before the greeting.
const MOST_NOISE: u64 = 1 << 20;

#[derive(Serialize, Deserialize)]
pub(super) enum Order {
    Open { path: String, repairs_clocks: bool, is_graph: bool },
    Ask(RequestId, Box<Request>),
    Cancel(RequestId),
    CancelLoading,
}

pub(super) fn invalid(cause: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.to_string())
}

/// The release that the other side names.
pub(super) fn read_greeting(from: &mut impl BufRead) -> io::Result<String> {
    for line in from.take(MOST_NOISE).split(b'\n') {
        if let Some(release) = line?.strip_prefix(GREETING.as_bytes()) {
            return Ok(String::from_utf8_lossy(&release[..release.len().min(80)]).into());
        }
    }
    Err(ErrorKind::UnexpectedEof.into())
}

pub(super) fn pack(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let plain = postcard::to_stdvec(message).map_err(invalid)?;
    if plain.len() as u64 > MOST_BYTES {
        return Err(invalid("a message is too large to send"));
    }
    let mut deflater = flate2::write::DeflateEncoder::new(vec![0; 4], flate2::Compression::new(2));
    deflater.write_all(&plain)?;
    let mut frame = deflater.finish()?;
    let length = (frame.len() - 4) as u32;
    frame[..4].copy_from_slice(&length.to_le_bytes());
    Ok(frame)
}

/// One message, still to be decoded. Memory is taken only as bytes arrive.
pub(super) fn unpack(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let (mut length, mut plain) = ([0; 4], Vec::new());
    from.read_exact(&mut length)?;
    let mut frame = from.take(u32::from_le_bytes(length).into());
    if frame.limit() <= MOST_BYTES {
        flate2::read::DeflateDecoder::new(&mut frame)
            .take(MOST_BYTES + 1)
            .read_to_end(&mut plain)?;
    }
    match (frame.limit(), plain.len() as u64) {
        (0, ..=MOST_BYTES) => Ok(plain),
        _ => Err(invalid("a message is too large, or not whole")),
    }
}
