//! `ranklane serve`: a local session behind standard input and output.

use super::wire::{
    ClientMessage, GREETING, RELEASE, ServerMessage, encode_frame, invalid_data, read_frame,
};
use crate::engine::{Options, Pending, Reply, RequestId, Session, Update, open_local};
use crate::model::{Error, expand_home};
use crossbeam_channel::Sender;
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::Path;

/// What the server's loop waits for.
enum Event {
    FromClient(io::Result<ClientMessage>),
    /// The session has one more update.
    FromSession,
}

/// A request that has no reply yet.
struct OpenRequest {
    /// The client's id for it.
    id: RequestId,
    pending: Pending<Reply>,
    sent_progress: Option<f32>,
}

struct Server<'a, W> {
    /// Before `session`, so that they are cancelled before the session waits for its loader.
    requests: Vec<OpenRequest>,
    session: Session,
    to_client: &'a mut W,
}

/// Serves one trace until the client hangs up.
pub(crate) fn serve(
    options: &Options,
    from_client: impl Read + Send + 'static,
    to_client: &mut impl Write,
) -> io::Result<()> {
    // The first line break ends whatever a login script has printed.
    write!(to_client, "\n{GREETING}{RELEASE}\n")?;
    to_client.flush()?;
    let mut from_client = BufReader::new(from_client);
    // The first line is the probe, or what a login script has left of it, if anything.
    let first_message = read_message(&mut from_client).or_else(|_| read_message(&mut from_client));
    let ClientMessage::Open {
        path,
        repairs_clocks,
        communication_kernels,
        level_counters,
        is_graph,
        changes,
    } = first_message?
    else {
        return Err(invalid_data("the first message opens no trace"));
    };
    let path = if path.is_empty() { ".".into() } else { expand_home(Path::new(&path)) };

    let (event_sender, events) = crossbeam_channel::unbounded();
    let wake_sender = event_sender.clone();
    let wake = Box::new(move |_| {
        wake_sender.send(Event::FromSession).ok();
    });
    let options = Options {
        repairs_clocks,
        communication_kernels,
        level_counters,
        is_graph,
        changes,
        is_interactive: true,
        ..options.clone()
    };
    let session = open_local(&path, &options, wake).map_err(io::Error::other)?;
    std::thread::spawn(move || read_messages(from_client, event_sender));

    let mut server = Server { requests: Vec::new(), session, to_client };
    for event in events {
        match event {
            Event::FromClient(Ok(message)) => server.obey(message)?,
            Event::FromClient(Err(cause)) if cause.kind() == ErrorKind::UnexpectedEof => break,
            Event::FromClient(Err(cause)) => return Err(cause),
            Event::FromSession => server.pass_update_on()?,
        }
    }
    Ok(())
}

fn read_message(from_client: &mut impl BufRead) -> io::Result<ClientMessage> {
    postcard::from_bytes(&read_frame(from_client)?).map_err(invalid_data)
}

/// Stops after the first error, which it passes on too.
fn read_messages(mut from_client: impl BufRead, events: Sender<Event>) {
    loop {
        let message = read_message(&mut from_client);
        let has_failed = message.is_err();
        if events.send(Event::FromClient(message)).is_err() || has_failed {
            return;
        }
    }
}

impl<W: Write> Server<'_, W> {
    fn obey(&mut self, message: ClientMessage) -> io::Result<()> {
        match message {
            ClientMessage::Ask(id, request) => {
                let pending = self.session.forward(request);
                self.requests.push(OpenRequest { id, pending, sent_progress: None });
            }
            // Dropping its `Pending` cancels the work.
            ClientMessage::Cancel(id) => self.requests.retain(|request| request.id != id),
            ClientMessage::CancelLoading => self.session.cancel_loading(),
            ClientMessage::Open { .. } => return Err(invalid_data("a trace is open already")),
        }
        Ok(())
    }

    /// Handles only one update, so that a cancellation is seen between the pages of a long table.
    fn pass_update_on(&mut self) -> io::Result<()> {
        match self.session.poll() {
            Some(Update::Answered) => {
                for message in self.take_answers() {
                    self.send(&message)?;
                }
                Ok(())
            }
            Some(update) => self.send(&ServerMessage::Update(Box::new(update))),
            None => Ok(()),
        }
    }

    /// Takes any new progress, one page and the reply from each open request.
    fn take_answers(&mut self) -> Vec<ServerMessage> {
        let mut messages = Vec::new();
        self.requests.retain_mut(|request| {
            if let Some(share) = request.pending.progress()
                && request.sent_progress != Some(share)
            {
                messages.push(ServerMessage::Progress(request.id, share));
                request.sent_progress = Some(share);
            }
            if let Some(page) = request.pending.try_take_page() {
                messages.push(ServerMessage::Page(request.id, page));
            }
            let Some(reply) = request.pending.try_take() else {
                return true;
            };
            messages.push(ServerMessage::Reply(request.id, reply));
            false
        });
        messages
    }

    /// In the place of a message that is too large, the client gets an error.
    fn send(&mut self, message: &ServerMessage) -> io::Result<()> {
        let frame = match encode_frame(message) {
            Ok(frame) => frame,
            Err(cause) => encode_frame(&failure_to_send(message, &cause))?,
        };
        self.to_client.write_all(&frame)?;
        self.to_client.flush()
    }
}

fn failure_to_send(message: &ServerMessage, cause: &io::Error) -> ServerMessage {
    let error =
        Error::unusable(format!("The answer cannot be sent: {cause}."), "Choose a smaller part.");
    match message {
        ServerMessage::Reply(id, _) => ServerMessage::Reply(*id, Err(error)),
        _ => ServerMessage::Update(Box::new(Update::Failed(error))),
    }
}
