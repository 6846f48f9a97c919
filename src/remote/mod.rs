//! A trace on another machine. `ranklane serve` runs there through the user's own `ssh`, and the
//! messages of a session travel over its standard input and output.

mod address;
mod checks;
mod client;
mod server;
mod wire;

pub(crate) use address::Address;
pub(crate) use server::serve;

use crate::engine::{Options, Session, Wake};
use crate::model::Result;
use std::path::Path;

/// Opens a trace here, or where `host:/path` says.
pub(crate) fn open(path: &Path, options: &Options, wake: Wake) -> Result<Session> {
    match Address::of(path) {
        Some(address) => {
            Session::over(wake, |mailbox| client::Client::connect(address, options, mailbox))
        }
        None => Session::open(path, options, wake),
    }
}

/// Decodes `bytes` as each thing that either side reads.
#[cfg(fuzzing)]
pub(crate) fn fuzz(definitions: std::sync::Arc<crate::model::Definitions>, bytes: &[u8]) {
    wire::read_greeting(&mut { bytes }).ok();
    wire::unpack(&mut { bytes }).ok();
    postcard::from_bytes::<wire::Order>(bytes).ok();
    checks::Checker { definitions: Some(definitions) }.decode(bytes).ok();
}
