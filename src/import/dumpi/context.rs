//! What the reader knows of a rank so far, and the way from one record to its exchanges.

use super::datatypes::Datatypes;
use super::groups::Handles;
use crate::import::nesting::Nesting;
use crate::model::{Band, CommId, Definitions, Diagnostics, Exchange, LaneId, Oddity, Time, units};

/// A rank's threads share their handles, so each lane follows the records of all of them. Only its
/// own have any effect beyond that.
pub(super) struct Context<'a> {
    pub definitions: &'a Definitions,
    pub lane: LaneId,
    pub handles: Handles,
    pub types: Datatypes,
    pub nesting: Nesting,
    pub bands: Vec<Band>,
    pub diagnostics: &'a mut Diagnostics,
    /// Of the record at hand.
    pub is_own: bool,
    pub name: &'static str,
    pub start: Time,
    pub end: Time,
}

impl Context<'_> {
    #[inline(always)]
    pub fn emit(&mut self, time: Time, exchange: Exchange) {
        if self.is_own {
            self.nesting.stack.innermost().exchange(time, exchange);
        }
    }

    #[cold]
    pub fn report(&mut self, oddity: Oddity) {
        let Context { definitions, lane, name, start, .. } = *self;
        let place = || {
            format!("{name} on {} at {}", definitions.lane_title(lane), units::instant(start, 1))
        };
        self.diagnostics.report_many(oddity, self.is_own.into(), place);
    }

    /// `None`, and a diagnostic, if no recorded call made it.
    #[inline(always)]
    pub fn comm(&mut self, handle: u16) -> Option<CommId> {
        let comm = self.handles.comm(handle);
        if comm == CommId::UNDEFINED {
            self.report(Oddity::UnseenHandle);
            return None;
        }
        Some(comm)
    }

    #[inline(always)]
    pub fn bytes(&mut self, count: i32, datatype: u16) -> u64 {
        self.types.bytes(count, datatype).unwrap_or_else(|| {
            self.report(Oddity::UnknownDatatype);
            0
        })
    }
}
