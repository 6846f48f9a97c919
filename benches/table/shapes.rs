//! The traces that are measured, and the tools that write them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub struct Shape {
    pub name: &'static str,
    /// The generator, and its arguments after the folder.
    pub recipe: &'static str,
    /// The others only show how indexing scales.
    pub is_toured: bool,
}

const fn shape(name: &'static str, recipe: &'static str, is_toured: bool) -> Shape {
    Shape { name, recipe, is_toured }
}

pub const SHAPES: [Shape; 9] = [
    shape("halo", "gen_otf2 64 1e8", true),
    shape("chatty", "gen_otf2 64 1e8 1", true),
    shape("wide", "gen_otf2 16384 1e8", true),
    shape("bursty", "gen_shapes bursty 1e8", true),
    shape("recursive", "gen_shapes recursive 1e8", true),
    shape("single", "gen_shapes single 1e8", true),
    shape("billion", "gen_otf2 64 1e9", true),
    shape("chatty-billion", "gen_otf2 64 1e9 1", true),
    shape("wide-tenth", "gen_otf2 1638 1e7", false),
];

pub struct Workshop {
    pub folder: PathBuf,
    pub program: PathBuf,
}

impl Workshop {
    /// `RANKLANE_BENCH_PROGRAM` measures another build, such as an earlier release.
    pub fn new() -> Workshop {
        let chosen =
            |name: &str, usual: &str| std::env::var_os(name).map_or(usual.into(), PathBuf::from);
        let workshop = Workshop {
            folder: chosen("RANKLANE_BENCH_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/bench")),
            program: chosen("RANKLANE_BENCH_PROGRAM", env!("CARGO_BIN_EXE_ranklane")),
        };
        fs::create_dir_all(&workshop.folder).unwrap();
        let flags = Command::new("otf2-config").args(["--cflags", "--ldflags", "--libs"]).output();
        let flags =
            String::from_utf8(flags.expect("libotf2-trace-dev is installed").stdout).unwrap();
        for tool in ["gen_otf2", "gen_shapes", "read_otf2"] {
            let source = format!("{}/benches/tools/{tool}.c", env!("CARGO_MANIFEST_DIR"));
            let mut compiler = Command::new("cc");
            compiler
                .args(["-O2", &source, "-o"])
                .arg(workshop.folder.join(tool))
                .args(flags.split_whitespace());
            assert!(compiler.status().unwrap().success());
        }
        workshop
    }

    /// The anchor of a shape's trace.
    pub fn trace(&self, shape: &Shape) -> PathBuf {
        let folder = self.folder.join(shape.name);
        let anchor = folder.join("traces.otf2");
        if !anchor.exists() {
            fs::remove_dir_all(&folder).ok();
            let (tool, arguments) = shape.recipe.split_once(' ').unwrap();
            let mut generator = Command::new(self.folder.join(tool));
            assert!(
                generator
                    .arg(&folder)
                    .args(arguments.split(' '))
                    .stdout(Stdio::null())
                    .status()
                    .unwrap()
                    .success()
            );
            // Writing it back to disk would otherwise slow the first measurement.
            assert!(Command::new("sync").status().unwrap().success());
        }
        anchor
    }

    /// Where the measured program keeps its settings and its cache.
    pub fn home(&self) -> PathBuf {
        self.folder.join("home")
    }

    pub fn confine<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command
            .env("RANKLANE_CONFIG_DIR", self.home())
            .env("RANKLANE_CACHE_DIR", self.home().join("cache"))
    }

    pub fn clear_cache(&self) {
        fs::remove_dir_all(self.home()).ok();
    }

    /// Brings a trace into the page cache. Returns the seconds that the reference library took.
    pub fn read_with_reference(&self, trace: &Path) -> f64 {
        let started = std::time::Instant::now();
        let mut reader = Command::new(self.folder.join("read_otf2"));
        assert!(reader.arg(trace).arg("2").stdout(Stdio::null()).status().unwrap().success());
        started.elapsed().as_secs_f64()
    }
}
