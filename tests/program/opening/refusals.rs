//! Each refusal names its cause and what to do, and has the right exit status.

use crate::archive::Archive;
use crate::runner::{Home, project};
use crate::support::dumpi::RankFile;
use crate::traces::sample;
use std::fs;
use std::path::Path;

#[track_caller]
fn assert_refused(home: &Home, trace: &Path, cause: &str, advice: &str) {
    let ran = home.run("info", trace);
    ran.assert_failure(1, &[cause, advice]);
    assert_eq!(ran.out, "");
}

#[test]
fn what_is_no_trace_is_refused() {
    const ADVICE: &str = "Open an OTF2 anchor";
    let home = Home::new();
    assert_refused(&home, &home.path("absent"), "does not exist", ADVICE);
    assert_refused(
        &home,
        &project("README.md"),
        "is not part of an OTF2, DUMPI or Trace Event trace",
        ADVICE,
    );
    assert_refused(&home, &project("docs"), "holds no trace", ADVICE);
}

#[test]
fn the_output_of_another_tool_is_refused_by_its_name() {
    for (file, cause, advice) in [
        ("run.otf", "OTF trace of version 1", "Score-P"),
        ("tautrace.0.0.0.trc", "TAU's own format", "TAU_TRACE_FORMAT=otf2"),
        ("profile.cubex", "Cube profile", "SCOREP_ENABLE_TRACING=true"),
    ] {
        let home = Home::new();
        let folder = home.path("run");
        fs::create_dir(&folder).unwrap();
        fs::write(folder.join(file), "").unwrap();
        assert_refused(&home, &folder, cause, advice);
        assert_refused(&home, &folder.join(file), cause, advice);
    }
}

#[test]
fn an_anchor_that_is_broken_or_alone_is_refused() {
    let home = Home::new();
    let anchor = home.path("x.otf2");
    let sound = fs::read(sample().join("heat.otf2")).unwrap();
    for (bytes, cause) in
        [(&b""[..], "is empty"), (b"<html>", "is no OTF2 anchor"), (&sound[..20], "is cut short")]
    {
        fs::write(&anchor, bytes).unwrap();
        assert_refused(&home, &anchor, cause, "Copy the trace again");
    }
    fs::write(&anchor, sound).unwrap();
    assert_refused(&home, &anchor, "x.def, cannot be read", "Copy all three");
}

#[test]
fn a_folder_with_several_traces_lists_them() {
    let home = Home::new();
    home.copy_of_sample("runs/a");
    home.copy_of_sample("runs/b");
    assert_refused(&home, &home.path("runs"), "holds 2 traces. Open one of them", "heat.otf2");
}

#[test]
fn a_run_killed_before_its_anchor_is_called_that() {
    let home = Home::new();
    let folder = home.copy_of_sample("run");
    fs::remove_file(folder.join("heat.otf2")).unwrap();
    for path in ["", "heat", "heat/0.evt", "heat.def"] {
        let cause = "there is no anchor (heat.otf2)";
        assert_refused(&home, &folder.join(path), cause, "killed before it finished");
    }
}

#[test]
fn past_a_limit_the_trace_is_refused_with_that_limit() {
    let home = Home::new();

    let mut deep_stack = Archive::with_ranks(1, &["a"]);
    for time in 0..=1 << 20 {
        deep_stack.events(0).enter(time, 0);
    }
    home.run("info", &deep_stack.write(&home.path("deep"))).assert_failure(1, &["1048576"]);

    let large_definitions = Archive::with_ranks(1, &[]).write(&home.path("large"));
    let file = fs::File::options().write(true).open(large_definitions.with_extension("def"));
    file.unwrap().set_len(3 << 30).unwrap();
    home.run("info", &large_definitions).assert_failure(1, &["2.00 GiB"]);

    let far_rank = home.path("far");
    RankFile::create(&far_rank, 0).finish("a");
    RankFile::create(&far_rank, 9_999_999).finish("a");
    home.run("info", &far_rank).assert_failure(1, &["65536 ranks"]);
}

#[test]
#[cfg(all(feature = "gui", target_os = "linux"))]
fn with_no_display_the_commands_that_need_none_are_named() {
    Home::new().run("", &sample()).assert_failure(1, &["no display", "ranklane render"]);
}

#[test]
fn wrong_usage_is_status_2_and_an_unusable_output_status_1() {
    let home = Home::new();
    for (arguments, status, message) in [
        ("report nonsense", 2, "possible values: profile"),
        ("report profile --from 5", 2, "a number and a unit"),
        ("report profile --from 2s --to 1s", 2, "later than --from"),
        ("report profile --ranks 8-9", 2, "which has 8 ranks"),
        ("index --memory 1MiB", 2, "128 MiB at least"),
        ("render -o a.gif", 2, "must end in .png"),
        ("render -o a.png --size 5x5", 2, "WIDTHxHEIGHT"),
        ("render -o a.png --from 1h", 1, "nothing to draw"),
        ("render -o absent/a.png", 1, "cannot be written"),
    ] {
        home.run(arguments, &sample()).assert_failure(status, &[message]);
    }
}
