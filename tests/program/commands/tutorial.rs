//! The commands of the tutorial print what it shows.

use crate::runner::{Home, copy_folder, finish, project};

#[test]
fn each_command_prints_what_the_tutorial_shows() {
    let home = Home::new();
    for trace in ["assets/sample", "assets/sample-fixed"] {
        copy_folder(&project(trace), &home.path(trace));
    }
    let tutorial = std::fs::read_to_string(project("docs/tutorial.md")).unwrap();
    let blocks = tutorial.split("```").filter_map(|block| block.strip_prefix("console\n"));
    let steps: Vec<&str> = blocks.flat_map(|block| block.split("$ ranklane ").skip(1)).collect();
    assert!(!steps.is_empty());
    for step in steps {
        let (arguments, shown) = step.split_once('\n').unwrap();
        let ran = finish(&mut home.command(arguments, None)).assert_success();
        assert_eq!(ran.out, shown, "{arguments}");
    }
}
