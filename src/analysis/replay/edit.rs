//! What a scenario changes, in terms of the trace's regions and lanes.

use crate::model::{LaneId, RegionId, RegionRole, Span};
use crate::store::Index;

/// The edits that are made together. Where several apply to the same time, their factors multiply.
pub(in crate::analysis) type Scenario = Vec<Edit>;

/// An edit applies only within the time range of the query.
#[derive(Clone)]
pub(in crate::analysis) enum Edit {
    /// Multiplies the own time of some regions. The factors of one lane must not overlap.
    Scale { regions: Vec<RegionId>, factors: Vec<Factor> },
    /// In each iteration, gives each of the lanes their mean time in the regions.
    Balance { regions: Vec<RegionId>, lanes: Vec<LaneId> },
    /// In each iteration, cuts the time of the slow lanes in the regions to the others' mean.
    Trim { regions: Vec<RegionId>, slow: Vec<LaneId>, others: Vec<LaneId> },
    /// MPI calls take no time beyond their waiting, unless the trace lacks their partners.
    IdealNetwork { includes_files: bool },
    /// Every rank has its first event at time zero.
    StartTogether,
}

impl Edit {
    pub fn scale(regions: Vec<RegionId>, lanes: &[LaneId], value: f64) -> Edit {
        let factors = lanes.iter().map(|&lane| Factor { lane, span: Span::ALL, value });
        Edit::Scale { regions, factors: factors.collect() }
    }
}

/// A factor that holds on one lane, in a span of recorded time.
#[derive(Clone, Copy)]
pub(in crate::analysis) struct Factor {
    pub lane: LaneId,
    pub span: Span,
    pub value: f64,
}

pub(in crate::analysis) fn regions_where(
    index: &Index,
    is_wanted: impl Fn(RegionRole) -> bool,
) -> Vec<RegionId> {
    let all = (0..).map(RegionId).zip(&index.roles);
    all.filter(|(_, role)| is_wanted(**role)).map(|(region, _)| region).collect()
}
