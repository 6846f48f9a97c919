//! From the surveys of all ranks to the definitions of a run.

use super::calls::{self, CURRENT};
use super::roles::Role;
use super::runs::Run;
use super::stream::Clock;
use super::survey::{Limits, Logged, Survey, Surveyed, survey};
use super::{Archive, RankFile, comms};
use crate::import::hosts::{Host, Hosts};
use crate::import::{MAX_LANES, Opening};
use crate::model::{
    Counter, CounterId, CounterMode, Definitions, Diagnostics, Error, Gauge, GaugeId, Group, Lane,
    LaneKind, Lanes, Oddity, Process, Rank, Region, RegionId, Result, Time,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};

/// A trace this small is surveyed whole in a tenth of a second.
const SMALL_TRACE_BYTES: u64 = 256 << 20;
/// What the logs of all ranks' constructors may take.
const LOG_BYTES: usize = 96 << 20;
/// Each missing rank is a lane, so one damaged number must not call up millions.
const MOST_MISSING: usize = 1 << 16;
const NO_HOST: &str = "Unknown host";

type Surveys = Vec<Option<(PathBuf, Box<Survey>)>>;

pub(in crate::import) fn open(
    run: &Run,
    bytes: u64,
    diagnostics: &mut Diagnostics,
    opening: Opening,
) -> Result<Archive> {
    let surveys = survey_all(run, bytes, diagnostics, opening)?;
    let found = || surveys.iter().flatten().map(|(_, survey)| survey);
    let version = found().find_map(|survey| survey.sections.version);
    let files: BTreeSet<&String> = found().flat_map(|survey| &survey.files).collect();
    let mut definitions = Definitions {
        format: "dumpi".into(),
        creator: version.map(|[a, b, c]| format!("SST DUMPI {a}.{b}.{c}")).unwrap_or_default(),
        has_mpi: true,
        ..Definitions::new()
    };
    definitions.files.extend(files.into_iter().cloned());
    add_lanes(&surveys, &mut definitions)?;
    let logs: Vec<&[Logged]> =
        surveys.iter().map(|found| found.as_ref().map_or(&[][..], |(_, s)| &s.log)).collect();
    let (made, topologies) = comms::rebuild(&logs, &mut definitions, opening.cancel)?;
    let origin = found().flat_map(|survey| survey.threads.values().copied()).min().unwrap_or(0);
    let last = found().filter_map(|survey| survey.last_time).max().unwrap_or(origin);

    let mut names = Names { definitions, regions: FxHashMap::default() };
    let region = |layout: &Option<calls::Layout>| match layout {
        Some(layout) if !matches!(layout.role, Role::FunctionEnter | Role::FunctionExit) => {
            names.region(layout.name, Group::Mpi)
        }
        _ => RegionId::OUTSIDE,
    };
    let call_regions = calls::layouts(CURRENT).iter().map(region).collect();
    let unnamed_function = names.region("(unnamed function)", Group::Application);
    let files = surveys.into_iter().zip(made).map(|(found, made)| {
        let (path, survey) = found?;
        Some(RankFile {
            functions: names.functions(&survey),
            gauges: (0..survey.counters)
                .map(|at| names.gauge(survey.sections.counters.get(at), at))
                .collect(),
            threads: threads(&survey),
            sections: super::Sections { functions: Vec::new(), ..survey.sections },
            checkpoints: Default::default(),
            path,
            made,
        })
    });
    Ok(Archive {
        files: files.collect(),
        definitions: names.definitions,
        call_regions,
        unnamed_function,
        topologies,
        origin,
        estimated_end: Time(last.saturating_sub(origin)).clamp(Time::ZERO, Time::MAX),
    })
}

/// By rank, for the whole world.
fn survey_all(
    run: &Run,
    bytes: u64,
    diagnostics: &mut Diagnostics,
    opening: Opening,
) -> Result<Surveys> {
    let count = run.ranks.len();
    let limits = Limits {
        reads_all: bytes <= SMALL_TRACE_BYTES,
        log_bytes: (LOG_BYTES / count.max(1)).max(16 << 10),
    };
    let done = AtomicUsize::new(0);
    let one = |(&rank, path): (&u32, &PathBuf)| {
        let surveyed = survey(path, limits, opening.cancel)?;
        let done = done.fetch_add(1, Ordering::Relaxed) + 1;
        if !limits.reads_all && done.is_multiple_of(count.div_ceil(32)) {
            (opening.progress)(done as f32 / count as f32);
        }
        Ok((rank, path.clone(), surveyed))
    };
    let surveyed: Vec<_> = run.ranks.par_iter().map(one).collect::<Result<_>>()?;
    refuse_if_useless(run, &surveyed)?;

    let least = run.ranks.last_key_value().map_or(0, |(&rank, _)| rank as usize + 1);
    let answers = surveyed
        .iter()
        .filter_map(|(.., found)| if let Surveyed::Found(s) = found { s.world_size } else { None });
    // One damaged record must not add a million empty lanes, so two ranks must agree.
    let is_confirmed = |&size: &u32| {
        answers.clone().max() == Some(size) && answers.clone().count() >= count.min(2)
    };
    let asked = answers.clone().min().filter(is_confirmed);
    let mut sizes = [asked, run.size].into_iter().flatten().map(|size| size as usize);
    let size = sizes.find(|size| (least..=count + MOST_MISSING).contains(size)).unwrap_or(least);
    if size > count + MOST_MISSING {
        let cause = format!(
            "The run has a file for rank {}, but the files of more than {MOST_MISSING} ranks are missing.",
            size - 1
        );
        return Err(Error::unusable(
            cause,
            "Copy the others too, or remove that file if it does not belong.",
        ));
    }
    let missing = || {
        (0..)
            .find(|rank| !run.ranks.contains_key(rank))
            .map_or(String::new(), |r| format!("Rank {r}"))
    };
    diagnostics.report_many(Oddity::MissingEventFile, (size - count) as u64, missing);
    let mut surveys: Surveys = (0..size).map(|_| None).collect();
    for (rank, path, surveyed) in surveyed {
        let name = || path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        match surveyed {
            Surveyed::Empty => diagnostics.report(Oddity::EmptyFile, name),
            Surveyed::Foreign => {
                diagnostics.report(Oddity::DamagedData, || format!("{}, byte 0", name()))
            }
            Surveyed::Unreadable(cause) => {
                diagnostics.report(Oddity::MissingEventFile, || format!("{}: {cause}", name()))
            }
            Surveyed::Found(survey) => {
                report_settings(&survey, &name(), diagnostics);
                surveys[rank as usize] = Some((path, survey));
            }
        }
    }
    Ok(surveys)
}

fn refuse_if_useless(run: &Run, surveyed: &[(u32, PathBuf, Surveyed)]) -> Result<()> {
    let shown = run.files().next().map_or(Path::new(""), PathBuf::as_path).display();
    let all = |test: fn(&Surveyed) -> bool| surveyed.iter().all(|(.., found)| test(found));
    if surveyed.is_empty() {
        return Err(Error::unusable(
            format!(
                "{shown} describes a DUMPI run, but no file of its ranks (NAME-0000.bin, ...) is beside it."
            ),
            "Copy the .bin files into the same folder.",
        ));
    }
    if all(|found| matches!(found, Surveyed::Empty)) {
        return Err(Error::unusable(
            format!(
                "Every rank's file of {shown} is empty, so the run was killed, or is still going."
            ),
            "DUMPI keeps its output in memory, and writes it only when its buffer fills (128 MiB by default) \
             or the run ends normally. Run it again and let it finish, or with a smaller buffer.",
        ));
    }
    if all(|found| !matches!(found, Surveyed::Found(_))) {
        return Err(Error::unusable(
            format!("No rank's file of {shown} can be read as DUMPI."),
            "Check that you may read them, and that they were copied whole and unchanged.",
        ));
    }
    Ok(())
}

/// What the tracer was told to leave out.
fn report_settings(survey: &Survey, name: &str, diagnostics: &mut Diagnostics) {
    match survey.clock {
        _ if survey.threads.is_empty() => {}
        Clock::Wall => {}
        Clock::Cpu => diagnostics.report(Oddity::CpuClock, || name.into()),
        Clock::None => diagnostics.report(Oddity::NoClock, || name.into()),
    }
    for (layout, &(_, unrecorded)) in calls::layouts(CURRENT).iter().zip(&survey.sections.counts) {
        if let Some(layout) = layout {
            let oddity = if layout.role.matters() {
                Oddity::UnrecordedCommunication
            } else {
                Oddity::UnrecordedCalls
            };
            diagnostics
                .report_many(oddity, unrecorded.into(), || format!("{} in {name}", layout.name));
        }
    }
}

fn threads(survey: &Survey) -> Vec<u16> {
    if survey.threads.is_empty() { vec![0] } else { survey.threads.keys().copied().collect() }
}

fn add_lanes(surveys: &Surveys, definitions: &mut Definitions) -> Result<()> {
    let mut hosts = Hosts::default();
    let mut lanes = Vec::new();
    for (rank, found) in (0..).map(Rank).zip(surveys) {
        definitions
            .processes
            .push(Process { name: format!("Rank {}", rank.0), lanes: Lanes::default() });
        let host = found
            .as_ref()
            .map(|(_, survey)| survey.sections.host.as_str())
            .filter(|host| !host.is_empty());
        let node = host.unwrap_or(NO_HOST);
        hosts.add(Host { key: "", name: String::new() }, Host { key: node, name: node.into() });
        for thread in found.as_ref().map_or(vec![0], |(_, survey)| threads(survey)) {
            lanes.push((
                Lane { name: format!("Thread {thread}"), kind: LaneKind::Thread, rank },
                (),
            ));
        }
        if lanes.len() > MAX_LANES {
            return Err(crate::import::too_many_lanes());
        }
    }
    hosts.arrange(lanes, definitions);
    definitions.clock_owners = clock_owners(surveys);
    Ok(())
}

/// The ranks of one host read one clock.
fn clock_owners(surveys: &Surveys) -> Vec<Rank> {
    let has_wall_clock =
        |survey: &Survey| survey.threads.is_empty() || matches!(survey.clock, Clock::Wall);
    if !surveys.iter().flatten().all(|(_, survey)| has_wall_clock(survey)) {
        return Vec::new();
    }
    let (mut first_on, mut owners) = (FxHashMap::default(), Vec::new());
    for (rank, found) in (0..).map(Rank).zip(surveys) {
        let host =
            found.as_ref().map(|(_, survey)| &survey.sections.host).filter(|host| !host.is_empty());
        owners.push(host.map_or(rank, |host| *first_on.entry(host).or_insert(rank)));
    }
    owners
}

/// Merges the functions and counters of all ranks by name: each has addresses of its own.
struct Names {
    definitions: Definitions,
    regions: FxHashMap<String, RegionId>,
}

impl Names {
    fn region(&mut self, name: &str, group: Group) -> RegionId {
        let regions = &mut self.definitions.regions;
        *self.regions.entry(name.into()).or_insert_with(|| {
            regions.push(Region::without_source(name, group));
            RegionId(regions.len() as u32 - 1)
        })
    }

    fn functions(&mut self, survey: &Survey) -> FxHashMap<u64, RegionId> {
        let listed = survey
            .sections
            .functions
            .iter()
            .filter(|(_, name)| !name.is_empty() && name != "<none>");
        let listed: FxHashMap<u64, &String> =
            listed.map(|(address, name)| (*address, name)).collect();
        let function = |&address: &u64| {
            let name =
                listed.get(&address).map_or_else(|| format!("{address:#x}"), |&name| name.clone());
            (address, self.region(&name, Group::Application))
        };
        survey.functions.iter().map(function).collect()
    }

    fn gauge(&mut self, name: Option<&String>, position: usize) -> GaugeId {
        let name = name.cloned().unwrap_or_else(|| format!("Counter {position}"));
        let Definitions { counters, gauges, .. } = &mut self.definitions;
        let id = counters.iter().position(|counter| counter.name == name).unwrap_or_else(|| {
            gauges.push(Gauge {
                counter: CounterId(counters.len() as u32),
                as_level: None,
                scope: None,
            });
            counters.push(Counter {
                name,
                unit: String::new(),
                description: String::new(),
                mode: CounterMode::Total,
                scale: 1.0,
            });
            counters.len() - 1
        });
        GaugeId(id as u32)
    }
}
