//! The bytes between the two programs.
//!
//! The client first writes the line `PROBE`, and the server a line of greeting. After that, each
//! message is a frame: deflated postcard, as one line of Base64. Lines of text pass through
//! launchers such as `srun`, which hold output back until a line ends.

use crate::analysis::Table;
use crate::engine::{Reply, Request, RequestId, Update};
use crate::model::{Change, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::DeflateDecoder;
use flate2::write::DeflateEncoder;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, ErrorKind, Read, Write};

pub(super) const GREETING: &str = "ranklane serves ";
/// The client and the server must agree on this text. Raise the protocol's number with any change
/// to what travels.
pub(super) const RELEASE: &str = concat!(env!("CARGO_PKG_VERSION"), ", protocol 9");
/// A login script that reads a line takes this one, and no message. It is no Base64.
pub(super) const PROBE: &str = "(ranklane)\n";

/// The largest message is the definitions of a trace.
const MAX_MESSAGE_BYTES: u64 = 256 << 20;
/// A login script may print this much before the greeting.
const MAX_BYTES_BEFORE_GREETING: u64 = 1 << 20;
/// The other side's release is shown in an error message, so its length is limited.
const MAX_RELEASE_CHARS: usize = 80;
/// Tiles are sent while the user zooms, so speed counts for more than size.
const COMPRESSION: Compression = Compression::new(2);

#[derive(Serialize, Deserialize)]
pub(super) enum ClientMessage {
    /// It must come first, and only once.
    Open {
        path: String,
        repairs_clocks: bool,
        communication_kernels: Vec<String>,
        level_counters: Vec<String>,
        is_graph: bool,
        changes: Vec<Change>,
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

pub(super) struct Greeting {
    /// What a launcher has put before it, such as the number of its task.
    pub label: String,
    pub release: String,
}

/// Skips to the greeting.
pub(super) fn read_greeting(from: &mut impl BufRead) -> io::Result<Greeting> {
    let shortened = |text: &str| text.trim().chars().take(MAX_RELEASE_CHARS).collect();
    for line in from.take(MAX_BYTES_BEFORE_GREETING).split(b'\n') {
        if let Some((label, release)) = String::from_utf8_lossy(&line?).split_once(GREETING) {
            return Ok(Greeting { label: shortened(label), release: shortened(release) });
        }
    }
    Err(ErrorKind::UnexpectedEof.into())
}

pub(super) fn encode_frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let encoded = postcard::to_stdvec(message).map_err(invalid_data)?;
    if encoded.len() as u64 > MAX_MESSAGE_BYTES {
        return Err(invalid_data("a message is too large to send"));
    }
    let mut deflater = DeflateEncoder::new(Vec::new(), COMPRESSION);
    deflater.write_all(&encoded)?;
    let mut frame = BASE64_STANDARD.encode(deflater.finish()?).into_bytes();
    frame.push(b'\n');
    Ok(frame)
}

/// Reads one frame, and returns its inflated bytes.
pub(super) fn read_frame(from: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let line = loop {
        let line = read_line(from)?;
        if !line.trim_ascii().is_empty() {
            break line;
        }
    };
    if line.starts_with(GREETING.as_bytes()) {
        return Err(invalid_data("the command starts several tasks; ask for one, as in srun -n1"));
    }
    let bad_frame = || invalid_data("a message is too large, or not whole");
    let deflated = BASE64_STANDARD.decode(line.trim_ascii()).map_err(|_| bad_frame())?;
    let mut inflated = Vec::new();
    let mut inflater = DeflateDecoder::new(deflated.as_slice()).take(MAX_MESSAGE_BYTES + 1);
    inflater.read_to_end(&mut inflated).map_err(|_| bad_frame())?;
    if inflated.len() as u64 > MAX_MESSAGE_BYTES {
        return Err(bad_frame());
    }
    Ok(inflated)
}

fn read_line(from: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let max_bytes = 2 * MAX_MESSAGE_BYTES;
    let mut line = Vec::new();
    from.take(max_bytes).read_until(b'\n', &mut line)?;
    if line.len() as u64 == max_bytes {
        return Err(invalid_data("a message is too large"));
    }
    if line.last() != Some(&b'\n') {
        return Err(ErrorKind::UnexpectedEof.into());
    }
    Ok(line)
}
