//! The program's real window, watched through its frame log.

use super::process::ChildGuard;
use super::screen::Screen;
use super::wait::{try_wait_for, wait_until};
use serde_json::Value;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

/// egui takes up to this many frames to act on a key, lay out the dialog that it opens, and give a
/// field of that dialog the focus.
const FRAMES_TO_SETTLE: usize = 3;

pub struct Window {
    pub process: ChildGuard,
    /// Whether `process` is only a launcher, which may end while the window stays.
    pub is_detached: bool,
    /// Every frame that has been read from the log.
    pub frames: Vec<Value>,
    log: BufReader<File>,
    /// The start of a line that the program is still writing.
    partial_line: String,
}

impl Window {
    /// Starts the program that `command` names, with its settings, cache and log in `folder`.
    pub fn open(command: &mut Command, screen: &Screen, folder: &Path) -> Window {
        command.env("DISPLAY", &screen.display).env_remove("WAYLAND_DISPLAY");
        Window::open_on_any_display(command, folder)
    }

    /// Like `open`, on the display that `command` has in its environment.
    pub fn open_on_any_display(command: &mut Command, folder: &Path) -> Window {
        std::fs::create_dir_all(folder).unwrap();
        let log = folder.join("frames.jsonl");
        File::create(&log).unwrap();
        command
            // With no session bus there is no portal, so the file dialog is zenity's.
            .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
            .env("RANKLANE_FRAME_LOG", &log)
            .env("RANKLANE_CONFIG_DIR", folder.join("config"))
            .env("RANKLANE_CACHE_DIR", folder.join("cache"));
        Window {
            process: ChildGuard::spawn(command),
            is_detached: false,
            frames: Vec::new(),
            log: BufReader::new(File::open(log).unwrap()),
            partial_line: String::new(),
        }
    }

    /// Reads the frames drawn since the last call, and returns how many there are in all.
    pub fn read_frames(&mut self) -> usize {
        loop {
            self.log.read_line(&mut self.partial_line).unwrap();
            if !self.partial_line.ends_with('\n') {
                return self.frames.len();
            }
            self.frames.push(serde_json::from_str(&self.partial_line).unwrap());
            self.partial_line.clear();
        }
    }

    /// Returns what a frame showed; null if no trace was open.
    pub fn view(&self, frame: usize) -> Value {
        self.frames[frame]["view"].clone()
    }

    pub fn latest_view(&mut self) -> Value {
        let count = self.read_frames();
        self.view(count - 1)
    }

    /// Returns the position of the first frame, from `first` on, whose view passes `test`.
    #[track_caller]
    pub fn wait_for(&mut self, first: usize, test: impl Fn(&Value) -> bool) -> usize {
        self.wait_for_frame(first, |frame| test(&frame["view"]))
    }

    #[track_caller]
    pub fn wait_for_frame(&mut self, first: usize, test: impl Fn(&Value) -> bool) -> usize {
        let found = try_wait_for(|| {
            let is_open = self.is_detached || !self.process.has_ended();
            let found = (first..self.read_frames()).find(|&frame| test(&self.frames[frame]));
            assert!(found.is_some() || is_open, "the window has closed");
            found
        });
        match found {
            Some(frame) => frame,
            None => panic!("no such frame came; the last was {:?}", self.frames.last()),
        }
    }

    /// Waits until the window has acted on all input so far. X delivers input in order, so this
    /// wiggles the pointer, which must be over the window, and waits for the frames that follow.
    pub fn sync(&mut self, screen: &Screen) {
        for _ in 0..FRAMES_TO_SETTLE {
            let wiggled_us = unix_us();
            screen.xdotool("mousemove_relative 1 0 mousemove_relative -- -1 0");
            self.wait_for_frame(0, |frame| frame_start_us(frame) > wiggled_us);
        }
    }

    /// Waits until the latest frame is as old as `age`. This fails if the window keeps drawing.
    pub fn wait_until_idle(&mut self, age: Duration) {
        let mut count = self.read_frames();
        let mut last_frame = Instant::now();
        wait_until("the window stops drawing", || {
            if self.read_frames() > count {
                count = self.frames.len();
                last_frame = Instant::now();
            }
            last_frame.elapsed() >= age
        });
    }

    /// Quits by the keyboard, and checks that the program ends well.
    pub fn quit(mut self, screen: &Screen) {
        screen.xdotool("key ctrl+q");
        wait_until("the program ends", || self.process.has_ended());
        assert!(self.process.0.wait().unwrap().success());
    }
}

/// Returns the present time by the clock of the frame log.
pub fn unix_us() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_micros() as f64
}

/// Returns when the program began a frame.
pub fn frame_start_us(frame: &Value) -> f64 {
    frame["unix_us"].as_f64().unwrap() - frame["ui_us"].as_f64().unwrap()
}

/// Returns the point at these shares of the width and height of a view's lanes, as xdotool takes
/// it.
pub fn point(view: &Value, x_share: f64, y_share: f64) -> String {
    let [left, top, right, bottom]: [f64; 4] =
        serde_json::from_value(view["lanes_px"].clone()).unwrap();
    let x = left + x_share * (right - left);
    let y = top + y_share * (bottom - top);
    format!("{x:.0} {y:.0}")
}
