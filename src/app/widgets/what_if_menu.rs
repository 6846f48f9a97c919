//! The menu entries that ask what a change of one region would gain.

use super::style;
use crate::app::actions::Action;
use crate::model::{Activity, Change, RegionId, units};
use crate::view::View;
use egui::{Label, Ui};

const WIDTH_POINTS: f32 = 250.0;

/// `on` names the ranks or threads that were clicked, as `Change::Scale` takes them.
pub(crate) fn show(
    ui: &mut Ui,
    view: &View,
    id: RegionId,
    on: Option<&str>,
    actions: &mut Vec<Action>,
) {
    if !view.trace().can_predict() {
        return;
    }
    let region = view.definitions().region(id);
    let lead = if view.trace().info().prediction.is_some() { "And what if" } else { "What if" };
    let question = format!("{lead} {} were…", units::printable(region.label()));
    ui.set_max_width(WIDTH_POINTS);
    ui.add(Label::new(style::bold_text(question)).truncate());

    let mut entry = |title: &str, change: Change| {
        if ui.button(title).clicked() {
            actions.push(Action::WhatIf(change));
            ui.close();
        }
    };
    for on in on.into_iter().chain([""]) {
        let place = Change::describe_place(on).unwrap_or("everywhere".into());
        for (how, factor) in [("twice as fast", 0.5), ("gone", 0.0)] {
            let change = Change::Scale { region: region.name.clone(), factor, on: on.into() };
            entry(&format!("{how} {place}"), change);
        }
    }
    if region.role.is_work() {
        entry("balanced", Change::Balance { region: region.name.clone() });
    }
    if matches!(region.role.activity(), Activity::Mpi | Activity::Polling) {
        entry(
            view.definitions().mpi_or(
                "on an ideal network, like all of MPI",
                "on an ideal network, like all communication",
            ),
            Change::IdealNetwork,
        );
    }
}
