//! The names and colours that descriptions are made from.

use super::description::Line;
use crate::model::units::duration;
use crate::model::units::printable;
use crate::model::{Definitions, EventPosition, LaneId, Message, RegionId};
use crate::view::data::TraceState;
use crate::view::style::Palette;

/// Describes items. Its methods for each kind of item are in the files beside this one.
pub(super) struct Describer<'a> {
    pub trace: &'a TraceState,
    pub palette: &'a Palette,
}

impl Describer<'_> {
    pub fn definitions(&self) -> &Definitions {
        self.trace.definitions()
    }

    /// Returns the name of the process on which an event happened.
    pub fn process_at(&self, position: EventPosition) -> &str {
        let definitions = self.definitions();
        definitions.process_name(definitions.lane(position.lane).rank)
    }

    pub fn lane_subtitle(&self, lane: LaneId) -> String {
        printable(&self.definitions().lane_title(lane)).into_owned()
    }

    /// Returns a subtitle such as "Rank 0 → Rank 3".
    pub fn direction_subtitle(&self, message: &Message) -> String {
        let from = printable(self.definitions().process_name(message.from));
        let to = printable(self.definitions().process_name(message.to));
        format!("{from} → {to}")
    }

    pub(super) fn region_line(&self, region: RegionId, ns: i64) -> Line {
        let mut line = Line::new(self.definitions().region(region).label(), duration(ns));
        line.swatch = Some(self.palette.region(region).unfaded);
        line
    }
}
