//! The folder in which the benchmarks work, with its tools and traces, and the measured program.

use crate::shapes::Shape;
use crate::support::process::run_tool;
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

/// Both the program and the reference library's reader get this many threads.
const THREADS: &str = "2";

pub struct Bench {
    pub folder: PathBuf,
    pub program: PathBuf,
}

/// One process that has ended well.
pub struct Run {
    pub seconds: f64,
    pub system_seconds: f64,
    pub peak_mib: f64,
    pub output: String,
}

impl Bench {
    /// Compiles the tools. `RANKLANE_BENCH_PROGRAM` measures another build, such as an earlier
    /// release.
    pub fn new() -> Bench {
        let path_from = |variable: &str, default: &str| {
            PathBuf::from(env::var_os(variable).unwrap_or(default.into()))
        };
        let folder =
            path_from("RANKLANE_BENCH_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/bench"));
        let program = path_from("RANKLANE_BENCH_PROGRAM", env!("CARGO_BIN_EXE_ranklane"));
        fs::create_dir_all(&folder).unwrap();

        // libotf2-trace-dev has `otf2-config`.
        let flags = run_tool(Command::new("otf2-config").args(["--cflags", "--ldflags", "--libs"]));
        for tool in ["gen_otf2", "gen_scaling", "gen_shapes", "read_otf2"] {
            let source = format!("{}/benches/tools/{tool}.c", env!("CARGO_MANIFEST_DIR"));
            let mut compiler = Command::new("cc");
            compiler.args(["-O2", &source, "-o"]).arg(folder.join(tool));
            run_tool(compiler.args(flags.split_whitespace()));
        }
        Bench { folder, program }
    }

    pub fn trace(&self, shape: &Shape) -> PathBuf {
        self.generated(shape.name, shape.recipe)
    }

    /// Returns the anchor of a trace, generating it on first use.
    pub fn generated(&self, name: &str, recipe: &str) -> PathBuf {
        let folder = self.folder.join(name);
        let anchor = folder.join("traces.otf2");
        if !anchor.exists() {
            fs::remove_dir_all(&folder).ok();
            let (tool, arguments) = recipe.split_once(' ').unwrap();
            run_tool(Command::new(self.folder.join(tool)).arg(&folder).args(arguments.split(' ')));
            // Writing it back to disk would otherwise slow the first measurement.
            run_tool(&mut Command::new("sync"));
        }
        anchor
    }

    /// Returns the folder in which the measured program keeps its settings and its cache.
    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    pub fn clear_cache(&self) {
        fs::remove_dir_all(self.home()).ok();
    }

    /// Brings a trace into the page cache. Returns the seconds that the reference library took.
    pub fn read_with_reference(&self, trace: &Path) -> f64 {
        let started = Instant::now();
        run_tool(Command::new(self.folder.join("read_otf2")).arg(trace).arg(THREADS));
        started.elapsed().as_secs_f64()
    }

    /// Measures the program with `arguments`, split at spaces.
    pub fn run(&self, arguments: &str, trace: &Path) -> Run {
        let mut command = Command::new(&self.program);
        self.measure(command.args(arguments.split(' ')).arg(trace).args(["--threads", THREADS]))
    }

    /// Runs the program and arguments of `command` under GNU time.
    pub fn measure(&self, command: &Command) -> Run {
        let mut timed = Command::new("/usr/bin/time");
        timed.args(["-f", "%S %M"]).arg(command.get_program()).args(command.get_args());
        timed.env("RANKLANE_CONFIG_DIR", self.home());
        timed.env("RANKLANE_CACHE_DIR", self.home().join("cache"));
        timed.current_dir(&self.folder);

        let started = Instant::now();
        let ended = timed.output().expect("GNU time is installed");
        let seconds = started.elapsed().as_secs_f64();

        let errors = String::from_utf8_lossy(&ended.stderr);
        assert!(ended.status.success(), "{errors}");
        let (system_seconds, peak_kib) = errors.lines().last().unwrap().split_once(' ').unwrap();
        Run {
            seconds,
            system_seconds: system_seconds.parse().unwrap(),
            peak_mib: peak_kib.parse::<f64>().unwrap() / 1024.0,
            output: String::from_utf8(ended.stdout).unwrap(),
        }
    }

    pub fn info(&self, trace: &Path) -> TraceInfo {
        let info: Value =
            serde_json::from_str(&self.run("info --format json", trace).output).unwrap();
        let number = |key: &str| info[key].as_f64().unwrap();
        TraceInfo {
            million_events: number("events") / 1e6,
            duration_ns: number("duration_ns"),
            index_percent: 100.0 * number("index_bytes") / number("trace_bytes"),
        }
    }
}

pub struct TraceInfo {
    pub million_events: f64,
    pub duration_ns: f64,
    /// The size of the index, against that of the trace.
    pub index_percent: f64,
}
