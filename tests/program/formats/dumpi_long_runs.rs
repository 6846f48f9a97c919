//! DUMPI runs that outlast the format's clock, or make a great many communicators.

use crate::runner::{Home, assert_contains};
use crate::support::dumpi::Argument::Handle;
use crate::support::dumpi_ids::*;
use crate::traces::write_dumpi_run;

const HOUR_NS: u64 = 3_600_000_000_000;

#[test]
fn steps_of_up_to_eighteen_hours_are_right_and_come_with_a_warning() {
    let home = Home::new();
    let trace = write_dumpi_run(&home.path("t"), 1, |_, file| {
        for _ in 0..3 {
            file.call(MPI_BARRIER, 10 * HOUR_NS, &[Handle(WORLD)]);
            file.now += 17 * HOUR_NS;
        }
    });
    let barriers = home.columns("profile --regions Barrier", &trace, "inclusive_ns");
    assert_eq!(barriers, (30 * HOUR_NS).to_string());
    assert_eq!(home.json("info", &trace)["duration_ns"], 81 * HOUR_NS + 10);
    assert_contains(&home.diagnostics(&trace), "ambiguous_time 4");
}

#[test]
fn a_long_call_of_one_thread_is_written_after_the_calls_of_another() {
    let home = Home::new();
    let trace = write_dumpi_run(&home.path("t"), 1, |_, file| {
        for hour in [0, 10, 20] {
            file.now = hour * HOUR_NS;
            file.call(MPI_WTIME, 10, &[]);
        }
        file.thread = 1;
        file.now = 9 * HOUR_NS;
        file.call(MPI_BARRIER, 12 * HOUR_NS, &[Handle(WORLD)]);
    });
    let barrier = home.columns("calls --regions Barrier", &trace, "start_ns duration_ns");
    assert_eq!(barrier, format!("{} {}", 9 * HOUR_NS, 12 * HOUR_NS));
}

#[test]
fn communicators_may_be_made_and_freed_by_the_million() {
    const RANKS: i32 = 16;
    const ROUNDS: u64 = 65_000;
    const COPY: u16 = 4;
    let home = Home::new();
    let trace = write_dumpi_run(&home.path("t"), RANKS, |_, file| {
        for round in 1..=ROUNDS {
            file.call(MPI_COMM_DUP, 10, &[Handle(WORLD), Handle(COPY)]);
            if round % 1000 == 0 {
                file.call(MPI_BARRIER, 10, &[Handle(COPY)]);
            }
            file.call(MPI_COMM_FREE, 10, &[Handle(COPY)]);
        }
    });
    assert_eq!(home.json("info", &trace)["collectives"], ROUNDS / 1000);
    assert_eq!(home.diagnostics(&trace), "");
}
