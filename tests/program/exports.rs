//! Pictures, exports and saved views.

use crate::archive::Archive;
use crate::runner::{Home, project};
use serde_json::Value;
use std::fs;

#[test]
fn an_svg_has_real_text_with_whole_names_and_nothing_that_a_name_has_smuggled_in() {
    let (home, mut archive) =
        (Home::new(), Archive::new(false, &[0], &["<script>&\"\x1b", "_ZN4mesh6refineEi"]));
    archive.events(0).enter(0, 0).enter(100, 1).leave(110, 1).leave(1000, 0);
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.run("render -o t.svg", &trace).status, 0);
    let svg = fs::read_to_string(home.path("t.svg")).unwrap();
    assert!(
        svg.contains("<title>&lt;script&gt;&amp;&quot;\\u{1b}</title>")
            && !svg.contains("<script")
            && !svg.contains('\x1b')
    );
    // Its box is too narrow for a name, so the text is the legend's.
    assert!(
        svg.contains("<title>mesh::refine(int)</title>")
            && svg.contains(">mesh::refine(int)</text>")
    );
    assert!(svg.contains(">500 ns</text>") && svg.contains(r##"fill="#ffffff""##));
    assert_eq!(home.columns("profile --regions refine\\(", &trace, "region"), "_ZN4mesh6refineEi");
}

#[test]
fn trace_events_have_every_call_of_the_range_and_a_flow_for_each_message() {
    let (home, trace) = (Home::new(), project("assets/sample"));
    assert_eq!(home.run("export -o t.json --from 10ms --to 30ms --ranks 0-1", &trace).status, 0);
    let json: Value = serde_json::from_slice(&fs::read(home.path("t.json")).unwrap()).unwrap();
    let of = |phase: &'static str| {
        json["traceEvents"].as_array().unwrap().iter().filter(move |event| event["ph"] == phase)
    };
    let profile = home.json("report profile --from 10ms --to 30ms --ranks 0-1", &trace);
    assert_eq!(
        of("X").count() as u64,
        profile.as_array().unwrap().iter().map(|row| row["calls"].as_u64().unwrap()).sum::<u64>()
    );
    let number = |event: &Value, key: &str| event[key].as_f64().unwrap();
    assert!(of("X").all(|call| number(call, "ts") >= 10_000.0
        && number(call, "ts") + number(call, "dur") <= 30_000.001));
    // In the first step, ranks 0 and 1 send to each other once.
    assert_eq!((of("s").count(), of("f").count(), of("M").count()), (2, 2, 4));
    for (end, name) in
        of("s").map(|end| (end, "MPI_Isend")).chain(of("f").map(|end| (end, "MPI_Waitall")))
    {
        let encloses = |call: &Value| {
            (0.0..number(call, "dur")).contains(&(number(end, "ts") - number(call, "ts")))
        };
        assert!(
            of("X").any(|call| call["tid"] == end["tid"] && call["name"] == name && encloses(call))
        );
    }
}

#[test]
fn a_saved_view_of_version_1_is_drawn_and_reported_on() {
    let (home, saved) = (Home::new(), project("tests/fixtures/view-v1.ranklane"));
    assert_eq!(home.run("render -o t.svg", &saved).status, 0);
    let svg = fs::read_to_string(home.path("t.svg")).unwrap();
    let lanes: Vec<&str> = svg.split(">Rank ").skip(1).map(|rest| &rest[..1]).collect();
    // The busiest rank is named first. Rank 5 is pinned, and rank 2 hidden.
    assert_eq!(lanes, ["5", "5", "1", "3", "4"]);
    assert!(svg.contains(">24 ms<") && !svg.contains(">40 ms<") && svg.contains("#123456"));
    assert_eq!(home.columns("messages --receivers 5", &saved, "from count"), "4 1");
}

#[test]
fn a_picture_that_cannot_be_written_is_named() {
    let ran = Home::new().run("render -o missing/t.png", &project("assets/sample"));
    assert!(
        ran.status == 1 && ran.errors.contains("missing/t.png cannot be written"),
        "{}",
        ran.errors
    );
}
