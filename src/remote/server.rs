//! `ranklane serve`: a local session behind standard input and output.

use super::wire::{GREETING, Order, RELEASE, invalid, pack, unpack};
use crate::engine::{Options, RequestId, Session, Update};
use crate::model::Error;
use rustc_hash::FxHashMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;

enum Event {
    Order(io::Result<Order>),
    News,
}

/// No shell sees the path, so `~` is ours to expand. An empty path is the folder that we start in.
fn expanded(path: &str) -> PathBuf {
    match path
        .strip_prefix('~')
        .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        .zip(std::env::home_dir())
    {
        Some((rest, home)) => home.join(rest.trim_start_matches('/')),
        None if path.is_empty() => ".".into(),
        None => path.into(),
    }
}

fn read_order(from: &mut impl Read) -> io::Result<Order> {
    postcard::from_bytes(&unpack(from)?).map_err(invalid)
}

/// Serves one trace until the other side hangs up.
pub(crate) fn serve(
    options: &Options,
    mut from: impl Read + Send + 'static,
    to: &mut impl Write,
) -> io::Result<()> {
    write!(to, "\n{GREETING}{RELEASE}\n").and_then(|()| to.flush())?;
    let Order::Open { path, repairs_clocks, is_graph } = read_order(&mut from)? else {
        return Err(invalid("the first message opens no trace"));
    };
    let (sender, events) = crossbeam_channel::unbounded();
    let news = sender.clone();
    let options = Options { repairs_clocks, is_graph, is_interactive: true, ..options.clone() };
    let mut session =
        Session::open(&expanded(&path), &options, Box::new(move |_| _ = news.send(Event::News)))
            .map_err(io::Error::other)?;
    std::thread::spawn(move || {
        let mut is_open = true;
        while is_open {
            let order = read_order(&mut from);
            is_open = order.is_ok() & sender.send(Event::Order(order)).is_ok();
        }
    });
    // The other side's id of each of our requests.
    let mut theirs = FxHashMap::<RequestId, RequestId>::default();
    for event in events {
        match event {
            Event::Order(Ok(Order::Ask(id, request))) => {
                _ = theirs.insert(session.request(*request), id)
            }
            Event::Order(Ok(Order::Cancel(id))) => {
                theirs.extract_if(|_, other| *other == id).for_each(|(own, _)| session.cancel(own))
            }
            Event::Order(Ok(Order::CancelLoading)) => session.cancel_loading(),
            Event::Order(Ok(Order::Open { .. })) => return Err(invalid("a trace is open already")),
            Event::Order(Err(cause)) if cause.kind() == io::ErrorKind::UnexpectedEof => break,
            Event::Order(Err(cause)) => return Err(cause),
            // One at a time, so that a cancellation is seen between the pages of a long table.
            Event::News => {
                let Some(mut update) = session.poll() else { continue };
                let is_last = matches!(update, Update::Reply(..));
                if let Update::Progress(id, _) | Update::Page(id, _) | Update::Reply(id, _) =
                    &mut update
                {
                    let Some(other) =
                        (if is_last { theirs.remove(id) } else { theirs.get(id).copied() })
                    else {
                        continue;
                    };
                    *id = other;
                }
                let frame = pack(&update).or_else(|cause| {
                    let error = Error::unusable(
                        format!("The answer cannot be sent: {cause}."),
                        "Choose a smaller part.",
                    );
                    pack(&if let Update::Reply(id, _) = update {
                        Update::Reply(id, Err(error))
                    } else {
                        Update::Failed(error)
                    })
                });
                to.write_all(&frame?).and_then(|()| to.flush())?;
            }
        }
    }
    Ok(())
}
