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
