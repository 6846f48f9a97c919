//! Decides whether the clocks need a repair, and searches for the smallest one.
//!
//! The search alternates between gathering and fitting. Each pass over the trace gathers the
//! constraints that are tightest under the latest fit, and the next fit must meet these as well.

use super::description::describe_repair;
use super::evidence::{Evidence, Violations};
use super::fit::{place_clocks, relax};
use super::line::{Line, NOISE_NS, recorded_lines, slack_ns, to_clocks};
use super::line_bounds::LineBounds;
use super::message_ends::{Library, MAX_EXIT_DISTANCE_NS};
use super::readings::{Lifetime, clock_lifetimes};
use super::shifts::shifted;
use crate::model::{Cancel, ClockRepair, RegionRole, Result};
use crate::store::{Index, LinkIndex};
use rustc_hash::FxHashMap;

/// A way to fit the clocks.
#[derive(Clone, Copy)]
enum Method {
    /// The smallest offsets.
    Shift,
    /// Small changes of the recorded clocks' offsets and drifts.
    Bend,
    /// Each clock between its neighbours, with the exits from collectives aligned.
    Place,
    /// Offsets and drifts from the exits from collectives, and then the smallest offsets.
    AlignExits,
    /// Small changes of the best fit so far.
    Improve,
}

impl Method {
    /// Each pass has better constraints than the one before. The recorded clocks cannot even tell
    /// who is last into a collective.
    fn max_passes(self) -> usize {
        match self {
            Method::Place | Method::AlignExits => 2,
            Method::Shift | Method::Bend => 3,
            Method::Improve => 6,
        }
    }
}

/// Returns a repair of the clocks, or `None` if they are sound, or if no offsets and drifts explain
/// what is wrong.
pub(crate) fn estimate_clocks(
    index: &Index,
    links: &LinkIndex,
    threads: usize,
    cancel: &Cancel,
) -> Result<Option<ClockRepair>> {
    let owners = &index.definitions.clock_owners;
    let has_violations = links.counts.backwards > 0 || links.has_early_exit;
    // PyTorch's ranks end together, which shows an offset that breaks no order.
    let has_torch_hosts = index.definitions.has_torch_ranks && index.definitions.nodes.len() > 1;
    if owners.is_empty() || !(has_violations || has_torch_hosts) {
        return Ok(None);
    }
    let has_nccl_between_hosts =
        has_torch_hosts && index.roles.contains(&RegionRole::CommunicationKernel);
    let library = if has_nccl_between_hosts { Library::NCCL } else { Library::GLOO };
    let lifetimes = clock_lifetimes(index);
    let evidence =
        Evidence::new(index, links, &lifetimes, threads, has_torch_hosts.then_some(library));
    let mut search = Search { evidence, lifetimes: &lifetimes, has_nccl_between_hosts, cancel };
    let recorded = search.evaluate(recorded_lines(&lifetimes))?;
    let have_exits_apart = has_nccl_between_hosts
        && search.has_clock_that_never_exits_with_others(&recorded, library.noise_ns);
    let have_ends_apart = library.shows_offset(&search.evidence.message_ends, &recorded.lines);
    let best = if recorded.violations.need_repair() || have_exits_apart || have_ends_apart {
        let Some(fit) = search.best_fit(&recorded)? else { return Ok(None) };
        search.order_inferred_messages(&fit)?.unwrap_or(fit)
    } else if recorded.violations.inferred_messages.has_too_many_violations() {
        let Some(fit) = search.order_inferred_messages(&recorded)? else { return Ok(None) };
        fit
    } else {
        return Ok(None);
    };

    let clocks = to_clocks(&best.lines, &lifetimes);
    Ok(Some(ClockRepair {
        finding: describe_repair(&index.definitions, &clocks, &lifetimes, recorded.violations),
        clocks: owners.iter().map(|owner| clocks[owner.index()]).collect(),
        is_applied: false,
    }))
}

/// A line for each clock, and what these lines violate.
struct Fit {
    lines: Vec<Line>,
    violations: Violations,
}

struct Search<'a> {
    evidence: Evidence<'a>,
    lifetimes: &'a [Option<Lifetime>],
    has_nccl_between_hosts: bool,
    cancel: &'a Cancel,
}

impl Search<'_> {
    /// Checks `lines` against the whole trace, which also adds their tightest constraints.
    fn evaluate(&mut self, lines: Vec<Line>) -> Result<Fit> {
        let clocks = to_clocks(&lines, self.lifetimes);
        let violations = self.evidence.gather(&clocks, self.cancel)?;
        Ok(Fit { lines, violations })
    }

    /// Returns the first fit that violates nothing, or else that with the least time that runs
    /// backwards. It must at least halve that time, and must not violate more links than the
    /// recorded clocks do.
    fn best_fit(&mut self, recorded: &Fit) -> Result<Option<Fit>> {
        let mut best: Option<Fit> = None;
        let mut max_backwards_ns = recorded.violations.backwards_ns / 2;
        let mut latest = recorded.lines.clone();
        for method in self.methods(recorded) {
            if let (Method::Improve, Some(best)) = (method, &best) {
                latest.clone_from(&best.lines);
            }
            for _ in 0..method.max_passes() {
                let Some(lines) = self.fit(method, &recorded.lines, &latest)? else { break };
                latest.clone_from(&lines);
                let fit = self.evaluate(lines)?;
                let violations = fit.violations;
                if violations.count() == 0 {
                    return Ok(Some(fit));
                }
                if violations.backwards_ns <= max_backwards_ns
                    && violations.count() <= recorded.violations.count()
                {
                    max_backwards_ns = violations.backwards_ns;
                    best = Some(fit);
                }
            }
        }
        Ok(best)
    }

    /// Returns the methods to try, those that change least first.
    ///
    /// Clocks that are far apart were never synchronised, so staying near them has no merit. The
    /// smallest repair would even hide a slow rank, by moving it as early as the order allows. Then
    /// the exits from collectives are the better guide, or else the quickest messages both ways.
    /// PyTorch never synchronises its clocks.
    fn methods(&self, recorded: &Fit) -> Vec<Method> {
        let is_large = |constraint| slack_ns(&recorded.lines, constraint) < -NOISE_NS;
        let are_far_apart = self.evidence.has_torch_ranks()
            || self.evidence.constraints.iter().any(is_large)
            || self.has_clock_that_never_exits_with_others(recorded, MAX_EXIT_DISTANCE_NS);
        let has_exits = !self.evidence.joint_exits().is_empty();
        match (are_far_apart, has_exits) {
            (_, true) if self.has_nccl_between_hosts || !self.evidence.message_ends.is_empty() => {
                vec![Method::AlignExits, Method::Place, Method::Improve]
            }
            (false, _) => vec![Method::Shift, Method::Bend, Method::Place, Method::Improve],
            (true, false) => vec![Method::Place, Method::Shift, Method::Improve],
            (true, true) => vec![Method::Place, Method::AlignExits, Method::Improve],
        }
    }

    fn has_clock_that_never_exits_with_others(&self, recorded: &Fit, max_distance_ns: f64) -> bool {
        let mut nearest_ns: FxHashMap<usize, f64> = FxHashMap::default();
        for exits in &self.evidence.collective_exits {
            let distance_ns = slack_ns(&recorded.lines, exits).abs();
            let nearest = nearest_ns.entry(exits.second.clock).or_insert(distance_ns);
            *nearest = nearest.min(distance_ns);
        }
        nearest_ns.values().any(|&ns| ns > max_distance_ns)
    }

    /// Returns `None` if the method cannot meet the constraints so far.
    fn fit(&self, method: Method, recorded: &[Line], latest: &[Line]) -> Result<Option<Vec<Line>>> {
        let constraints = &self.evidence.constraints;
        let place = |fit_one| {
            place_clocks(self.lifetimes, constraints, &self.evidence.joint_exits(), fit_one)
        };
        let relaxed = |lines: &[Line]| {
            let mut lines = lines.to_vec();
            relax(&mut lines, constraints, self.cancel)?;
            Ok(Some(lines))
        };
        match method {
            Method::Shift => shifted(recorded, constraints, self.cancel),
            Method::Bend => relaxed(recorded),
            Method::Place => Ok(Some(place(LineBounds::fit))),
            Method::AlignExits => {
                shifted(&place(LineBounds::fit_to_exits), constraints, self.cancel)
            }
            Method::Improve => relaxed(latest),
        }
    }

    /// Adjusts a fit so that inferred messages run forwards too, as far as the recorded links
    /// allow. Returns `None` if that gains nothing.
    fn order_inferred_messages(&mut self, fit: &Fit) -> Result<Option<Fit>> {
        let backwards = fit.violations.inferred_messages.violating;
        if backwards == 0 {
            return Ok(None);
        }
        self.evidence.uses_inferred_messages = true;
        self.evidence.gather(&to_clocks(&fit.lines, self.lifetimes), self.cancel)?;
        for method in [Method::Shift, Method::Bend] {
            let Some(lines) = self.fit(method, &fit.lines, &fit.lines)? else { continue };
            let adjusted = self.evaluate(lines)?;
            if adjusted.violations.inferred_messages.violating < backwards
                && adjusted.violations.count() <= fit.violations.count()
            {
                return Ok(Some(adjusted));
            }
        }
        Ok(None)
    }
}
