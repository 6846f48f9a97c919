//! Offers to show the source of a region.

use crate::app::actions::Action;
use crate::engine::CallDetails;
use crate::model::{Definitions, RegionId, SourcePlace};
use egui::Ui;

pub(crate) fn has_source(definitions: &Definitions, region: RegionId) -> bool {
    SourcePlace::parse(&definitions.region(region).source).is_some_and(|place| place.is_file())
}

/// A call of a library has no source, so the nearest caller that has one stands in.
pub(crate) fn nearest_with_source(
    definitions: &Definitions,
    call: &CallDetails,
) -> Option<RegionId> {
    let outwards = std::iter::once(&call.call).chain(call.callers.iter().rev());
    outwards.map(|call| call.region).find(|&region| has_source(definitions, region))
}

/// Shows nothing if the trace does not say where the source is.
pub(crate) fn menu_entry(
    ui: &mut Ui,
    definitions: &Definitions,
    region: RegionId,
    actions: &mut Vec<Action>,
) {
    if has_source(definitions, region) && ui.button("Show the source").clicked() {
        actions.push(Action::ShowSource(region));
        ui.close();
    }
}
