//! Asking the window what a fix would gain.

use super::driver::Driver;
use crate::app::actions::{Action, Export};
use crate::model::Change;
use egui::{Modifiers, PointerButton};

fn changes(driver: &mut Driver) -> String {
    let second = driver.app().comparison.as_ref().map(|split| &split.runs.second);
    Change::describe_all(second.map_or(&[], |second| &second.changes))
}

#[test]
fn a_finding_gets_its_gain_and_leads_to_a_prediction_that_a_saved_view_keeps() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.see("Without the excess, the run would be");
    driver.click("Predict a change of: Rank 5 has more work");
    driver.click("twice as fast on rank 5");
    driver.see("Time in the predicted run");
    assert!(driver.second().status().end < driver.view().status().end);

    driver.act(Action::WhatIf(Change::IdealNetwork));
    let both = "sweep_interior twice as fast on rank 5, and an ideal network";
    assert_eq!(changes(&mut driver), both);
    driver.see("Time in the predicted run");
    let file = home.path().join("view.ranklane");
    driver.act(Action::Write(Export::View, file.clone()));
    driver.see("Saved ");

    driver.click("Take back: sweep_interior");
    assert_eq!(changes(&mut driver), "an ideal network");
    driver.see("Time in the predicted run");
    driver.click("Close the prediction");
    assert_eq!(changes(&mut driver), "no change");
    driver.act(Action::Open(file));
    driver.see("Time in the predicted run");
    assert_eq!(changes(&mut driver), both);
}

#[test]
fn a_right_click_on_a_call_offers_its_region() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    let point = driver.point(0.02, 0.01);
    driver.harness.hover_at(point);
    driver.settle();
    driver.gesture(PointerButton::Secondary, Modifiers::NONE, &[point]);
    driver.click("gone on rank 0");
    assert!(changes(&mut driver).ends_with(" gone on rank 0"));
    driver.see("Time in the predicted run");
}
