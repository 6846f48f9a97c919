//! Finds the work that each `cuda_sync` event waits for. PyTorch records these only on request.
//!
//! Correlations grow in the order of the host's calls. So a wait for a stream is for the work of
//! that stream with the largest correlation below the wait's own.

use super::json::Arguments;
use super::tracks::Thread;
use rustc_hash::FxHashMap;

pub(super) struct Sync {
    correlation: u64,
    pid: String,
    /// The stream that waits, unless the host does.
    waiter: Option<String>,
    /// `None` stands for all streams of the device.
    awaited: Option<String>,
    /// The wait is for the work that was launched before the call with this correlation.
    before: u64,
}

impl Sync {
    /// Returns `None` if the event does not say what it waits for.
    pub fn new(name: &str, pid: &str, correlation: u64, arguments: &Arguments) -> Option<Sync> {
        let stream = Some(arguments.stream.text());
        let of_event = Some(arguments.awaited_stream.text());
        let (waiter, awaited, before) = match name {
            "Context Sync" => (None, None, correlation),
            "Stream Sync" => (None, stream, correlation),
            "Event Sync" => (None, of_event, arguments.recording_call.number()?),
            "Stream Wait Event" => (stream, of_event, arguments.recording_call.number()?),
            _ => return None,
        };
        Some(Sync { correlation, pid: pid.into(), waiter, awaited, before })
    }
}

/// For the correlation of a call of the host, or of work on a stream, those of the work it awaits.
#[derive(Default)]
pub(super) struct Awaited {
    pub by_call: FxHashMap<u64, Vec<u64>>,
    pub by_work: FxHashMap<u64, Vec<u64>>,
}

impl Awaited {
    /// `streams` has the correlations of each stream's work.
    pub fn find(syncs: &[Sync], mut streams: FxHashMap<Thread, Vec<u64>>) -> Awaited {
        streams.values_mut().for_each(|work| work.sort_unstable());
        let mut found = Awaited::default();
        for sync in syncs {
            let mut awaited: Vec<u64> = Vec::new();
            for (stream, work) in &streams {
                if stream.pid == sync.pid
                    && sync.awaited.as_ref().is_none_or(|tid| *tid == stream.tid)
                {
                    awaited.extend(work[..work.partition_point(|&id| id < sync.before)].last());
                }
            }
            let Some(tid) = sync.waiter.clone() else {
                found.by_call.entry(sync.correlation).or_default().extend(awaited);
                continue;
            };
            if let Some(work) = streams.get(&Thread { pid: sync.pid.clone(), tid })
                && let Some(&next) = work.get(work.partition_point(|&id| id < sync.correlation))
            {
                found.by_work.entry(next).or_default().extend(awaited);
            }
        }
        found
    }
}
