//! The factors of all scenarios, in the form in which a lane looks them up as it goes.

use super::edit::Factor;
use crate::model::{LaneId, RegionId, Span};

/// Some rules, with a bit for each.
pub(super) type RuleSet = u64;

pub(super) const MAX_RULES: usize = RuleSet::BITS as usize;

/// Returns the numbers of the bits that are set, in order.
#[inline]
pub(super) fn members_of(mut set: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let number = (set != 0).then(|| set.trailing_zeros() as usize)?;
        set &= set - 1;
        Some(number)
    })
}

/// Scales the own time of some regions in one scenario.
struct Rule {
    scenario: usize,
    /// Sorted by lane and time.
    factors: Vec<Factor>,
}

pub(super) struct Rules {
    rules: Vec<Rule>,
    of_region: Vec<RuleSet>,
    of_scenario: Vec<RuleSet>,
    /// They do not apply to a call whose partner the trace lacks.
    pub of_network: RuleSet,
    /// For each scenario, whether all ranks start at time zero.
    pub starts_together: Vec<bool>,
}

impl Rules {
    pub fn new(region_count: usize, scenario_count: usize) -> Rules {
        Rules {
            rules: Vec::new(),
            of_region: vec![0; region_count],
            of_scenario: vec![0; scenario_count],
            of_network: 0,
            starts_together: vec![false; scenario_count],
        }
    }

    pub fn scenario_count(&self) -> usize {
        self.of_scenario.len()
    }

    /// Adds a rule that holds within `range`, and returns its bit.
    pub fn add(
        &mut self,
        scenario: usize,
        regions: &[RegionId],
        mut factors: Vec<Factor>,
        range: Span,
    ) -> RuleSet {
        for factor in &mut factors {
            factor.span = factor.span.intersect(range);
        }
        factors.retain(|factor| !factor.span.is_empty() && factor.value != 1.0);
        factors.sort_unstable_by_key(|factor| (factor.lane, factor.span.start));
        let bit = 1 << self.rules.len();
        self.rules.push(Rule { scenario, factors });
        self.of_scenario[scenario] |= bit;
        for region in regions {
            self.of_region[region.index()] |= bit;
        }
        bit
    }

    #[inline]
    pub fn of_region(&self, region: RegionId) -> RuleSet {
        self.of_region[region.index()]
    }

    pub fn by_region(&self) -> &[RuleSet] {
        &self.of_region
    }

    pub fn of_lane(&self, lane: LaneId) -> LaneRules<'_> {
        let mut of_lane = LaneRules { all: self, applying: 0, remaining: Vec::new() };
        for (number, rule) in self.rules.iter().enumerate() {
            let start = rule.factors.partition_point(|factor| factor.lane < lane);
            let end = rule.factors.partition_point(|factor| factor.lane <= lane);
            of_lane.remaining.push(&rule.factors[start..end]);
            if end > start {
                of_lane.applying |= 1 << number;
            }
        }
        of_lane
    }
}

/// The rules as one lane meets them. It must ask in the order of time.
pub(super) struct LaneRules<'a> {
    pub all: &'a Rules,
    /// The rules that have any factor for the lane.
    pub applying: RuleSet,
    /// For each rule, the factors that the lane has not yet passed.
    remaining: Vec<&'a [Factor]>,
}

impl LaneRules<'_> {
    /// Adds to each scenario's entry of `changes` how much longer `ns` of own time gets, which lies
    /// within `span`.
    #[inline]
    pub fn add_changes(&mut self, mut rules: RuleSet, span: Span, ns: i64, changes: &mut [f64]) {
        while let Some(first) = members_of(rules).next() {
            let scenario = self.all.rules[first].scenario;
            let of_scenario = self.all.of_scenario[scenario];
            let mut factor = 1.0;
            for rule in members_of(rules & of_scenario) {
                factor *= self.mean_factor(rule, span);
            }
            changes[scenario] += (factor - 1.0) * ns as f64;
            rules &= !of_scenario;
        }
    }

    #[inline]
    fn mean_factor(&mut self, rule: usize, span: Span) -> f64 {
        let remaining = &mut self.remaining[rule];
        while remaining.first().is_some_and(|factor| factor.span.end <= span.start) {
            *remaining = &remaining[1..];
        }
        let mut mean = 1.0;
        for factor in remaining.iter().take_while(|factor| factor.span.start < span.end) {
            let overlap = factor.span.intersect(span);
            if overlap == span {
                return factor.value;
            }
            mean += (factor.value - 1.0) * overlap.ns() as f64 / span.ns() as f64;
        }
        mean
    }
}
