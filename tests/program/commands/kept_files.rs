//! The user's files, and what the commands leave behind.

use crate::runner::{Home, assert_contains, files, finish};
use crate::traces::{fixture, sample};
use serde_json::json;
use std::fs;
use std::process::Stdio;

#[test]
fn a_read_only_file_is_never_replaced() {
    let home = Home::new();
    let file = home.path("kept.json");
    fs::write(&file, "mine").unwrap();
    let mut permissions = fs::metadata(&file).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&file, permissions).unwrap();
    home.run("export -o kept.json", &sample()).assert_failure(1, &["kept.json is read-only"]);
    assert_eq!(fs::read_to_string(file).unwrap(), "mine");
}

#[cfg(unix)]
#[test]
fn one_bad_setting_is_named_and_the_others_apply() {
    let home = Home::new();
    fs::create_dir(home.path("config")).unwrap();
    let settings = json!({"theme": "purple", "cache_dir": "~/indexes"});
    fs::write(home.path("config/settings.json"), settings.to_string()).unwrap();
    let mut command = home.command("index", Some(&sample()));
    command.env_remove("RANKLANE_CACHE_DIR").env("HOME", home.path("me"));
    let ran = finish(&mut command).assert_success();
    assert_contains(&ran.errors, "\"theme\" is not used");
    assert!(!files(&home.path("me/indexes")).is_empty());
}

#[test]
fn a_saved_view_is_drawn_as_the_window_shows_it() {
    let home = Home::new();
    let write_view = |view: serde_json::Value| {
        fs::write(home.path("v.ranklane"), view.to_string()).unwrap();
        home.path("v.ranklane")
    };
    // In the sample, rank 4 waits for rank 5 at this time.
    let call = json!({"lane": 4, "depth": 3, "start_ns": 22_914_372});
    let view = json!({"visible_ns": [15_000_000, 30_000_000], "selected_call": call});
    let saved = write_view(json!({"version": 1, "trace": sample(), "view": view}));
    let picture = home.output_file("render", "v.svg", &saved);
    assert_contains(&picture, "<pattern");
    assert_eq!(picture, home.output_file("render --waits", "v.svg", &saved));

    let second = json!({"trace": fixture("late-sender")});
    let saved = write_view(json!({"version": 1, "trace": sample(), "view": {}, "second": second}));
    let picture = home.output_file("render", "v.svg", &saved);
    assert_contains(&picture, "Before: sample/");
    assert_contains(&picture, "After: late-sender/");

    let saved = write_view(json!({"version": 1, "trace": "gone/traces.otf2", "view": {}}));
    home.run("info", &saved).assert_failure(1, &["has moved", "gone/traces.otf2"]);
}

#[test]
fn findings_as_csv_need_no_more_than_ascii() {
    let home = Home::new();
    let flags = "report findings --from 23.7ms --to 23.9ms";
    assert_contains(&home.run(flags, &sample()).out, " µs");
    let csv = home.run(&format!("{flags} --format csv"), &sample()).assert_success().out;
    assert!(csv.contains(" us") && csv.is_ascii(), "{csv}");
}

#[test]
fn processes_that_race_leave_one_index() {
    let home = Home::new();
    let start = || home.command("index", Some(&sample())).stdout(Stdio::null()).spawn().unwrap();
    for mut racer in [(); 6].map(|()| start()) {
        assert!(racer.wait().unwrap().success());
    }
    assert_eq!(fs::read_dir(home.path("cache")).unwrap().count(), 1);
}

#[test]
fn the_same_command_prints_the_same_bytes_from_any_index() {
    for trace in [fixture("gen-comms"), fixture("dumpi/rma-fence"), fixture("p2p-zoo"), sample()] {
        let outputs = [1, 2, 5].map(|threads| {
            let home = Home::new();
            let reports =
                ["messages --by message", "calls", "waits --by call", "causes", "findings"];
            let printed = reports.map(|report| {
                home.run(&format!("report {report} --format csv --threads {threads}"), &trace).out
            });
            (
                printed,
                home.output_file("export", "t.json", &trace),
                home.output_file("render --waits", "t.svg", &trace),
            )
        });
        assert!(outputs[0] == outputs[1] && outputs[0] == outputs[2], "{trace:?}");
    }
}

#[cfg(unix)]
#[test]
fn an_interrupted_export_leaves_nothing() {
    use crate::archive::Archive;
    use crate::support::process::{ChildGuard, run_tool};
    use crate::support::wait::wait_until;
    use std::os::unix::process::ExitStatusExt;
    const SIGTERM: i32 = 15;

    let home = Home::new();
    let mut archive = Archive::with_ranks(1, &["a"]);
    for call in 0..1_000_000 {
        archive.events(0).enter(10 * call, 0).leave(10 * call + 5, 0);
    }
    let trace = archive.write(&home.path("t"));
    fs::create_dir(home.path("out")).unwrap();
    let mut export = ChildGuard::spawn(&mut home.command("export -o out/t.json", Some(&trace)));
    let has_written = |file: &std::path::PathBuf| file.metadata().is_ok_and(|file| file.len() > 0);
    wait_until("the export has begun", || files(&home.path("out")).iter().any(has_written));
    run_tool(std::process::Command::new("sh").args(["-c", &format!("kill {}", export.0.id())]));
    assert_eq!(export.0.wait().unwrap().signal(), Some(SIGTERM));
    assert_eq!(files(&home.path("out")), [] as [std::path::PathBuf; 0]);
}
