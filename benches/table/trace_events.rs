//! The speed of indexing and explaining Trace Event JSON.

use crate::bench::Bench;
use crate::figures::{Column, Samples};
use crate::support::training::{Step, Training};
use std::fs;

const RUNS: usize = 7;

/// The title, the ranks and the steps. One rank's step takes about 1 MB.
pub const SIZES: [(&str, usize, usize); 3] =
    [("200 MB", 1, 210), ("2 GB", 1, 2100), ("8 ranks of 200 MB", 8, 210)];

pub fn measure(bench: &Bench, (title, ranks, steps): (&str, usize, usize)) -> Column {
    let folder = bench.folder.join(format!("training-{ranks}-{steps}"));
    if !folder.exists() {
        let training =
            Training { ranks, steps, layers: 500, layers_per_bucket: 50, ..Training::SMALL };
        training.write(&folder, |rank, _| {
            let load_ns = if rank == 0 { 10_000_000 } else { 1_000_000 };
            Step { load_ns, kernel_ns: 30_000, reads_loss: true, ..Step::HEALTHY }
        });
    }
    let sizes = fs::read_dir(&folder).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
    let megabytes = sizes.sum::<u64>() as f64 / 1e6;
    let from_cold = |arguments| {
        let run = |_| {
            bench.clear_cache();
            bench.run(arguments, &folder)
        };
        Vec::from_iter((0..RUNS).map(run))
    };
    let indexing = from_cold("index");
    let findings = from_cold("report findings");
    let seconds = Samples::of(&indexing, |run| run.seconds).median();
    let figures = vec![
        ("Size, MB", format!("{megabytes:.0}")),
        ("Events, millions", format!("{:.2}", bench.info(&folder).million_events)),
        ("`index`, s", format!("{seconds:.2}")),
        ("MB a second", format!("{:.0}", megabytes / seconds)),
        ("`index` peak, MiB", format!("{:.0}", Samples::of(&indexing, |run| run.peak_mib).max())),
        (
            "From cold to findings with gains, s",
            format!("{:.2}", Samples::of(&findings, |run| run.seconds).median()),
        ),
        ("Their peak, MiB", format!("{:.0}", Samples::of(&findings, |run| run.peak_mib).max())),
    ];
    Column { title: title.into(), figures }
}
