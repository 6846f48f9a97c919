//! The order of the folders inside each layer.

use super::modules;
use super::resolve::dependencies;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// The folders of each layer, from the lowest up.
const FOLDER_ORDERS: &[(&str, &[&str])] = &[
    ("import", &["dumpi", "otf2", "trace_event"]),
    ("store", &["disk", "cache", "lane", "links", "derived"]),
    ("link", &["records", "routing", "matching", "gpu", "clocks", "graph"]),
    (
        "analysis",
        &[
            "query",
            "run",
            "waits",
            "replay",
            "calls",
            "gpu",
            "rma",
            "comm",
            "listings",
            "structure",
            "diff",
            "losses",
            "findings",
        ],
    ),
    ("engine", &["query", "session", "build", "answer", "local"]),
    ("view", &["style", "geometry", "data", "state", "scene", "details", "control"]),
];

/// Returns the position in `order` of the folder of `layer` that holds `file`, if one does.
fn position(file: &Path, layer: &str, order: &[&str]) -> Option<usize> {
    let within_layer = file.strip_prefix(layer).ok()?;
    order.iter().position(|folder| within_layer.starts_with(folder))
}

#[test]
fn each_folder_imports_only_from_those_before_it() {
    let mut faults = String::new();
    for dependency in dependencies(&modules::load(Path::new("src"))) {
        for (layer, order) in FOLDER_ORDERS {
            if let Some(user) = position(&dependency.user, layer, order)
                && let Some(definer) = position(&dependency.definer, layer, order)
                && definer > user
            {
                faults += &format!("{dependency}\n");
            }
        }
    }
    assert!(faults.is_empty(), "these imports run upwards:\n{faults}");
}

#[test]
fn every_folder_of_an_ordered_layer_has_a_place() {
    for (layer, order) in FOLDER_ORDERS {
        let mut folders = BTreeSet::new();
        for entry in fs::read_dir(Path::new("src").join(layer)).unwrap() {
            let entry = entry.unwrap();
            if entry.path().is_dir() && entry.file_name() != "tests" {
                folders.insert(entry.file_name().into_string().unwrap());
            }
        }
        let listed = BTreeSet::from_iter(order.iter().map(|folder| folder.to_string()));
        assert_eq!(folders, listed, "the folders of src/{layer}");
    }
}
