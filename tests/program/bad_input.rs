//! Each refusal names its cause and what to do, and has the right exit status.

use crate::archive::Archive;
use crate::runner::{Home, files, project};
use std::fs;
use std::path::Path;

fn assert_refused(home: &Home, trace: &Path, cause: &str, advice: &str) {
    let ran = home.run("info", trace);
    assert!(
        ran.status == 1
            && ran.out.is_empty()
            && ran.errors.contains(cause)
            && ran.errors.contains(advice),
        "{}",
        ran.errors
    );
}

#[test]
fn any_file_of_a_trace_or_a_folder_around_it_opens_it() {
    let home = Home::new();
    let folder = home.copy_of_sample("runs/one é");
    for path in ["heat.otf2", "heat.def", "heat", "heat/3.evt", "heat/3.def", ".", ".."] {
        assert_eq!(home.json("info", &folder.join(path))["processes"], 8, "{path}");
    }
}

#[test]
fn what_is_no_trace_is_refused() {
    let home = Home::new();
    assert_refused(&home, &home.path("absent"), "does not exist", "Open an OTF2 anchor");
    assert_refused(
        &home,
        &project("README.md"),
        "is not part of an OTF2 or DUMPI trace",
        "Open an OTF2 anchor",
    );
    assert_refused(&home, &project("docs"), "holds no trace", "Open an OTF2 anchor");
    let anchor = fs::read(project("assets/sample/heat.otf2")).unwrap();
    for (bytes, cause) in
        [(&b""[..], "is empty"), (b"<html>", "is no OTF2 anchor"), (&anchor[..20], "is cut short")]
    {
        fs::write(home.path("x.otf2"), bytes).unwrap();
        assert_refused(&home, &home.path("x.otf2"), cause, "Copy the trace again");
    }
    fs::write(home.path("x.otf2"), anchor).unwrap();
    assert_refused(&home, &home.path("x.otf2"), "x.def, cannot be read", "Copy all three");
}

#[test]
fn a_folder_with_several_traces_lists_them() {
    let home = Home::new();
    let _ = ["runs/a", "runs/b"].map(|name| home.copy_of_sample(name));
    assert_refused(&home, &home.path("runs"), "holds 2 traces. Open one of them", "heat.otf2");
}

#[test]
fn a_run_killed_before_its_anchor_is_called_that() {
    let home = Home::new();
    let folder = home.copy_of_sample("run");
    fs::remove_file(folder.join("heat.otf2")).unwrap();
    for path in ["", "heat", "heat/0.evt", "heat.def"] {
        assert_refused(
            &home,
            &folder.join(path),
            "there is no anchor (heat.otf2)",
            "killed before it finished",
        );
    }
}

#[test]
fn a_sion_archive_says_how_to_record_another() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0], &[]));
    archive.substrate = 2;
    assert_refused(
        &home,
        &archive.write(&home.path("t")),
        "is a SION archive",
        "SCOREP_TRACING_USE_SION=false",
    );
}

#[test]
#[cfg(all(feature = "gui", target_os = "linux"))]
fn with_no_display_the_commands_that_need_none_are_named() {
    let ran = crate::runner::finish(&mut Home::new().command("", Some(&project("assets/sample"))));
    assert!(
        ran.status == 1
            && ran.errors.contains("no display")
            && ran.errors.contains("ranklane render"),
        "{}",
        ran.errors
    );
}

#[test]
fn wrong_usage_is_status_2_and_an_unusable_output_status_1() {
    let (home, trace) = (Home::new(), project("assets/sample"));
    for (arguments, status, text) in [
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
        let ran = home.run(arguments, &trace);
        assert!(ran.status == status && ran.errors.contains(text), "{arguments}: {}", ran.errors);
    }
}

#[test]
fn overwritten_bytes_give_a_picture_or_a_refusal_and_the_trace_is_only_read() {
    let home = Home::new();
    let trace = home.copy_of_sample("t");
    let targets = ["heat.otf2", "heat.def", "heat.def", "heat/0.evt", "heat/5.evt", "heat/5.def"];
    let mut state = 1u64;
    let mut random = |limit: usize| {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 33) as usize % limit
    };
    for file in targets.repeat(10).into_iter().map(|name| trace.join(name)) {
        let sound = fs::read(&file).unwrap();
        let mut bytes = sound.clone();
        (0..=random(6))
            .for_each(|_| bytes[random(sound.len())] = [0xFF, 0, random(256) as u8][random(3)]);
        fs::write(&file, bytes).unwrap();
        let contents = || {
            files(&trace)
                .into_iter()
                .map(|file| (fs::read(&file).unwrap(), file))
                .collect::<Vec<_>>()
        };
        let (before, ran) = (contents(), home.run("render -o t.png --size 640x400", &trace));
        assert!(
            ran.status <= 1
                && !ran.errors.contains("internal error")
                && !ran.errors.contains("panicked"),
            "{}",
            ran.errors
        );
        assert!(contents() == before);
        fs::write(&file, sound).unwrap();
    }
}
