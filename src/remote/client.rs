//! Carries a session's requests through `ssh`. Threads do the waiting, so no caller ever does.

use super::address::Address;
use super::checks::Checker;
use super::wire::{Order, RELEASE, invalid, pack, read_greeting, unpack};
use crate::engine::{Carrier, Mailbox, Options, Request, RequestId, Ticket, Update};
use crate::model::{Error, Result};
use crossbeam_channel::Sender;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;
use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A link that has gone silent is given up after three of these.
const KEEP_ALIVE: &str = "ServerAliveInterval=15";
/// How long `ssh` gets to end by itself and to say why.
const LAST_WORDS: Duration = Duration::from_secs(2);
const LAST_WORDS_BYTES: usize = 600;
/// The status with which `ssh` itself fails.
const SSH_FAILED: i32 = 255;

#[cfg(windows)]
const NO_CONSOLE: u32 = 0x0800_0000;

/// The open requests, or why there will be no more answers.
type Open = Result<FxHashMap<RequestId, (Request, Ticket)>>;

struct Link {
    address: Address,
    command: String,
    ssh: Mutex<Child>,
    open: Mutex<Open>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) struct Client {
    link: Arc<Link>,
    orders: Sender<Order>,
}

/// The end of what comes through a pipe.
fn tail(mut from: impl Read) -> String {
    let (mut kept, mut piece) = (VecDeque::new(), [0; 4096]);
    while let Ok(count @ 1..) = from.read(&mut piece) {
        kept.extend(&piece[..count]);
        kept.drain(..kept.len().saturating_sub(LAST_WORDS_BYTES));
    }
    let text = String::from_utf8_lossy(kept.make_contiguous()).into_owned();
    Vec::from_iter(text.split_whitespace()).join(" ").trim_end_matches('.').into()
}

impl Link {
    fn take(&self, id: RequestId) -> Option<(Request, Ticket)> {
        lock(&self.open).as_mut().ok()?.remove(&id)
    }

    fn ticket(&self, id: RequestId) -> Option<Ticket> {
        lock(&self.open).as_ref().ok()?.get(&id).map(|(_, ticket)| ticket.clone())
    }

    /// Says where it is, and leaves out what only helps on this machine.
    fn localised(&self, error: Error) -> Error {
        let (address, host) = (&self.address, &self.address.host);
        match error {
            Error::SeveralTraces { folder, traces } => Error::SeveralTraces {
                folder: address.locate(&folder),
                traces: traces.iter().map(|trace| address.locate(trace)).collect(),
            },
            Error::Cache { .. } => Error::unusable(
                format!("On {host}: {error}"),
                "Add --cache-dir DIR to the remote command.",
            ),
            Error::Unusable { cause, advice } => {
                Error::Unusable { cause: format!("On {host}: {cause}"), advice }
            }
            other => other,
        }
    }

    fn listen(
        &self,
        from: &mut impl Read,
        mailbox: &Mailbox,
    ) -> io::Result<std::convert::Infallible> {
        let mut checker = Checker::default();
        loop {
            match checker.decode(&unpack(from)?)? {
                Update::Progress(id, share) => {
                    self.ticket(id).iter().for_each(|ticket| ticket.progress(share))
                }
                Update::Page(id, table) => _ = self.ticket(id).map(|ticket| ticket.page(table)),
                Update::Reply(id, reply) => {
                    let Some((request, ticket)) = self.take(id) else { continue };
                    if reply.as_ref().is_ok_and(|reply| !checker.answers(&request, reply)) {
                        let cause = invalid("an answer does not fit its question");
                        ticket.reply(Err(self.disconnected(&cause)));
                        return Err(cause);
                    }
                    ticket.reply(reply.map_err(|error| self.localised(error)));
                }
                Update::Opened(mut outline, status) => {
                    [outline.path, outline.index_folder] = [&outline.path, &outline.index_folder]
                        .map(|path| self.address.locate(path));
                    mailbox.send(Update::Opened(outline, status));
                }
                Update::Failed(error) => mailbox.send(Update::Failed(self.localised(error))),
                update => mailbox.send(update),
            }
        }
    }

    fn disconnected(&self, cause: impl ToString) -> Error {
        Error::Disconnected { host: self.address.host.clone(), cause: cause.to_string() }
    }

    /// Returns why the link has ended. `last_words` waits a little for those of `ssh`.
    fn run(&self, from: ChildStdout, mailbox: &Mailbox, last_words: impl Fn() -> String) -> Error {
        let (host, command, from) = (&self.address.host, &self.command, &mut BufReader::new(from));
        let said = || {
            Some(last_words())
                .filter(|words| !words.is_empty())
                .unwrap_or("it gives no reason".into())
        };
        match read_greeting(from) {
            Ok(release) if release != RELEASE => Error::unusable(
                format!("{host} has ranklane {release}, and this is {RELEASE}."),
                "Install the same release on both.",
            ),
            Ok(_) => match self.listen(from, mailbox) {
                Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => self.disconnected(said()),
                Err(cause) => self.disconnected(cause),
            },
            Err(_) => {
                let (said, mut ssh) = (said(), lock(&self.ssh));
                let ended = (0..50)
                    .find_map(|_| (std::thread::sleep(LAST_WORDS / 100), ssh.try_wait().ok()?).1);
                match ended.and_then(|status| status.code()) {
                    Some(SSH_FAILED) => Error::unusable(
                        format!("ssh cannot reach {host}: {said}."),
                        format!("Check that `ssh {host}` works in a terminal."),
                    ),
                    _ => Error::unusable(
                        format!("`{command} serve` does not start on {host}: {said}."),
                        format!(
                            "Install ranklane {} there, or say how to start it with --remote-command or in File > Open remote.",
                            env!("CARGO_PKG_VERSION")
                        ),
                    ),
                }
            }
        }
    }

    fn end(&self, error: Error, mailbox: &Mailbox) {
        let open = std::mem::replace(&mut *lock(&self.open), Err(error.clone()));
        open.into_iter().flatten().for_each(|(_, (_, ticket))| ticket.reply(Err(error.clone())));
        mailbox.send(Update::Failed(error));
        self.stop_ssh();
    }

    fn stop_ssh(&self) {
        let mut ssh = lock(&self.ssh);
        ssh.kill().and_then(|()| ssh.wait()).ok();
    }
}

impl Client {
    pub fn connect(address: Address, options: &Options, mailbox: Arc<Mailbox>) -> Result<Client> {
        let command = options.remote_commands.of(&address.host).to_owned();
        let mut ssh = Command::new("ssh");
        // The path travels as a message. The remote shell sees only the user's own command.
        ssh.args([
            "-T",
            "-x",
            "-o",
            KEEP_ALIVE,
            "--",
            &address.destination()?,
            &format!("{command} serve"),
        ]);
        #[cfg(windows)]
        std::os::windows::process::CommandExt::creation_flags(
            &mut ssh,
            if options.is_interactive { NO_CONSOLE } else { 0 },
        );
        let no_ssh = |cause: &dyn std::fmt::Display| {
            Error::unusable(format!("ssh cannot be started: {cause}."), "Install OpenSSH's client.")
        };
        let mut ssh = ssh
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|cause| no_ssh(&cause.kind()))?;
        let (Some(mut to), Some(from), Some(errors)) =
            (ssh.stdin.take(), ssh.stdout.take(), ssh.stderr.take())
        else {
            return Err(no_ssh(&"it has no pipes"));
        };
        let ((orders, outgoing), (say, said)) =
            (crossbeam_channel::unbounded::<Order>(), crossbeam_channel::bounded(1));
        let open = Order::Open {
            path: address.path.clone(),
            repairs_clocks: options.repairs_clocks,
            is_graph: options.is_graph,
        };
        let link = Arc::new(Link {
            address,
            command,
            ssh: ssh.into(),
            open: Ok(FxHashMap::default()).into(),
        });
        std::thread::spawn(move || {
            [open].into_iter().chain(outgoing).try_for_each(|order| to.write_all(&pack(&order)?))
        });
        std::thread::spawn(move || say.send(tail(errors)));
        let listener = link.clone();
        std::thread::spawn(move || {
            listener.end(
                listener.run(from, &mailbox, || said.recv_timeout(LAST_WORDS).unwrap_or_default()),
                &mailbox,
            )
        });
        Ok(Client { link, orders })
    }
}

impl Carrier for Client {
    fn start(&self, request: Request, ticket: Ticket) {
        match &mut *lock(&self.link.open) {
            Ok(open) => {
                self.orders.send(Order::Ask(ticket.id, request.clone().into())).ok();
                open.insert(ticket.id, (request, ticket));
            }
            Err(error) => ticket.reply(Err(error.clone())),
        }
    }

    fn cancel(&self, id: RequestId) {
        if let Some((_, ticket)) = self.link.take(id) {
            self.orders.send(Order::Cancel(id)).ok();
            ticket.reply(Err(Error::Cancelled));
        }
    }

    fn cancel_loading(&self) {
        self.orders.send(Order::CancelLoading).ok();
    }
}

impl Drop for Client {
    /// The server sees its input end, and tidies up.
    fn drop(&mut self) {
        self.link.stop_ssh();
    }
}
