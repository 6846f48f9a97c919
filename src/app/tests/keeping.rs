//! Nothing that the user has written or saved is lost.

use super::driver::{Driver, project};
use crate::app::actions::{Action, Export};
use crate::settings::{SavedView, Stored};
use crate::view::Command;
use egui::{Event, Key, Modifiers};
use std::fs;
use std::path::Path;

fn save(driver: &mut Driver, export: Export, file: &Path) {
    driver.act(Action::Write(export, file.to_owned()));
    driver.until("the file", |_| file.exists());
}

#[test]
fn a_bookmark_that_somebody_has_edited_is_kept_beside_the_own() {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("view.ranklane");
    let mut driver = Driver::with_sample(home.path());
    driver.act(Action::AddBookmark);
    driver.until("the bookmark", |driver| driver.bookmarks().len() == 1);
    save(&mut driver, Export::View, &file);
    SavedView::update(&file, |saved| saved.bookmarks[0].note = "Look here".into()).unwrap();

    let notes = |driver: &Driver| Vec::from_iter(driver.bookmarks().iter().map(|b| b.note.clone()));
    driver.act(Action::Open(file.clone()));
    driver.until("both notes", |driver| notes(driver) == ["", "Look here"]);

    let again = home.path().join("again.ranklane");
    save(&mut driver, Export::View, &again);
    assert_eq!(SavedView::read(&again).unwrap().bookmarks, driver.bookmarks());
}

#[test]
fn a_file_is_replaced_only_after_a_question() {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("table.csv");
    fs::write(&file, "mine").unwrap();
    let mut driver = Driver::with_sample(home.path());
    // The extension is added, and only then does the name exist.
    let write = Action::Write(Export::Table, home.path().join("table"));
    driver.act(write.clone());
    driver.click("Keep it");
    assert_eq!(fs::read_to_string(&file).unwrap(), "mine");
    driver.act(write);
    driver.click("Replace it");
    driver
        .until("the table", |_| fs::read_to_string(&file).unwrap().starts_with("\u{feff}region,"));
}

#[test]
fn a_view_whose_trace_has_moved_offers_to_find_it() {
    let home = tempfile::tempdir().unwrap();
    let file = home.path().join("view.ranklane");
    let view = r#"{"version": 1, "trace": "gone", "view": {"visible_ns": [1000, 2000]}}"#;
    fs::write(&file, view).unwrap();
    let mut driver = Driver::start(home.path(), Some(file));
    driver.see("Find the trace");
    driver.act_and_settle(Action::OpenMovedTrace(project("assets/sample")));
    driver.until("the saved range", |driver| driver.view().table_span().start.0 == 1000);
    assert!(!driver.has("Find the trace"));
}

#[test]
fn exports_of_a_comparison_have_both_runs() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.act(Action::Compare(project("tests/fixtures/late-sender")));
    driver.see("compared by region");
    let text_of = |driver: &mut Driver, export: Export| {
        let file = home.path().join(export.file_name());
        save(driver, export, &file);
        fs::read_to_string(file).unwrap()
    };
    assert!(text_of(&mut driver, Export::Table).contains("before_ns,after_ns"));
    assert!(text_of(&mut driver, Export::Svg).contains("After: late-sender"));
    text_of(&mut driver, Export::View);

    // The second run is far longer, and that must not shrink the shares of the first.
    let shares = |driver: &Driver| {
        Vec::from_iter(driver.scene_texts().filter(|text| text.ends_with('%')).map(String::from))
    };
    driver.settle();
    let beside_second = shares(&driver);
    driver.act(Action::CloseSecond);
    driver.act_and_settle(Action::Reload);
    driver.act_and_settle(Action::View(Command::ShowWhole));
    assert!(!beside_second.is_empty() && shares(&driver).starts_with(&beside_second));

    driver.act(Action::Open(home.path().join(Export::View.file_name())));
    driver.see("After: late-sender");
}

#[test]
fn digits_work_on_a_french_keyboard() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    let mut press = |key, physical_key, modifiers, then_shown| {
        let physical_key = Some(physical_key);
        driver.harness.event(Event::Key {
            key,
            physical_key,
            pressed: true,
            repeat: false,
            modifiers,
        });
        driver.see(then_shown);
    };
    press(Key::Num2, Key::Num2, Modifiers::SHIFT, "Call path");
    press(Key::Quote, Key::Num4, Modifiers::NONE, "Instances");
}
