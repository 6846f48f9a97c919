//! A trace being looked at. Nothing here waits for the disk unless its name says so.

use super::local::Local;
use super::protocol::{Options, Reply, Request, RequestId, Update};
use crate::analysis::Table;
use crate::model::{Cancel, Error, Result};
use crossbeam_channel::{Receiver, Sender};
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::Duration;

/// Called from any thread after an update is sent, with whether more replies are being made.
pub(crate) type Wake = Box<dyn Fn(bool) + Send + Sync>;

/// Where the updates for one session go.
pub(crate) struct Mailbox {
    updates: Sender<Update>,
    unanswered: AtomicUsize,
    wake: Wake,
    /// Holds a token for each page that has not been taken, so that a slow reader slows the writer.
    pages: (Sender<()>, Receiver<()>),
}

impl Mailbox {
    pub fn send(&self, update: Update) {
        if self.updates.send(update).is_ok() {
            (self.wake)(self.unanswered.load(Ordering::SeqCst) > 0);
        }
    }
}

/// The way back for the answer to one request.
#[derive(Clone)]
pub(crate) struct Ticket {
    pub id: RequestId,
    pub cancel: Cancel,
    mailbox: Arc<Mailbox>,
}

impl Ticket {
    pub fn progress(&self, share: f32) {
        self.mailbox.send(Update::Progress(self.id, share));
    }

    pub fn page(&self, table: Table) -> Result<()> {
        while self.mailbox.pages.0.send_timeout((), Duration::from_millis(100)).is_err() {
            self.cancel.check()?;
        }
        self.mailbox.send(Update::Page(self.id, table));
        self.cancel.check()
    }

    pub fn reply(self, reply: Result<Reply>) {
        let others = self.mailbox.unanswered.fetch_sub(1, Ordering::SeqCst) - 1;
        // The last answer wakes the reader even if it is dropped: earlier ones only asked it to
        // look soon.
        if self.cancel.check().is_ok() || others == 0 {
            self.mailbox.send(Update::Reply(self.id, reply));
        }
    }
}

/// Takes requests to a trace, in this process or in another.
pub(crate) trait Carrier: Send + Sync {
    fn start(&self, request: Request, ticket: Ticket);
    /// The ticket's flag has been set already.
    fn cancel(&self, _: RequestId) {}
    fn cancel_loading(&self);
}

pub(crate) struct Session {
    carrier: Arc<dyn Carrier>,
    mailbox: Arc<Mailbox>,
    updates: Receiver<Update>,
    pending: FxHashMap<RequestId, Cancel>,
}

fn mailbox(wake: Wake) -> (Arc<Mailbox>, Receiver<Update>) {
    // Unbounded is safe: a request has one reply, a few reports, and two pages at a time.
    let (updates, receiver) = crossbeam_channel::unbounded();
    (
        Arc::new(Mailbox {
            updates,
            unanswered: AtomicUsize::new(0),
            wake,
            pages: crossbeam_channel::bounded(2),
        }),
        receiver,
    )
}

impl Session {
    pub fn open(path: &Path, options: &Options, wake: Wake) -> Result<Session> {
        Session::over(wake, |mailbox| Local::open(path, options, mailbox))
    }

    /// The carrier sends the news of the loading to the mailbox that it is given.
    pub fn over<C: Carrier + 'static>(
        wake: Wake,
        carrier: impl FnOnce(Arc<Mailbox>) -> Result<C>,
    ) -> Result<Session> {
        let (mailbox, updates) = mailbox(wake);
        Ok(Session {
            carrier: Arc::new(carrier(mailbox.clone())?),
            mailbox,
            updates,
            pending: FxHashMap::default(),
        })
    }

    /// Another session on the same trace, for another thread. It gets only the answers to its own requests.
    pub fn fork(&self) -> Session {
        let (mailbox, updates) = mailbox(Box::new(|_| {}));
        Session { carrier: self.carrier.clone(), mailbox, updates, pending: FxHashMap::default() }
    }

    /// Requests are started in the order they are made.
    pub fn request(&mut self, request: Request) -> RequestId {
        static REQUESTS: AtomicU64 = AtomicU64::new(0);
        let (id, cancel) = (RequestId(REQUESTS.fetch_add(1, Ordering::Relaxed)), Cancel::default());
        self.pending.insert(id, cancel.clone());
        self.mailbox.unanswered.fetch_add(1, Ordering::SeqCst);
        self.carrier.start(request, Ticket { id, cancel, mailbox: self.mailbox.clone() });
        id
    }

    /// Drops the work for a request. No reply will be seen.
    pub fn cancel(&mut self, id: RequestId) {
        if let Some(cancel) = self.pending.remove(&id) {
            cancel.set();
            self.carrier.cancel(id);
        }
    }

    fn cancel_all(&mut self) {
        Vec::from_iter(self.pending.keys().copied()).into_iter().for_each(|id| self.cancel(id));
    }

    pub fn cancel_loading(&self) {
        self.carrier.cancel_loading();
    }

    fn is_wanted(&mut self, update: &Update) -> bool {
        match update {
            Update::Reply(id, _) => self.pending.remove(id).is_some(),
            Update::Page(id, _) => {
                self.mailbox.pages.1.try_recv().is_ok() && self.pending.contains_key(id)
            }
            Update::Progress(id, _) => self.pending.contains_key(id),
            Update::Opened(..) => (self.cancel_all(), true).1,
            _ => true,
        }
    }

    pub fn poll(&mut self) -> Option<Update> {
        self.wait_for(Duration::ZERO)
    }

    pub fn wait_for(&mut self, patience: Duration) -> Option<Update> {
        loop {
            let update = if patience.is_zero() {
                self.updates.try_recv().ok()
            } else {
                self.updates.recv_timeout(patience).ok()
            }?;
            if self.is_wanted(&update) {
                return Some(update);
            }
        }
    }

    /// Only while the trace is loading or a request is pending; otherwise nothing ever comes.
    pub fn wait(&mut self) -> Update {
        self.wait_for(Duration::MAX).unwrap_or(Update::Failed(Error::Cancelled))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.cancel_all();
    }
}
