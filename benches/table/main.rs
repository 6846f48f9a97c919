//! Measures every figure of `docs/performance.md`.
//!
//!     cargo bench [-- SHAPE... dumpi /PATH/OF/A/DUMPI/TRACE...]
//!
//! Traces are generated once into `RANKLANE_BENCH_DIR`, by default `target/tmp/bench`.
//! `RANKLANE_BENCH_PARTS=waits,remote` takes only some of the figures. Those of MPI need
//! `--features mpi`.

mod cluster;
mod commands;
mod dumpi;
#[path = "../../tests/support/dumpi.rs"]
mod dumpi_writer;
#[path = "../../tests/support/mpi.rs"]
mod mpi;
mod shapes;
#[path = "../../tests/support/ssh.rs"]
mod ssh;
mod tour;
#[path = "../../tests/support/window.rs"]
mod window;

use shapes::{SHAPES, Workshop};

/// One trace's figures, each with its name.
pub type Figures = Vec<(&'static str, String)>;

type Part = fn(&Workshop, &std::path::Path) -> Figures;

/// The value below which this share of `values` lies.
pub fn percentile(mut values: Vec<f64>, share: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() as f64 * share).ceil() as usize).clamp(1, values.len()) - 1]
}

/// Numbers from 0 to 1 that are the same in every run.
pub fn random() -> impl FnMut() -> f64 {
    let mut state = 1u64;
    move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (state >> 11) as f64 / (1u64 << 53) as f64
    }
}

fn main() {
    let chosen: Vec<String> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let (workshop, only) = (Workshop::new(), std::env::var("RANKLANE_BENCH_PARTS").ok());
    let is_wanted = |part| only.as_ref().is_none_or(|only| only.split(',').any(|own| own == part));
    let has_mpi = cfg!(feature = "mpi");
    let mut columns: Vec<(&str, Figures)> = Vec::new();
    for shape in SHAPES
        .iter()
        .filter(|shape| chosen.is_empty() || chosen.iter().any(|name| name == shape.name))
    {
        let trace = workshop.trace(shape);
        let is_exchange = shape.is_toured && shape.recipe.starts_with("gen_otf2");
        let parts: [(&str, bool, Part); 9] = [
            ("index", true, commands::indexing),
            ("queries", shape.is_toured, commands::queries),
            ("tour", shape.is_toured, tour::run),
            ("panels", shape.is_toured, commands::panels),
            ("waits", is_exchange, commands::waits),
            ("graph", is_exchange, commands::graph),
            ("graph-tour", is_exchange, tour::graph),
            ("remote", is_exchange, tour::remote),
            ("mpi", is_exchange && has_mpi, cluster::indexing),
        ];
        let mut figures = Vec::new();
        for (name, applies, part) in parts {
            if applies && is_wanted(name) {
                figures.extend(part(&workshop, &trace));
            }
        }
        eprintln!("{}: {figures:?}", shape.name);
        columns.push((shape.name, figures));
    }
    print_table(&columns);

    let (generated, mut columns) = (workshop.folder.join("dumpi"), Vec::new());
    let figures = |trace: &std::path::Path| {
        let mut figures = dumpi::indexing(&workshop, trace);
        if has_mpi && is_wanted("mpi") {
            figures.extend(cluster::indexing(&workshop, trace));
        }
        figures
    };
    if chosen.is_empty() || chosen.iter().any(|name| name == "dumpi") {
        if !generated.join("run-0063.bin").exists() {
            dumpi::generate(&generated);
        }
        columns.push(("dumpi", figures(&generated)));
    }
    let given = chosen.iter().filter(|name| name.starts_with('/'));
    columns.extend(given.map(|path| (path.rsplit('/').next().unwrap(), figures(path.as_ref()))));
    print_table(&columns);
}

fn print_table(columns: &[(&str, Figures)]) {
    if columns.is_empty() {
        return;
    }
    let longest = columns.iter().map(|(_, figures)| figures).max_by_key(|figures| figures.len());
    println!("| |{}", columns.iter().map(|(name, _)| format!(" {name} |")).collect::<String>());
    println!("|---|{}", "---:|".repeat(columns.len()));
    for (row, (name, _)) in longest.into_iter().flatten().enumerate() {
        let cell = |(_, figures): &(&str, Figures)| {
            format!(" {} |", figures.get(row).map_or("", |(_, value)| value))
        };
        println!("| {name} |{}", columns.iter().map(cell).collect::<String>());
    }
}
