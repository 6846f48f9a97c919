//! Builds an open trace from the surveys of all ranks.

use super::lanes::define_lanes;
use super::names::NameInterner;
use super::survey::Survey;
use super::world::{RankSurvey, survey_world};
use crate::import::OpenContext;
use crate::import::dumpi::comms::{self, CallLog};
use crate::import::dumpi::decode::Sections;
use crate::import::dumpi::runs::Run;
use crate::import::dumpi::trace::{DumpiTrace, RankFile};
use crate::model::{CommId, Definitions, Diagnostics, RegionRole, Result, Time};
use std::collections::BTreeSet;
use std::sync::Mutex;

/// Opens a run whose files take `total_bytes` together.
pub(in crate::import::dumpi) fn open(
    run: &Run,
    total_bytes: u64,
    diagnostics: &mut Diagnostics,
    open_context: OpenContext,
) -> Result<DumpiTrace> {
    let surveys = survey_world(run, total_bytes, diagnostics, open_context)?;
    let origin_ns = first_time(&surveys).unwrap_or(0);
    let end_ns = last_time(&surveys).unwrap_or(origin_ns);

    let mut definitions = Definitions {
        format: "dumpi".into(),
        creator: creator(&surveys),
        has_mpi: true,
        ..Definitions::new()
    };
    definitions.files.extend(opened_files(&surveys));
    define_lanes(&surveys, &mut definitions)?;
    let no_calls = CallLog::default();
    let logs = surveys.iter().map(|survey| survey.as_ref().map_or(&no_calls, |survey| &survey.log));
    let replayed = comms::replay(&Vec::from_iter(logs), &mut definitions, open_context.cancel)?;

    let mut names = NameInterner::new(&mut definitions);
    let call_regions = names.call_regions();
    let unnamed_function = names.region("(unnamed function)", RegionRole::Computation);
    let mut files = Vec::new();
    for (survey, created_comms) in surveys.into_iter().zip(replayed.created_by_rank) {
        files.push(survey.map(|survey| rank_file(*survey, created_comms, &mut names)));
    }
    definitions.declare_levels(open_context.level_counters);
    Ok(DumpiTrace {
        definitions: definitions.into(),
        files,
        call_regions,
        unnamed_function,
        topologies: replayed.topologies,
        origin_ns,
        estimated_end: Time(end_ns.saturating_sub(origin_ns)).clamp(Time::ZERO, Time::MAX),
    })
}

fn first_time(surveys: &[RankSurvey]) -> Option<i64> {
    surveys.iter().flatten().flat_map(|survey| survey.thread_starts.values()).copied().min()
}

fn last_time(surveys: &[RankSurvey]) -> Option<i64> {
    surveys.iter().flatten().filter_map(|survey| survey.last_time).max()
}

/// Returns the tracer's name and version, or nothing if no file has a header.
fn creator(surveys: &[RankSurvey]) -> String {
    match surveys.iter().flatten().find_map(|survey| survey.sections.version) {
        Some(version) => format!("SST DUMPI {version}"),
        None => String::new(),
    }
}

/// Returns the names of the files that any rank opened. The lane reader relies on their order.
fn opened_files(surveys: &[RankSurvey]) -> BTreeSet<String> {
    surveys.iter().flatten().flat_map(|survey| &survey.file_names).cloned().collect()
}

fn rank_file(survey: Survey, created_comms: Vec<CommId>, names: &mut NameInterner) -> RankFile {
    RankFile {
        function_regions: names.function_regions(&survey),
        instances: names.counter_instances(&survey),
        threads: survey.threads(),
        // The definitions have the functions' names, so no rank needs to keep its own copy.
        sections: Sections { function_names: Vec::new(), ..survey.sections },
        path: survey.path,
        created_comms,
        checkpoints: Mutex::default(),
    }
}
