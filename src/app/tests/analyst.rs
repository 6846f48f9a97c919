//! The panels, finding, and keeping. The figures are those that the sample's program states.

use super::driver::{Driver, project};
use crate::app::actions::{Action, Export};
use crate::engine::Details;
use crate::model::{LaneId, Span, Time};
use crate::settings::ThemeChoice;
use crate::view::Side;
use crate::view::{Color, Command};
use egui::{Key, Modifiers, PointerButton};
use egui_kittest::kittest::Queryable;
use std::fs;

fn top_lane(driver: &Driver) -> Option<LaneId> {
    let lanes = driver.view().viewport().areas().lanes;
    driver.view().viewport().lanes.lane_under([lanes.left as f32, lanes.top as f32 + 40.0])
}

#[test]
fn a_cell_of_the_matrix_leads_to_its_messages_and_those_to_the_timeline() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.key(Modifiers::NONE, Key::Num3);
    driver.click("1, 2, 12, 768 KiB");
    driver.see("1 → 2");
    driver.settle();
    driver.click(", 1, 2, 1, MPI_COMM_WORLD, 64.0 KiB");
    driver.see("Selected: Message, Rank 1 → Rank 2");
    driver.settle();
    let rows = driver
        .view()
        .tables()
        .panel(Side::Left)
        .shown()
        .unwrap()
        .table
        .as_ref()
        .unwrap()
        .rows
        .len();
    assert!(
        rows == 12 && driver.shown()[1] - driver.shown()[0] < 0.1,
        "the list outlasts the zoom"
    );
    driver.click("Follow the view");
    driver.settle();
    assert_eq!(
        driver
            .view()
            .tables()
            .panel(Side::Left)
            .shown()
            .unwrap()
            .table
            .as_ref()
            .unwrap()
            .rows
            .len(),
        1
    );
}

#[test]
fn a_search_lists_the_longest_matches_steps_through_them_and_sorts_the_lanes() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.key(Modifiers::COMMAND, Key::F);
    driver.enter("^sweep_(int|bou)");
    driver.see("sweep_interior, 5, ");
    driver.key(Modifiers::NONE, Key::I);
    driver.until("the slow rank on top", |driver| top_lane(driver) == Some(LaneId(5)));
    let mut step = |modifiers, before: Option<&Details>| {
        driver.key(modifiers, Key::F3);
        driver.until("another match", |driver| driver.view().selection().item() != before);
        driver.view().selection().item().cloned().unwrap()
    };
    let first = step(Modifiers::NONE, None);
    let second = step(Modifiers::NONE, Some(&first));
    assert_eq!(step(Modifiers::SHIFT, Some(&second)), first);
    driver.see("Selected: sweep_");
}

#[test]
fn filters_pins_and_hidden_lanes_shape_the_arrows_and_the_tables() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.key(Modifiers::COMMAND, Key::L);
    driver.enter("4-6");
    driver.key(Modifiers::NONE, Key::Num2);
    driver.see("time_step, 36, ");
    driver.see_in_scene("48 messages");
    let last = driver.point(0.5, 0.8);
    driver.gesture(PointerButton::Secondary, Modifiers::NONE, &[last]);
    driver.click("Pin Rank 6");
    assert_eq!(top_lane(&driver), Some(LaneId(6)));
    driver.act_and_settle(Action::View(Command::HideLane(Some(LaneId(4)))));
    driver.see_in_scene("24 messages");
    driver.click("Show 1 hidden lane");
    driver.click("Clear the filter");
    driver.see_in_scene("168 messages");
}

#[test]
fn a_range_snaps_to_the_edges_of_a_call() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    let step = driver.point(0.35, 0.36 / 8.0);
    driver.gesture(PointerButton::Primary, Modifiers::NONE, &[step]);
    driver.see("Selected: time_step, Rank 0");
    let selected = driver.selected_call();
    let beside = |time: Time| {
        driver.point(time.0 as f32 / driver.view().viewport().camera.whole().ns as f32, 0.36 / 8.0)
    };
    let path = [
        beside(selected.call.start) + egui::vec2(3.0, 0.0),
        step,
        beside(selected.call.end) - egui::vec2(3.0, 0.0),
    ];
    driver.gesture(PointerButton::Primary, Modifiers::SHIFT, &path);
    assert_eq!(
        driver.view().selection().range(),
        Some(Span::new(selected.call.start, selected.call.end))
    );
}

#[test]
fn the_event_list_scrolls_through_every_page_and_definitions_link_to_each_other() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.key(Modifiers::NONE, Key::Num8);
    driver.see("Enter, region=main");
    driver.harness.hover_at(egui::pos2(500.0, 760.0));
    for _ in 0..300 {
        for _ in 0..4 {
            driver.harness.key_press(Key::PageDown);
        }
        driver.settle();
        if driver.has("Leave, region=main") {
            break;
        }
    }
    driver.click("Leave, region=main");
    driver.see("Selected: main, Rank");

    driver.key(Modifiers::NONE, Key::Num9);
    // The rows move when an answer arrives.
    driver.settle();
    driver.click("System tree");
    driver.settle();
    driver.click("SystemTreeNode, 1, node0");
    driver.see("SystemTreeNode 1  node0");
    driver.harness.get_by_role_and_label(egui::Role::Link, "Sample cluster").click();
    driver.see("SystemTreeNode 0  Sample cluster");
}

#[test]
fn the_view_and_its_bookmarks_come_back_and_travel_in_a_file() {
    let home = tempfile::tempdir().unwrap();
    let colleague = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.key(Modifiers::COMMAND, Key::G);
    driver.enter("20ms..30ms");
    driver.act_and_settle(Action::View(Command::TogglePin(Some(LaneId(5)))));
    driver.key(Modifiers::COMMAND, Key::B);
    driver.harness.event(egui::Event::Text("Rank 5 is late".into()));
    driver.settle();
    let file = home.path().join("late.ranklane");
    let shown = driver.shown();
    driver.act_and_settle(Action::Write(Export::View, file.clone()));
    driver.see("Saved ");
    drop(driver);

    // Where the index exists, the trace has loaded before its notebook is read.
    let has_index = tempfile::tempdir().unwrap();
    Driver::with_sample(has_index.path());
    for (home, trace) in
        [(&home, project("assets/sample")), (&colleague, file.clone()), (&has_index, file)]
    {
        let mut driver = Driver::start(home.path(), Some(trace));
        driver.see("Timeline from 20.00 ms to 30.00 ms");
        assert_eq!(driver.shown(), shown);
        assert_eq!(top_lane(&driver), Some(LaneId(5)));
        assert_eq!(driver.bookmarks()[0].note, "Rank 5 is late");
    }
}

#[test]
fn pictures_and_tables_are_exported_and_an_unreadable_view_is_not_overwritten() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    let color = Some(Color::hex(0x123456));
    driver.act_and_settle(Action::SetColor { region_name: "main".into(), color });
    driver.act_and_settle(Action::SetTheme(ThemeChoice::Dark));
    driver.key(Modifiers::NONE, Key::Num4);
    for (export, start) in
        [(Export::Svg, "<svg"), (Export::Table, "\u{feff}op,instances"), (Export::TraceEvents, "{")]
    {
        driver.act_and_settle(Action::Write(export, home.path().join("out")));
        driver.see("Saved ");
        assert!(
            fs::read_to_string(home.path().join("out").with_extension(export.extension()))
                .unwrap()
                .starts_with(start)
        );
    }
    let svg = fs::read_to_string(home.path().join("out.svg")).unwrap();
    assert!(svg.contains("#123456") && svg.contains(r##"fill="#ffffff"/>"##));

    fs::write(home.path().join("old.ranklane"), "{ half a file").unwrap();
    driver.act_and_settle(Action::Write(Export::View, home.path().join("old.ranklane")));
    driver.click("Replace it");
    driver.see("It is left as it is");
    assert_eq!(fs::read_to_string(home.path().join("old.ranklane")).unwrap(), "{ half a file");
}

#[test]
fn a_row_of_the_rma_panel_leads_to_its_epoch_and_the_details_have_a_calls_arguments() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::start(home.path(), Some(project("tests/fixtures/dumpi/rma-fence")));
    driver.settle();
    driver.key(Modifiers::NONE, Key::Num5);
    driver.click("0, 2, fence");
    driver.settle();
    assert!(
        (10e6..20e6).contains(&driver.view().viewport().camera.now().ns),
        "rank 3 sleeps 10 ms in it"
    );
    driver.key(Modifiers::COMMAND, Key::F);
    driver.enter("MPI_Put");
    driver.key(Modifiers::NONE, Key::F3);
    driver.see("MPI_INT");
    driver.click(", put 256 B");
    driver.see("MPI_Win_fence on Rank");
}

#[test]
fn the_account_and_the_findings_follow_the_selected_range() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.see("Time in the whole run");
    driver.see("Where the time goes, as a bar");
    driver.see("Load balance");
    driver.see("Rank 5 has more work");

    // At first, rank 0 reads the mesh, and rank 5 has not yet begun.
    let drag = [driver.point(0.005, 0.5), driver.point(0.03, 0.5), driver.point(0.06, 0.5)];
    driver.gesture(PointerButton::Primary, Modifiers::SHIFT, &drag);
    driver.see("Time in the selected range");
    assert!(driver.has("Useful work"));
    assert!(!driver.has("Rank 5 has more work"));
}

#[test]
fn a_finding_leads_to_its_worst_wait_and_one_key_to_the_cause() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.see_in_scene("late");
    driver.click("Show the worst case of");
    driver.see("Root cause");
    driver.settle();
    assert!(driver.scene_texts().any(|text| text.starts_with("Cause: ")));
    let chain = driver.selected_call().chain.unwrap();
    for _ in &chain.waits {
        let before = driver.view().selection().item().cloned();
        driver.key(Modifiers::NONE, Key::J);
        driver.until("the next link", |driver| driver.view().selection().item() != before.as_ref());
    }
    let root = driver.selected_call();
    let delay = chain.delay.unwrap();
    assert_eq!((root.lane, root.call.region), (delay.lane, delay.region));
}
