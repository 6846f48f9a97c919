//! Tiles, against a count of each column's time from the plain list of calls.

use super::fixture::*;
use crate::engine::{
    CallBox, Content, DEPTHS_PER_TILE, RowSource, TILE_COLUMNS, Tile, TileKey, TileQuery,
};
use crate::model::*;
use crate::store::{Cell, CellPart};
use proptest::prelude::*;
use std::ops::Range;

const COLUMNS: usize = TILE_COLUMNS as usize;
const INNERMOST: RowSource = RowSource::Innermost(LaneId(0));

/// The nanoseconds of each region in one column.
type RegionTimes = [i64; REGIONS as usize];

proptest! {
    #![proptest_config(cases(24))]

    #[test]
    fn every_column_and_box_equals_a_brute_force_count(shape in any_shape()) {
        let lanes = [shape.lane()];
        let trace = TestTrace::new(&lanes);
        for source in [INNERMOST, nested(0), nested(1)] {
            let pieces = pieces(&lanes[0], source);
            for (level, index) in tile_at_each_level(&lanes[0], shape.seed) {
                let pair = tiles(&trace, source, level, index..index + 2);
                check_cells(&pair[0], &pieces, Time::MAX);
                check_boxes(&pair[0], &pieces);
                // However the view is cut into requests, a tile is the same: panning cannot
                // shimmer.
                prop_assert_eq!(&tile(&trace, source, level, index + 1), &pair[1]);
            }
        }
    }

    #[test]
    fn a_merged_row_has_the_mean_share_of_each_group(shape in any_shape()) {
        let short = LaneShape { seed: !shape.seed, events: 2_000, depth: 4 };
        // They are threads of one rank. Only the first computes between its calls.
        let lanes = [TestLane::default(), shape.lane(), short.lane()];
        let trace = TestTrace::new(&lanes);
        let pieces: Vec<CallBox> = lanes.iter().flat_map(|lane| pieces(lane, INNERMOST)).collect();
        for (level, index) in tile_at_each_level(&lanes[1], shape.seed) {
            let merged = tile(&trace, RowSource::Merged(Lanes::new(0, 3)), level, index);
            check_mixes(&merged, &pieces, lanes.len());
        }
    }

    #[test]
    fn in_a_merged_row_a_ranks_time_between_calls_is_the_applications(shape in any_shape()) {
        let lanes = [shape.lane()];
        let trace = TestTrace::new(&lanes);
        let pieces = [pieces(&lanes[0], INNERMOST), computation_between_calls(&lanes[0])].concat();
        for (level, index) in tile_at_each_level(&lanes[0], shape.seed) {
            let merged = tile(&trace, RowSource::Merged(Lanes::new(0, 1)), level, index);
            let Content::Mixes(mixes) = &merged.content else { panic!("it holds no mixes") };
            for (mix, times) in mixes.iter().zip(column_times(&pieces, 0, merged.key)) {
                let exact = exact_share(group_ns(&times, Group::Application), level);
                let shown = f64::from(mix[Group::Application as usize]);
                // It is what the other groups leave, and each of those is rounded.
                prop_assert!((shown - exact).abs() <= Group::INSIDE.len() as f64);
            }
        }
    }
}

#[test]
fn a_lane_that_is_still_being_read_is_exact_up_to_its_mark() {
    let lanes = [LaneShape { seed: 7, events: 1_300_000, depth: 6 }.lane()];
    let trace = TestTrace::stopped_after(&lanes, 1_200_000);
    let mark = trace.index().lane(LaneId(0)).info().mark;
    let events = &lanes[0].events;
    assert!(events[1_000_000].time <= mark && mark < events[1_200_000].time);
    let pieces = pieces(&lanes[0], nested(0));
    for level in (3..mark.0.ilog2()).step_by(3) {
        let index = (mark.0 >> level) / TILE_COLUMNS;
        check_cells(&tile(&trace, nested(0), level, index), &pieces, mark);
    }
}

#[test]
fn columns_of_years_are_summarised_too() {
    let mut lane = TestLane::default();
    for call in 0..20_000 {
        let start = call << 45;
        let duration = (1 + call % 3) << 42;
        lane.work(1 + call as u32 % 5, [start, start + duration]);
    }
    let pieces = pieces(&lane, INNERMOST);
    let trace = TestTrace::new(&[lane]);
    for level in [44, 50, 53] {
        let first = tile(&trace, INNERMOST, level, 0);
        check_boxes(&first, &pieces);
        check_cells(&first, &pieces, first.key.span().end);
    }
}

fn nested(depth_page: u32) -> RowSource {
    RowSource::Nested { lane: LaneId(0), depth_page }
}

fn tiles(trace: &TestTrace, source: RowSource, level: u32, tiles: Range<i64>) -> Vec<Tile> {
    trace.ask(TileQuery { sources: vec![source], level, tiles })
}

fn tile(trace: &TestTrace, source: RowSource, level: u32, index: i64) -> Tile {
    tiles(trace, source, level, index..index + 1).remove(0)
}

/// Returns, for every level, the index of the tile around a random event.
fn tile_at_each_level(lane: &TestLane, seed: u64) -> impl Iterator<Item = (u32, i64)> {
    let mut random = Random(seed);
    (0..=lane.end().0.max(1).ilog2()).map(move |level| {
        let time = random.pick(&lane.events).time;
        (level, (time.0 >> level) / TILE_COLUMNS)
    })
}

/// Returns what the rows are made of: the calls of each depth, or the intervals in which one call
/// is the innermost.
fn pieces(lane: &TestLane, source: RowSource) -> Vec<CallBox> {
    let mut pieces = Vec::new();
    if let RowSource::Nested { depth_page, .. } = source {
        for &Call { start, end, region, depth, .. } in &lane.calls {
            if depth / DEPTHS_PER_TILE == depth_page {
                pieces.push(CallBox { row: depth % DEPTHS_PER_TILE, start, end, region });
            }
        }
    } else {
        for (Span { start, end }, region) in lane.intervals() {
            if start < end {
                pieces.push(CallBox { row: 0, start, end, region });
            }
        }
    }
    pieces
}

/// A rank of an MPI run computes while it is in no call.
fn computation_between_calls(lane: &TestLane) -> Vec<CallBox> {
    let region = regions_of(Group::Application).next().unwrap();
    let gaps = lane.events.windows(2).filter(|pair| pair[0].inner == RegionId::OUTSIDE);
    let boxes = gaps.map(|pair| CallBox { row: 0, start: pair[0].time, end: pair[1].time, region });
    boxes.filter(|gap| gap.start < gap.end).collect()
}

/// Counts the time of one row, column by column. A call of no duration counts as 1 ns.
fn column_times(pieces: &[CallBox], row: u32, key: TileKey) -> Vec<RegionTimes> {
    let mut times = vec![RegionTimes::default(); COLUMNS];
    let span = key.span();
    let column_ns = 1i64 << key.level;
    for piece in pieces.iter().filter(|piece| piece.row == row) {
        let covered = Span::new(piece.start, piece.end.max(piece.start + 1)).intersect(span);
        let mut time = covered.start;
        while time < covered.end {
            let column = (time - span.start) / column_ns;
            let until = covered.end.min(span.start + (column + 1) * column_ns);
            times[column as usize][piece.region.index()] += until - time;
            time = until;
        }
    }
    times
}

fn regions_of(group: Group) -> impl Iterator<Item = RegionId> {
    (1..REGIONS).map(RegionId).filter(move |&region| group_of(region) == group)
}

fn group_ns(times: &RegionTimes, group: Group) -> i64 {
    regions_of(group).map(|region| times[region.index()]).sum()
}

/// Returns `ns` as a share of a column, of 255, and not rounded.
fn exact_share(ns: i64, level: u32) -> f64 {
    ns as f64 * 255.0 / (1u64 << level) as f64
}

/// Any time at all has a share of at least 1.
fn share(ns: i64, level: u32) -> u8 {
    if ns == 0 { 0 } else { (exact_share(ns, level).round() as u8).max(1) }
}

/// A cell has the two groups with the most time, each with its largest region.
fn expected_cell(times: &RegionTimes, level: u32) -> Cell {
    let mut groups = Group::INSIDE.to_vec();
    groups.retain(|&group| group_ns(times, group) > 0);
    groups.sort_by_key(|&group| -group_ns(times, group));
    let mut cell = Cell { covered: share(times.iter().sum(), level), ..Cell::default() };
    for (part, group) in cell.parts.iter_mut().zip(groups) {
        let region = regions_of(group).min_by_key(|region| -times[region.index()]).unwrap();
        *part = CellPart {
            region,
            group_share: share(group_ns(times, group), level),
            region_share: share(times[region.index()], level),
        };
    }
    cell
}

/// The columns that end after `read_until` must be empty.
fn check_cells(tile: &Tile, pieces: &[CallBox], read_until: Time) {
    let Content::Calls { rows, cells, .. } = &tile.content else {
        panic!("a lane's tile holds calls");
    };
    let key = tile.key;
    let columns_read = (read_until - key.span().start) >> key.level;
    for row in 0..*rows {
        for (column, times) in column_times(pieces, row as u32, key).iter().enumerate() {
            let is_read = (column as i64) < columns_read;
            let expected = if is_read { expected_cell(times, key.level) } else { Cell::default() };
            assert_eq!(cells[column * rows + row], expected, "{key:?}, row {row}, column {column}");
        }
    }
}

/// A call is a box if it is at least four columns wide, or at the finest level at least one.
fn check_boxes(tile: &Tile, pieces: &[CallBox]) {
    let span = tile.key.span();
    let shortest_ns = if tile.key.level == 0 { 1 } else { 4 << tile.key.level };
    let is_box = |piece: &CallBox| {
        piece.end - piece.start >= shortest_ns && piece.start < span.end && piece.end > span.start
    };
    let mut expected: Vec<CallBox> = pieces.iter().copied().filter(is_box).collect();
    expected.sort();
    assert_eq!(tile.boxes(), expected, "{:?}", tile.key);
}

fn check_mixes(tile: &Tile, pieces: &[CallBox], lane_count: usize) {
    let Content::Mixes(mixes) = &tile.content else {
        panic!("a merged tile holds mixes");
    };
    assert_eq!(mixes.len(), COLUMNS);
    for (mix, times) in mixes.iter().zip(column_times(pieces, 0, tile.key)) {
        for group in Group::INSIDE {
            let ns = group_ns(&times, group);
            let mean_share = exact_share(ns, tile.key.level) / lane_count as f64;
            let shown = mix[group as usize];
            assert!((f64::from(shown) - mean_share).abs() <= 1.0, "{shown} for {mean_share}");
            assert_eq!(shown > 0, ns > 0);
        }
    }
}
