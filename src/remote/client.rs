//! Carries a session's requests through `ssh`. One thread writes and another reads, so no caller
//! ever waits for the network.

use super::address::Address;
use super::ssh::Ssh;
use super::validation::Validator;
use super::wire::{
    ClientMessage, Greeting, PROBE, RELEASE, ServerMessage, encode_frame, invalid_data, read_frame,
    read_greeting,
};
use crate::engine::{Mailbox, Options, Reply, Request, RequestId, Responder, Transport, Update};
use crate::model::{Error, Result};
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use rustc_hash::FxHashMap;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// After this long without a greeting, the user is told what may be wrong. A job can wait in its
/// queue for any time, so there is no giving up.
const PATIENCE: Duration = Duration::from_secs(8);
const MAX_NOTICES: usize = 500;

pub(super) struct SshTransport {
    connection: Arc<Connection>,
    outgoing: Sender<ClientMessage>,
}

/// What the session and the reading thread share.
struct Connection {
    address: Address,
    ssh: Ssh,
    mailbox: Arc<Mailbox>,
    is_logging_in: Arc<AtomicBool>,
    state: Mutex<State>,
}

enum State {
    Connected(FxHashMap<RequestId, OpenRequest>),
    /// Every further request gets this error.
    Ended(Error),
}

/// A request that has no reply yet. It is kept so that the reply can be checked against it.
struct OpenRequest {
    request: Request,
    responder: Responder,
}

impl SshTransport {
    pub fn connect(address: Address, options: &Options, mailbox: Arc<Mailbox>) -> Result<Self> {
        let is_logging_in = Arc::new(AtomicBool::new(true));
        let on_line = login_notices(mailbox.clone(), is_logging_in.clone());
        let (ssh, pipes) = Ssh::start(&address, options, on_line)?;
        let (outgoing, to_send) = crossbeam_channel::unbounded();
        let open = ClientMessage::Open {
            path: address.path.clone(),
            repairs_clocks: options.repairs_clocks,
            communication_kernels: options.communication_kernels.clone(),
            level_counters: options.level_counters.clone(),
            is_graph: options.is_graph,
            changes: options.changes.clone(),
        };
        outgoing.send(open).ok();

        let state = Mutex::new(State::Connected(FxHashMap::default()));
        let connection = Arc::new(Connection { address, ssh, mailbox, is_logging_in, state });
        let (report_greeting, greeting) = crossbeam_channel::bounded(1);
        let for_writer = connection.clone();
        // If writing fails, the reading thread sees the connection end too, and reports it.
        std::thread::spawn(move || for_writer.write_messages(greeting, to_send, pipes.to_server));
        let for_reader = connection.clone();
        std::thread::spawn(move || {
            let error = for_reader.read_until_error(pipes.from_server, report_greeting);
            for_reader.end(error);
        });
        Ok(SshTransport { connection, outgoing })
    }
}

/// Returns a function that passes what ssh says on to the user, until the login is over.
fn login_notices(mailbox: Arc<Mailbox>, is_logging_in: Arc<AtomicBool>) -> impl FnMut(&str) {
    let mut count = 0;
    move |line| {
        if is_logging_in.load(Relaxed) && !line.is_empty() && count < MAX_NOTICES {
            count += 1;
            mailbox.send(Update::Notice(line.into()));
        }
    }
}

impl Transport for SshTransport {
    fn start(&self, request: Request, responder: Responder) {
        match &mut *self.connection.state() {
            State::Connected(open_requests) => {
                self.outgoing.send(ClientMessage::Ask(responder.id, request.clone())).ok();
                open_requests.insert(responder.id, OpenRequest { request, responder });
            }
            State::Ended(error) => responder.reply(Err(error.clone())),
        }
    }

    fn cancel(&self, id: RequestId) {
        if let Some(open) = self.connection.take_request(id) {
            self.outgoing.send(ClientMessage::Cancel(id)).ok();
            open.responder.reply(Err(Error::Cancelled));
        }
    }

    fn cancel_loading(&self) {
        self.outgoing.send(ClientMessage::CancelLoading).ok();
    }
}

impl Drop for SshTransport {
    fn drop(&mut self) {
        self.connection.ssh.stop();
    }
}

impl Connection {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns `None` if the request has been cancelled.
    fn take_request(&self, id: RequestId) -> Option<OpenRequest> {
        match &mut *self.state() {
            State::Connected(open_requests) => open_requests.remove(&id),
            State::Ended(_) => None,
        }
    }

    /// Returns a clone, so that the lock is not held while a page waits for a slow reader.
    fn responder(&self, id: RequestId) -> Option<Responder> {
        match &*self.state() {
            State::Connected(open_requests) => Some(open_requests.get(&id)?.responder.clone()),
            State::Ended(_) => None,
        }
    }

    /// No message is written before the greeting, because a login script could take it.
    fn write_messages(
        &self,
        greeting: Receiver<()>,
        messages: Receiver<ClientMessage>,
        mut to_server: impl Write,
    ) -> io::Result<()> {
        to_server.write_all(PROBE.as_bytes())?;
        let mut greeted = greeting.recv_timeout(PATIENCE);
        if greeted == Err(RecvTimeoutError::Timeout) {
            self.mailbox.send(Update::Notice(self.ssh.silence_notice()));
            greeted = greeting.recv().map_err(RecvTimeoutError::from);
        }
        if greeted.is_ok() {
            for message in messages {
                to_server.write_all(&encode_frame(&message)?)?;
            }
        }
        Ok(())
    }

    /// Passes the server's messages on, and returns why the connection has ended.
    fn read_until_error(&self, from_server: impl Read, report_greeting: Sender<()>) -> Error {
        let mut from_server = BufReader::new(from_server);
        let Ok(Greeting { label, release }) = read_greeting(&mut from_server) else {
            return self.ssh.start_up_error();
        };
        if !label.is_empty() {
            return Error::unusable(
                format!("The command on {} labels its lines, with '{label}'.", self.address.host),
                "Start it without labels: no -l, --label or --tag-output, and no SLURM_LABELIO.",
            );
        }
        if release != RELEASE {
            return Error::unusable(
                format!("{} has ranklane {release}, and this is {RELEASE}.", self.address.host),
                "Install the same release on both.",
            );
        }
        report_greeting.send(()).ok();
        let mut validator = Validator::default();
        loop {
            match self.read_message(&mut from_server, &mut validator) {
                Ok(()) => self.is_logging_in.store(false, Relaxed),
                Err(cause) if cause.kind() == ErrorKind::UnexpectedEof => {
                    return self.disconnected(self.ssh.last_message());
                }
                Err(cause) => return self.disconnected(cause),
            }
        }
    }

    fn read_message(
        &self,
        from_server: &mut impl BufRead,
        validator: &mut Validator,
    ) -> io::Result<()> {
        match validator.decode(&read_frame(from_server)?)? {
            ServerMessage::Update(update) => self.mailbox.send(self.update_with_host(*update)),
            ServerMessage::Progress(id, share) => {
                if let Some(responder) = self.responder(id) {
                    responder.progress(share);
                }
            }
            ServerMessage::Page(id, table) => {
                if let Some(responder) = self.responder(id) {
                    // It fails only if the report has been cancelled, and the server hears of that.
                    responder.page(table).ok();
                }
            }
            ServerMessage::Reply(id, reply) => self.pass_reply_on(id, reply, validator)?,
        }
        Ok(())
    }

    fn pass_reply_on(
        &self,
        id: RequestId,
        reply: Result<Reply>,
        validator: &Validator,
    ) -> io::Result<()> {
        let Some(OpenRequest { request, responder }) = self.take_request(id) else {
            return Ok(());
        };
        if let Ok(reply) = &reply
            && !validator.is_valid_reply(&request, reply)
        {
            let cause = invalid_data("an answer does not fit its question");
            responder.reply(Err(self.disconnected(&cause)));
            return Err(cause);
        }
        responder.reply(reply.map_err(|error| self.error_with_host(error)));
        Ok(())
    }

    /// Fails every open request, and tells the session.
    fn end(&self, error: Error) {
        let state = std::mem::replace(&mut *self.state(), State::Ended(error.clone()));
        if let State::Connected(open_requests) = state {
            for open in open_requests.into_values() {
                open.responder.reply(Err(error.clone()));
            }
        }
        self.mailbox.send(Update::Failed(error));
        self.ssh.stop();
    }

    fn disconnected(&self, cause: impl ToString) -> Error {
        Error::Disconnected { host: self.address.host.clone(), cause: cause.to_string() }
    }

    fn update_with_host(&self, update: Update) -> Update {
        match update {
            Update::Opened(mut info, status) => {
                info.path = self.address.with_host(&info.path);
                info.index_folder = self.address.with_host(&info.index_folder);
                Update::Opened(info, status)
            }
            Update::Failed(error) => Update::Failed(self.error_with_host(error)),
            other => other,
        }
    }

    /// Makes an error of the server say where it has happened, with advice that helps there.
    fn error_with_host(&self, error: Error) -> Error {
        let address = &self.address;
        let host = &address.host;
        match error {
            Error::SeveralTraces { folder, traces } => Error::SeveralTraces {
                folder: address.with_host(&folder),
                traces: traces.iter().map(|trace| address.with_host(trace)).collect(),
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
}
