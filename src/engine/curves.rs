//! A counter in each column of some rows. The highest value is kept, so that no spike is lost.

use super::tile::Grid;
use crate::model::{Cancel, CounterId, LaneId, Lanes, Result, Span, Time};
use crate::store::{Index, Stretch, Track};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

/// Both are not a number where no value is known.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Level {
    pub mean: f32,
    pub max: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Curves {
    /// By row and column. A row without the counter is empty.
    pub rows: Vec<Vec<Level>>,
    /// The lowest and the highest value in the columns.
    pub range: [f32; 2],
}

#[derive(Clone, Copy)]
struct Sum {
    min: f32,
    max: f32,
    integral: f64,
    known_ns: f64,
}

pub(super) fn make(
    index: &Index,
    counter: CounterId,
    grid: &Grid,
    cancel: &Cancel,
) -> Result<Curves> {
    let definitions = &index.definitions;

    // For each row, its tracks: a lane and a position there.
    let mut tracks = vec![Vec::new(); grid.rows.len()];
    for lane in Lanes::new(0, definitions.lanes.len() as u32).iter() {
        for (position, (gauge, _)) in index.lane(lane).tracks().iter().enumerate() {
            if definitions.gauges[gauge.index()].counter == counter {
                let shown_on = definitions.lanes_of(*gauge, lane);
                let first = grid.rows.partition_point(|row| row.end <= shown_on.start);
                let rows =
                    (first..grid.rows.len()).take_while(|&row| grid.rows[row].start < shown_on.end);
                rows.for_each(|row| tracks[row].push((lane, position)));
            }
        }
    }
    let row = |tracks: &Vec<(LaneId, usize)>| {
        let empty = Sum { min: f32::NAN, max: f32::NAN, integral: 0.0, known_ns: 0.0 };
        let mut sums = vec![empty; if tracks.is_empty() { 0 } else { grid.width() }];
        for &(lane, position) in tracks {
            cancel.check()?;
            add(index, &index.lane(lane).tracks()[position].1, grid, &mut sums)?;
        }
        let level = |sum: &Sum| Level {
            mean: if sum.known_ns > 0.0 { (sum.integral / sum.known_ns) as f32 } else { sum.max },
            max: sum.max,
        };
        let range =
            sums.iter().fold([f32::NAN; 2], |[min, max], sum| [min.min(sum.min), max.max(sum.max)]);
        Ok((sums.iter().map(level).collect(), range))
    };
    let (rows, ranges): (Vec<_>, Vec<[f32; 2]>) =
        tracks.par_iter().map(row).collect::<Result<Vec<_>>>()?.into_iter().unzip();
    Ok(Curves {
        rows,
        range: ranges.into_iter().fold([f32::NAN; 2], |a, b| [a[0].min(b[0]), a[1].max(b[1])]),
    })
}

fn add(index: &Index, track: &Track, grid: &Grid, sums: &mut [Sum]) -> Result<()> {
    let (span, mut held) = (grid.span(), (Time::ZERO, f32::NAN));
    let mut take = |next: Stretch| {
        let (since, value) = std::mem::replace(&mut held, (next.last, next.value));
        for position in grid.positions(since, next.first + -1).filter(|_| !value.is_nan()) {
            let start = span.start + ((position as i64) << grid.level);
            let ns = Span::new(start, start + (1 << grid.level))
                .intersect(Span::new(since, next.first))
                .ns() as f64;
            let Sum { min, max, integral, known_ns } = sums[position];
            sums[position] = Sum {
                min: min.min(value),
                max: max.max(value),
                integral: integral + f64::from(value) * ns,
                known_ns: known_ns + ns,
            };
        }
        if let Some(sum) = sums[grid.positions(next.first, next.first)].first_mut() {
            (sum.min, sum.max) = (sum.min.min(next.min), sum.max.max(next.max));
            (sum.integral, sum.known_ns) =
                (sum.integral + next.integral, sum.known_ns + (next.last - next.first) as f64);
        }
    };
    track.read(&index.segments, span, grid.level, &mut take)?;
    take(Stretch::at(span.end, f32::NAN));
    Ok(())
}
