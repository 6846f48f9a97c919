//! Builds a lane's pyramid, on the writer's own thread or on a second one. It is half of the work
//! on a lane, so a trace with fewer lanes than cores gains from the second.

use super::pyramid::PyramidWriter;
use crate::model::{Error, Result, StackEvent, Time};
use crate::store::disk::{SegmentWriter, Series};
use crossbeam_channel::{Receiver, Sender, bounded};
use std::thread::Scope;

const QUEUED_JOBS: usize = 4;

pub(super) struct Summaries {
    /// Each level that has any columns, with their series.
    pub levels: Vec<(u8, Series)>,
    /// They cover the lane up to this time.
    pub until: Time,
}

pub(super) enum Job {
    Push(Vec<StackEvent>),
    /// With the end of the trace, the pyramid is completed first.
    Snapshot(Option<Time>),
}

pub(super) enum Summariser<'w> {
    OwnThread(PyramidWriter<'w>),
    SecondThread { jobs: Sender<Job>, snapshots: Receiver<Result<Summaries>> },
}

impl<'w> Summariser<'w> {
    /// The thread writes to `out`, and ends when the summariser is dropped.
    pub fn spawn<'s>(
        scope: &'s Scope<'s, '_>,
        mut pyramid: PyramidWriter<'s>,
        out: &'s mut SegmentWriter,
    ) -> Summariser<'w> {
        let (jobs, queued_jobs) = bounded(QUEUED_JOBS);
        let (snapshot_sender, snapshots) = bounded(1);
        scope.spawn(move || {
            for job in queued_jobs {
                match job {
                    Job::Push(events) => pyramid.push(&events, out),
                    Job::Snapshot(trace_end) => {
                        let summaries = snapshot_of(&mut pyramid, trace_end, out);
                        snapshot_sender.send(out.flush().map(|()| summaries)).ok();
                    }
                }
            }
        });
        Summariser::SecondThread { jobs, snapshots }
    }

    pub fn push(&mut self, events: &[StackEvent], out: &mut SegmentWriter) {
        match self {
            Summariser::OwnThread(pyramid) => pyramid.push(events, out),
            Summariser::SecondThread { jobs, .. } => {
                // If the thread has failed, the next snapshot says so.
                jobs.send(Job::Push(events.to_vec())).ok();
            }
        }
    }

    /// With a `trace_end`, it completes the pyramid for zooms up to that length.
    pub fn snapshot(
        &mut self,
        trace_end: Option<Time>,
        out: &mut SegmentWriter,
    ) -> Result<Summaries> {
        match self {
            Summariser::OwnThread(pyramid) => Ok(snapshot_of(pyramid, trace_end, out)),
            Summariser::SecondThread { jobs, snapshots } => {
                jobs.send(Job::Snapshot(trace_end)).ok();
                snapshots.recv().map_err(|_| Error::Internal("a summary has failed".into()))?
            }
        }
    }
}

fn snapshot_of(
    pyramid: &mut PyramidWriter,
    trace_end: Option<Time>,
    out: &mut SegmentWriter,
) -> Summaries {
    if let Some(end) = trace_end {
        pyramid.finish(end, out);
    }
    Summaries { levels: pyramid.snapshot(out), until: pyramid.summarised_until() }
}
