//! The speed of indexing DUMPI traces.

use crate::Figures;
use crate::commands::{info, run};
use crate::dumpi_writer::Argument::*;
use crate::dumpi_writer::{INT, RankFile, WORLD};
use crate::shapes::Workshop;
use std::path::Path;

const RANKS: i32 = 64;
const CALLS: i32 = 50_000_000;
const RUNS: usize = 7;

/// A halo exchange with four neighbours, a failed test and an allreduce in each iteration, on a
/// duplicate of the world. Eleven calls make four messages.
pub fn generate(folder: &Path) {
    const COMM: u16 = 4;
    let mut random = crate::random();
    for rank in 0..RANKS {
        let mut file = RankFile::create(folder, rank as usize);
        file.call(84, 10, &[Handle(WORLD), Handle(COMM)]);
        let peers = [1, RANKS - 1, 8, RANKS - 8].map(|offset| (rank + offset) % RANKS);
        let statuses: Vec<_> =
            peers.iter().chain(&peers).map(|&peer| (4096, peer, 0, false)).collect();
        for iteration in 0..(CALLS / RANKS / 11 + 1) as u64 {
            file.now = 100_000 * iteration + 50_000 + (random() * 20_000.0) as u64;
            for (request, (id, peer)) in
                (2..).zip([12, 8].into_iter().flat_map(|id| peers.map(|peer| (id, peer))))
            {
                let ns = 200 + (random() * 400.0) as u64;
                file.call(
                    id,
                    ns,
                    &[Int(1024), Handle(INT), Int(peer), Int(0), Handle(COMM), Int(request)],
                )
                .now += 100;
            }
            file.call(14, 100, &[Int(2), Int(0), Statuses(&[])]);
            let wait_ns = 100_000 * iteration + 80_000 + (random() * 5000.0) as u64 - file.now;
            file.call(18, wait_ns, &[Int(8), Ints(&[2, 3, 4, 5, 6, 7, 8, 9]), Statuses(&statuses)]);
            file.call(65, 10_000, &[Int(1), Handle(INT), Raw(&[3]), Handle(COMM)]);
        }
        file.finish(&format!("node{}", rank / 16));
    }
}

pub fn indexing(workshop: &Workshop, trace: &Path) -> Figures {
    let index = |_| {
        workshop.clear_cache();
        run(workshop, "index", trace)
    };
    let (runs, info): (Vec<_>, _) =
        ((0..=RUNS).map(index).skip(1).collect(), info(workshop, trace));
    let number = |key: &str| info[key].as_f64().unwrap();
    let seconds = crate::percentile(runs.iter().map(|run| run.seconds).collect(), 0.5);
    vec![
        ("Calls, millions", format!("{:.2}", number("events") / 1e6)),
        ("`index`, s", format!("{seconds:.3}")),
        ("Million calls a second", format!("{:.1}", number("events") / 1e6 / seconds)),
        (
            "Index over trace size",
            format!("{:.0}%", 100.0 * number("index_bytes") / number("trace_bytes")),
        ),
        (
            "`index` peak, MiB",
            format!("{:.0}", runs.iter().map(|run| run.peak_mib).fold(0.0, f64::max)),
        ),
    ]
}
