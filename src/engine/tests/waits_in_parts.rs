//! The waits of a run that is analysed in parts, as by an MPI job, against those of a single pass.

use super::fixture::*;
use crate::analysis::waits::reports::causes::CausesBy;
use crate::analysis::{Report, ReportKind, Scope};
use crate::engine::{Grid, WaitOverlayQuery};
use crate::model::Lanes;
use proptest::prelude::*;
use std::collections::BTreeMap;
use strum::VariantArray;

/// Pages end in other places, and each rounds the shares of its causes.
const ROUNDING_NS: i64 = 100;

fn caused_ns(trace: &TestTrace) -> BTreeMap<String, i64> {
    let report = || Report::Causes(CausesBy::Both);
    let keys = trace.table(report(), &Scope::whole(), "rank region");
    keys.into_iter()
        .zip(trace.numbers::<1>(report(), &Scope::whole(), "caused_ns").concat())
        .collect()
}

fn check(lanes: &[TestLane], part_count: usize) {
    let whole = TestTrace::new(lanes);
    let in_parts = TestTrace::new(lanes).with_waits_in_parts(part_count);
    for (kind, by, keys) in [
        (ReportKind::Waits, None, "pattern rank wait_ns count"),
        (ReportKind::CriticalPath, Some("stretch"), "rank start_ns end_ns"),
        (ReportKind::Losses, None, "kind share"),
    ] {
        let [expected, found] = [&whole, &in_parts]
            .map(|trace| trace.table(Report::parse(kind, by).unwrap(), &Scope::whole(), keys));
        assert_eq!(found, expected, "{keys} in {part_count} parts");
    }
    let [expected, found] = [&whole, &in_parts].map(caused_ns);
    for key in expected.keys().chain(found.keys()) {
        let [expected_ns, ns] = [&expected, &found].map(|all| all.get(key).copied().unwrap_or(0));
        assert!((ns - expected_ns).abs() < ROUNDING_NS, "{key}: {ns} for {expected_ns}");
    }
    let [expected, found] = [&whole, &in_parts].map(|trace| {
        let level = trace.index().end().0.ilog2().saturating_sub(7);
        let grid = Grid { rows: vec![Lanes::new(1, 2)], level, columns: 0..256 };
        let query =
            WaitOverlayQuery { grid, stacked: vec![false], wants_waiting: true, wants_path: false };
        let overlay = trace.ask(query);
        Vec::from_iter(
            overlay.waiting[0].iter().map(|marks| (marks.exact.clone(), marks.shares.clone())),
        )
    });
    assert_eq!(found, expected);
}

proptest! {
    #![proptest_config(cases(8))]

    #[test]
    fn parts_of_a_program_that_passes_messages(seed: u64, part_count in 2..9usize) {
        check(&run_random_program(seed, 600, &Speeds::RECORDED), part_count);
        check(&RandomProgram { seed, ranks: 5, rounds: 600, skew_ns: 0 }.lanes(), part_count);
    }

    #[test]
    fn parts_of_a_program_with_any_kind_of_waiting(seed: u64, part_count in 2..9usize) {
        for (&fault, seed) in Fault::VARIANTS.iter().zip(seed / 2..) {
            check(PlantedProgram::random(seed, &[fault]).simulate().lanes(), part_count);
        }
    }
}
