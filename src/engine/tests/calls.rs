//! The tables about calls, against the plain list of them.

use super::fixture::*;
use crate::analysis::calls::profile::ProfileBy;
use crate::analysis::{Report, Scope};
use crate::model::*;
use proptest::prelude::*;
use std::collections::{BTreeMap, BTreeSet};

proptest! {
    #![proptest_config(cases(6))]

    #[test]
    fn call_paths_callers_and_groups_equal_a_brute_force_count(
        seed: u64,
        events in 1..20_000usize,
        depth in 2..30u64,
    ) {
        let lanes = LaneShape { seed, events, depth }.with_second_rank(500);
        let traces = [TestTrace::new(&lanes), TestTrace::with_intervals(&lanes)];
        for span in spans(&lanes[0], seed, 3).into_iter().chain(spans_of_intervals(&traces[1])) {
            let calls: Vec<_> = lanes.iter().flat_map(|lane| lane.calls_in(span)).collect();
            for trace in &traces {
                check_call_tree(trace, span, &calls);
                check_callers(trace, span, &calls);
                check_groups(trace, span, &calls);
            }
        }
    }

    #[test]
    fn durations_and_the_longest_calls_equal_a_brute_force_count(shape in any_shape()) {
        let lanes = LaneShape { depth: shape.depth.min(45), ..shape }.with_second_rank(500);
        let traces = [TestTrace::new(&lanes), TestTrace::with_intervals(&lanes)];
        for span in spans(&lanes[0], shape.seed, 3).into_iter().chain(spans_of_intervals(&traces[1])) {
            let mut scope = within(span);
            scope.filter.regions = Some((0..REGIONS).map(is_chosen).collect());
            let calls = chosen_calls_longest_first(&lanes, span);
            for trace in &traces {
                check_lists(trace, &scope, &calls);
                check_durations(trace, &scope, &calls);
            }
        }
    }

    #[test]
    fn the_search_by_runs_misses_no_mpi_call_that_is_long_enough(shape in any_shape()) {
        let lanes = [shape.lane()];
        let trace = TestTrace::new(&lanes);
        let reader = trace.index().lane(LaneId(0));
        for span in spans(&lanes[0], shape.seed, 6) {
            for min_ns in [1, 30, 300, 5_000, 100_000] {
                let is_wanted = |call: &Call| {
                    trace.index().roles[call.region.index()].is_mpi() && call.duration_ns() >= min_ns
                };
                let cancel = Cancel::default();
                let mut plain = Vec::new();
                reader.short_calls(span, 0, &cancel, |call| plain.push(call)).unwrap();
                plain.retain(is_wanted);
                let mut found = Vec::new();
                reader.short_mpi_calls(span, min_ns, &cancel, |call| found.push(call)).unwrap();
                found.retain(is_wanted);
                assert!(found == plain, "{span:?}, at least {min_ns} ns");
            }
        }
    }
}

#[test]
fn the_longest_calls_are_found_in_more_stored_intervals_than_the_table_has_rows() {
    let lanes: Vec<TestLane> = (0..120)
        .map(|rank| {
            let mut lane = TestLane::of_rank(rank);
            for call in 0..5 {
                lane.work(1, [1000 * call, 1000 * call + (i64::from(rank) * 37 + call) % 200]);
            }
            lane
        })
        .collect();
    let trace = TestTrace::with_intervals(&lanes);
    assert_eq!(trace.index().lane(LaneId(7)).stored_intervals(Span::ALL).unwrap().len(), 1);
    check_lists(&trace, &Scope::whole(), &chosen_calls_longest_first(&lanes, Span::ALL));
}

#[test]
fn a_thread_continues_the_path_that_all_calls_share_which_could_have_created_it() {
    let create = named("pthread_create");
    let create_in = |lane: &mut TestLane, caller: u32, time: i64| {
        lane.enter(time, caller);
        lane.work(create, [time + 1, time + 2]);
        lane.leave(time + 3);
    };
    let mut lanes = vec![TestLane::default(); 6];
    lanes[0].enter(0, 1);
    create_in(&mut lanes[0], 2, 10);
    // Lane 1 is the only thread that is due, and creates lane 2.
    create_in(&mut lanes[1], 4, 20);
    lanes[2].work(5, [30, 90]);
    // Either of these can have created lanes 3 and 4.
    create_in(&mut lanes[0], 2, 40);
    create_in(&mut lanes[0], 3, 50);
    lanes[3].work(6, [60, 90]);
    lanes[4].work(6, [61, 90]);
    // No recorded call is left to create this one.
    lanes[5].work(7, [70, 90]);
    lanes[0].leave(100);

    let name = |region| name_of(RegionId(region));
    for trace in [TestTrace::new(&lanes), TestTrace::with_intervals(&lanes)] {
        let rows = trace.table(Report::PlainCallTree, &Scope::whole(), "region depth calls");
        for (region, depth, calls) in [(4, 3, 1), (5, 5, 1), (6, 1, 2), (7, 0, 1)] {
            let row = format!("{} {depth} {calls}", name(region));
            assert!(rows.contains(&row), "{row} is not in {rows:?}");
        }
    }
}

/// Returns a range that starts and ends exactly with stored intervals, if there are any.
fn spans_of_intervals(trace: &TestTrace) -> Option<Span> {
    let intervals = trace.index().lane(LaneId(0)).stored_intervals(Span::ALL).unwrap();
    Some(intervals.get(1)?.span().hull(intervals[intervals.len() * 3 / 4].span()))
}

#[derive(Debug, Default, PartialEq)]
struct PathSums {
    calls: i64,
    inclusive_ns: i64,
    exclusive_ns: i64,
}

fn check_call_tree(trace: &TestTrace, span: Span, calls: &[CallInSpan]) {
    let mut expected = BTreeMap::<Vec<String>, PathSums>::new();
    for call in calls {
        let path: Vec<String> = call.path.iter().copied().map(name_of).collect();
        if let Some(caller) = expected.get_mut(&path[..path.len() - 1]) {
            caller.exclusive_ns -= call.ns;
        }
        let sums = expected.entry(path).or_default();
        sums.calls += 1;
        sums.inclusive_ns += call.ns;
        sums.exclusive_ns += call.ns;
    }

    let mut found = BTreeMap::new();
    let mut path = Vec::new();
    let keys = "depth region calls inclusive_ns exclusive_ns";
    for row in trace.table(Report::PlainCallTree, &within(span), keys) {
        let cells: Vec<&str> = row.split(' ').collect();
        let number = |column: usize| cells[column].parse::<i64>().unwrap();
        path.truncate(number(0) as usize);
        path.push(cells[1].to_owned());
        let sums = PathSums { calls: number(2), inclusive_ns: number(3), exclusive_ns: number(4) };
        // A call that ends just as the range starts is there only for what it still calls.
        if sums != PathSums::default() {
            found.insert(path.clone(), sums);
        }
    }
    assert!(found == expected, "{span:?}");
}

fn check_callers(trace: &TestTrace, span: Span, calls: &[CallInSpan]) {
    let mut expected = InclusiveSums::default();
    for call in calls {
        let path = [&[RegionId::OUTSIDE], &call.path[..]].concat();
        let pairs: Vec<&[RegionId]> = path.windows(2).collect();
        let (pair, outer_pairs) = pairs.split_last().unwrap();
        let name = format!("{} {}", name_of(pair[0]), name_of(pair[1]));
        // Recursion must not count the same time twice.
        expected.add(name, if outer_pairs.contains(pair) { 0 } else { call.ns });
    }
    let found = trace.table(Report::Callers, &within(span), "caller callee calls inclusive_ns");
    assert_eq!(BTreeSet::from_iter(found), expected.rows());
}

fn check_groups(trace: &TestTrace, span: Span, calls: &[CallInSpan]) {
    let mut expected = InclusiveSums::default();
    for call in calls {
        let (&region, callers) = call.path.split_last().unwrap();
        let group = group_of(region);
        let is_nested = callers.iter().any(|&caller| group_of(caller) == group);
        expected.add(group.name().into(), if is_nested { 0 } else { call.ns });
    }
    let report = Report::Profile(ProfileBy::Group);
    let found = trace.table(report, &within(span), "group calls inclusive_ns");
    assert_eq!(BTreeSet::from_iter(found), expected.rows());
}

/// The number of calls and their inclusive time, by name.
#[derive(Default)]
struct InclusiveSums(BTreeMap<String, (i64, i64)>);

impl InclusiveSums {
    fn add(&mut self, name: String, ns: i64) {
        let (calls, total_ns) = self.0.entry(name).or_default();
        *calls += 1;
        *total_ns += ns;
    }

    fn rows(&self) -> BTreeSet<String> {
        self.0.iter().map(|(name, (calls, ns))| format!("{name} {calls} {ns}")).collect()
    }
}

fn is_chosen(region: u32) -> bool {
    region % 3 == 1
}

/// Returns each call with its rank.
fn chosen_calls_longest_first(lanes: &[TestLane], span: Span) -> Vec<(u32, Call)> {
    let mut calls = Vec::new();
    for lane in lanes {
        calls.extend(lane.calls_in(span).iter().map(|found| (lane.rank, found.call)));
    }
    calls.retain(|(_, call)| is_chosen(call.region.0));
    calls.sort_by_key(|&(rank, call)| (-call.duration_ns(), rank, call.enter_index));
    calls
}

fn check_lists(trace: &TestTrace, scope: &Scope, calls: &[(u32, Call)]) {
    const KEYS: &str = "rank start_ns duration_ns";
    let row = |&(rank, call): &(u32, Call)| [rank.into(), call.start.0, call.duration_ns()];
    let mut expected: Vec<[i64; 3]> = calls.iter().map(row).collect();
    assert_eq!(
        trace.numbers::<3>(Report::Longest, scope, KEYS),
        expected[..expected.len().min(100)]
    );

    let mut listed = trace.numbers::<3>(Report::Calls, scope, KEYS);
    listed.sort();
    expected.sort();
    assert!(listed == expected);
}

fn check_durations(trace: &TestTrace, scope: &Scope, calls: &[(u32, Call)]) {
    let mut counted = 0;
    let classes = trace.numbers(Report::Durations, scope, "from_ns to_ns calls time_ns");
    for [from_ns, to_ns, count, time_ns] in classes {
        let durations = calls.iter().map(|(_, call)| call.duration_ns());
        let in_class: Vec<i64> = durations.filter(|ns| (from_ns..to_ns).contains(ns)).collect();
        assert_eq!(count, in_class.len() as i64);
        assert_eq!(time_ns, in_class.iter().sum::<i64>());
        counted += count;
    }
    assert_eq!(counted, calls.len() as i64);
}
