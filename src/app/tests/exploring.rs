//! Opening a trace, and moving through it.

use super::driver::{Driver, project};
use crate::app::dialogs::file_dialog::Picked;
use crate::app::support::task::Task;
use crate::store::Cache;
use egui::{Event, Key, Modifiers, PointerButton};
use std::path::{Path, PathBuf};

fn assert_near(actual: [f64; 2], expected: [f64; 2]) {
    assert!(
        (0..2).all(|end| (actual[end] - expected[end]).abs() < 0.003),
        "{actual:?} for {expected:?}"
    );
}

#[test]
fn the_welcome_page_opens_the_sample_and_remembers_it() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::start(home.path(), None);
    driver.click("Explore the sample");
    driver.see("8 ranks");
    driver.see("sweep_interior");
    drop(driver);

    let mut driver = Driver::start(home.path(), None);
    driver.click("heat.otf2");
    driver.see("Timeline from 0 ns to 158.");
}

#[test]
fn open_uses_the_systems_dialog_or_else_our_own() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::start(home.path(), None);
    driver.app().picker = |context, _, _| {
        Task::start(context, || Ok(Picked::Path(project("assets/sample/heat.otf2"))))
    };
    driver.click("Open a trace…");
    driver.see("8 ranks");

    driver.key(Modifiers::COMMAND, Key::W);
    driver.app().picker = |context, _, _| Task::start(context, || Ok(Picked::NoDialog));
    driver.key(Modifiers::COMMAND, Key::O);
    driver.see("heat.otf2 file");
    driver.click("Up");
    driver.click("sample folder");
    driver.click("heat.otf2 file");
    driver.see("8 ranks");
}

#[test]
fn a_dropped_folder_opens_or_says_what_is_wrong_with_it() {
    #[derive(Debug)]
    struct Dropped(PathBuf);

    impl egui::DroppedFile for Dropped {
        fn path(&self) -> &Path {
            &self.0
        }

        fn bytes(&self) -> Result<Vec<u8>, String> {
            Err("a folder".into())
        }
    }

    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::start(home.path(), None);
    for (folder, text) in
        [("src", "holds no trace"), ("tests/fixtures", "traces. Open one of them")]
    {
        driver
            .harness
            .input_mut()
            .dropped_files
            .push(std::sync::Arc::new(Dropped(project(folder))));
        driver.see(text);
    }
    driver.click("late-sender");
    driver.click("Show as recorded");
    driver.click("2 warnings");
    driver.see("20 times");
}

#[test]
fn the_wheel_and_drags_zoom_pan_and_select() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    let across =
        |driver: &Driver, from, to| [from, (from + to) / 2.0, to].map(|x| driver.point(x, 0.5));
    driver.gesture(PointerButton::Secondary, Modifiers::NONE, &across(&driver, 0.2, 0.6));
    assert_near(driver.shown(), [0.2, 0.6]);
    driver.gesture(PointerButton::Primary, Modifiers::NONE, &across(&driver, 0.75, 0.5));
    assert_near(driver.shown(), [0.3, 0.7]);

    driver.harness.hover_at(driver.point(0.25, 0.5));
    driver.harness.event(Event::Zoom(2.0));
    driver.settle();
    assert_near(driver.shown(), [0.35, 0.55]);
    driver.key(Modifiers::NONE, Key::Home);
    driver.settle();
    driver.gesture(PointerButton::Primary, Modifiers::SHIFT, &across(&driver, 0.5, 0.75));
    driver.click("Legend");
    driver.see("selected range");
    driver.key(Modifiers::NONE, Key::F);
    driver.settle();
    assert_near(driver.shown(), [0.5, 0.75]);
    driver.key(Modifiers::ALT, Key::ArrowLeft);
    driver.settle();
    assert_near(driver.shown(), [0.0, 1.0]);
}

#[test]
fn a_call_has_a_tooltip_and_details_whose_links_lead_on() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.key(Modifiers::COMMAND, Key::G);
    // Rank 4 waits for rank 5 through all of this range.
    driver.enter("23.6ms - 23.9ms");
    driver.settle();
    let wait = driver.point(0.5, 4.82 / 8.0);
    driver.harness.hover_at(wait);
    driver.see("Duration");
    driver.gesture(PointerButton::Primary, Modifiers::NONE, &[wait]);
    driver.see("Selected: MPI_Waitall, Rank 4");
    driver.see(", posted ");
    driver.click("From Rank 5, tag 0");
    driver.see("Selected: Message, Rank 5 → Rank 4");
    driver.see("65536 B");
    driver.key(Modifiers::NONE, Key::OpenBracket);
    driver.see("Selected: MPI_Isend, Rank 5");
    driver.key(Modifiers::NONE, Key::ArrowUp);
    driver.see("Selected: exchange_halo, Rank 5");
    driver.key(Modifiers::NONE, Key::Escape);
    assert!(!driver.has("Selected:"));
}

#[test]
fn tables_menus_and_help_work_and_an_idle_window_asks_for_no_frame() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.click("Messages");
    driver.see("0, 1, 12, 768 KiB");
    driver.click("Collectives");
    driver.see("allreduce, 12, ");
    driver.click("View");
    driver.click("Dark theme");
    driver.key(Modifiers::NONE, Key::F1);
    driver.see("Follow a message back");
    driver.key(Modifiers::NONE, Key::Escape);
    driver.harness.remove_cursor();
    driver.settle();
    assert!(driver.view().theme().is_dark && !driver.has("Follow a message back"));
    // It panics if frames go on being asked for.
    driver.harness.run();
    drop(driver);
    assert!(
        std::fs::read_to_string(home.path().join("settings.json")).unwrap().contains("\"dark\"")
    );
}

#[test]
fn an_unusable_cache_is_named_and_another_can_be_chosen_inspected_and_cleared() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("cache"), "a file in the way").unwrap();
    let mut driver = Driver::start(home.path(), Some(project("assets/sample")));
    driver.see("The index cannot be written to");
    driver.app().picker = |context, _, _| Task::start(context, || Ok(Picked::NoDialog));
    driver.click("Choose another folder…");
    driver.see("Choose a folder for indexes");
    driver.harness.run_steps(2);
    driver.key(Modifiers::COMMAND, Key::A);
    let other = home.path().join("other");
    driver.enter(other.to_str().unwrap());
    driver.settle();

    driver.key(Modifiers::COMMAND, Key::W);
    let cache = Cache { folder: other, limit_bytes: 0 };
    driver.until("an unused index", |_| cache.entries().iter().any(|entry| !entry.in_use));
    driver.click("File");
    driver.click("Index cache…");
    driver.see("KiB, ready");
    driver.click("Remove unused indexes");
    driver.see("0 B used");
    assert!(cache.entries().is_empty());
}

#[test]
fn a_damaged_index_is_rebuilt_without_asking() {
    let home = tempfile::tempdir().unwrap();
    let folder = Driver::with_sample(home.path()).view().trace().info().index_folder.clone();
    for segment in std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()) {
        if segment.extension().is_some_and(|extension| extension == "segment") {
            std::fs::write(&segment, vec![7; segment.metadata().unwrap().len() as usize]).unwrap();
        }
    }
    let driver = Driver::with_sample(home.path());
    assert!(
        driver.view().last_frame().shows_calls
            && driver.view().trace().info().index_folder != folder
    );
}

#[test]
fn one_click_undoes_a_clock_repair_and_keeps_the_selected_call() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::start(home.path(), Some(project("tests/fixtures/late-sender")));
    driver.see("Clocks repaired.");
    driver.settle();
    let point = driver.point(0.6, 0.8);
    driver.gesture(PointerButton::Primary, Modifiers::NONE, &[point]);
    driver.key(Modifiers::NONE, Key::ArrowLeft);
    driver.settle();
    let selected = |driver: &Driver| {
        driver.view().selection().call().map(|details| (details.lane, details.call.enter_index))
    };
    let before = selected(&driver).unwrap();
    assert_eq!(driver.view().status().messages.backwards, 0);
    driver.click("Show as recorded");
    driver.see("Clocks disagree.");
    driver.until("the selection", |driver| selected(driver) == Some(before));
    assert_eq!(driver.view().status().messages.backwards, 20);
}
