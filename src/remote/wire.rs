//! The bytes between the two programs.
//!
//! The server first writes one line of greeting. After it, each message is a frame: a little-endian
//! length of four bytes, and then that many bytes of deflated postcard.

use crate::analysis::Table;
use crate::engine::{Reply, Request, RequestId, Update};
use crate::model::Result;
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, ErrorKind, Read, Write};

pub(super) const GREETING: &str = "ranklane serves ";
/// The client and the server must agree on this text. Raise the protocol's number with any change to what travels.
pub(super) const RELEASE: &str = concat!(env!("CARGO_PKG_VERSION"), ", protocol 3");

/// The largest message is the definitions of a trace.
const MAX_MESSAGE_BYTES: u64 = 256 << 20;
/// A login script may print this much before the greeting.
const MAX_BYTES_BEFORE_GREETING: u64 = 1 << 20;
/// The other side's release is shown in an error message, so its length is limited.
const MAX_RELEASE_BYTES: usize = 80;
const LENGTH_BYTES: usize = size_of::<u32>();
/// Tiles are sent while the user zooms, so speed counts for more than size.
const COMPRESSION: Compression = Compression::new(2);

#[derive(Serialize, Deserialize)]
pub(super) enum ClientMessage {
    /// It must come first, and only once.
    Open {
        path: String,
        repairs_clocks: bool,
        is_graph: bool,
    },
    Ask(RequestId, Request),
    Cancel(RequestId),
    CancelLoading,
}

#[derive(Serialize, Deserialize)]
pub(super) enum ServerMessage {
    Update(Box<Update>),
    Progress(RequestId, f32),
    Page(RequestId, Table),
    Reply(RequestId, Result<Reply>),
}

pub(super) fn invalid_data(cause: impl ToString) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, cause.to_string())
}

/// Skips to the greeting, and returns the release that it names.
pub(super) fn read_greeting(from: &mut impl BufRead) -> io::Result<String> {
    for line in from.take(MAX_BYTES_BEFORE_GREETING).split(b'\n') {
        if let Some(release) = line?.strip_prefix(GREETING.as_bytes()) {
            let length = release.len().min(MAX_RELEASE_BYTES);
            return Ok(String::from_utf8_lossy(&release[..length]).into());
        }
    }
    Err(ErrorKind::UnexpectedEof.into())
}

pub(super) fn encode_frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let encoded = postcard::to_stdvec(message).map_err(invalid_data)?;
    if encoded.len() as u64 > MAX_MESSAGE_BYTES {
        return Err(invalid_data("a message is too large to send"));
    }
    // The frame starts with room for the length, which is known only afterwards.
    let mut deflater = DeflateEncoder::new(vec![0; LENGTH_BYTES], COMPRESSION);
    deflater.write_all(&encoded)?;
    let mut frame = deflater.finish()?;
    let length = (frame.len() - LENGTH_BYTES) as u32;
    frame[..LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
    Ok(frame)
}

/// Reads one frame, and returns its inflated bytes. Memory is taken only as bytes arrive, so a
/// false length costs none.
pub(super) fn read_frame(from: &mut impl Read) -> io::Result<Vec<u8>> {
    let bad_frame = || invalid_data("a message is too large, or not whole");
    let mut length = [0; LENGTH_BYTES];
    from.read_exact(&mut length)?;
    let length = u64::from(u32::from_le_bytes(length));
    if length > MAX_MESSAGE_BYTES {
        return Err(bad_frame());
    }
    let mut deflated = from.take(length);
    let mut inflated = Vec::new();
    DeflateDecoder::new(&mut deflated).take(MAX_MESSAGE_BYTES + 1).read_to_end(&mut inflated)?;
    let has_unread_bytes = deflated.limit() > 0;
    if has_unread_bytes || inflated.len() as u64 > MAX_MESSAGE_BYTES {
        return Err(bad_frame());
    }
    Ok(inflated)
}
