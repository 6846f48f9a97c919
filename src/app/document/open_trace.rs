//! One trace in the window, from the moment it is asked for.

use super::notes::Notes;
use crate::app::support::frames::redraw;
use crate::app::support::logging;
use crate::engine::{Options, Phase, Session, Status, TraceInfo, Update, ViewPosition};
use crate::model::{Change, Error, short_name, units};
use crate::output::BlockingSession;
use crate::remote;
use crate::settings::SavedView;
use crate::view::{Medium, Theme, View};
use std::path::{Path, PathBuf};

pub(crate) struct Document {
    pub path: PathBuf,
    session: Option<Session>,
    /// The progress towards having a `view`, from 0 to 1.
    pub opening: f32,
    /// What ssh has said during the latest login.
    pub notices: Vec<String>,
    /// `None` until the trace's definitions are read.
    pub view: Option<View>,
    /// Why the trace, or the rest of it, could not be read.
    error: Option<Error>,
    /// Whether it replaces a document whose index was damaged. If that happens again, the user decides.
    pub is_retry_after_damage: bool,
    pub notes: Notes,
    pub repairs_clocks: bool,
    pub is_graph: bool,
    /// If there are any, it is the run as it would be with these.
    pub changes: Vec<Change>,
    pub is_reconnecting: bool,
}

/// What has happened to a document since the last frame.
#[derive(Default)]
pub(crate) struct Milestones {
    pub has_opened: bool,
    pub has_finished_loading: bool,
}

impl Document {
    pub fn open(context: &egui::Context, path: &Path, options: &Options) -> Document {
        let mut document = Document::unconnected(path.to_owned());
        document.repairs_clocks = options.repairs_clocks;
        document.is_graph = options.is_graph;
        document.changes.clone_from(&options.changes);
        document.connect(context, options);
        document
    }

    /// Returns a document that only shows an error.
    pub fn failed(error: Error) -> Document {
        let mut document = Document::unconnected(PathBuf::new());
        document.error = Some(error);
        document
    }

    fn unconnected(path: PathBuf) -> Document {
        Document {
            path,
            session: None,
            opening: 0.0,
            notices: Vec::new(),
            view: None,
            error: None,
            is_retry_after_damage: false,
            notes: Notes::default(),
            repairs_clocks: true,
            is_graph: false,
            changes: Vec::new(),
            is_reconnecting: false,
        }
    }

    fn connect(&mut self, context: &egui::Context, options: &Options) {
        self.notices.clear();
        let context = context.clone();
        let wake = Box::new(move |is_busy| redraw(&context, is_busy));
        match remote::open(&self.path, options, wake) {
            Ok(session) => {
                self.session = Some(session);
                self.error = None;
            }
            Err(error) => {
                self.session = None;
                self.error = Some(error);
            }
        }
    }

    /// Opens the trace again after a lost connection. The picture stays meanwhile.
    pub fn reconnect(&mut self, context: &egui::Context, options: &Options) {
        let options = Options {
            repairs_clocks: self.repairs_clocks,
            is_graph: self.is_graph,
            changes: self.changes.clone(),
            ..options.clone()
        };
        self.connect(context, &options);
        self.is_reconnecting = self.error.is_none();
    }

    pub fn name(&self) -> String {
        let mut name = short_name(&self.path);
        if let Some(address) = remote::Address::parse(&self.path.to_string_lossy())
            && !name.starts_with(&format!("{}:", address.host))
        {
            name = format!("{}: {name}", address.host);
        }
        units::printable(&name).into()
    }

    /// Takes in all that the engine has sent since the last frame.
    pub fn take_updates(&mut self, theme: &'static Theme, options: &Options) -> Milestones {
        let mut milestones = Milestones::default();
        while let Some(update) = self.session.as_ref().and_then(Session::poll) {
            if let Update::Opened(_, status) | Update::Status(status) = &update
                && status.phase == Phase::Done
            {
                milestones.has_finished_loading = true;
            }
            match (update, &mut self.view) {
                (Update::Opening(share), _) => self.opening = share,
                (Update::Notice(line), _) => self.notices.push(line),
                (Update::Opened(info, status), view) => {
                    milestones.has_opened |= view.is_none();
                    self.start_view(info, status, theme, options);
                }
                (Update::Failed(error), _) => self.fail(error),
                (Update::Status(status), Some(view)) => view.set_status(status),
                (_, Some(view)) => view.take_answers(),
                (_, None) => {}
            }
        }
        if let Some(view) = &mut self.view {
            view.analyse_waits_in_background();
            self.notes.poll(view);
        }
        milestones
    }

    /// A trace opens a second time when its clocks have been repaired, or a connection is back.
    /// A user who has begun to explore it then stays at the same place.
    fn start_view(
        &mut self,
        info: TraceInfo,
        status: Status,
        theme: &'static Theme,
        options: &Options,
    ) {
        match &self.view {
            None => self.path = info.path.clone(),
            Some(old) => {
                let keeps_place = self.is_reconnecting || !old.viewport().camera.shows_whole();
                if keeps_place && self.notes.view_to_restore.is_none() {
                    self.notes.view_to_restore = Some(SavedView::of(old.snapshot()));
                }
                self.is_reconnecting = false;
            }
        }
        self.view = Some(View::new(info, status, theme, &options.budget, Medium::Window));
    }

    fn fail(&mut self, error: Error) {
        match &mut self.view {
            Some(view) => {
                view.stop_loading();
                if matches!(error, Error::Disconnected { .. }) {
                    view.fail(error.clone());
                }
            }
            None => logging::record(&format!("{}: {error}", self.path.display())),
        }
        self.error = Some(error);
        self.is_reconnecting = false;
    }

    /// Sends the queries that the view needs now.
    pub fn sync(&mut self) {
        if let (Some(view), Some(session)) = (&mut self.view, &self.session) {
            view.sync(session);
        }
    }

    /// On a graph's document, converts a position between real time and logical time. Returns
    /// `None` until the engine has answered.
    pub fn map_position(&mut self, position: ViewPosition) -> Option<ViewPosition> {
        self.view.as_mut()?.map_position(position, self.session.as_ref()?)
    }

    /// Opens a second session on the same index, for another thread. Returns `None` while loading.
    pub fn blocking_session(&self, options: &Options) -> Option<BlockingSession> {
        let view = self.view.as_ref().filter(|view| view.status().phase == Phase::Done)?;
        let session = self.session.as_ref()?.for_other_thread();
        let info = view.trace().info().clone();
        Some(BlockingSession::new(session, info, view.status().clone(), options.budget))
    }

    /// Saves the bookmarks and the present view, and waits for the disk. The notes are then empty.
    pub fn save_notes(&mut self) {
        let mut notes = std::mem::take(&mut self.notes);
        if let Some(view) = &self.view {
            notes.remember_view(view);
        }
        notes.close();
    }

    pub fn cancel_loading(&self) {
        if let Some(session) = &self.session {
            session.cancel_loading();
        }
    }

    pub fn failure(&self) -> Option<&Error> {
        self.error.as_ref().or(self.view_failure())
    }

    /// Returns whether the connection to a remote trace was lost. `failure` may then be a later
    /// error, from an attempt to reconnect.
    pub fn is_disconnected(&self) -> bool {
        matches!(self.view_failure().or(self.error.as_ref()), Some(Error::Disconnected { .. }))
    }

    fn view_failure(&self) -> Option<&Error> {
        self.view.as_ref()?.trace().failure()
    }
}

impl Drop for Document {
    fn drop(&mut self) {
        self.save_notes();
    }
}
