//! What the user keeps with a trace: bookmarks, and the view that it was left at.

use crate::app::support::autosaved::{Autosaved, Change};
use crate::app::support::task::Task;
use crate::model::Error;
use crate::settings::{Bookmark, Notebook, SavedView, Stored};
use crate::view::{BookmarkFlag, ChosenColors, Command, View};
use std::hash::{BuildHasher, RandomState};
use std::path::Path;

#[derive(Default)]
pub(crate) struct Notes {
    /// False for a second run, which has no notebook.
    pub has_notebook: bool,
    reading: Option<Task<Autosaved<Notebook>>>,
    notebook: Option<Autosaved<Notebook>>,
    /// Changes that were made before the notebook was read.
    early_changes: Vec<Change<Notebook>>,
    /// A view to go to once the trace has loaded. It takes precedence over the notebook's.
    pub view_to_restore: Option<SavedView>,
    /// The colours of that view. They hold for this trace only.
    pub colors: ChosenColors,
    /// Whether the moment for going to the notebook's view has passed.
    is_restored: bool,
    /// The id of a bookmark that was just added, until its note has got the focus.
    pub new_bookmark: Option<u64>,
    last_removed: Option<Bookmark>,
}

impl Notes {
    /// Starts to read the notebook. The same trace may just have been closed, so this calls
    /// `wait_for_saving` first.
    pub fn start_reading(
        &mut self,
        context: &egui::Context,
        settings_file: Option<&Path>,
        trace: &Path,
        wait_for_saving: impl FnOnce() + Send + 'static,
    ) {
        let file = settings_file.map(|settings| Notebook::file(settings, trace));
        self.reading = Some(Task::start(context, move || {
            wait_for_saving();
            let stored = match &file {
                Some(file) => Notebook::read(file),
                None => Ok(Notebook::default()),
            };
            Ok(Autosaved::new(file, stored))
        }));
    }

    /// Returns once every change is saved.
    pub fn close(mut self) {
        if let Some(reading) = self.reading.take() {
            self.notebook = reading.wait().ok();
        }
        self.apply_early_changes();
    }

    pub fn bookmarks(&self) -> &[Bookmark] {
        self.notebook.as_ref().map_or(&[], |notebook| &notebook.content.bookmarks)
    }

    /// Returns the place of the notebook's error, so that the user can dismiss it.
    pub fn problem(&mut self) -> Option<&mut Option<Error>> {
        self.notebook.as_mut().map(|notebook| &mut notebook.problem)
    }

    /// Restores the view once the trace has loaded, and keeps its bookmark flags up to date.
    pub fn poll(&mut self, view: &mut View) {
        if let Some(outcome) = Task::finish(&mut self.reading) {
            self.notebook = Some(outcome.unwrap_or_else(|error| Autosaved::new(None, Err(error))));
        }
        let has_loaded = !view.trace().is_loading();
        let Some(notebook) = &mut self.notebook else {
            if !self.has_notebook
                && has_loaded
                && let Some(saved) = self.take_view_for(view)
            {
                view.apply(Command::Restore(saved.view.into()));
            }
            return;
        };
        notebook.poll();
        self.apply_early_changes();
        if has_loaded {
            self.restore(view);
        }
        let flags = self.bookmarks().iter().filter_map(|bookmark| flag(bookmark, view)).collect();
        view.set_bookmarks(flags);
    }

    /// A view of the event graph waits until that is shown, and the other way round.
    fn take_view_for(&mut self, view: &View) -> Option<SavedView> {
        self.view_to_restore.take_if(|saved| saved.view.is_graph == view.definitions().is_logical)
    }

    fn restore(&mut self, view: &mut View) {
        let is_first_time = !self.is_restored;
        self.is_restored = true;
        if let Some(saved) = self.take_view_for(view) {
            self.colors = saved.colors;
            for bookmark in saved.bookmarks {
                self.insert(bookmark);
            }
            view.apply(Command::Restore(saved.view.into()));
            return;
        }
        // The last view is of no use if the trace has changed, or the user has begun to explore.
        if is_first_time
            && self.view_to_restore.is_none()
            && let Some(notebook) = &self.notebook
            && notebook.content.events == view.status().events
            && view.viewport().camera.shows_whole()
            && let Some(last) = &notebook.content.view
        {
            view.apply(Command::Restore(last.clone().into()));
        }
    }

    fn change(&mut self, change: impl Fn(&mut Notebook) + Send + 'static) {
        match &mut self.notebook {
            Some(notebook) => notebook.change(change),
            None => self.early_changes.push(Box::new(change)),
        }
    }

    fn apply_early_changes(&mut self) {
        if let Some(notebook) = &mut self.notebook {
            for change in self.early_changes.drain(..) {
                notebook.change(change);
            }
        }
    }

    /// Stores the view for the next time that this trace is opened.
    pub fn remember_view(&mut self, view: &View) {
        if !self.is_restored || view.status().progress < 1.0 {
            return;
        }
        let snapshot = view.snapshot();
        let events = view.status().events;
        let trace = view.trace().info().path.to_string_lossy().into_owned();
        self.change(move |notebook| {
            notebook.view = Some(snapshot.clone());
            notebook.events = events;
            notebook.trace = trace.clone();
        });
    }

    /// Bookmarks the view, under the name of its selection or its range.
    pub fn add_bookmark(&mut self, view: &View) {
        let name = match view.describe_selection() {
            Some(selected) => format!("{}, {}", selected.title, selected.subtitle),
            None => {
                let span = view.table_span();
                let start = view.domain().format_position(span.start, span.ns() / 100);
                format!("{} from {start}", view.domain().format_length(span.ns()))
            }
        };
        // The id has 53 bits, which any program that reads JSON can hold.
        let id = RandomState::new().hash_one(std::time::SystemTime::now()) >> 11;
        self.insert(Bookmark { id, name, view: view.snapshot(), ..Bookmark::default() });
        self.new_bookmark = Some(id);
    }

    fn insert(&mut self, bookmark: Bookmark) {
        self.change(move |notebook| notebook.add(bookmark.clone()));
    }

    /// Stores the name and the note of a bookmark that the user has edited.
    pub fn update_bookmark(&mut self, edited: Bookmark) {
        self.change(move |notebook| {
            for known in notebook.bookmarks.iter_mut().filter(|known| known.id == edited.id) {
                known.name = edited.name.clone();
                known.note = edited.note.clone();
            }
        });
    }

    pub fn remove_bookmark(&mut self, bookmark: Bookmark) {
        let id = bookmark.id;
        self.change(move |notebook| notebook.bookmarks.retain(|known| known.id != id));
        self.last_removed = Some(bookmark);
    }

    pub fn last_removed(&self) -> Option<&Bookmark> {
        self.last_removed.as_ref()
    }

    pub fn undo_removal(&mut self) {
        if let Some(bookmark) = self.last_removed.take() {
            self.insert(bookmark);
        }
    }
}

fn flag(bookmark: &Bookmark, view: &View) -> Option<BookmarkFlag> {
    let is_in_domain = bookmark.view.is_graph == view.definitions().is_logical;
    let span = bookmark.view.span_in(view.trace()).filter(|_| is_in_domain)?;
    Some(BookmarkFlag { span, name: bookmark.name.clone() })
}
