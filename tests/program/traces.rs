//! Traces that the tests of several topics use.

use crate::archive::Field::{Byte, Fixed, Number, Text};
use crate::archive::ids::{definition, event, io_mode, marker, measurement, metric_mode};
use crate::archive::{Archive, EMPTY_STRING, MetricMember, UNDEFINED};
use crate::runner::{Home, project};
use crate::support::dumpi::{Argument, Envelope, RankFile, Status};
use crate::support::dumpi_ids::{ANY_SOURCE, MPI_RECV, MPI_SEND, PROC_NULL};
use std::path::{Path, PathBuf};

/// Returns the folder of the sample: a heat solver on 8 ranks, of which rank 5 has more work.
pub fn sample() -> PathBuf {
    project("assets/sample")
}

/// Returns a trace or file of `tests/fixtures`, whose README describes them.
pub fn fixture(name: &str) -> PathBuf {
    project("tests/fixtures").join(name)
}

/// Writes one rank of 10 µs with a write and a read of `/data/out.h5`, a marker, a buffer flush
/// and a gap in the measurement.
pub fn write_io_and_markers(folder: &Path) -> PathBuf {
    const FILE_NAME: u64 = 1;
    const NO_PARADIGM: u8 = 0xFF;
    const SEVERITY_HIGH: u8 = 3;
    const SCOPE_GLOBAL: u8 = 0;
    let file = Number(0);
    let handle = Number(0);
    let no_flags = Number(0);
    let none = Number(UNDEFINED);

    let mut archive = Archive::with_ranks(1, &["main", "/data/out.h5"]);
    archive.global.record(definition::IO_REGULAR_FILE, &[file, Number(FILE_NAME), none]);
    archive.global.record(
        definition::IO_HANDLE,
        &[handle, Number(EMPTY_STRING), file, Byte(NO_PARADIGM), no_flags, none, none],
    );

    // The two operations overlap, and the read gets less than it asks for.
    let write_id = Number(1);
    let read_id = Number(2);
    let begin_write = [handle, Byte(io_mode::WRITE), no_flags, Number(4000), write_id];
    let begin_read = [handle, Byte(io_mode::READ), no_flags, Number(900), read_id];
    let events = archive.events(0);
    events.enter(0, 0);
    events.at(1000).record(event::IO_OPERATION_BEGIN, &begin_write);
    events.at(2000).record(event::IO_OPERATION_BEGIN, &begin_read);
    events.at(3000).record(event::IO_OPERATION_COMPLETE, &[handle, Number(4000), write_id]);
    events.at(6000).record(event::IO_OPERATION_COMPLETE, &[handle, Number(800), read_id]);
    events.record(event::BUFFER_FLUSH, &[Fixed(6500)]);
    events.at(7000).record(event::MEASUREMENT_ON_OFF, &[Byte(measurement::OFF)]);
    events.at(9000).record(event::MEASUREMENT_ON_OFF, &[Byte(measurement::ON)]);
    events.leave(10_000, 0);

    let kind = Number(0);
    let start = Number(4000);
    let duration = Number(100);
    archive
        .markers
        .record(marker::DEFINITION, &[kind, Text("tool"), Text("hint"), Byte(SEVERITY_HIGH)])
        .record(
            marker::MARKER,
            &[start, duration, kind, Byte(SCOPE_GLOBAL), Number(0), Text("look here")],
        );
    archive.write(folder)
}

/// Writes two ranks with a running total and a level.
fn write_counters(folder: &Path) -> PathBuf {
    let mut archive = Archive::with_ranks(2, &["main", "energy", "J", "temperature", "K"]);
    let energy =
        MetricMember { id: 0, name: 1, unit: 2, mode: metric_mode::ACCUMULATED_START, exponent: 0 };
    let temperature =
        MetricMember { id: 1, name: 3, unit: 4, mode: metric_mode::ABSOLUTE_POINT, exponent: 0 };
    archive.define_metric_member(&energy);
    archive.define_metric_member(&temperature);
    archive.define_metric_class(0, &[energy.id, temperature.id]);
    for rank in 0..2 {
        let events = archive.events(rank as usize).enter(0, 0);
        for step in 0..5 {
            events
                .at(step * 1_000_000)
                .sample(0, &[step * step * (rank + 1), 300 + 7 * step + rank]);
        }
        events.leave(4_000_000, 0);
    }
    archive.write(folder)
}

/// Writes one rank that calls a tiny function, a tiny wrapper of MPI and a long function 2,000 times.
pub fn write_tiny_functions(folder: &Path) -> PathBuf {
    let names = ["int get(double*, int[])", "wrapper", "MPI_Comm_rank", "solve"];
    let mut archive = Archive::with_ranks(1, &names);
    let events = archive.events(0);
    for start in (0..2000).map(|call| call * 100_000) {
        events.enter(start, 0).leave(start + 100, 0);
        events
            .enter(start + 100, 1)
            .enter(start + 110, 2)
            .leave(start + 120, 2)
            .leave(start + 130, 1);
        events.enter(start + 200, 3).leave(start + 90_000, 3);
    }
    archive.write(folder)
}

/// Returns a trace on which a report has rows, and the flags that keep the rows few.
pub fn report_input(home: &Home, report: &str) -> (PathBuf, &'static str) {
    match report {
        "calls" | "events" => (sample(), "--from 20ms --to 30ms --ranks 4-5"),
        "callers" => (sample(), "--regions MPI_Waitall"),
        "call-path" => (sample(), "--path main"),
        "messages" => (fixture("dumpi/wildcard"), ""),
        "collectives" => (fixture("dumpi/split"), ""),
        "in-flight" | "occupancy" => (sample(), "--from 20ms --to 40ms"),
        "rma-stats" => (fixture("dumpi/rma-fence"), ""),
        "rma" | "rma-epochs" | "rma-windows" | "rma-ranks" => (fixture("otf2-rma"), ""),
        "io" | "markers" => (write_io_and_markers(&home.path(report)), ""),
        "counters" => (write_counters(&home.path(report)), ""),
        "tiny-functions" => (write_tiny_functions(&home.path(report)), ""),
        "gpu" => (fixture("trace-event/nccl"), ""),
        "what-if" => (sample(), "--scale sweep_interior=0.5@5 --network ideal"),
        _ => (sample(), ""),
    }
}

/// Writes a DUMPI run in which each rank does what `program` says. Even ranks are on host `a`, and
/// odd ranks on host `b`.
pub fn write_dumpi_run(folder: &Path, ranks: i32, program: impl Fn(i32, &mut RankFile)) -> PathBuf {
    for rank in 0..ranks {
        let mut file = RankFile::create(folder, rank as usize);
        program(rank, &mut file);
        file.finish(if rank % 2 == 0 { "a" } else { "b" });
    }
    folder.into()
}

/// A DUMPI run in which rank 0 receives from any source, and ranks 1 and 2 take turns to send.
pub struct Gather {
    pub messages: usize,
    /// From this message on, the two workers change turns.
    pub swapped_from: usize,
    /// How long ranks 1 and 2 compute before each send.
    pub work_ns: [u64; 2],
}

impl Gather {
    pub fn write(&self, folder: &Path) -> PathBuf {
        let mut files = [0, 1, 2].map(|rank| RankFile::create(folder, rank));
        // This call starts every lane at time 0.
        for file in &mut files {
            file.p2p(MPI_SEND, 0, Envelope::one_int(PROC_NULL, 0), &[]);
        }
        let [root, workers @ ..] = &mut files;
        for message in 0..self.messages {
            let turn = if message < self.swapped_from { message % 2 } else { 1 - message % 2 };
            let worker = &mut workers[turn];
            worker.now += self.work_ns[turn];
            worker.p2p(MPI_SEND, 10, Envelope::one_int(0, 0), &[]);

            let wait_ns = worker.now.saturating_sub(root.now) + 10;
            let status = Argument::Statuses(&[Status::one_int(turn as i32 + 1, 0)]);
            root.p2p(MPI_RECV, wait_ns, Envelope::one_int(ANY_SOURCE, 0), &[status]);
        }
        for file in files {
            file.finish("a");
        }
        folder.into()
    }
}

/// Replaces a file by a named pipe, at which a reader stops until the test opens it for writing.
#[cfg(unix)]
pub fn replace_by_pipe(file: &Path) {
    std::fs::remove_file(file).unwrap();
    crate::support::process::run_tool(std::process::Command::new("mkfifo").arg(file));
}
