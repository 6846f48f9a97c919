//! Pictures, tables and exports as files. The window and the command line both write them here.

use super::picture::write_png;
use super::svg::write_svg;
use super::table::{Format, TableWriter};
use super::trace_events::TraceEvents;
use crate::analysis::{Query, Report, Scope, Table};
use crate::engine::{Options, Outline, Reply, Request, Session, Status, Update};
use crate::model::{Error, Result};
use crate::view::{ChosenColors, Snapshot, Theme, View};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Why an output was not written: the trace's fault, or its destination's.
pub(crate) enum Trouble {
    Trace(Error),
    Output(io::Error),
}

impl From<Error> for Trouble {
    fn from(error: Error) -> Trouble {
        Trouble::Trace(error)
    }
}

impl From<io::Error> for Trouble {
    fn from(error: io::Error) -> Trouble {
        Trouble::Output(error)
    }
}

type Written = std::result::Result<(), Trouble>;

/// Replaces a file only once its new content is whole. It does not wait for the disk, which can take
/// a second while a new index is being written out.
pub(crate) fn write_file(
    path: &Path,
    write: impl FnOnce(&mut BufWriter<&std::fs::File>) -> Written,
) -> Result<()> {
    let attempt = || {
        // Renaming would replace a device or a link, and not write to it.
        if path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
            let file = std::fs::File::create(path)?;
            let mut to = BufWriter::new(&file);
            return write(&mut to).and_then(|()| Ok(to.flush()?));
        }
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let draft = builder.tempfile_in(
            path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new(".")),
        )?;
        let mut to = BufWriter::new(draft.as_file());
        write(&mut to)?;
        to.into_inner().map_err(io::IntoInnerError::into_error)?;
        Ok(draft.persist(path).map(drop).map_err(|failure| failure.error)?)
    };
    attempt().map_err(|trouble| match trouble {
        Trouble::Trace(error) => error,
        Trouble::Output(cause) => Error::unusable(
            format!("{} cannot be written: {}.", path.display(), cause.kind()),
            "Choose another place.",
        ),
    })
}

pub(crate) struct Figure {
    pub view: Snapshot,
    pub size: [u32; 2],
    pub theme: &'static Theme,
    pub colors: ChosenColors,
}

/// A trace whose index is finished, for whoever can afford to wait.
pub(crate) struct Opened {
    pub session: Session,
    pub outline: Outline,
    pub status: Status,
    /// Those of the last table.
    pub notes: Vec<String>,
    options: Options,
    progress: Box<dyn Fn(&'static str, f32)>,
}

impl Opened {
    /// `progress` is told what is being done, and how far it is.
    pub fn open(
        path: &Path,
        options: &Options,
        progress: Box<dyn Fn(&'static str, f32)>,
    ) -> Result<Opened> {
        let (mut session, mut opened) = (Session::open(path, options, Box::new(|_| {}))?, None);
        loop {
            let status = match session.wait() {
                Update::Opened(outline, status) => (opened = Some(outline), status).1,
                Update::Status(status) => status,
                Update::Failed(error) => return Err(error),
                Update::Opening(share) => {
                    progress("Opening", share);
                    continue;
                }
                _ => continue,
            };
            if let Some(outline) = opened.take_if(|_| status.phase == crate::engine::Phase::Done) {
                progress("Done", 1.0);
                return Ok(Opened {
                    session,
                    outline,
                    status,
                    notes: Vec::new(),
                    options: options.clone(),
                    progress,
                });
            }
            progress(status.phase.name(), status.progress);
        }
    }

    /// Waits for the reply. `each` takes the pages before it.
    pub fn ask(
        &mut self,
        request: Request,
        mut each: impl FnMut(&Table) -> io::Result<()>,
    ) -> std::result::Result<Reply, Trouble> {
        let what = if request == Request::AnalyseWaits { "Finding waits" } else { "Working" };
        self.session.request(request);
        loop {
            match self.session.wait() {
                Update::Progress(_, share) => (self.progress)(what, share),
                Update::Page(_, page) => each(&page)?,
                Update::Reply(_, reply) => {
                    (self.progress)(what, 1.0);
                    return Ok(reply?);
                }
                Update::Failed(error) => return Err(error.into()),
                _ => {}
            }
        }
    }

    pub fn analyse_waits(&mut self) -> Written {
        self.ask(Request::AnalyseWaits, |_| Ok(())).map(drop)
    }

    fn stream(&mut self, query: Query, mut each: impl FnMut(&Table) -> io::Result<()>) -> Written {
        if query.report.needs_waits() {
            self.analyse_waits()?;
        }
        if let Reply::Report(page) = self.ask(Request::Stream(query), &mut each)? {
            each(&page)?;
            self.notes = page.notes;
        }
        Ok(())
    }

    pub fn write_report(&mut self, query: Query, format: Format, to: &mut impl Write) -> Written {
        let mut writer = TableWriter::new(format);
        self.stream(query, |page| writer.page(page, to))?;
        Ok(writer.finish(to)?)
    }

    pub fn write_trace_events(&mut self, scope: &Scope, to: &mut impl Write) -> Written {
        let definitions = self.outline.definitions.clone();
        let mut events = TraceEvents::start(&definitions, scope, to)?;
        for (report, by) in [(Report::Calls, ""), (Report::Messages, "message")] {
            self.stream(Query { report, by: by.into(), scope: scope.clone() }, |page| {
                events.page(page)
            })?;
        }
        Ok(events.finish()?)
    }

    /// As SVG if the file's name says so, and else as PNG.
    pub fn write_figure(&mut self, figure: &Figure, file: &Path) -> Result<()> {
        let mut view = View::new(
            self.outline.clone(),
            self.status.clone(),
            figure.theme,
            &self.options.budget,
        );
        (view.is_figure, view.panels.wants_profile) = (true, true);
        view.set_colors(figure.theme, &figure.colors);
        let [width, height] = figure.size;
        // A large picture is the same picture, sharper, so that its text stays readable.
        view.resize([width as i32, height as i32], (width / 1600).min(height / 800).max(1) as f32);
        view.restore(&figure.view).map_err(|cause| {
            Error::unusable(format!("The view's filter is wrong: {cause}."), "Correct it.")
        })?;
        view.settle(&mut self.session)?;
        let scene = view.scene(isize::MAX);
        let is_svg =
            file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("svg"));
        write_file(file, |to| {
            Ok(if is_svg { write_svg(&scene, to) } else { write_png(&scene, to) }?)
        })
    }
}
