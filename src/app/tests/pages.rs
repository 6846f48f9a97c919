//! Every page of the report panel.

use super::driver::{Driver, project};
use crate::analysis::Table;
use crate::app::actions::{Action, entries};
use crate::app::reports::{Page, TABS, Tab};
use crate::view::{Command, Side, View};
use egui::Role;
use egui_kittest::kittest::Queryable;

/// Returns a trace that has something for the tab.
fn trace_for(tab: &Tab) -> &'static str {
    match tab.title {
        "RMA" => "tests/fixtures/otf2-rma",
        "I/O" | "Counters" => "tests/fixtures/dumpi/synth-13-counters",
        "Markers" => "tests/fixtures/markers",
        "GPU" => "tests/fixtures/trace-event/nccl",
        _ => "assets/sample",
    }
}

/// Returns the table that answers the open page's query.
fn open_table(view: &View) -> &Table {
    let tables = view.tables();
    let panel = tables.panel(Side::Left);
    if panel.wanted() == Some(&view.profile_query()) {
        return tables.profile().unwrap();
    }
    let shown = panel.shown().unwrap();
    assert!(Some(&shown.query) == panel.wanted());
    shown.table.as_ref().unwrap()
}

/// Returns whether the window shows the page's picture, or else some row of its table.
fn shows_content(driver: &Driver, page: &Page) -> bool {
    if matches!(page.title, "Flame graph" | "Over time") {
        return driver.harness.query_all_by_role(Role::Image).next().is_some();
    }
    let table = open_table(driver.view());
    table.rows.iter().any(|row| {
        let cells: Vec<String> = table.shown().take(2).map(|at| table.readable(row, at)).collect();
        driver.has(&cells.join(", "))
    })
}

#[test]
fn every_page_shows_something_and_then_rests() {
    for tab in TABS {
        let home = tempfile::tempdir().unwrap();
        let mut driver = Driver::start(home.path(), Some(project(trace_for(tab))));
        driver.settle();
        driver.act(Action::View(Command::ChooseCallPath("main".into())));
        for page in tab.pages {
            let name = format!("{} / {}", tab.title, page.title);
            driver.act_and_settle(Action::ShowPanel { tab: tab.title, page: page.title });
            assert_eq!(driver.view().hint(), None, "{name} opens");
            driver.until(&name, |driver| shows_content(driver, page));
            // This panics if frames go on being asked for.
            driver.harness.run();
        }
    }
}

#[test]
fn the_pages_show_the_figures_that_the_samples_program_states() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    for (tab, page, text) in [
        ("Profile", "Groups", "Application, "),
        ("Profile", "By rank", "Time in calls, by rank"),
        ("Profile", "Durations", "Calls, by duration"),
        ("Call tree", "Tree", "time_step, 96, "),
        ("Call tree", "Callers and callees", "main, time_step, 96, "),
        ("Messages", "Sizes", "64.0 KiB, 128 KiB, 168, "),
        ("Messages", "In flight", "Bytes in flight"),
        ("Collectives", "By communicator", "MPI_COMM_WORLD, 8, allreduce, 12, "),
        ("Collectives", "Over time", "MPI_COMM_WORLD, 8 ranks"),
    ] {
        driver.act_and_settle(Action::ShowPanel { tab, page });
        driver.see(text);
    }
}

#[test]
fn the_menus_name_only_tabs_and_pages_that_exist() {
    for entry in entries() {
        let Action::ShowPanel { tab, page } = entry.action else { continue };
        let tab = TABS.iter().find(|known| known.title == tab).expect(entry.name);
        assert!(page.is_empty() || tab.pages.iter().any(|known| known.title == page), "{page}");
    }
}
