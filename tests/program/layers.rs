use crate::runner::{files, project};

#[test]
fn each_layer_imports_only_from_those_before_it() {
    let root = std::fs::read_to_string(project("src/lib.rs")).unwrap();
    let layers: Vec<&str> =
        root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert_eq!((layers.first(), layers.last()), (Some(&"model"), Some(&"cli")));
    for (position, layer) in layers.iter().enumerate() {
        let is_test = |file: &std::path::PathBuf| {
            file.ends_with("tests.rs") || file.parent().unwrap().ends_with("tests")
        };
        for file in files(&project("src").join(layer)).into_iter().filter(|file| !is_test(file)) {
            let text = std::fs::read_to_string(&file).unwrap();
            for path in text.split("crate::").skip(1) {
                let used: String = path.chars().take_while(char::is_ascii_lowercase).collect();
                assert!(
                    layers[..=position].contains(&used.as_str()),
                    "{file:?} uses crate::{used}"
                );
            }
            assert!(*layer == "app" || !text.contains("egui::"), "{file:?} uses egui");
            assert!(
                *layer == "import" || !(text.contains("otf2::") || text.contains("dumpi::")),
                "{file:?} knows a format"
            );
        }
    }
}
