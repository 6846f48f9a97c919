//! Measures every figure of `docs/performance.md`.
//!
//!     cargo bench [-- SHAPE... scaling json dumpi /PATH/OF/A/DUMPI/TRACE...]
//!
//! Traces are generated once into `RANKLANE_BENCH_DIR`, by default `target/tmp/bench`.
//! `RANKLANE_BENCH_PARTS=waits,remote` takes only some of the figures. Those of MPI need
//! `--features mpi`.

mod bench;
mod cluster;
mod commands;
mod dumpi;
mod figures;
mod scaling;
mod shapes;
#[path = "../../tests/support/mod.rs"]
mod support;
mod tour;
mod trace_events;

use bench::Bench;
use figures::{Column, Figures, print_table};
use shapes::{SHAPES, Shape};
use std::path::Path;

/// A group of figures that `RANKLANE_BENCH_PARTS` can choose.
struct Part {
    name: &'static str,
    applies_to: fn(&Shape) -> bool,
    measure: fn(&Bench, &Path) -> Figures,
}

/// In the order in which they run: the later ones use the index that the earlier ones leave.
const PARTS: [Part; 11] = [
    Part { name: "index", applies_to: |_| true, measure: commands::indexing },
    Part { name: "queries", applies_to: Shape::is_full, measure: commands::queries },
    Part { name: "tour", applies_to: Shape::is_full, measure: tour::timeline },
    Part { name: "panels", applies_to: Shape::is_full, measure: commands::panels },
    Part { name: "cold", applies_to: Shape::is_full_exchange, measure: commands::cold_start },
    Part { name: "waits", applies_to: Shape::is_full_exchange, measure: commands::waits },
    Part { name: "what-if", applies_to: Shape::is_full_exchange, measure: commands::predictions },
    Part { name: "graph", applies_to: Shape::is_full_exchange, measure: commands::graph },
    Part { name: "graph-tour", applies_to: Shape::is_full_exchange, measure: tour::graph },
    Part { name: "remote", applies_to: Shape::is_full_exchange, measure: tour::remote },
    Part { name: "mpi", applies_to: Shape::is_full_exchange, measure: cluster::indexing },
];

fn is_part_wanted(part: &str) -> bool {
    if part == "mpi" && !cfg!(feature = "mpi") {
        return false;
    }
    match std::env::var("RANKLANE_BENCH_PARTS") {
        Ok(wanted) => wanted.split(',').any(|name| name == part),
        Err(_) => true,
    }
}

fn measure_shape(bench: &Bench, shape: &Shape) -> Column {
    let trace = bench.trace(shape);
    let mut figures = Figures::new();
    for part in PARTS {
        if (part.applies_to)(shape) && is_part_wanted(part.name) {
            figures.extend((part.measure)(bench, &trace));
        }
    }
    eprintln!("{}: {figures:?}", shape.name);
    Column { title: shape.name.into(), figures }
}

fn measure_dumpi(bench: &Bench, trace: &Path) -> Column {
    let mut figures = dumpi::indexing(bench, trace);
    if is_part_wanted("mpi") {
        figures.extend(cluster::indexing(bench, trace));
    }
    Column { title: trace.file_name().unwrap().display().to_string(), figures }
}

fn main() {
    // cargo adds `--bench`.
    let chosen = Vec::from_iter(std::env::args().skip(1).filter(|word| !word.starts_with('-')));
    let is_chosen = |name: &str| chosen.is_empty() || chosen.iter().any(|word| word == name);
    let bench = Bench::new();

    let mut otf2_columns = Vec::new();
    for shape in SHAPES.iter().filter(|shape| is_chosen(shape.name)) {
        otf2_columns.push(measure_shape(&bench, shape));
    }
    print_table(&otf2_columns);

    if is_chosen("scaling") {
        print_table(&scaling::SHAPES.map(|(shape, size)| Column {
            title: shape.into(),
            figures: scaling::growth(&bench, shape, size),
        }));
    }

    if is_chosen("json") {
        print_table(&trace_events::SIZES.map(|size| trace_events::measure(&bench, size)));
    }

    let mut dumpi_columns = Vec::new();
    if is_chosen("dumpi") {
        dumpi_columns.push(measure_dumpi(&bench, &dumpi::trace(&bench)));
    }
    for path in chosen.iter().filter(|word| word.starts_with('/')) {
        dumpi_columns.push(measure_dumpi(&bench, Path::new(path)));
    }
    print_table(&dumpi_columns);
}
