//! Profiles, against a count over the plain list of calls.

use super::fixture::*;
use crate::analysis::Report;
use crate::analysis::calls::profile::ProfileBy;
use crate::engine::TimeOutsideMpiQuery;
use crate::model::*;
use proptest::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn the_profile_of_any_range_equals_a_brute_force_count(shape in any_shape()) {
        let lanes = shape.with_second_rank(500);
        let trace = TestTrace::new(&lanes);
        for span in spans(&lanes[0], shape.seed, 10) {
            let profiles = lanes.each_ref().map(|lane| brute_force(lane, span));
            check_by_region(&trace, span, &profiles);
            check_one_rank_and_region(&trace, span, &profiles[0]);
        }
    }

    #[test]
    fn the_time_outside_mpi_equals_a_brute_force_count(shape in any_shape()) {
        let lanes = [shape.lane()];
        let trace = TestTrace::new(&lanes);
        for span in spans(&lanes[0], shape.seed, 10) {
            let found = trace.ask(TimeOutsideMpiQuery { span, lanes: Lanes::new(0, 1) });
            prop_assert_eq!(found, [time_outside_mpi(&lanes[0], span)]);
        }
    }
}

#[derive(Clone, Copy, Default)]
struct Sums {
    calls: i64,
    inclusive_ns: i64,
    exclusive_ns: i64,
}

type Profile = BTreeMap<RegionId, Sums>;

fn brute_force(lane: &TestLane, span: Span) -> Profile {
    let mut profile = Profile::new();
    let mut callers = Vec::new();
    for call in &lane.calls {
        callers.truncate(call.depth as usize);
        if span.contains(call.start) || (call.start < span.start && call.end > span.start) {
            let sums = profile.entry(call.region).or_default();
            sums.calls += 1;
            // Recursion must not count the same time twice.
            if !callers.contains(&call.region) {
                sums.inclusive_ns += Span::new(call.start, call.end).intersect(span).ns();
            }
        }
        callers.push(call.region);
    }
    for (interval, region) in lane.intervals() {
        let ns = interval.intersect(span).ns();
        if ns > 0 {
            profile.get_mut(&region).unwrap().exclusive_ns += ns;
        }
    }
    profile
}

fn check_by_region(trace: &TestTrace, span: Span, [first, second]: &[Profile; 2]) {
    let mut expected = BTreeSet::new();
    for region in first.keys().chain(second.keys()) {
        let a = first.get(region).copied().unwrap_or_default();
        let b = second.get(region).copied().unwrap_or_default();
        let name = name_of(*region);
        let calls = a.calls + b.calls;
        let inclusive = a.inclusive_ns + b.inclusive_ns;
        let exclusive = a.exclusive_ns + b.exclusive_ns;
        let min = a.exclusive_ns.min(b.exclusive_ns);
        let mean = exclusive / 2;
        let max = a.exclusive_ns.max(b.exclusive_ns);
        expected.insert(format!("{name} {calls} {inclusive} {exclusive} {min} {mean} {max}"));
    }
    let keys = "region calls inclusive_ns exclusive_ns min_ns mean_ns max_ns";
    let found = trace.table(Report::Profile(ProfileBy::Region), &within(span), keys);
    assert_eq!(BTreeSet::from_iter(found), expected, "{span:?}");
}

fn check_one_rank_and_region(trace: &TestTrace, span: Span, of_rank_0: &Profile) {
    let mut scope = only_rank(within(span), 0);
    scope.filter.regions = Some((0..REGIONS).map(|id| id == 1).collect());
    let keys = "rank calls inclusive_ns exclusive_ns";
    let found = trace.numbers::<4>(Report::Profile(ProfileBy::Rank), &scope, keys);
    let sums = of_rank_0.get(&RegionId(1)).copied().unwrap_or_default();
    assert_eq!(found, [[0, sums.calls, sums.inclusive_ns, sums.exclusive_ns]]);
}

/// A lane that never calls MPI has no such figure.
fn time_outside_mpi(lane: &TestLane, span: Span) -> Option<i64> {
    // What is nested in an MPI call is MPI time, so only the outermost of them count.
    let mut mpi_calls: Vec<Span> = Vec::new();
    for call in lane.calls.iter().filter(|call| group_of(call.region) == Group::Mpi) {
        if mpi_calls.last().is_none_or(|outer| call.end > outer.end) {
            mpi_calls.push(Span::new(call.start, call.end));
        }
    }
    if mpi_calls.iter().all(|call| call.is_empty()) {
        return None;
    }
    let alive = span.intersect(Span::new(lane.events[0].time, lane.end()));
    Some(alive.ns() - mpi_calls.iter().map(|call| call.intersect(span).ns()).sum::<i64>())
}
