//! Fits a line to each clock, so that pairs of readings are in order.

use super::Life;
use super::evidence::Reading;
use crate::model::{Cancel, Result, Time};
use std::collections::VecDeque;

/// Quartz is off by a ten-thousandth at worst. Far more than that is no drift.
const MOST_DRIFT: f64 = 1e-3;
/// Leaves room for rounding to whole nanoseconds.
const MARGIN_NS: f64 = 3.0;
/// Exits from one collective can be this far apart on sound clocks.
const NOISE_NS: f64 = 1e6;
/// How many orders `relax` looks at before it gives up.
const EFFORT: usize = 30_000_000;

/// The true time of a clock's readings.
#[derive(Clone, Copy)]
pub(super) struct Line {
    /// Of its first reading.
    pub start: f64,
    pub drift: f64,
    length: f64,
}

impl Line {
    pub fn as_recorded((first, last): (Time, Time)) -> Line {
        Line { start: first.0 as f64, drift: 0.0, length: (last - first).max(1) as f64 }
    }

    fn at(self, ns: i64) -> f64 {
        self.start + ns as f64 * (1.0 + self.drift)
    }
}

/// A reading of the clock being placed, and a true time that it is compared with.
type Point = (f64, f64);

#[derive(Default)]
struct Points {
    not_before: Vec<Point>,
    not_after: Vec<Point>,
    near: Vec<Point>,
}

fn starts(points: &[Point], drift: f64) -> impl Iterator<Item = f64> {
    points.iter().map(move |(ns, time)| time - ns * (1.0 + drift))
}

impl Points {
    /// The earliest and the latest start that breaks no order.
    fn room(&self, drift: f64) -> (f64, f64) {
        (
            starts(&self.not_before, drift).fold(f64::NEG_INFINITY, f64::max),
            starts(&self.not_after, drift).fold(f64::INFINITY, f64::min),
        )
    }

    /// None where an offset is enough; else the one that leaves most room, which is concave in it.
    fn drift(&self) -> f64 {
        let width = |drift| self.room(drift).1 - self.room(drift).0;
        if width(0.0) >= 0.0 {
            return 0.0;
        }
        let (mut low, mut high) = (-MOST_DRIFT, MOST_DRIFT);
        for _ in 0..60 {
            let (a, b) = (low + (high - low) / 3.0, high - (high - low) / 3.0);
            (low, high) = if width(a) < width(b) { (a, high) } else { (low, b) };
        }
        if low.abs() < 0.99 * MOST_DRIFT {
            return low;
        }
        // The orders bound it on one side only, so it is the least that will do.
        let halved = std::iter::successors(Some(low), |drift| Some(drift / 2.0));
        halved.take(40).take_while(|&drift| width(drift) >= 0.0).last().unwrap_or(0.0)
    }

    fn fit(&self, recorded: Line) -> Line {
        let drift = self.drift();
        let (earliest, latest) = self.room(drift);
        let mut near: Vec<f64> = starts(&self.near, drift).collect();
        near.sort_by(f64::total_cmp);
        let aligned = near.get(near.len() / 2).copied();
        if drift == 0.0
            && (earliest..=latest).contains(&recorded.start)
            && aligned.is_none_or(|start| (start - recorded.start).abs() < NOISE_NS)
        {
            return recorded;
        }
        let middle = Some(earliest.midpoint(latest)).filter(|middle| middle.is_finite());
        let start = match (aligned, middle) {
            (Some(start), _) if earliest < start && start < latest => start,
            (None, Some(middle)) => middle,
            (_, Some(middle)) if latest - earliest < NOISE_NS => middle,
            _ => aligned.unwrap_or(recorded.start).max(earliest).min(latest),
        };
        Line { start, drift, ..recorded }
    }
}

/// Places one clock after another, each against those placed before it.
pub(super) fn place(
    lives: &[Life],
    orders: &[[Reading; 2]],
    meetings: &[[Reading; 2]],
) -> Vec<Line> {
    let mut lines: Vec<Line> =
        lives.iter().map(|life| Line::as_recorded(life.unwrap_or_default())).collect();
    let [orders_of, meetings_of] = [orders, meetings].map(|pairs| {
        let mut by_clock = vec![Vec::new(); lives.len()];
        for pair in pairs {
            pair.iter().for_each(|reading| by_clock[reading.clock].push(pair));
        }
        by_clock
    });
    let (mut is_placed, mut is_queued) = (vec![false; lives.len()], vec![false; lives.len()]);
    for first in 0..lives.len() {
        let mut queue =
            VecDeque::from_iter((!std::mem::replace(&mut is_queued[first], true)).then_some(first));
        while let Some(clock) = queue.pop_front() {
            let sides = |&[a, b]: &[Reading; 2]| if a.clock == clock { (a, b) } else { (b, a) };
            let point = |pair| {
                let (own, other) = sides(pair);
                is_placed[other.clock].then(|| (own.ns as f64, lines[other.clock].at(other.ns)))
            };
            let mut points = Points::default();
            points.near.extend(meetings_of[clock].iter().copied().filter_map(point));
            for &order in &orders_of[clock] {
                let bounds = if order[0].clock == clock {
                    &mut points.not_after
                } else {
                    &mut points.not_before
                };
                bounds.extend(point(order));
                let other = sides(order).1.clock;
                queue.extend((!std::mem::replace(&mut is_queued[other], true)).then_some(other));
            }
            (lines[clock], is_placed[clock]) = (points.fit(lines[clock]), true);
        }
    }
    lines
}

/// Mends each broken order by the least change to its two lines, until none is left. Drifts change
/// only once offsets alone have failed.
pub(super) fn relax(lines: &mut [Line], orders: &[[Reading; 2]], cancel: &Cancel) -> Result<()> {
    let sweeps = (EFFORT / orders.len().max(1)).clamp(20, 20_000);
    for sweep in 0..sweeps {
        cancel.check()?;
        let mut is_whole = true;
        for &[before, after] in orders {
            let slack = lines[after.clock].at(after.ns) - lines[before.clock].at(before.ns);
            if slack < MARGIN_NS {
                is_whole = false;
                // From -1 at a line's start to 1 at its end: a line tilts about its middle.
                let lever = |reading: Reading| match sweep < sweeps / 10 {
                    true => 0.0,
                    false => 2.0 * reading.ns as f64 / lines[reading.clock].length - 1.0,
                };
                let levers = [lever(before), lever(after)];
                // Going past the bound converges in far fewer sweeps.
                let step =
                    1.5 * (2.0 * MARGIN_NS - slack) / (2.0 + levers[0].powi(2) + levers[1].powi(2));
                for (reading, lever, step) in [(before, levers[0], -step), (after, levers[1], step)]
                {
                    let line = &mut lines[reading.clock];
                    let drift = (line.drift + 2.0 * step * lever / line.length)
                        .clamp(-MOST_DRIFT, MOST_DRIFT);
                    line.start += step - (drift - line.drift) * line.length / 2.0;
                    line.drift = drift;
                }
            }
        }
        if is_whole {
            break;
        }
    }
    Ok(())
}
