//! Surveys all files of a run, decides how many ranks it had, and reports what is missing.

use super::survey::{Survey, SurveyOptions, SurveyOutcome, survey_file};
use crate::import::OpenContext;
use crate::import::dumpi::decode::{ClockKind, Version, layouts};
use crate::import::dumpi::runs::Run;
use crate::import::dumpi::trace::file_name;
use crate::model::{DiagnosticKind, Diagnostics, Error, Result};
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

/// A trace up to this size is surveyed whole, which takes about a tenth of a second.
const SMALL_TRACE_BYTES: u64 = 256 << 20;
/// Each missing rank gets a lane, so one damaged number must not create millions of them.
const MAX_MISSING_RANKS: usize = 1 << 16;
/// Progress is reported at most this many times.
const PROGRESS_STEPS: usize = 32;

/// The survey of one rank, or `None` if the rank has no usable file.
pub(super) type RankSurvey = Option<Box<Survey>>;

struct SurveyedFile<'a> {
    rank: u32,
    path: &'a Path,
    outcome: SurveyOutcome,
}

impl SurveyedFile<'_> {
    fn survey(&self) -> Option<&Survey> {
        match &self.outcome {
            SurveyOutcome::Found(survey) => Some(survey),
            _ => None,
        }
    }
}

/// Returns an entry for each rank of `MPI_COMM_WORLD`. `total_bytes` is the size of the run's
/// files.
pub(super) fn survey_world(
    run: &Run,
    total_bytes: u64,
    diagnostics: &mut Diagnostics,
    open_context: OpenContext,
) -> Result<Vec<RankSurvey>> {
    let files = survey_files(run, total_bytes, open_context)?;
    require_usable_file(run, &files)?;
    let world_size = world_size(run, &files)?;

    let missing_count = (world_size - files.len()) as u64;
    diagnostics
        .report_many(DiagnosticKind::MissingEventFile, missing_count, || first_missing_rank(run));
    let mut surveys = Vec::new();
    surveys.resize_with(world_size, || None);
    for file in files {
        report_problems(&file, diagnostics);
        if let SurveyOutcome::Found(survey) = file.outcome {
            surveys[file.rank as usize] = Some(survey);
        }
    }
    Ok(surveys)
}

/// Surveys the files that are there, in parallel.
fn survey_files<'a>(
    run: &'a Run,
    total_bytes: u64,
    open_context: OpenContext,
) -> Result<Vec<SurveyedFile<'a>>> {
    let file_count = run.ranks.len();
    let is_small = total_bytes <= SMALL_TRACE_BYTES;
    let options = SurveyOptions { reads_all: is_small, all_log_bytes: &AtomicUsize::new(0) };
    let files_done = AtomicUsize::new(0);
    let surveyed = run.ranks.par_iter().map(|(&rank, path)| {
        let outcome = survey_file(path, options, open_context.cancel)?;
        let done = files_done.fetch_add(1, Ordering::Relaxed) + 1;
        if !is_small && done.is_multiple_of(file_count.div_ceil(PROGRESS_STEPS)) {
            (open_context.progress)(done as f32 / file_count as f32);
        }
        Ok(SurveyedFile { rank, path, outcome })
    });
    surveyed.collect()
}

/// Fails with an explanation if no rank's file can be read.
fn require_usable_file(run: &Run, files: &[SurveyedFile]) -> Result<()> {
    if files.iter().any(|file| file.survey().is_some()) {
        return Ok(());
    }
    let shown = run.files().next().map_or(Path::new(""), PathBuf::as_path).display();
    if files.is_empty() {
        return Err(Error::unusable(
            format!(
                "{shown} describes a DUMPI run, but no file of its ranks (NAME-0000.bin, ...) is \
                 beside it."
            ),
            "Copy the .bin files into the same folder.",
        ));
    }
    if files.iter().all(|file| matches!(file.outcome, SurveyOutcome::EmptyFile)) {
        return Err(Error::unusable(
            format!(
                "Every rank's file of {shown} is empty, so the run was killed, or is still going."
            ),
            "DUMPI keeps its output in memory, and writes it only when its buffer fills (128 MiB \
             by default) or the run ends normally. Run it again and let it finish, or with a \
             smaller buffer.",
        ));
    }
    Err(Error::unusable(
        format!("No rank's file of {shown} can be read as DUMPI."),
        "Check that you may read them, and that they were copied whole and unchanged.",
    ))
}

/// Returns the number of ranks: what `MPI_Comm_size` returned, or else what the `.meta` file
/// declares, or else the highest rank with a file plus one.
fn world_size(run: &Run, files: &[SurveyedFile]) -> Result<usize> {
    let highest_rank = run.ranks.keys().last().map_or(0, |&rank| rank as usize);
    let min_size = highest_rank + 1;
    let max_size = files.len() + MAX_MISSING_RANKS;
    if min_size > max_size {
        return Err(Error::unusable(
            format!(
                "The run has a file for rank {highest_rank}, but the files of more than \
                 {MAX_MISSING_RANKS} ranks are missing."
            ),
            "Copy the others too, or remove that file if it does not belong.",
        ));
    }
    for size in [queried_world_size(files), run.declared_size].into_iter().flatten() {
        if (min_size..=max_size).contains(&(size as usize)) {
            return Ok(size as usize);
        }
    }
    Ok(min_size)
}

/// Returns what `MPI_Comm_size` told the ranks, if they all agree.
fn queried_world_size(files: &[SurveyedFile]) -> Option<u32> {
    let answers: Vec<u32> = files.iter().filter_map(|file| file.survey()?.world_size).collect();
    let first = *answers.first()?;
    // One damaged record must not add a host of empty lanes, so a second rank must confirm it.
    let is_confirmed = answers.len() >= 2 || files.len() == 1;
    let all_agree = answers.iter().all(|&answer| answer == first);
    if is_confirmed && all_agree { Some(first) } else { None }
}

fn first_missing_rank(run: &Run) -> String {
    match (0..).find(|rank| !run.ranks.contains_key(rank)) {
        Some(rank) => format!("Rank {rank}"),
        None => String::new(),
    }
}

fn report_problems(file: &SurveyedFile, diagnostics: &mut Diagnostics) {
    let name = file_name(file.path);
    match &file.outcome {
        SurveyOutcome::EmptyFile => diagnostics.report(DiagnosticKind::EmptyFile, || name),
        SurveyOutcome::NotDumpi => {
            diagnostics.report(DiagnosticKind::DamagedData, || format!("{name}, byte 0"));
        }
        SurveyOutcome::Unreadable(cause) => {
            diagnostics.report(DiagnosticKind::MissingEventFile, || format!("{name}: {cause}"));
        }
        SurveyOutcome::Found(survey) => report_omissions(survey, &name, diagnostics),
    }
}

/// Reports the clocks and calls that the tracer was told to leave out.
fn report_omissions(survey: &Survey, file_name: &str, diagnostics: &mut Diagnostics) {
    if survey.has_records() {
        match survey.clock {
            ClockKind::Wall => {}
            ClockKind::Cpu => diagnostics.report(DiagnosticKind::CpuClock, || file_name.into()),
            ClockKind::None => diagnostics.report(DiagnosticKind::NoClock, || file_name.into()),
        }
    }
    for (layout, count) in layouts(Version::CURRENT).iter().zip(&survey.sections.call_counts) {
        let Some(layout) = layout else {
            continue;
        };
        let kind = if layout.role.affects_matching() {
            DiagnosticKind::UnrecordedCommunication
        } else {
            DiagnosticKind::UnrecordedCalls
        };
        let place = || format!("{} in {file_name}", layout.name);
        diagnostics.report_many(kind, count.unrecorded.into(), place);
    }
}
