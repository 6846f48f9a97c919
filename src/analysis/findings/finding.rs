//! One row of the report.

use crate::analysis::query::RowTarget;
use crate::analysis::replay::Scenario;
use crate::model::{LaneId, RegionId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum FindingKind {
    SlowRank,
    Stall,
    MovingImbalance,
    Serialisation,
    SerialSection,
    LongTask,
    LockContention,
    MpiTime,
    FileIo,
    ThreadOverhead,
    GpuWait,
    GpuInput,
    GpuSync,
    GpuLaunch,
    GpuHost,
    GpuCopies,
    GpuCommunication,
    TracerOverhead,
    StartUp,
    StartUpSkew,
    Unexplained,
    Waiting,
    SmallLosses,
}

impl FindingKind {
    /// Returns the name in JSON and CSV, on which scripts rely.
    pub fn key(self) -> &'static str {
        match self {
            FindingKind::SlowRank => "slow_rank",
            FindingKind::Stall => "stall",
            FindingKind::MovingImbalance => "moving_imbalance",
            FindingKind::Serialisation => "serialisation",
            FindingKind::SerialSection => "serial_section",
            FindingKind::LongTask => "long_task",
            FindingKind::LockContention => "lock_contention",
            FindingKind::MpiTime => "mpi_time",
            FindingKind::FileIo => "file_io",
            FindingKind::ThreadOverhead => "thread_overhead",
            FindingKind::GpuWait => "gpu_wait",
            FindingKind::GpuInput => "gpu_input",
            FindingKind::GpuSync => "gpu_sync",
            FindingKind::GpuLaunch => "gpu_launch",
            FindingKind::GpuHost => "gpu_host",
            FindingKind::GpuCopies => "gpu_copies",
            FindingKind::GpuCommunication => "gpu_communication",
            FindingKind::TracerOverhead => "tracer_overhead",
            FindingKind::StartUp => "start_up",
            FindingKind::StartUpSkew => "start_up_skew",
            FindingKind::Unexplained => "unexplained",
            FindingKind::Waiting => "waiting",
            FindingKind::SmallLosses => "small_losses",
        }
    }

    /// Returns whether the finding is about some lanes in particular, and lists each of them.
    pub fn names_all_lanes(self) -> bool {
        matches!(self, FindingKind::SlowRank | FindingKind::Stall)
    }

    /// Returns the least share of the main part from which it is reported. A finding that names who
    /// is at fault is easier to act on, and every run has some time in MPI.
    pub fn min_share(self) -> f64 {
        use FindingKind::*;
        match self {
            SlowRank | Stall | LockContention | StartUpSkew => 0.03,
            MovingImbalance | Serialisation | SerialSection | LongTask | TracerOverhead => 0.05,
            FileIo | ThreadOverhead | GpuWait | Unexplained => 0.1,
            GpuInput | GpuSync | GpuHost | GpuCopies => 0.05,
            GpuLaunch | GpuCommunication => 0.1,
            MpiTime | Waiting | SmallLosses => 0.15,
            StartUp => 0.25,
        }
    }
}

/// The natural way to mend a finding.
pub(super) struct Fix {
    pub scenario: Scenario,
    /// It begins a sentence, as in "Without the excess".
    pub phrase: &'static str,
    /// The fixes of other findings, whose gain is not counted again. `scenario` includes them.
    pub baseline: Scenario,
}

impl Fix {
    pub fn new(phrase: &'static str, scenario: Scenario) -> Fix {
        Fix { scenario, phrase, baseline: Vec::new() }
    }
}

pub(super) struct Finding {
    pub kind: FindingKind,
    pub title: String,
    /// The time that is lost, summed over the lanes.
    pub cost_ns: f64,
    /// What happens. The report adds the cost.
    pub text: String,
    /// What a click on the finding selects.
    pub target: RowTarget,
    /// The lanes on which the time arises, the one with most first. It is empty if that is all.
    pub lanes: Vec<LaneId>,
    /// Whether it is about their ranks as wholes.
    pub is_about_ranks: bool,
    pub region: Option<RegionId>,
    /// When it happens, in a few words.
    pub when: Option<String>,
    /// It is `None` if the trace does not say what there is to mend.
    pub fix: Option<Fix>,
    /// What to try, in a sentence.
    pub advice: String,
}

impl Finding {
    pub fn new(kind: FindingKind, title: impl Into<String>, cost_ns: f64, text: String) -> Finding {
        Finding {
            kind,
            title: title.into(),
            cost_ns,
            text,
            target: RowTarget::Nowhere,
            lanes: Vec::new(),
            is_about_ranks: false,
            region: None,
            when: None,
            fix: None,
            advice: String::new(),
        }
    }
}
