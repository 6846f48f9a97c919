//! Runs the program with a home of its own.

use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_ranklane");

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

pub struct Ran {
    pub status: i32,
    pub out: String,
    pub errors: String,
}

pub struct Home(tempfile::TempDir);

impl Home {
    pub fn new() -> Home {
        Home(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// `arguments` are split at spaces, and `trace` follows them.
    pub fn command(&self, arguments: &str, trace: Option<&Path>) -> Command {
        let mut command = Command::new(PROGRAM);
        command.args(arguments.split_whitespace()).args(trace);
        self.confine(&mut command);
        command
    }

    pub fn confine(&self, command: &mut Command) {
        command
            .env("RANKLANE_CACHE_DIR", self.path("cache"))
            .env("RANKLANE_CONFIG_DIR", self.path("config"));
        for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "RANKLANE_CACHE_LIMIT"] {
            command.env_remove(name);
        }
        command.current_dir(self.0.path());
    }

    pub fn run(&self, arguments: &str, trace: &Path) -> Ran {
        finish(&mut self.command(arguments, Some(trace)))
    }

    pub fn json(&self, arguments: &str, trace: &Path) -> Value {
        let ran = self.run(&format!("{arguments} --format json"), trace);
        assert_eq!(ran.status, 0, "{}", ran.errors);
        serde_json::from_str(&ran.out).unwrap()
    }

    /// Some columns of a report: spaces between values, commas between rows.
    pub fn columns(&self, report: &str, trace: &Path, keys: &str) -> String {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let row =
            |row: &Value| keys.split(' ').map(|key| text(&row[key])).collect::<Vec<_>>().join(" ");
        self.json(&format!("report {report}"), trace)
            .as_array()
            .unwrap()
            .iter()
            .map(row)
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The diagnostics as `code count`, joined by commas.
    pub fn oddities(&self, trace: &Path) -> String {
        let info = self.json("info", trace);
        let found = info["diagnostics"].as_array().unwrap().iter();
        found
            .map(|d| format!("{} {}", d["code"].as_str().unwrap(), d["count"]))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// The profile as `region calls inclusive exclusive`, by name, joined by commas.
    pub fn profile(&self, flags: &str, trace: &Path) -> String {
        let row = |row: &Value| {
            format!(
                "{} {} {} {}",
                row["region"].as_str().unwrap(),
                row["calls"],
                row["inclusive_ns"],
                row["exclusive_ns"]
            )
        };
        let rows = self.json(&format!("report profile {flags}"), trace);
        let mut rows: Vec<String> = rows.as_array().unwrap().iter().map(row).collect();
        rows.sort();
        rows.join(", ")
    }

    /// A copy of the sample that may be changed. Returns its folder.
    pub fn copy_of_sample(&self, name: &str) -> PathBuf {
        let (from, to) = (project("assets/sample"), self.path(name));
        std::fs::create_dir_all(to.join("heat")).unwrap();
        for file in files(&from) {
            std::fs::copy(&file, to.join(file.strip_prefix(&from).unwrap())).unwrap();
        }
        to
    }
}

pub fn finish(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let [out, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: output.status.code().unwrap(), out, errors }
}

/// Every file at or below a folder, in order.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let mut entries: Vec<PathBuf> =
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries
        .into_iter()
        .flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] })
        .collect()
}
