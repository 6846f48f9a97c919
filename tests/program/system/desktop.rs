//! The real window under Xvfb and Weston.

use crate::archive::Archive;
use crate::runner::{Home, PROGRAM, files};
use crate::support::process::ChildGuard;
use crate::support::screen::Screen;
use crate::support::wait::{repeat_until, wait_until};
use crate::support::window::{Window, point};
use crate::traces::{replace_by_pipe, sample};
use serde_json::Value;
use std::fs::File;
use std::process::{Command, Stdio};
use std::time::Duration;

fn is_ready(view: &Value) -> bool {
    view["loading"] == false && view["exact"] == true
}

fn is_ready_with_calls(view: &Value) -> bool {
    is_ready(view) && view["shows_calls"] == true
}

fn width_ns(view: &Value) -> i64 {
    view["end_ns"].as_i64().unwrap() - view["start_ns"].as_i64().unwrap()
}

/// Opens the window on its start page, and gives it the keyboard.
fn open_start_page(command: &mut Command, screen: &Screen, home: &Home) -> Window {
    let mut window = Window::open(command, screen, &home.path("window"));
    window.wait_for(0, Value::is_null);
    screen.focus("^ranklane$");
    screen.xdotool("mousemove 800 10");
    window.sync(screen);
    window
}

#[test]
#[ignore = "needs Xvfb, xdotool and zenity"]
fn open_with_the_dialog_zoom_select_and_follow_a_message() {
    let screen = Screen::start();
    let home = Home::new();
    let anchor = home.copy_of_sample("my run").join("heat.otf2");
    let mut window = open_start_page(&mut Command::new(PROGRAM), &screen, &home);

    screen.xdotool("key ctrl+o");
    let enter_path = || {
        screen.focus("^zenity$");
        screen.xdotool("key ctrl+l ctrl+a");
        screen.type_text(anchor.to_str().unwrap());
        screen.xdotool("key Return");
    };
    repeat_until("the dialog closes", enter_path, || screen.find_window("^zenity$").is_none());
    let ready = window.wait_for(0, |view| is_ready(view) && view["finding_waits"] == false);
    screen.focus("ranklane$");
    window.sync(&screen);
    let whole_run = window.latest_view();
    assert_eq!(whole_run["shows_calls"], true);
    assert_eq!(width_ns(&whole_run) / 1_000_000, 158);

    // At 23.75 ms, rank 4 is in its first wait for rank 5. That call is low in the fifth of 8
    // lanes.
    let first_wait = point(&whole_run, 23.75e6 / width_ns(&whole_run) as f64, 4.82 / 8.0);
    screen.xdotool(&format!("mousemove {first_wait}"));
    window.sync(&screen);
    // Button 4 is the wheel, turned up.
    screen.xdotool("keydown ctrl click --repeat 14 --delay 40 4 keyup ctrl");
    let zoomed = window.wait_for(ready, |view| is_ready(view) && width_ns(view) < 2_500_000);
    window.sync(&screen);

    screen.xdotool("click 1");
    let selected = window.wait_for(zoomed, |view| view["selected"] == "MPI_Waitall, Rank 4");
    screen.xdotool("key bracketleft");
    window.wait_for(selected, |view| view["selected"] == "MPI_Isend, Rank 5");

    // With nothing to do, frames stop.
    window.wait_until_idle(Duration::from_secs(2));
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn with_no_system_dialog_our_own_takes_over() {
    let screen = Screen::start();
    let home = Home::new();
    let folder = home.copy_of_sample("run");
    let mut without_zenity = Command::new(PROGRAM);
    without_zenity.env("PATH", &folder);
    let mut window = open_start_page(&mut without_zenity, &screen, &home);

    screen.xdotool("key ctrl+o");
    window.sync(&screen);
    let enter_path = || {
        screen.xdotool("key ctrl+a");
        screen.type_text(folder.to_str().unwrap());
        screen.xdotool("key Return");
    };
    repeat_until("a trace opens", enter_path, || !window.latest_view().is_null());
    window.wait_for(0, is_ready_with_calls);
}

/// The second lane's definitions are a pipe, so the test decides when loading may go on. The lane
/// has no events, so only its import opens them.
#[test]
#[ignore = "needs Xvfb and xdotool"]
fn calls_can_be_explored_while_loading_and_after_cancelling() {
    let screen = Screen::start();
    let home = Home::new();
    let mut archive = Archive::with_ranks(3, &["early"]);
    archive.events(0).enter(0, 0).leave(1000, 0);
    archive.events(2).enter(0, 0).leave(1000, 0);
    let trace = archive.write(&home.path("t"));
    let pipe = home.path("t/traces/1.def");
    replace_by_pipe(&pipe);

    let mut command = Command::new(PROGRAM);
    command.arg(&trace).args(["--threads", "1"]);
    let mut window = Window::open(&mut command, &screen, &home.path("window"));
    let partial = window.wait_for(0, |view| view["loading"] == true && view["shows_calls"] == true);
    screen.focus("ranklane$");
    screen.xdotool(&format!("mousemove {}", point(&window.view(partial), 0.5, 0.06)));
    window.sync(&screen);
    screen.xdotool("click 1");
    let selected = window
        .wait_for(partial, |view| view["loading"] == true && view["selected"] == "early, Rank 0");

    // Keys act in order, so once the selection is gone, loading has been told to stop.
    screen.xdotool("key ctrl+period key Escape");
    window.wait_for(selected, |view| view["selected"].is_null());
    drop(File::options().write(true).open(&pipe).unwrap());
    window.wait_for(partial, is_ready_with_calls);

    window.quit(&screen);
    assert!(files(&home.path("window/cache")).is_empty(), "a cancelled index has been kept");
}

#[test]
#[ignore = "needs Weston"]
fn on_wayland_the_window_fits_the_screen_and_shows_the_trace() {
    const WESTON_PANEL_HEIGHT: f64 = 32.0;
    let home = Home::new();
    let mut weston = Command::new("weston");
    weston.args(["--backend=headless-backend.so", "--width=1600", "--height=900"]);
    weston.args(["--socket=screen", "--no-config", "--idle-time=0"]);
    weston.env("XDG_RUNTIME_DIR", home.path("")).stderr(Stdio::null());
    let _weston = ChildGuard::spawn(&mut weston);
    wait_until("Weston listens", || home.path("screen").exists());

    let mut command = Command::new(PROGRAM);
    command.arg(sample()).env_remove("DISPLAY");
    command.env("XDG_RUNTIME_DIR", home.path("")).env("WAYLAND_DISPLAY", "screen");
    let mut window = Window::open_on_any_display(&mut command, &home.path("window"));
    window.wait_for_frame(0, |frame| {
        let height = frame["window_height"].as_f64().unwrap();
        is_ready_with_calls(&frame["view"]) && height <= 900.0 - WESTON_PANEL_HEIGHT
    });
}
