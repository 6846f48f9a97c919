//! Writes views, pictures, tables and ranges to files, each on a thread of its own.

use crate::analysis::calls::profile::ProfileBy;
use crate::analysis::{Report, ScopedReport};
use crate::app::actions::Export;
use crate::app::support::task::Task;
use crate::app::widgets;
use crate::model::{Error, Result};
use crate::output::{
    BlockingSession, Difference, LowerRun, PictureSize, PictureSpec, RunPair, ScorepFilter,
    TableFormat, write_file, write_table,
};
use crate::settings::{Bookmark, SavedView, SecondRun, Stored};
use crate::view::{FigurePart, Scene, Side, Theme, View};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Without it, a spreadsheet on Windows does not read a file as UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Default)]
pub(crate) struct Exports {
    running: Vec<Option<Task<String>>>,
    /// What the status bar says about the latest export.
    pub status: Option<String>,
    picture: Option<PictureChoices>,
    /// The panel that the next picture is of. With `None`, it is of the timeline.
    pub chart_side: Option<Side>,
    /// The panel that the next table is taken from.
    pub table_side: Side,
}

pub(crate) struct PictureChoices {
    pub size: PictureSize,
    pub omitted: Vec<FigurePart>,
    /// The size that the timeline had at the first export.
    pub window_size: [u32; 2],
}

pub(crate) struct ExportRequest<'a> {
    pub export: Export,
    pub file: PathBuf,
    pub view: &'a View,
    /// A second session on the trace. It is `None` while the trace is loading.
    pub session: Option<BlockingSession>,
    /// The query of the report panel, if that is open.
    pub panel_query: Option<ScopedReport>,
    pub bookmarks: &'a [Bookmark],
    pub compared: Option<ComparedRun>,
}

/// The second run, for an export that is about both.
pub(crate) struct ComparedRun {
    pub run: SecondRun,
    /// It is `None` while the run is loading.
    pub session: Option<BlockingSession>,
    /// The table that compares the two.
    pub difference: Difference,
}

impl Exports {
    /// Until the user changes the size, it is the timeline's.
    pub fn picture(&mut self, view: &View) -> &mut PictureChoices {
        let areas = view.viewport().areas();
        let to_points = |px: i32, side: usize| {
            ((px as f32 / areas.scale) as u32).max(*PictureSize::PIXELS[side].start())
        };
        let window_size = [to_points(areas.all.width(), 0), to_points(areas.all.height(), 1)];
        let size = PictureSize::Pixels(window_size);
        self.picture.get_or_insert(PictureChoices { size, omitted: Vec::new(), window_size })
    }

    pub fn start_chart(
        &mut self,
        context: &egui::Context,
        chart: Scene,
        size: PictureSize,
        file: PathBuf,
    ) {
        let write = move || size.write(&chart, &file).map(|()| saved(&file));
        self.running.push(Some(Task::start(context, write)));
        self.status = Some("Writing the file…".into());
    }

    pub fn start(&mut self, context: &egui::Context, request: ExportRequest) {
        let ExportRequest { export, file, view, session, panel_query, bookmarks, compared } =
            request;
        let picture = PictureSpec {
            view: view.snapshot(),
            size: self.picture(view).size,
            omitted: self.picture(view).omitted.clone(),
            theme: Theme::LIGHT.color_blind(view.theme().is_color_blind),
            colors: view.options().colors().clone(),
        };
        let query = match panel_query {
            Some(query) if export == Export::Table => query,
            _ => view.query(Report::Profile(ProfileBy::Region)),
        };
        let trace = view.trace().info().path.clone();
        let bookmarks = bookmarks.to_vec();
        let job = ExportJob { export, file, trace, session, picture, query, bookmarks, compared };
        self.running.push(Some(Task::start(context, move || job.write())));
        self.status = Some("Writing the file…".into());
    }

    /// Takes in the exports that have ended. Returns the error of the last one that failed.
    pub fn poll(&mut self) -> Result<()> {
        let mut result = Ok(());
        for outcome in self.running.iter_mut().filter_map(Task::finish) {
            match outcome {
                Ok(status) => self.status = Some(status),
                Err(error) => {
                    self.status = None;
                    result = Err(error);
                }
            }
        }
        self.running.retain(Option::is_some);
        result
    }
}

/// All that an export may need, copied out of the window.
struct ExportJob {
    export: Export,
    file: PathBuf,
    trace: PathBuf,
    session: Option<BlockingSession>,
    picture: PictureSpec,
    query: ScopedReport,
    bookmarks: Vec<Bookmark>,
    compared: Option<ComparedRun>,
}

impl ExportJob {
    /// Returns what the status bar is to say.
    fn write(self) -> Result<String> {
        let ExportJob { export, file, trace, session, picture, query, bookmarks, compared } = self;
        match (export, compared) {
            (Export::View, compared) => SavedView::update(&file, |saved| {
                saved.set_traces(&file, &trace, compared.map(|compared| compared.run));
                saved.view = picture.view;
                saved.colors = picture.colors;
                saved.bookmarks = bookmarks;
            })?,
            (Export::Pdf | Export::Svg | Export::Png, None) => {
                picture.write(&mut loaded(session)?, None, &file)?;
            }
            (
                Export::Pdf | Export::Svg | Export::Png,
                Some(ComparedRun { run, session: second, .. }),
            ) => {
                let trace = &mut loaded(second)?;
                let lower = LowerRun { trace, view: &run.view, offset_ns: run.offset_ns };
                picture.write(&mut loaded(session)?, Some(lower), &file)?;
            }
            (Export::Table, compared) => write_file(&file, |out| {
                let first = &mut loaded(session)?;
                write!(out, "{BYTE_ORDER_MARK}")?;
                if let Some(ComparedRun { session: second, difference, .. }) = compared {
                    let table = RunPair([first, &mut loaded(second)?]).table_of(difference)?;
                    write_table(&table, TableFormat::Csv, out)?;
                } else {
                    first.write_report(query, TableFormat::Csv, out)?;
                }
                Ok(())
            })?,
            (Export::ScorepFilter, _) => {
                let filter = ScorepFilter::of(&mut loaded(session)?)?;
                write_file(&file, |out| Ok(filter.write(out)?))?;
                return Ok(format!("{} {}", saved(&file), filter.effect()));
            }
            (Export::TraceEvents, _) => {
                write_file(&file, |out| loaded(session)?.write_trace_events(&query.scope, out))?;
            }
        }
        Ok(saved(&file))
    }
}

fn saved(file: &Path) -> String {
    format!("Saved {}", widgets::shortened_path(file, 420.0))
}

fn loaded(session: Option<BlockingSession>) -> Result<BlockingSession> {
    session.ok_or(Error::unusable(
        "Only a trace that has been read to its end can be exported.",
        "Try again when it is.",
    ))
}
