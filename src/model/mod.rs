//! The types that every other layer shares: times, ids, definitions, events, messages and waits.

mod async_slices;
mod batch;
mod cancel;
mod clocks;
mod comm_events;
mod counters;
mod definitions;
mod demangle;
mod diagnostic_kinds;
mod diagnostics;
mod error;
mod events;
mod gpu_links;
mod ids;
mod links;
mod number_set;
mod paths;
mod pattern;
mod polling;
mod roles;
mod source_text;
mod time;
pub(crate) mod units;
mod value;
mod wait_kinds;
mod waits;
mod what_if;

pub(crate) use async_slices::{AsyncSlice, AsyncSliceFamily, AsyncSliceKind, RmaWindow};
pub(crate) use batch::Batch;
pub(crate) use cancel::Cancel;
pub(crate) use clocks::{ClockCorrection, ClockRepair};
pub(crate) use comm_events::{
    CollectiveCall, CommEvent, Envelope, Handle, OneSided, Root, UNKNOWN_BYTES,
};
pub(crate) use counters::{Counter, CounterInstance, CounterMode, Sample};
pub(crate) use definitions::{
    Annotation, Comm, CommGroup, Definitions, Lane, LaneKind, Machine, Members, Node, Process,
    Region,
};
pub(crate) use demangle::demangled;
pub(crate) use diagnostic_kinds::{DiagnosticKind, Severity};
pub(crate) use diagnostics::{Diagnostic, Diagnostics};
pub(crate) use error::{Error, Result};
pub(crate) use events::{Call, EventPosition, Record, StackEvent, StackEventKind};
pub(crate) use gpu_links::{Correlation, GpuLink, GpuLinkKind};
pub(crate) use ids::{
    CommId, CounterId, CounterInstanceId, IdLimits, LaneId, Lanes, Rank, RegionId,
};
pub(crate) use links::{
    Collective, CollectiveMember, CollectiveOp, Endpoint, EpochPair, Message, MessageKind,
};
pub(crate) use number_set::NumberSet;
pub(crate) use paths::{distinct_names, expand_home, short_name};
pub(crate) use pattern::Pattern;
pub(crate) use polling::PollingLoop;
pub(crate) use roles::{Activity, ActivityTimes, Group, RegionRole, RoleSet};
pub(crate) use source_text::{SourcePlace, SourceText};
pub(crate) use time::{Span, Time};
pub(crate) use value::{Definition, DefinitionKey, Fields, Value};
pub(crate) use wait_kinds::WaitKind;
pub(crate) use waits::{Cause, CauseSource, ExplainedWait, Mechanism, Wait, apportion};
pub(crate) use what_if::{Change, Prediction};
