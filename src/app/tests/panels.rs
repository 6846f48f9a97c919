//! Two panels, the source, counters, figures, and the event graph of two runs.

use super::driver::{Driver, project};
use crate::analysis::calls::PathFigure;
use crate::app::actions::{Action, Export};
use crate::model::{Span, Time};
use crate::settings::{Settings, Stored};
use crate::view::{Command, Side};
use egui::{Key, Modifiers, PointerButton};
use egui_kittest::kittest::{NodeT, Queryable};
use std::fs;
use std::path::Path;

fn saved_text(driver: &mut Driver, export: Export, folder: &Path) -> String {
    let file = folder.join(export.file_name());
    driver.act(Action::Write(export, file.clone()));
    driver.until("the file", |_| file.exists());
    fs::read_to_string(file).unwrap()
}

fn shows_graph(driver: &Driver) -> bool {
    driver
        .harness
        .state()
        .as_ref()
        .unwrap()
        .view()
        .is_some_and(|view| view.definitions().is_logical)
}

#[test]
fn a_click_in_the_call_tree_shows_the_path_by_rank_and_that_chart_can_be_exported() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.act(Action::ShowPanel { tab: "Call tree", page: "Tree" });
    driver.act_and_settle(Action::ToggleLargeTables);
    driver.click("sweep_interior, 96, ");
    driver.see("Exclusive time of sweep_interior, by rank");
    driver.act_and_settle(Action::View(Command::ChoosePathFigure(PathFigure::Caused)));
    driver.see("Waiting caused of sweep_interior, by rank");
    let shown = driver.view().tables().panel(Side::Right).shown().unwrap();
    assert_eq!(shown.table.as_ref().unwrap().rows.len(), 8);
    assert!(driver.has("sweep_interior, 96, "), "the tree stays");

    driver.act(Action::ExportChart(Side::Right));
    driver.click("One column of a paper");
    driver.key(Modifiers::NONE, Key::Escape);
    let svg = saved_text(&mut driver, Export::Svg, home.path());
    for text in [r#"width="85.0mm""#, "Waiting caused of sweep_interior", ">200 ms<"] {
        assert!(svg.contains(text), "{text} is not in {svg}");
    }
}

/// The references are SVG files, so a browser shows them.
#[test]
fn the_charts_look_like_their_references() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(project("tests/snapshots/charts"));
    settings.set_prepend_module_to_snapshot(false);
    for (name, tab, page) in [
        ("regions", "Profile", "Regions"),
        ("call-tree", "Call tree", "Tree"),
        ("matrix", "Messages", "Matrix"),
        ("waits-by-region", "Waits", "By region"),
        ("iterations", "Iterations", ""),
    ] {
        driver.act_and_settle(Action::ShowPanel { tab, page });
        driver.act(Action::ExportChart(Side::Left));
        driver.click("One column of a paper");
        driver.key(Modifiers::NONE, Key::Escape);
        let folder = tempfile::tempdir().unwrap();
        let svg = saved_text(&mut driver, Export::Svg, folder.path());
        settings.bind(|| insta::assert_binary_snapshot!(&format!("{name}.svg"), svg.into_bytes()));
    }
}

#[test]
fn a_table_with_bars_is_exported_as_a_bar_chart() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.act_and_settle(Action::ShowPanel { tab: "Profile", page: "Regions" });
    driver.act(Action::ExportChart(Side::Left));
    let svg = saved_text(&mut driver, Export::Svg, home.path());
    assert!(svg.contains(">sweep_interior<") && svg.contains(">Exclusive<"));
    assert!(!svg.contains(">Calls<"));
}

#[test]
fn two_tables_stand_side_by_side_and_both_follow_the_range() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.act_and_settle(Action::ShowPanel { tab: "Collectives", page: "Operations" });
    driver.click("Side by side");
    driver.act_and_settle(Action::ShowPanel { tab: "Profile", page: "Regions" });
    driver.see("allreduce, 12, ");
    driver.see("sweep_interior, 96, ");
    let start_up = Span::new(Time(0), Time(1_000_000));
    driver.act_and_settle(Action::View(Command::SelectRange(Some(start_up))));
    assert!(!driver.has("allreduce, 12, ") && !driver.has("sweep_interior, 96, "));
}

#[test]
fn a_source_that_has_moved_is_asked_for_once() {
    let home = tempfile::tempdir().unwrap();
    let trace = home.path().join("run.json");
    let call = r#"{"ph": "X", "name": "solve (/gone/app/work.py:2)", "pid": 1, "tid": 1, "ts": 0, "dur": 90}"#;
    fs::write(&trace, format!("[{call}]")).unwrap();
    let folder = home.path().join("checkout");
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("work.py"), "import sys\ndef solve(grid):\n").unwrap();

    let open_source = || {
        let mut driver = Driver::start(home.path(), Some(trace.clone()));
        driver.settle();
        let point = driver.point(0.5, 0.14);
        driver.gesture(PointerButton::Primary, Modifiers::NONE, &[point]);
        driver.click("Show the source");
        driver
    };
    let mut driver = open_source();
    driver.click("The folder of the source");
    driver.enter(folder.to_str().unwrap());
    driver.see("2  def solve(grid):");
    drop(driver);
    assert_eq!(
        Settings::read(&home.path().join("settings.json")).unwrap().source_folders,
        [folder]
    );
    open_source().see("2  def solve(grid):");
}

#[test]
fn a_formula_becomes_a_plot_beside_a_recorded_counter() {
    let home = tempfile::tempdir().unwrap();
    let trace = project("tests/fixtures/dumpi/synth-13-counters");
    let mut driver = Driver::start(home.path(), Some(trace));
    driver.settle();
    driver.act_and_settle(Action::ShowPanel { tab: "Counters", page: "All lanes" });
    driver.click("PAPI_TOT_CYC, 500 /s");
    driver.click("Derive");
    driver.enter("half=PAPI_TOT_CYC/2");
    driver.see("half, , 250");
    let shown = Vec::from_iter(driver.view().options().counters().iter().map(|it| &*it.name));
    assert_eq!(shown, ["PAPI_TOT_CYC", "half"]);
    driver.click("Derive");
    driver.enter("bad=cycles");
    driver.see("No counter 'cycles' has values");

    driver.act(Action::SetLevel { counter_name: "PAPI_TOT_CYC".into(), is_level: true });
    driver.settle();
    driver.see("PAPI_TOT_CYC, ");
    assert!(!driver.has("PAPI_TOT_CYC, 500 /s"));
}

#[test]
fn two_runs_go_to_the_graph_together_and_a_saved_view_and_a_bookmark_lead_back_there() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.act(Action::Compare(project("assets/sample-fixed")));
    driver.see("The run took 159 ms, and now takes 136 ms");
    driver.act(Action::ToggleGraph);
    driver.until("the graph", shows_graph);
    assert!(driver.second().definitions().is_logical);
    driver.act_and_settle(Action::AddBookmark);
    saved_text(&mut driver, Export::View, home.path());

    driver.act(Action::ToggleGraph);
    driver.until("the timeline", |driver| !shows_graph(driver));
    assert!(!driver.second().definitions().is_logical);
    driver.act(Action::ShowBookmarks);
    driver.click("Go there");
    driver.until("the bookmark's graph", shows_graph);
    drop(driver);

    let mut driver = Driver::start(home.path(), Some(home.path().join(Export::View.file_name())));
    driver.until("the saved graph", shows_graph);
    assert!(driver.second().definitions().is_logical);
}

#[test]
fn a_switch_in_a_menu_has_a_tick_while_it_is_on() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    for expected in [true, false] {
        driver.harness.get_by_label("View").click();
        driver.see("Show messages");
        let toggled = driver.harness.get_by_label("Show messages").accesskit_node().toggled();
        assert_eq!(toggled, Some(expected.into()));
        driver.click("Show messages");
    }
}
