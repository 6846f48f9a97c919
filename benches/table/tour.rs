//! The figures of the window: it opens a trace with no index, and is zoomed, panned and sent about.

use crate::shapes::Workshop;
use crate::ssh::Cluster;
use crate::window::{Screen, Window, point};
use crate::{Figures, commands, percentile, random};
use serde_json::Value;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

const DIVES: usize = 4;
const JUMPS: usize = 40;
const ROUND_TRIP: Duration = Duration::from_millis(100);
const QUIET: Duration = Duration::from_millis(150);

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap_or_default()
}

fn is_ready(view: &Value) -> bool {
    view["loading"] == false && view["finding_waits"] == false && view["exact"] == true
}

pub fn run(workshop: &Workshop, trace: &Path) -> Figures {
    let screen = Screen::start();
    let open = |trace: Option<&Path>| {
        Window::open(&workshop.program, &screen, &workshop.home(), |command| {
            _ = command.args(trace)
        })
    };
    // The graphics libraries are in the page cache too.
    open(None).wait_for(0, |_| true);
    workshop.clear_cache();
    workshop.read_with_reference(trace);
    let started_us = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_micros() as f64;
    let mut window = open(Some(trace));
    let first_calls = window.wait_for(0, |view| view["shows_calls"] == true);
    let ready = window.wait_for(0, is_ready);
    let first_calls_ms = (shown_us(&window, first_calls) - started_us) / 1e3;
    let whole = window.frames[ready]["view"].clone();
    screen.focus("ranklane");

    window.rest(4 * QUIET);
    let [cpu, wall, frame, blank] = frames(&screen, &mut window, &whole);

    screen.run("mousemove 800 10");
    let ranges = commands::ranges(number(&whole["end_ns"]) - 1.0, JUMPS + 1);
    let jumps: Vec<f64> =
        ranges[1..].iter().map(|&range| jump_ms(&screen, &mut window, range)).collect();

    window.rest(10 * QUIET);
    let before_idling = window.read();
    std::thread::sleep(Duration::from_secs(3));

    vec![
        ("First calls on screen, ms", format!("{first_calls_ms:.0}")),
        ("UI thread time in a frame, median / 99th, ms", cpu),
        ("The same by the clock", wall),
        ("The same with software OpenGL", frame),
        ("Frames with a blank tile", blank),
        (
            "Exact after a jump, median / 95th, ms",
            format!("{:.0} / {:.0}", percentile(jumps.clone(), 0.5), percentile(jumps, 0.95)),
        ),
        ("Frames in 3 idle seconds", (window.read() - before_idling).to_string()),
        ("Window peak, MiB", peak_mib(&window)),
    ]
}

/// The three times of a frame while the view moves, and how many frames had a blank tile.
fn frames(screen: &Screen, window: &mut Window, view: &Value) -> [String; 4] {
    let first = window.read();
    zoom_and_pan(screen, view);
    window.rest(QUIET);
    let moving = &window.frames[first..];
    let ms = |key: &str, share| {
        percentile(moving.iter().map(|frame| number(&frame[key]) / 1e3).collect(), share)
    };
    let [cpu, wall, frame] = ["ui_cpu_us", "ui_us", "previous_frame_us"]
        .map(|key| format!("{:.1} / {:.1}", ms(key, 0.5), ms(key, 0.99)));
    let blank = moving.iter().filter(|frame| number(&frame["view"]["blank_tiles"]) > 0.0).count();
    [cpu, wall, frame, format!("{blank} of {}", moving.len())]
}

fn peak_mib(window: &Window) -> String {
    let status =
        std::fs::read_to_string(format!("/proc/{}/status", window.process.0.id())).unwrap();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
    format!("{:.0}", peak.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0)
}

/// On an index that has its waits. Returns the first exact view too.
fn reopen(
    workshop: &Workshop,
    screen: &Screen,
    prepare: impl FnOnce(&mut Command),
) -> (Window, Value) {
    // Otherwise it opens as it was left.
    std::fs::remove_dir_all(workshop.home().join("config")).ok();
    let mut window = Window::open(&workshop.program, screen, &workshop.home(), prepare);
    let ready = window.wait_for(0, is_ready);
    screen.focus("ranklane");
    window.rest(20 * QUIET);
    let view = window.frames[ready]["view"].clone();
    (window, view)
}

pub fn graph(workshop: &Workshop, trace: &Path) -> Figures {
    let screen = Screen::start();
    let (mut window, _) = reopen(workshop, &screen, |command| _ = command.arg(trace));
    screen.run("key g");
    let shown = window.wait_for(0, |view| view["graph"] == true && is_ready(view));
    window.rest(4 * QUIET);
    let view = window.frames[shown]["view"].clone();
    let [cpu, _, _, blank] = frames(&screen, &mut window, &view);
    vec![
        ("Graph: UI thread time, median / 99th, ms", cpu),
        ("Graph: frames with a blank tile", blank),
        ("Graph: window peak, MiB", peak_mib(&window)),
    ]
}

/// The server shares the window's two cores.
pub fn remote(workshop: &Workshop, trace: &Path) -> Figures {
    let (screen, cluster) = (
        Screen::start(),
        Cluster::start(&workshop.folder.join("ssh"), &workshop.program, ROUND_TRIP),
    );
    let (mut window, whole) = reopen(workshop, &screen, |command| {
        cluster.connect(command.arg(Cluster::address(trace)), &workshop.home().join("cache"))
    });
    let [cpu, _, _, blank] = frames(&screen, &mut window, &whole);
    screen.run("mousemove 800 10");
    let jump = |range: &(u64, u64)| {
        let (before, ms) = (cluster.bytes(), jump_ms(&screen, &mut window, *range));
        window.rest(4 * QUIET);
        (ms, (cluster.bytes() - before) as f64 / 1e3)
    };
    let (times, sizes): (Vec<f64>, Vec<f64>) =
        commands::ranges(number(&whole["end_ns"]) - 1.0, JUMPS / 2 + 1)[1..]
            .iter()
            .map(jump)
            .unzip();
    let spread = |values: Vec<f64>| {
        format!("{:.0} / {:.0}", percentile(values.clone(), 0.5), percentile(values, 1.0))
    };
    cluster.cut();
    vec![
        ("Remote: UI thread time, median / 99th, ms", cpu),
        ("Remote: frames with a blank tile", blank),
        ("Remote: exact after a jump, median / slowest, ms", spread(times)),
        ("Remote: sent for a jump, median / most, kB", spread(sizes)),
    ]
}

/// When a frame reached the screen. Only the next frame knows what it cost in all; for the last
/// one, the cost of the one before stands in.
fn shown_us(window: &Window, frame: usize) -> f64 {
    let (this, next) = (&window.frames[frame], window.frames.get(frame + 1));
    number(&this["unix_us"]) - number(&this["ui_us"])
        + number(&next.unwrap_or(this)["previous_frame_us"])
}

/// Dives from the whole run to single calls at random places, drags sideways, and comes back out.
fn zoom_and_pan(screen: &Screen, view: &Value) {
    let mut random = random();
    for _ in 0..DIVES {
        let at = point(view, 0.3 + 0.6 * random(), 0.2 + 0.6 * random());
        let wheel = |button: u8, notches: u32| {
            screen.run(&format!(
                "keydown ctrl click --repeat {notches} --delay 50 {button} keyup ctrl"
            ))
        };
        let drag = format!(
            "mousedown 1 {} mouseup 1 mousemove {at}",
            "mousemove_relative -- -12 0 sleep 0.016 ".repeat(28)
        );
        screen.run(&format!("mousemove {at}"));
        for _ in 0..3 {
            wheel(4, 14);
            screen.run(&drag);
        }
        wheel(5, 44);
    }
}

/// From the start of the frame that takes the Enter key to the exact picture on screen.
fn jump_ms(screen: &Screen, window: &mut Window, (from, to): (u64, u64)) -> f64 {
    screen.run(&format!("key ctrl+g sleep 0.1 type --delay 1 {from}ns..{to}ns"));
    window.rest(QUIET);
    let first = window.read();
    screen.run("key Return");
    let is_there = |view: &Value| view["start_ns"] == from;
    let (jumped, exact) = (
        window.wait_for(first, is_there),
        window.wait_for(first, |view| is_there(view) && is_ready(view)),
    );
    window.rest(QUIET);
    let began = &window.frames[jumped];
    (shown_us(window, exact) - number(&began["unix_us"]) + number(&began["ui_us"])) / 1e3
}
