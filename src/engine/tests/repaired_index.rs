//! An index under repaired clocks, against an import of the same lanes with the repaired times.

use super::fixture::*;
use crate::analysis::{Report, ReportKind, ScopedReport};
use crate::engine::{ReportQuery, RowSource, TILE_COLUMNS, TileQuery};
use crate::model::*;
use proptest::prelude::*;

/// The exchanges of messages that show the clocks take this long, before and after the calls.
const EXCHANGE_NS: i64 = 1_000;

/// Each is a kind, and what it is by.
const REPORTS: &[(ReportKind, Option<&str>)] = &[
    (ReportKind::Profile, None),
    (ReportKind::Profile, Some("rank")),
    (ReportKind::Profile, Some("group")),
    (ReportKind::CallTree, None),
    (ReportKind::Longest, None),
    (ReportKind::Counters, None),
    (ReportKind::Messages, Some("message")),
    (ReportKind::Waits, None),
    (ReportKind::Losses, None),
];

/// Returns two ranks, of which the second has a clock with an offset and a drift. `correct` is applied
/// to each time that a clock shows.
fn stamped_lanes(
    true_lanes: &[TestLane; 2],
    (offset_ns, drift): (i64, f64),
    correct: impl Fn(Rank, Time) -> Time,
) -> Vec<TestLane> {
    let last_exchange = true_lanes[0].end().max(true_lanes[1].end()).0 + 10_000_000;
    let mut lanes = ranks(2);
    for (lane, true_lane) in lanes.iter_mut().zip(true_lanes) {
        let rank = lane.rank;
        let stamp = |time: i64| {
            let error_ns = i64::from(rank) * (offset_ns + (time as f64 * drift) as i64);
            correct(Rank(rank), Time(time + error_ns)).0
        };
        let exchange = |lane: &mut TestLane, start: i64| {
            let events = [send(1 - rank, None), receive(1 - rank, None)];
            for (event, start) in events.into_iter().zip([start, start + 100]) {
                lane.mpi_call([stamp(start), stamp(start + 50)], &[event]);
            }
        };
        exchange(lane, 0);
        for (position, event) in true_lane.events.iter().enumerate() {
            let time = stamp(EXCHANGE_NS + event.time.0);
            if event.enters() {
                lane.enter(time, event.inner.0);
            } else {
                lane.leave(time);
            }
            if position % 7 == 0 {
                let value = event.inner.0 as f32;
                lane.samples.push(Sample {
                    instance: CounterInstanceId(0),
                    time: Time(time),
                    value,
                });
            }
        }
        exchange(lane, last_exchange);
    }
    lanes
}

/// Returns the repaired index, the import of the repaired times, and the lanes with those.
fn repaired_and_imported(
    shape: LaneShape,
    fault: (i64, f64),
) -> (TestTrace, TestTrace, Vec<TestLane>) {
    let true_lanes = shape.with_second_rank(shape.events);
    let mut recorded = stamped_lanes(&true_lanes, fault, |_, time| time);
    recorded.iter_mut().for_each(|lane| lane.has_clock = true);
    let repaired = TestTrace::with_intervals(&recorded);
    let repair = repaired.trace.indexed.repair().unwrap();
    assert!(repair.is_applied && repair.clocks.iter().any(|clock| clock.drift != 0.0));
    let lanes = stamped_lanes(&true_lanes, fault, |rank, time| repair.clock(rank).repaired(time));
    (repaired, TestTrace::new(&lanes), lanes)
}

fn any_fault() -> impl Strategy<Value = (i64, f64)> {
    (10_000_000..1i64 << 40, prop_oneof![-9e-4..-1e-4, 1e-4..9e-4])
}

proptest! {
    #![proptest_config(cases(10))]

    #[test]
    fn no_figure_differs(shape in any_shape(), fault in any_fault()) {
        let (repaired, imported, lanes) = repaired_and_imported(shape, fault);
        for span in spans(&lanes[1], shape.seed, 2) {
            for &(kind, by) in REPORTS {
                let report = Report::parse(kind, by).unwrap();
                let rows = |trace: &TestTrace| {
                    let report = ScopedReport { report: report.clone(), scope: within(span) };
                    trace.ask(ReportQuery { report, max_rows: 200 }).rows
                };
                prop_assert_eq!(rows(&repaired), rows(&imported), "{:?} of {:?}", kind, span);
            }
        }
    }

    #[test]
    fn no_tile_differs(shape in any_shape(), fault in any_fault()) {
        let (repaired, imported, lanes) = repaired_and_imported(shape, fault);
        let mut random = Random(shape.seed);
        for level in 0..=lanes[1].end().0.ilog2() {
            let index = (random.pick(&lanes[1].events).time.0 >> level) / TILE_COLUMNS;
            let tiles = |trace: &TestTrace| {
                let sources = vec![
                    RowSource::Nested { lane: LaneId(1), depth_page: 0 },
                    RowSource::Innermost(LaneId(1)),
                    RowSource::Merged(Lanes::new(0, 2)),
                ];
                trace.ask(TileQuery { sources, level, tiles: index..index + 1 })
            };
            prop_assert_eq!(tiles(&repaired), tiles(&imported), "level {}", level);
        }
    }
}
