//! Makes the definitions of a run: its lanes, regions and counters.

use super::file::TraceFile;
use super::names::Name;
use super::python_source::python_source;
use super::ranks::{FoundProcess, Ranks, id_order};
use super::tracks::{Layer, Thread, Track};
use crate::import::hosts::{Host, Hosts};
use crate::import::{MAX_LANES, too_many_lanes};
use crate::model::{
    Counter, CounterId, CounterInstance, CounterInstanceId, CounterMode, Definitions, Error, Lane,
    LaneKind, Lanes, Process, Rank, Region, RegionId, Result,
};
use rustc_hash::{FxHashMap, FxHashSet};

const MAX_REGIONS: usize = 1 << 22;

/// Where a lane's items are.
#[derive(Clone, Copy)]
pub(super) struct LanePlace {
    pub file: usize,
    pub track: u32,
    pub row: usize,
}

/// Returns the place of each lane.
pub(super) fn define_lanes(
    files: &[TraceFile],
    ranks: &Ranks,
    definitions: &mut Definitions,
) -> Result<Vec<LanePlace>> {
    let mut hosts = Hosts::default();
    let mut lanes = Vec::new();
    definitions.clock_owners = ranks.clock_owners().into_iter().map(Rank).collect();
    for rank in 0..definitions.clock_owners.len() as u32 {
        let process = ranks.processes.get(&rank);
        let name = process.and_then(|process| process.name.clone());
        let name = name.unwrap_or_else(|| format!("Rank {rank}"));
        definitions.processes.push(Process { name, lanes: Lanes::default() });
        let host = process.and_then(|process| process.host.as_deref());
        let node = Host { key: host, name: host.unwrap_or("Unknown host").into() };
        hosts.add(Host { key: None, name: "Machine".into() }, node);
        if let Some(process) = process {
            lanes.extend(lanes_of(&files[process.file], process, Rank(rank)));
        }
    }
    if lanes.len() > MAX_LANES {
        return Err(too_many_lanes());
    }
    Ok(hosts.arrange(lanes, definitions))
}

/// The main thread comes first, and each thread or stream before its extra lanes.
fn lanes_of(file: &TraceFile, process: &FoundProcess, rank: Rank) -> Vec<(Lane, LanePlace)> {
    let all = &file.contents.tracks;
    let calls_of =
        |track: &Track| all.find(&track.thread, Layer::Calls).map(|at| &all.all[at as usize]);
    let mut tracks: Vec<(u32, &Track)> =
        process.tracks.iter().map(|&position| (position, &all.all[position as usize])).collect();
    tracks.sort_by_cached_key(|(_, track)| {
        let Thread { pid, tid } = &track.thread;
        let has_steps = calls_of(track).is_some_and(|calls| calls.has_steps);
        let is_stream = calls_of(track).is_some_and(Track::is_stream);
        let has_no_thread = calls_of(track).is_none() && track.layer > Layer::Python;
        (
            has_no_thread,
            is_stream,
            !has_steps,
            pid != tid,
            id_order(pid),
            id_order(tid),
            track.layer,
        )
    });

    let mut lanes = Vec::new();
    let mut previous_thread = None;
    let is_pytorchs = file.is_pytorchs();
    for (position, track) in tracks {
        let is_new_thread = previous_thread.replace(&track.thread) != Some(&track.thread);
        let is_first = lanes.is_empty();
        let kind = match track.layer {
            Layer::Counters => LaneKind::Counters,
            _ if track.is_stream() => LaneKind::Stream,
            layer if is_first || (is_new_thread && layer <= Layer::Python) => LaneKind::Thread,
            _ => LaneKind::Extra,
        };
        let name = match kind {
            LaneKind::Extra | LaneKind::Counters => track.layer.lane_name().into(),
            _ if is_pytorchs => pytorch_lane_name(file, track, is_first),
            _ => recorded_name(file, track)
                .map_or_else(|| format!("Thread {}", track.thread.tid), String::from),
        };
        let lane = Lane { name, kind, rank };
        for row in 0..track.rows.len() {
            let lane = if row == 0 { lane.clone() } else { lane.extra(row - 1) };
            lanes.push((lane, LanePlace { file: process.file, track: position, row }));
        }
    }
    lanes
}

fn recorded_name<'a>(file: &'a TraceFile, track: &Track) -> Option<&'a str> {
    file.contents.header.thread_names.get(&track.thread).map(String::as_str)
}

/// PyTorch's own names, as in `thread 28726 (pt_gloo_runloop)`, say little until their ends.
fn pytorch_lane_name(file: &TraceFile, track: &Track, is_first: bool) -> String {
    let Thread { pid, tid } = &track.thread;
    let in_brackets =
        recorded_name(file, track).and_then(|name| name.strip_suffix(')')?.split_once(" ("));
    match in_brackets {
        _ if track.is_stream() => format!("GPU {pid} stream {tid}"),
        _ if is_first => "Main thread".into(),
        _ if track.has_backward_pass => "Backward thread".into(),
        _ if track.layer == Layer::Gloo => "gloo thread".into(),
        Some((_, name)) => format!("{name} {tid}"),
        None => format!("Thread {tid}"),
    }
}

/// Returns the region of each name of each file.
pub(super) fn define_regions(
    files: &[TraceFile],
    definitions: &mut Definitions,
) -> Result<Vec<Vec<RegionId>>> {
    let names = || files.iter().flat_map(|file| &file.contents.names.all);
    let on_gpu: FxHashSet<&str> =
        names().filter(|name| name.role.runs_on_gpu()).map(|name| &*name.text).collect();
    let mut ids = FxHashMap::default();
    let mut region_of = |name: &Name| {
        // The operator that launches a compiled kernel has that kernel's name.
        let is_namesake = !name.role.runs_on_gpu() && on_gpu.contains(&*name.text);
        let text = if is_namesake { format!("{} (on host)", name.text) } else { name.text.clone() };
        *ids.entry(text).or_insert_with_key(|text| {
            definitions.regions.push(Region::new(text.clone(), name.role, python_source(text)));
            RegionId(definitions.regions.len() as u32 - 1)
        })
    };
    let regions =
        files.iter().map(|file| file.contents.names.all.iter().map(&mut region_of).collect());
    let regions = regions.collect();
    if definitions.regions.len() > MAX_REGIONS {
        let cause = format!("The trace has more than {MAX_REGIONS} different names of calls.");
        return Err(Error::unusable(cause, "Record fewer steps, or without Python's calls."));
    }
    Ok(regions)
}

/// Returns the instance of each counter of each file.
pub(super) fn define_counters(
    files: &[TraceFile],
    definitions: &mut Definitions,
) -> Vec<Vec<CounterInstanceId>> {
    let mut ids = FxHashMap::default();
    let mut instance_of = |(name, unit): &(String, &str)| {
        *ids.entry(name.clone()).or_insert_with(|| {
            let position = definitions.counters.len() as u32;
            definitions.counters.push(Counter {
                name: name.clone(),
                unit: (*unit).into(),
                description: String::new(),
                mode: CounterMode::Level,
                scale: 1.0,
            });
            let counter = CounterId(position);
            definitions.counter_instances.push(CounterInstance {
                counter,
                as_level: None,
                scope: None,
            });
            CounterInstanceId(position)
        })
    };
    files.iter().map(|file| file.contents.counters.iter().map(&mut instance_of).collect()).collect()
}
