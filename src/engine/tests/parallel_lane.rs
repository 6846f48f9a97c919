//! A lane that several threads have stored, against the same lane stored by one.

use super::fixture::*;
use crate::analysis::ReportKind::{CallTree, Longest, Losses, Profile};
use crate::analysis::{Report, ScopedReport};
use crate::engine::ReportQuery;
use crate::model::*;
use crate::store::{SUMMARY_DEPTHS, Summary};
use proptest::prelude::*;
use std::collections::BTreeMap;

fn summaries(trace: &TestTrace) -> BTreeMap<(u32, i64), Summary> {
    let mut all = BTreeMap::new();
    for level in 1..62 {
        let mut previous = -1;
        let add = |column, summary: &Summary| {
            assert!(column > previous, "level {level} is out of order");
            previous = column;
            all.insert((level, column), summary.clone());
        };
        trace.index().lane(LaneId(0)).summaries(level, Span::ALL, 1 + SUMMARY_DEPTHS, add).unwrap();
    }
    all
}

proptest! {
    #![proptest_config(cases(8))]

    #[test]
    fn it_has_the_same_summaries_and_figures(shape in any_shape(), threads in 2..10usize) {
        let lanes = [LaneShape { events: 400_000, ..shape }.lane()];
        let plain = TestTrace::on_threads(&lanes, 1);
        let shared = TestTrace::on_threads(&lanes, threads);
        prop_assert_eq!(summaries(&shared), summaries(&plain));
        for span in spans(&lanes[0], shape.seed, 2) {
            for kind in [Profile, CallTree, Longest, Losses] {
                let rows = |trace: &TestTrace| {
                    let report = Report::parse(kind, None).unwrap();
                    let report = ScopedReport { report, scope: within(span) };
                    trace.ask(ReportQuery { report, max_rows: 200 }).rows
                };
                prop_assert_eq!(rows(&shared), rows(&plain), "{:?} of {:?}", kind, span);
            }
        }
    }
}
