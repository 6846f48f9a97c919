//! The real window under Xvfb.
#![cfg(all(feature = "gui", target_os = "linux"))]

use crate::archive::Archive;
use crate::runner::{Home, PROGRAM, files};
use crate::window::{Screen, Window, point};
use serde_json::Value;
use std::path::Path;
use std::time::Duration;

const QUIET: Duration = Duration::from_millis(500);

fn is_ready(view: &Value) -> bool {
    view["loading"] == false && view["exact"] == true
}

fn width_ns(view: &Value) -> i64 {
    view["end_ns"].as_i64().unwrap_or(i64::MAX) - view["start_ns"].as_i64().unwrap_or(0)
}

fn welcome(
    screen: &Screen,
    home: &Home,
    prepare: impl FnOnce(&mut std::process::Command),
) -> Window {
    let mut window = Window::open(Path::new(PROGRAM), screen, &home.path("window"), prepare);
    window.wait_for(0, |_| true);
    screen.focus("^ranklane$");
    screen.run("mousemove 800 10");
    window.rest(QUIET);
    window
}

#[test]
#[ignore = "needs Xvfb, xdotool and zenity"]
fn open_with_the_dialog_zoom_select_and_follow_a_message() {
    let (screen, home) = (Screen::start(), Home::new());
    let anchor = home.copy_of_sample("my run").join("heat.otf2");
    let mut window = welcome(&screen, &home, |_| {});
    screen.run("key ctrl+o");
    screen.focus("^zenity$");
    screen.run("sleep 2 key ctrl+l");
    screen.run_with(&["type", "--delay", "30", anchor.to_str().unwrap()]);
    screen.run("sleep 1 key Return");
    let ready = window.wait_for(0, is_ready);
    window.rest(QUIET);
    let whole = window.frames.last().unwrap()["view"].clone();
    assert_eq!((&whole["shows_calls"], width_ns(&whole) / 1_000_000), (&Value::Bool(true), 158));

    // At 23.75 ms, rank 4 is in its first wait for rank 5.
    screen.focus("ranklane$");
    let wait = point(&whole, 23.75e6 / width_ns(&whole) as f64, 4.82 / 8.0);
    screen.run(&format!(
        "mousemove {wait} sleep 0.2 keydown ctrl click --repeat 14 --delay 40 4 keyup ctrl"
    ));
    let zoomed = window.wait_for(ready, |view| is_ready(view) && width_ns(view) < 2_500_000);
    window.rest(QUIET);
    screen.run("click 1");
    let selected = window.wait_for(zoomed, |view| view["selected"] == "MPI_Waitall, Rank 4");
    screen.run("key bracketleft");
    window.wait_for(selected, |view| view["selected"] == "MPI_Isend, Rank 5");
    // With nothing to do, frames stop.
    window.rest(4 * QUIET);
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn with_no_system_dialog_our_own_takes_over() {
    let (screen, home) = (Screen::start(), Home::new());
    let folder = home.copy_of_sample("run");
    let mut window = welcome(&screen, &home, |command| _ = command.env("PATH", &folder));
    screen.run("key ctrl+o sleep 2 key ctrl+a");
    screen.run_with(&["type", folder.to_str().unwrap()]);
    screen.run("key Return");
    window.wait_for(0, |view| is_ready(view) && view["shows_calls"] == true);
}

/// The second lane's definitions are a pipe, so the test decides when loading may go on. The lane
/// has no events, so only its import opens them.
#[test]
#[ignore = "needs Xvfb and xdotool"]
fn calls_can_be_explored_while_loading_and_after_cancelling() {
    let (screen, home) = (Screen::start(), Home::new());
    let mut archive = Archive::new(false, &[0, 1, 2], &["early"]);
    [0, 2].into_iter().for_each(|rank| _ = archive.events(rank).enter(0, 0).leave(1000, 0));
    let (trace, pipe) = (archive.write(&home.path("t")), home.path("t/traces/1.def"));
    std::fs::remove_file(&pipe).unwrap();
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let arguments =
        |command: &mut std::process::Command| _ = command.arg(&trace).args(["--threads", "1"]);
    let mut window = Window::open(Path::new(PROGRAM), &screen, &home.path("window"), arguments);
    let partial = window.wait_for(0, |view| view["loading"] == true && view["shows_calls"] == true);
    let view = window.frames[partial]["view"].clone();
    screen.focus("ranklane$");
    screen.run(&format!("mousemove {} sleep 0.3 click 1", point(&view, 0.5, 0.06)));
    let selected = window
        .wait_for(partial, |view| view["loading"] == true && view["selected"] == "early, Rank 0");

    // Keys act in order, so once the selection is gone, loading has been told to stop.
    screen.run("key ctrl+period key Escape");
    window.wait_for(selected, |view| view["selected"].is_null());
    drop(std::fs::OpenOptions::new().write(true).open(&pipe).unwrap());
    window.wait_for(partial, |view| is_ready(view) && view["shows_calls"] == true);
    screen.run("key ctrl+q");
    assert!(window.process.0.wait().unwrap().success());
    assert_eq!(files(&home.path("window/cache")).len(), 0, "a cancelled index is not kept");
}
