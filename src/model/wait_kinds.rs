//! The kinds of waiting. Where Scalasca has a pattern, the definition is Scalasca's.

use super::{AsyncSliceKind, CollectiveOp, Definitions, RegionId, RegionRole};
use serde::{Deserialize, Serialize};
use strum::VariantArray;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, VariantArray,
)]
pub(crate) enum WaitKind {
    LateSender,
    LateReceiver,
    Probe,
    Polling,
    Barrier,
    NxN,
    Alltoallv,
    LateBroadcast,
    EarlyReduce,
    EarlyScan,
    NonBlocking,
    Neighbor,
    CollectiveFile,
    Create,
    Free,
    Finalize,
    EndedEarly,
    Fence,
    LatePost,
    EarlyWait,
    WindowLock,
    ThreadBarrier,
    ThreadLock,
    Join,
    Condition,
    TaskWait,
    IdleBetweenTasks,
    IdleThread,
    BufferFlush,
    MeasurementOff,
    Gpu,
    Launch,
    OtherStream,
    Backward,
}

impl WaitKind {
    /// All kinds, indexed by their number.
    pub const ALL: &[WaitKind] = Self::VARIANTS;

    /// Returns the kind of waiting that the blocking form of a collective can have.
    pub fn of_collective(op: CollectiveOp) -> Option<WaitKind> {
        if op == CollectiveOp::FENCE {
            return Some(WaitKind::Fence);
        }
        Some(match *CollectiveOp::NAMES.get(usize::from(op.0))? {
            "barrier" => WaitKind::Barrier,
            "allreduce"
            | "allgather"
            | "allgatherv"
            | "alltoall"
            | "reduce_scatter"
            | "reduce_scatter_block" => WaitKind::NxN,
            "alltoallv" | "alltoallw" => WaitKind::Alltoallv,
            "bcast" | "scatter" | "scatterv" => WaitKind::LateBroadcast,
            "reduce" | "gather" | "gatherv" => WaitKind::EarlyReduce,
            "scan" | "exscan" => WaitKind::EarlyScan,
            _ => return None,
        })
    }

    /// Returns the kind for an async slice of the tracer's family.
    pub fn of_tracer(kind: AsyncSliceKind) -> WaitKind {
        if kind == AsyncSliceKind::Gap { WaitKind::MeasurementOff } else { WaitKind::BufferFlush }
    }

    /// Returns the region that stands for the tracer in a wait of this kind.
    pub fn tracer_region(self, definitions: &Definitions) -> RegionId {
        let is_flush = self == WaitKind::BufferFlush;
        let role = if is_flush { RegionRole::BufferFlush } else { RegionRole::MeasurementOff };
        let position = definitions.regions.iter().rposition(|region| region.role == role);
        position.map_or(RegionId::OUTSIDE, |position| RegionId(position as u32))
    }

    /// Whether the partner is another rank. Those kinds come first.
    #[inline]
    pub fn is_in_mpi(self) -> bool {
        self <= WaitKind::WindowLock
    }

    #[inline]
    pub fn is_for_message(self) -> bool {
        self <= WaitKind::Polling
    }

    /// Whether the lane is held up by the tracer, and not by another lane.
    #[inline]
    pub fn is_for_tracer(self) -> bool {
        matches!(self, WaitKind::BufferFlush | WaitKind::MeasurementOff)
    }

    #[inline]
    pub fn is_for_lock(self) -> bool {
        matches!(self, WaitKind::WindowLock | WaitKind::ThreadLock)
    }

    /// Whether it follows the last event of its lane, and so is no part of any region's time.
    pub fn is_after_last_event(self) -> bool {
        self == WaitKind::EndedEarly
    }

    /// Whether the thread has nothing to do because another has not yet handed out work.
    #[inline]
    pub fn is_idle(self) -> bool {
        matches!(self, WaitKind::IdleThread | WaitKind::IdleBetweenTasks)
    }

    /// Whether the partner works for the lane, or gives it its work, as between a host and its GPU.
    #[inline]
    pub fn is_for_gpu_link(self) -> bool {
        self >= WaitKind::Gpu
    }

    #[inline]
    pub fn is_for_rank_or_gpu(self) -> bool {
        self.is_in_mpi() || self == WaitKind::Gpu
    }

    /// Whether it is no loss by itself: most streams are idle most of the time. Causes and the
    /// critical path follow such a wait, but it is in no table and is not drawn.
    #[inline]
    pub fn is_by_design(self) -> bool {
        self > WaitKind::Gpu
    }

    /// Returns the name that reports and scripts use.
    pub fn code(self) -> &'static str {
        match self {
            WaitKind::LateSender => "late_sender",
            WaitKind::LateReceiver => "late_receiver",
            WaitKind::Probe => "wait_in_probe",
            WaitKind::Polling => "wait_in_polling",
            WaitKind::Barrier => "wait_at_barrier",
            WaitKind::NxN => "wait_at_nxn",
            WaitKind::Alltoallv => "wait_at_alltoallv",
            WaitKind::LateBroadcast => "late_broadcast",
            WaitKind::EarlyReduce => "early_reduce",
            WaitKind::EarlyScan => "early_scan",
            WaitKind::NonBlocking => "wait_at_nonblocking",
            WaitKind::Neighbor => "wait_at_neighbor",
            WaitKind::CollectiveFile => "wait_at_file",
            WaitKind::Create => "wait_at_create",
            WaitKind::Free => "wait_at_free",
            WaitKind::Finalize => "wait_at_finalize",
            WaitKind::EndedEarly => "ended_early",
            WaitKind::Fence => "wait_at_fence",
            WaitKind::LatePost => "late_post",
            WaitKind::EarlyWait => "early_wait",
            WaitKind::WindowLock => "wait_at_lock",
            WaitKind::ThreadBarrier => "wait_at_omp_barrier",
            WaitKind::ThreadLock => "wait_at_thread_lock",
            WaitKind::Join => "wait_at_join",
            WaitKind::Condition => "wait_at_condition",
            WaitKind::TaskWait => "wait_for_task",
            WaitKind::IdleBetweenTasks => "idle_between_tasks",
            WaitKind::IdleThread => "idle_thread",
            WaitKind::BufferFlush => "tracer_flush",
            WaitKind::MeasurementOff => "measurement_off",
            WaitKind::Gpu => "wait_for_gpu",
            WaitKind::Launch => "wait_for_launch",
            WaitKind::OtherStream => "wait_for_stream",
            WaitKind::Backward => "wait_for_backward",
        }
    }

    /// Returns the meaning, as a sentence without its full stop.
    pub fn description(self) -> &'static str {
        match self {
            WaitKind::LateSender => "A receive waits for its send to start",
            WaitKind::LateReceiver => "A send waits for its receive to be posted",
            WaitKind::Probe => "A probe waits for a send to start",
            WaitKind::Polling => "A loop of tests or probes waits for another rank",
            WaitKind::Barrier => "A barrier waits for its last member",
            WaitKind::NxN => "An Allreduce, Allgather or the like waits for its last member",
            WaitKind::Alltoallv => "An Alltoallv or Alltoallw is entered before its last member",
            WaitKind::LateBroadcast => "A Bcast or Scatter waits for its root",
            WaitKind::EarlyReduce => "The root of a Reduce or Gather waits for the last member",
            WaitKind::EarlyScan => "A Scan waits for a lower rank",
            WaitKind::NonBlocking => "A non-blocking collective waits for a member to start it",
            WaitKind::Neighbor => "A neighbourhood collective waits for a neighbour",
            WaitKind::CollectiveFile => "A collective file operation waits for its last member",
            WaitKind::Create => "Creating a communicator or window waits for its last member",
            WaitKind::Free => "Freeing a communicator or window waits for its last member",
            WaitKind::Finalize => "MPI_Finalize waits for the last rank",
            WaitKind::EndedEarly => "A rank has ended while another still works",
            WaitKind::Fence => "A fence waits for its last member",
            WaitKind::LatePost => "An access epoch waits for its target to post",
            WaitKind::EarlyWait => "MPI_Win_wait waits for an origin to complete",
            WaitKind::WindowLock => "A lock on a window waits for another rank to release it",
            WaitKind::ThreadBarrier => "A barrier of threads waits for its last thread",
            WaitKind::ThreadLock => "A critical section, lock or mutex waits for its holder",
            WaitKind::Join => "A join waits for its thread to end",
            WaitKind::Condition => "A thread waits for a condition to be signalled",
            WaitKind::TaskWait => "A thread waits for another to finish a task",
            WaitKind::IdleBetweenTasks => "A thread is idle until the next task is created",
            WaitKind::IdleThread => "A worker thread is idle outside parallel regions",
            WaitKind::BufferFlush => "The tracer writes its buffer",
            WaitKind::MeasurementOff => "Measurement is off, so what happens is not known",
            WaitKind::Gpu => "The host waits for the GPU to finish",
            WaitKind::Launch => "A stream or the backward thread waits to be given work",
            WaitKind::OtherStream => "A stream waits for another",
            WaitKind::Backward => "The main thread waits for the backward pass",
        }
    }
}
