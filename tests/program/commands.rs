//! `info`, `report` and `render` on sound traces.

use crate::archive::Archive;
use crate::runner::{Home, PROGRAM, files, finish, project};
use serde_json::{Value, json};
use std::process::Command;

#[test]
fn the_sample_has_the_figures_that_its_program_states() {
    let (home, trace) = (Home::new(), project("assets/sample"));
    let info = home.json("info", &trace);
    assert_eq!(
        (&info["processes"], &info["lanes"], &info["diagnostics"]),
        (&json!(8), &json!(8), &json!([]))
    );
    assert_eq!(
        info["messages"],
        json!({"sent": 168, "matched": 168, "inferred": 0, "backwards": 0})
    );
    assert_eq!(
        home.columns("collectives", &trace, "op instances"),
        "allreduce 12, barrier 1, bcast 1, gather 2"
    );
    let of_rank_0 = home.run("report messages --ranks 0", &trace).out;
    assert!(
        of_rank_0.starts_with(
            "From  To  Messages   Volume  Time under way\n   0   1        12  768 KiB  "
        ) && of_rank_0.lines().count() == 2
    );
    // The first step's messages are sent between 21 and 25 ms, the second's after 32.
    assert_eq!(home.json("report messages --from 10ms --to 30ms", &trace)[0]["count"], 1);
}

/// `expected.json` was worked out from the reference readers' `otf2-print` and `dumpi2ascii`.
#[test]
fn traces_of_other_writers_give_the_reference_figures() {
    let (home, mut compared) = (Home::new(), 0);
    for file in
        files(&project("tests/fixtures")).iter().filter(|file| file.ends_with("expected.json"))
    {
        let expected: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let trace = file.parent().unwrap();
        let has = |actual: &Value, wanted: &Value| {
            wanted.as_object().unwrap().iter().all(|(key, value)| actual[key] == *value)
        };
        assert!(has(&home.json("info --clocks recorded", trace), &expected["info"]), "{file:?}");
        for kind in ["profile", "messages", "collectives", "waits", "rma", "rma-epochs"]
            .into_iter()
            .filter(|kind| expected[kind].is_array())
        {
            let rows = home.json(&format!("report {kind} --clocks recorded"), trace);
            // The reference has no row for fences, which are no collectives in MPI's own terms.
            // Nor has it these patterns.
            let is_judged = |row: &&Value| {
                row["op"] != "fence"
                    && !["late_receiver", "early_scan", "wait_at_fence", "wait_at_alltoallv"]
                        .iter()
                        .any(|name| row["pattern"] == *name)
            };
            let rows: Vec<&Value> = rows.as_array().unwrap().iter().filter(is_judged).collect();
            let wanted = expected[kind].as_array().unwrap();
            assert!(
                rows.len() == wanted.len()
                    && wanted.iter().all(|w| rows.iter().any(|row| has(row, w))),
                "{file:?} {kind}"
            );
            compared += 1;
        }
    }
    assert_eq!(compared, 34);
}

#[test]
fn render_draws_the_chosen_range_and_ranks_in_true_proportion() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0, 1], &["work", "MPI_Wait"]));
    // Rank 0 waits for a quarter of the time, in calls far narrower than a pixel. Rank 1 never does.
    for start in (0..4_000_000).step_by(100) {
        archive
            .events(0)
            .enter(start, 0)
            .leave(start + 75, 0)
            .enter(start + 75, 1)
            .leave(start + 100, 1);
    }
    archive.events(1).enter(0, 0).leave(4_000_000, 0);
    let trace = archive.write(&home.path("t"));
    let share_of_red = |flags: &str| {
        assert_eq!(home.run(&format!("render -o t.png --size 900x300 {flags}"), &trace).status, 0);
        let file = std::io::BufReader::new(std::fs::File::open(home.path("t.png")).unwrap());
        let (mut reader, mut pixels) =
            (png::Decoder::new(file).read_info().unwrap(), vec![0; 900 * 300 * 3]);
        assert_eq!(reader.next_frame(&mut pixels).unwrap().width, 900);
        let lanes = pixels
            .chunks(900 * 3)
            .skip(72)
            .take(200)
            .flat_map(|row| row[400 * 3..700 * 3].chunks(3));
        let tints: Vec<i32> = lanes
            .map(|rgb| i32::from(rgb[0]) - i32::from(rgb[1]))
            .filter(|tint| tint.abs() > 15)
            .collect();
        tints.iter().filter(|&&tint| tint > 0).count() as f64 / tints.len() as f64
    };
    for (flags, expected) in [
        ("", 0.125),
        ("--ranks 0", 0.25),
        ("--ranks 0 --from 1ms --to 1.3ms", 0.25),
        ("--ranks 1", 0.0),
    ] {
        let share = share_of_red(flags);
        assert!((share - expected).abs() < 0.025, "{share} with {flags}");
    }
}

#[test]
fn names_stay_text() {
    let (home, mut archive) = (Home::new(), Archive::new(false, &[0], &["=cmd(\"a\",b)\x1b[2J"]));
    archive.events(0).enter(0, 0).leave(5, 0);
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.json("report profile", &trace)[0]["region"], "=cmd(\"a\",b)\x1b[2J");
    assert!(
        home.run("report profile --format csv", &trace)
            .out
            .ends_with("\n\"'=cmd(\"\"a\"\",b)\\u{1b}[2J\",1,5,5,5,5,5,0\n")
    );
    assert!(home.run("report profile", &trace).out.contains("b)\\u{1b}[2J"));
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let home = Home::new();
    let ran =
        finish(home.command("report profile", Some(&project("assets/sample"))).stdout(writer));
    assert_eq!((ran.status, ran.errors.as_str()), (0, ""));
}

#[test]
#[cfg(unix)]
fn the_open_file_limit_is_no_limit_on_ranks() {
    let (home, mut archive) =
        (Home::new(), Archive::new(false, &(0..1500).collect::<Vec<_>>(), &["a"]));
    (0..1500).for_each(|rank| _ = archive.events(rank).enter(0, 0).leave(2, 0));
    let mut command = Command::new("sh");
    command.args([
        "-c",
        "ulimit -n 32 && exec \"$@\"",
        "sh",
        PROGRAM,
        "report",
        "profile",
        "--format",
        "csv",
        "--threads",
        "4",
    ]);
    home.confine(command.arg(archive.write(&home.path("t"))));
    let ran = finish(&mut command);
    assert_eq!(
        (ran.out.lines().last(), ran.errors.as_str()),
        (Some("a,1500,3000,3000,2,2,2,0"), "")
    );
}
