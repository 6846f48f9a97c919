//! The real window on an X server of its own, driven by xdotool and watched through its frame log.

use serde_json::Value;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const PATIENCE: Duration = Duration::from_secs(90);

/// A child process that ends with this value.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

pub struct Screen {
    pub display: String,
    _server: Running,
}

impl Screen {
    pub fn start() -> Screen {
        Screen::with(&[])
    }

    pub fn with(more_arguments: &[&str]) -> Screen {
        let arguments =
            ["-displayfd", "1", "-screen", "0", "1600x900x24", "-nolisten", "tcp", "-noreset"];
        let server = Command::new("Xvfb")
            .args(arguments)
            .args(more_arguments)
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn();
        let mut server = Running(server.expect("Xvfb is installed"));
        let mut number = String::new();
        BufReader::new(server.0.stdout.take().unwrap()).read_line(&mut number).unwrap();
        Screen { display: format!(":{}", number.trim()), _server: server }
    }

    /// Runs xdotool with arguments that hold no spaces, and returns what it prints.
    pub fn run(&self, arguments: &str) -> String {
        self.run_with(&arguments.split_whitespace().collect::<Vec<_>>())
    }

    pub fn run_with(&self, arguments: &[&str]) -> String {
        let output = Command::new("xdotool").args(arguments).env("DISPLAY", &self.display).output();
        String::from_utf8_lossy(&output.expect("xdotool is installed").stdout).trim().into()
    }

    /// Waits for a window whose title matches, and gives it the keyboard.
    pub fn focus(&self, title: &str) {
        let started = Instant::now();
        loop {
            if let Some(id) =
                self.run_with(&["search", "--onlyvisible", "--name", title]).lines().last()
            {
                self.run(&format!("windowfocus --sync {id}"));
                return;
            }
            assert!(started.elapsed() < PATIENCE, "no window is called {title}");
            std::thread::sleep(Duration::from_millis(50));
        }
    }
}

pub struct Window {
    pub process: Running,
    /// Whether that process has only started the window's.
    pub is_detached: bool,
    log: BufReader<File>,
    line: String,
    /// Every frame so far.
    pub frames: Vec<Value>,
}

impl Window {
    /// Keeps its settings, cache and log in `folder`. `prepare` adds arguments.
    pub fn open(
        program: &Path,
        screen: &Screen,
        folder: &Path,
        prepare: impl FnOnce(&mut Command),
    ) -> Window {
        std::fs::create_dir_all(folder).unwrap();
        let log = folder.join("frames.jsonl");
        File::create(&log).unwrap();
        let mut command = Command::new(program);
        command
            .env("DISPLAY", &screen.display)
            .env_remove("WAYLAND_DISPLAY")
            .env("RANKLANE_FRAME_LOG", &log);
        // With no session bus there is no portal, so the file dialog is zenity's.
        command.env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
        command
            .env("RANKLANE_CONFIG_DIR", folder.join("config"))
            .env("RANKLANE_CACHE_DIR", folder.join("cache"));
        prepare(&mut command);
        let process = Running(command.spawn().unwrap());
        Window {
            process,
            log: BufReader::new(File::open(log).unwrap()),
            line: String::new(),
            is_detached: false,
            frames: Vec::new(),
        }
    }

    /// Takes in the frames drawn since the last call, and returns how many there are in all.
    pub fn read(&mut self) -> usize {
        while self.log.read_line(&mut self.line).unwrap() > 0 && self.line.ends_with('\n') {
            self.frames.push(serde_json::from_str(&std::mem::take(&mut self.line)).unwrap());
        }
        self.frames.len()
    }

    /// The position of the first frame, from `first` on, whose view passes `test`.
    pub fn wait_for(&mut self, first: usize, test: impl Fn(&Value) -> bool) -> usize {
        let started = Instant::now();
        loop {
            if let Some(found) =
                (first..self.read()).find(|&frame| test(&self.frames[frame]["view"]))
            {
                return found;
            }
            assert!(
                self.is_detached || self.process.0.try_wait().unwrap().is_none(),
                "the window has closed"
            );
            assert!(started.elapsed() < PATIENCE, "the last frame was {:?}", self.frames.last());
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    /// Waits until no frame has come for `quiet`.
    pub fn rest(&mut self, quiet: Duration) {
        let started = Instant::now();
        while self.read() != (std::thread::sleep(quiet), self.read()).1 {
            assert!(started.elapsed() < PATIENCE, "the window never rests");
        }
    }
}

/// The point at these shares of the width and height of a view's lanes, as xdotool takes it.
pub fn point(view: &Value, x: f64, y: f64) -> String {
    let edge = |side: usize| view["lanes_px"][side].as_f64().unwrap();
    format!("{:.0} {:.0}", edge(0) + x * (edge(2) - edge(0)), edge(1) + y * (edge(3) - edge(1)))
}
