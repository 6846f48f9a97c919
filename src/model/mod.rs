//! The vocabulary that every other layer shares.

mod cancel;
mod definitions;
mod diagnostics;
mod error;
mod event;
mod ids;
mod links;
mod time;
pub(crate) mod units;

pub(crate) use cancel::Cancel;
pub(crate) use definitions::{
    Comm, Definitions, Group, Lane, LaneKind, Machine, Members, Node, Process, Region, Side,
};
pub(crate) use diagnostics::{Diagnostic, Diagnostics, Oddity, Severity};
pub(crate) use error::{Error, Result};
pub(crate) use event::{
    Batch, Call, CollectiveCall, Envelope, Exchange, Handle, Record, Root, Site, Step, StepKind,
};
pub(crate) use ids::{CommId, LaneId, Lanes, Rank, RankSet, RegionId};
pub(crate) use links::{Collective, CollectiveOp, End, Member, Message};
pub(crate) use time::{Span, Time};
