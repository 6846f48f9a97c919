//! The analyses of a trace. Each report answers one question with a `Table`, which the window and
//! the command line both show.

// From the lowest up. Each imports only from those before it.

pub(crate) mod query;

mod run;

pub(crate) mod waits;

pub(crate) mod replay;

pub(crate) mod calls;

pub(crate) mod gpu;

pub(crate) mod rma;

pub(crate) mod comm;

pub(crate) mod listings;

pub(crate) mod structure;

pub(crate) mod diff;

pub(crate) mod losses;

pub(crate) mod findings;

pub(crate) mod reports;

pub(crate) use calls::chosen_counter::ChosenCounter;
pub(crate) use diff::{ReceiveOrder, RegionTime, receive_order, region_times};
pub(crate) use listings::EventKey;
pub(crate) use listings::events::{EventQuery, event_page};
pub(crate) use query::{
    Filter, FilterSpec, LazySource, NumberColumn, QueryContext, Regions, Row, RowSink, RowTarget,
    Scope, Table, Unit,
};
pub(crate) use replay::{PredictedTimes, predict_times};
pub(crate) use reports::{DerivedData, Report, ReportKind, ScopedReport};
pub(crate) use rma::window_name;
pub(crate) use structure::graph::{Cone, Graph};
pub(crate) use structure::iterations::{IterationChoice, IterationEnd, iteration};
#[cfg(any(test, feature = "mpi"))]
pub(crate) use waits::WaitsBuilder;
pub(crate) use waits::{Chain, CriticalPath, Delay, PathSegment, Waits};
