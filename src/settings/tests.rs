//! Stored files open whole, keep what a later release added, and are never lost.

use super::*;
use crate::store::Cache;
use serde_json::Value;
use std::path::{Path, PathBuf};

fn comes_back_whole<T: Stored>(text: &str) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("file");
    let mut json: Value = serde_json::from_str(text).unwrap();
    json["later"] = 1.into();
    json["view"]["later"] = 2.into();
    json["bookmarks"][0]["later"] = 3.into();
    std::fs::write(&file, format!("\u{feff}{json:#}").replace('\n', "\r\n")).unwrap();
    T::update(&file, |_| {}).unwrap();
    assert_eq!(serde_json::from_slice::<Value>(&std::fs::read(&file).unwrap()).unwrap(), json);

    json["version"] = 2.into();
    for unreadable in [json.to_string(), text[..text.len() / 2].into(), "{}".into(), String::new()]
    {
        std::fs::write(&file, &unreadable).unwrap();
        assert!(T::update(&file, |_| {}).is_err());
        assert_eq!(std::fs::read_to_string(&file).unwrap(), unreadable);
    }
}

#[test]
fn files_of_version_1_come_back_whole_and_unreadable_ones_are_left_alone() {
    comes_back_whole::<SavedView>(include_str!("../../tests/fixtures/view-v1.ranklane"));
    comes_back_whole::<Notebook>(include_str!("../../tests/fixtures/notebook-v1.json"));
}

#[cfg(unix)]
#[test]
fn writers_at_the_same_time_lose_no_bookmark() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("notebook");
    let add = |notebook: &mut Notebook| notebook.bookmarks.push(Bookmark::default());
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..10 {
                    Notebook::update(&file, add).unwrap();
                }
            });
        }
    });
    assert_eq!(Notebook::read(&file).unwrap().bookmarks.len(), 40);
}

/// The value is FNV-1a's published one for this text.
#[test]
fn a_notebook_keeps_its_name() {
    assert_eq!(
        Notebook::file(Path::new("c/settings.json"), Path::new("foobar")),
        Path::new("c/traces/85944171f73967e8.json")
    );
}
fn file_with(text: &str) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("settings.json");
    std::fs::write(&file, text).unwrap();
    (folder, file)
}

#[test]
fn settings_of_version_1_open_whole_and_keep_unknown_keys() {
    let stored = include_str!("../../tests/fixtures/settings-v1.json");
    let windows_saved = format!("\u{feff}{}", stored.replace('\n', "\r\n"));
    let (_folder, file) = file_with(&windows_saved.replacen('{', "{\"later\": [1],", 1));
    Settings::update(&file, |settings| settings.remember(Path::new("/b/traces.otf2"))).unwrap();
    let settings = Settings::read(&file).unwrap();
    assert_eq!(settings.theme, ThemeChoice::Dark);
    assert_eq!(settings.recent, ["/b/traces.otf2", "/a/traces.otf2"].map(PathBuf::from));
    assert_eq!(settings.cache(), Cache { folder: "/scratch/cache".into(), limit_bytes: 1 << 30 });
    let written: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    assert_eq!(written["later"], serde_json::json!([1]));
}

#[test]
fn a_settings_file_that_cannot_be_read_is_left_alone() {
    for text in ["{\"theme\": ", "{\"version\": 2}"] {
        let (_folder, file) = file_with(text);
        assert!(Settings::update(&file, |settings| settings.theme = ThemeChoice::Light).is_err());
        assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
    }
}

#[test]
fn a_bad_value_costs_only_itself_and_stays_in_the_file() {
    let text = r#"{"theme": "dark", "scale": "large", "recent": ["/a", 7]}"#;
    let (_folder, file) = file_with(text);
    let settings = Settings::read(&file).unwrap();
    assert_eq!((settings.theme, settings.scale), (ThemeChoice::Dark, None));
    assert_eq!(settings.recent, [PathBuf::from("/a")]);
    assert!(settings.problem().unwrap().to_string().contains("\"scale\" is not used"));

    Settings::update(&file, |settings| settings.remember(Path::new("/b"))).unwrap();
    let written: Value = serde_json::from_slice(&std::fs::read(&file).unwrap()).unwrap();
    assert_eq!(written["scale"], "large");
    assert_eq!(written["recent"], serde_json::json!(["/b", "/a"]));
}

#[test]
fn an_edited_bookmark_is_added_once_however_often_its_view_is_opened() {
    let own = Bookmark { id: 1, note: "mine".into(), ..Bookmark::default() };
    let edited = Bookmark { note: "theirs".into(), ..own.clone() };
    let mut notebook = Notebook::default();
    for bookmark in [&own, &edited, &own, &edited] {
        notebook.add(bookmark.clone());
    }
    let notes = Vec::from_iter(notebook.bookmarks.iter().map(|bookmark| bookmark.note.as_str()));
    assert_eq!(notes, ["mine", "theirs"]);
    assert_ne!(notebook.bookmarks[0].id, notebook.bookmarks[1].id);
}
