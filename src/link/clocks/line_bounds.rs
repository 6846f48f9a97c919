//! Fits the line of one clock between bounds that other clocks give.

use super::line::{Line, MAX_DRIFT, NOISE_NS};

const TERNARY_SEARCH_STEPS: usize = 60;
/// A drift that the search finds within this share of `MAX_DRIFT` has not run into that limit.
const INTERIOR_SHARE: f64 = 0.99;
const MAX_DRIFT_HALVINGS: usize = 40;
/// Exits give a drift only if they span this share of the lifetime.
const MIN_SHARE_FOR_DRIFT: f64 = 0.25;

/// A reading of the clock that is being fitted, and a true time that it is compared with.
#[derive(Clone, Copy)]
pub(super) struct Point {
    pub reading_ns: f64,
    pub true_time: f64,
}

impl Point {
    /// Returns the start of the line that has this drift and passes through the point.
    fn line_start(self, drift: f64) -> f64 {
        self.true_time - self.reading_ns * (1.0 + drift)
    }
}

/// The starts that a line of some drift may have. Either limit can be infinite, and if the bounds
/// contradict each other, `latest` is before `earliest`.
#[derive(Clone, Copy)]
struct StartRange {
    earliest: f64,
    latest: f64,
}

impl StartRange {
    fn width(self) -> f64 {
        self.latest - self.earliest
    }
}

/// What is known about the line of one clock.
#[derive(Default)]
pub(super) struct LineBounds {
    /// The line must pass above these: each reading is an effect of a cause at the true time.
    pub lower: Vec<Point>,
    /// The line must pass below these: each reading is a cause of an effect at the true time.
    pub upper: Vec<Point>,
    /// The line should pass near these: each reading ends an operation together with another.
    pub near: Vec<Point>,
}

impl LineBounds {
    /// Returns the line that suits the bounds best, which is `recorded` if they do not contradict
    /// it.
    pub fn fit(&self, recorded: Line) -> Line {
        let drift = self.best_drift();
        let range = self.start_range(drift);
        let aligned_start = self.aligned_start(drift);
        let is_recorded_sound = drift == 0.0
            && (range.earliest..=range.latest).contains(&recorded.start)
            && aligned_start.is_none_or(|start| (start - recorded.start).abs() < NOISE_NS);
        if is_recorded_sound {
            return recorded;
        }
        let start = choose_start(range, aligned_start, recorded.start);
        Line { start, drift, ..recorded }
    }

    /// Returns the line through the joint exits.
    pub fn fit_to_exits(&self, recorded: Line) -> Line {
        let drift = self.drift_of_exits(recorded.length).unwrap_or_else(|| self.best_drift());
        match self.aligned_start(drift) {
            Some(start) => Line { start, drift, ..recorded },
            None => self.fit(recorded),
        }
    }

    /// Returns the median slope between distant exits (Theil 1950). The bounds say little about the
    /// drift if ranks wait for long. Nor do exits that are all in a small part of the lifetime.
    fn drift_of_exits(&self, lifetime_ns: f64) -> Option<f64> {
        let mut points = self.near.clone();
        points.sort_by(|a, b| a.reading_ns.total_cmp(&b.reading_ns));
        if points.last()?.reading_ns - points[0].reading_ns < MIN_SHARE_FOR_DRIFT * lifetime_ns {
            return None;
        }
        let pairs = points.iter().zip(&points[points.len().div_ceil(2)..]);
        let drift_between = |(early, late): (&Point, &Point)| {
            (late.true_time - early.true_time) / (late.reading_ns - early.reading_ns) - 1.0
        };
        let mut drifts: Vec<f64> =
            pairs.map(drift_between).filter(|drift| drift.is_finite()).collect();
        drifts.sort_by(f64::total_cmp);
        Some(drifts.get(drifts.len() / 2)?.clamp(-MAX_DRIFT, MAX_DRIFT))
    }

    fn start_range(&self, drift: f64) -> StartRange {
        let line_start = |point: &Point| point.line_start(drift);
        StartRange {
            earliest: self.lower.iter().map(line_start).fold(f64::NEG_INFINITY, f64::max),
            latest: self.upper.iter().map(line_start).fold(f64::INFINITY, f64::min),
        }
    }

    /// Returns the median of the starts that would align an exit from a collective.
    fn aligned_start(&self, drift: f64) -> Option<f64> {
        let mut starts: Vec<f64> = self.near.iter().map(|point| point.line_start(drift)).collect();
        starts.sort_by(f64::total_cmp);
        starts.get(starts.len() / 2).copied()
    }

    /// Returns zero if an offset is enough, and else the drift with the widest range of starts.
    fn best_drift(&self) -> f64 {
        if self.is_feasible(0.0) {
            return 0.0;
        }
        let widest = self.drift_with_widest_range();
        if widest.abs() < INTERIOR_SHARE * MAX_DRIFT {
            return widest;
        }
        // The bounds limit the drift on one side only, so take about the least that is feasible.
        let mut least_feasible = 0.0;
        let mut candidate = widest;
        for _ in 0..MAX_DRIFT_HALVINGS {
            if !self.is_feasible(candidate) {
                break;
            }
            least_feasible = candidate;
            candidate /= 2.0;
        }
        least_feasible
    }

    fn is_feasible(&self, drift: f64) -> bool {
        self.start_range(drift).width() >= 0.0
    }

    /// Finds the maximum by ternary search, which works because the width is concave in the drift.
    fn drift_with_widest_range(&self) -> f64 {
        let mut low = -MAX_DRIFT;
        let mut high = MAX_DRIFT;
        for _ in 0..TERNARY_SEARCH_STEPS {
            let third = (high - low) / 3.0;
            let left = low + third;
            let right = high - third;
            if self.start_range(left).width() < self.start_range(right).width() {
                low = left;
            } else {
                high = right;
            }
        }
        low
    }
}

/// Picks the start that aligns the collectives if the range allows it. Otherwise it picks the
/// middle of the range, or the nearest limit if the range is wide or open.
fn choose_start(range: StartRange, aligned_start: Option<f64>, recorded_start: f64) -> f64 {
    if let Some(start) = aligned_start
        && range.earliest < start
        && start < range.latest
    {
        return start;
    }
    let middle = range.earliest.midpoint(range.latest);
    if middle.is_finite() && range.width() < NOISE_NS {
        return middle;
    }
    // `clamp` would panic where the bounds contradict each other.
    aligned_start.unwrap_or(recorded_start).max(range.earliest).min(range.latest)
}
