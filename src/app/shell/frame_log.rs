//! With `RANKLANE_FRAME_LOG=FILE`, writes a line of JSON for each frame: what it cost and what it
//! showed. The benchmarks and the tests of the real window read it.

use crate::view::View;
use crossbeam_channel::Sender;
use egui::Pos2;
use serde_json::{Value, json};
use std::fs::File;
use std::io::Write;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

pub(super) struct FrameLog {
    /// Leads to the thread that writes the file.
    lines: Sender<Value>,
    /// The line of the present frame, so far.
    line: Value,
    began_at: Instant,
    cpu_time_at_begin: Option<Duration>,
}

impl FrameLog {
    pub fn from_environment() -> Option<FrameLog> {
        let path = std::env::var_os("RANKLANE_FRAME_LOG")?;
        let mut file = match File::create(&path) {
            Ok(file) => file,
            Err(cause) => {
                eprintln!("warning: {} cannot be written: {cause}.", path.display());
                return None;
            }
        };
        let (lines, incoming) = crossbeam_channel::unbounded::<Value>();
        std::thread::spawn(move || {
            incoming.iter().try_for_each(|line| file.write_all(format!("{line}\n").as_bytes()))
        });
        Some(FrameLog { lines, line: json!({}), began_at: Instant::now(), cpu_time_at_begin: None })
    }

    pub fn begin(&mut self) {
        self.began_at = Instant::now();
        self.cpu_time_at_begin = thread_cpu_time();
    }

    /// `corner_px` is the top left of the timeline in the window.
    pub fn describe(
        &mut self,
        view: Option<&View>,
        corner_px: Pos2,
        previous_frame_seconds: Option<f32>,
    ) {
        let previous_frame_us = previous_frame_seconds.map(|seconds| (seconds * 1e6) as u64);
        self.line = json!({ "previous_frame_us": previous_frame_us });
        if let Some(view) = view {
            self.line["view"] = describe_view(view, corner_px);
        }
    }

    pub fn end(&mut self, context: &egui::Context, output: &egui::FullOutput) {
        // eframe tessellates after this hook. Doing it here too includes its cost in the figures.
        context.tessellate(output.shapes.clone(), output.pixels_per_point);
        let elapsed = self.began_at.elapsed();
        let cpu_time = thread_cpu_time().zip(self.cpu_time_at_begin).map(|(now, then)| now - then);
        let unix_time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();

        let mut line = std::mem::replace(&mut self.line, json!({}));
        line["ui_us"] = microseconds(elapsed).into();
        line["ui_cpu_us"] = cpu_time.map(microseconds).into();
        line["unix_us"] = microseconds(unix_time).into();
        line["window_height"] = context.viewport_rect().height().into();
        self.lines.send(line).ok();
    }
}

fn describe_view(view: &View, corner_px: Pos2) -> Value {
    let span = view.viewport().camera.now().span();
    let lanes = view.viewport().areas().lanes;
    let x = corner_px.x as i32;
    let y = corner_px.y as i32;
    let selected = view.describe_selection();
    json!({
        "start_ns": span.start.0,
        "end_ns": span.end.0,
        "lanes_px": [x + lanes.left, y + lanes.top, x + lanes.right, y + lanes.bottom],
        "loading": view.trace().is_loading(),
        "graph": view.domain().has_nodes(),
        "failed": view.trace().failure().is_some(),
        "finding_waits": view.is_analysing_waits(),
        "shows_calls": view.last_frame().shows_calls,
        "blank_tiles": view.last_frame().blank_tiles,
        "exact": view.is_exact(),
        "selected": selected.map(|item| format!("{}, {}", item.title, item.subtitle)),
    })
}

fn microseconds(duration: Duration) -> u64 {
    duration.as_micros() as u64
}

/// Returns this thread's processor time, which leaves out the time that other threads take from it.
#[cfg(target_os = "linux")]
fn thread_cpu_time() -> Option<Duration> {
    rustix::time::clock_gettime(rustix::time::ClockId::ThreadCPUTime).try_into().ok()
}

#[cfg(not(target_os = "linux"))]
fn thread_cpu_time() -> Option<Duration> {
    None
}
