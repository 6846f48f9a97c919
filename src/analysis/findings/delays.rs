//! Puts a shape into words: who holds the others up, where in the code, and when.

use super::blame::Class;
use super::context::FindingsContext;
use super::finding::{Finding, FindingKind};
use super::imbalance::WorkComparison;
use super::phrases::{SPREAD_SHARE, Who, caller_of, located, short_name};
use super::shape::{Evidence, Shape, WorstCase};
use super::timeline::between;
use super::{advice, fixes};
use crate::analysis::query::RowTarget;
use crate::model::units::{counted, duration, percent};
use crate::model::{ExplainedWait, LaneId, Rank, RegionId, RegionRole, Result, Span, WaitKind};
use std::collections::BTreeSet;

/// Other regions are mentioned if the first has less than this share of the cost.
const MAIN_REGION_SHARE: f64 = 0.9;
/// That waiting is inferred is mentioned from this share of it, and without a figure from the next.
const SOME_INFERRED_SHARE: f64 = 0.15;
const ALL_INFERRED_SHARE: f64 = 0.95;
const MAX_NAMED_NODES: usize = 3;

pub(super) fn describe(context: &FindingsContext, shape: &Shape) -> Result<Finding> {
    let worst_case = shape.worst_case(context)?;
    let writer = Writer {
        context,
        shape,
        worst_case: worst_case.as_ref(),
        who: Who::new(context.definitions(), &shape.lanes, shape.is_about_ranks),
        place: located(context.definitions(), shape.region()),
    };
    let when = when_it_happens(context, shape, worst_case.as_ref());
    let slow_nodes = slow_nodes(context, shape);
    let (title, lead) = writer.title_and_lead();
    let sentences = [
        Some(lead),
        slow_nodes.as_ref().map(|nodes| format!("They are all the ranks of {nodes}.")),
        writer.other_regions(),
        writer.surroundings(),
        when.as_ref().map(|when| format!("It happens {when}.")),
        writer.inference(),
    ];
    let text = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
    Ok(Finding {
        target: writer.target(),
        lanes: shape.lanes.clone(),
        is_about_ranks: shape.is_about_ranks,
        region: Some(shape.region()),
        when,
        fix: Some(fixes::of_shape(context, shape)?),
        advice: match slow_nodes {
            Some(nodes) => advice::for_slow_nodes(&nodes),
            None => advice::for_shape(context, shape, &writer.who, writer.peers()),
        },
        ..Finding::new(shape.kind, title, shape.cost_ns, text)
    })
}

/// Returns `None` if the delay may have built up before it shows, over any length of time.
fn when_it_happens(
    context: &FindingsContext,
    shape: &Shape,
    worst_case: Option<&WorstCase>,
) -> Option<String> {
    let Some(ExplainedWait { wait, synchronised_at, .. }) = worst_case.map(|case| &case.wait)
    else {
        return shape.when.clone();
    };
    let is_at_the_end = matches!(wait.kind, WaitKind::Finalize | WaitKind::EndedEarly);
    let has_most =
        2.0 * wait.duration_ns as f64 * context.account.lanes.len() as f64 > shape.cost_ns;
    if is_at_the_end && has_most && shape.kind == FindingKind::SlowRank {
        return None;
    }
    let is_start_known = !wait.kind.is_in_mpi() || *synchronised_at < wait.start;
    let arose = is_start_known.then(|| between(Span::new(*synchronised_at, wait.end())));
    shape.when.clone().or(arose)
}

/// Names the nodes, if the slow ranks are exactly those of a few nodes that each have several.
fn slow_nodes(context: &FindingsContext, shape: &Shape) -> Option<String> {
    if shape.kind != FindingKind::SlowRank || !shape.is_about_ranks || shape.is_of_most_lanes() {
        return None;
    }
    let definitions = context.definitions();
    let rank_of = |lane: LaneId| definitions.lane(lane).rank;
    let slow: BTreeSet<Rank> = shape.lanes.iter().map(|&lane| rank_of(lane)).collect();
    let mut names = Vec::new();
    let mut rank_count = 0;
    for node in &definitions.nodes {
        let ranks: BTreeSet<Rank> = node.lanes.iter().map(rank_of).collect();
        if ranks.len() > 1 && ranks.is_subset(&slow) {
            names.push(node.name.as_str());
            rank_count += ranks.len();
        }
    }
    let are_few = names.len() <= MAX_NAMED_NODES && names.len() < definitions.nodes.len();
    (rank_count == slow.len() && are_few).then(|| names.join(", "))
}

struct Writer<'a> {
    context: &'a FindingsContext<'a>,
    shape: &'a Shape,
    worst_case: Option<&'a WorstCase>,
    who: Who,
    /// The first region, with its file and line.
    place: String,
}

impl Writer<'_> {
    fn title_and_lead(&self) -> (String, String) {
        let name = short_name(self.context.definitions(), self.shape.region());
        let place = &self.place;
        let peers = self.peers();
        match (self.shape.kind, self.shape.evidence) {
            (_, Evidence::Work(work)) => self.slow_lanes(work),
            (_, Evidence::Stalls { count, longest_ns }) => self.stalls(count, longest_ns),
            (_, Evidence::Pipeline) => (
                "The pipeline fills and drains".into(),
                format!(
                    "The {peers} begin with {place} one after another, and end one after another."
                ),
            ),
            (_, Evidence::StaggeredStarts) => (
                format!("The {peers} begin one after another"),
                format!(
                    "Each call of {place} takes about equally long, but they do not begin together."
                ),
            ),
            (_, Evidence::TurnsOfSome) => self.turns_of_some(),
            (FindingKind::LockContention, _) => self.lock_contention(),
            (FindingKind::SlowRank, _) => {
                let is_late = self.who.does("is late", "are late");
                (is_late.clone(), format!("{is_late} because of {place}, and the others wait."))
            }
            (FindingKind::SerialSection, _) => (
                format!("Threads idle during {name}"),
                format!(
                    "One thread{} runs {place} while the rest of its team is idle.",
                    self.of_ranks()
                ),
            ),
            (FindingKind::LongTask, _) => (
                format!("Threads wait for a task in {name}"),
                format!("The other threads run out of tasks while one is still in {place}."),
            ),
            (FindingKind::Serialisation, _) => (
                format!("The {peers} take turns"),
                format!("The {peers} work in {place} one after another, and not at the same time."),
            ),
            _ => (
                "The imbalance moves".into(),
                format!(
                    "Each time, some of the {peers} take longer in {place}, but not the same ones."
                ),
            ),
        }
    }

    fn slow_lanes(&self, work: WorkComparison) -> (String, String) {
        let (region, region_ns) = self.shape.regions[0];
        let is_main = 2.0 * region_ns >= self.shape.cost_ns;
        let main_role = if is_main { self.context.role(region) } else { RegionRole::Computation };
        let (title, in_pool) = match self.shape.class {
            Class::Files => (self.who.does("has more file I/O", "have more file I/O"), "on files"),
            Class::Transfer if !self.context.definitions().has_mpi => (
                self.who.does("communicates slowly", "communicate slowly"),
                "communicating without waiting",
            ),
            _ if main_role == RegionRole::DataLoading => {
                (self.who.does("loads its data slowly", "load their data slowly"), "working")
            }
            _ if main_role == RegionRole::Kernel => {
                (self.who.does("computes for longer", "compute for longer"), "working")
            }
            Class::Transfer => {
                (self.who.does("is slow in MPI", "are slow in MPI"), "in MPI without waiting")
            }
            _ => (self.who.does("has more work", "have more work"), "working"),
        };
        let spends = self.who.does("spends", "spend");
        let each = if self.who.is_plural() { " on average" } else { "" };
        let slow = duration(work.slow_ns as i64);
        let others =
            if work.others_ns < 1.0 { "none".into() } else { duration(work.others_ns as i64) };
        let place = &self.place;
        let within = if self.shape.is_pool { in_pool.into() } else { format!("in {place}") };
        let mut lead = format!("{spends} {slow}{each} {within}, and the others {others}.");
        if self.shape.is_pool && self.other_regions().is_none() {
            lead += &format!(" The delay is in {place}.");
        }
        (title, lead)
    }

    fn stalls(&self, count: usize, longest_ns: i64) -> (String, String) {
        let stalls = self.who.does("stalls", "stall");
        let title =
            if count > 1 { format!("{stalls} now and then") } else { format!("{stalls} once") };
        let up_to = if count > 1 { "up to " } else { "" };
        let length = duration(longest_ns);
        (title, format!("{stalls} for {up_to}{length} in {}, and the others wait.", self.place))
    }

    fn turns_of_some(&self) -> (String, String) {
        let peers = self.peers();
        let title = if peers == "ranks" && self.who.is_plural() {
            self.who.does("takes turns", "take turns")
        } else {
            format!("Some {peers} take turns")
        };
        let lead = format!(
            "They work in {} one after another. The other {peers} have little of that work.",
            self.place
        );
        (title, lead)
    }

    fn lock_contention(&self) -> (String, String) {
        let place = &self.place;
        let peers = self.peers();
        let call = self.worst_case.and_then(|case| case.wait.wait.call);
        let in_call = call.map_or(String::new(), |call| {
            format!(" in {}", located(self.context.definitions(), call.region))
        });
        if self.shape.has_one_holder(self.context) {
            let holds = self.who.does("holds", "hold");
            let title = format!("{holds} a lock for long");
            return (
                title,
                format!("{holds} a lock during {place}, and the others queue{in_call}."),
            );
        }
        let title = format!("The {peers} queue for a lock");
        (
            title,
            format!("The {peers} hold a lock during {place}, one at a time, and queue{in_call}."),
        )
    }

    /// Returns a phrase such as " of rank 2". It is empty if there is only one.
    fn of_ranks(&self) -> String {
        let rank_count = self.context.definitions().processes.len();
        if rank_count == 1 {
            String::new()
        } else if self.shape.lanes.len() >= rank_count {
            " of every rank".into()
        } else {
            format!(" of {}", self.who.within_sentence())
        }
    }

    /// Returns whom the lanes at fault hold up: "ranks" or "threads".
    fn peers(&self) -> &'static str {
        let is_among_threads = self.worst_case.is_some_and(|case| !case.wait.wait.kind.is_in_mpi());
        if is_among_threads { "threads" } else { "ranks" }
    }

    /// Where the name of the region does not say where to look, it names the caller or the calls
    /// around the longest delay.
    fn surroundings(&self) -> Option<String> {
        let definitions = self.context.definitions();
        let region = self.shape.region();
        let case = self.worst_case?;
        if let Some(caller) = caller_of(definitions, region, &case.stack) {
            let name = short_name(definitions, case.delay.region);
            let is_alike = self.context.role(case.delay.region).activity()
                == self.context.role(region).activity();
            return is_alike.then(|| format!("The longest call of {name} is made by {caller}."));
        }
        if case.delay.region != region || (region != RegionId::OUTSIDE && case.delay.depth > 0) {
            return None;
        }
        let around =
            match case.delay.between.map(|call| call.map(|region| short_name(definitions, region)))
            {
                [Some(before), Some(after)] if before == after => {
                    format!("between two calls of {before}")
                }
                [Some(before), Some(after)] => format!("between {before} and {after}"),
                [Some(before), None] => format!("after {before}"),
                [None, Some(after)] => format!("before {after}"),
                [None, None] => return None,
            };
        Some(format!("The longest delay is in the code {around}."))
    }

    fn other_regions(&self) -> Option<String> {
        let [(first, first_ns), (second, _), more @ ..] = &self.shape.regions[..] else {
            return None;
        };
        let share = first_ns / self.shape.cost_ns;
        if share >= MAIN_REGION_SHARE {
            return None;
        }
        let definitions = self.context.definitions();
        if share < SPREAD_SHARE {
            let regions = counted(self.shape.regions.len() as u64, "region");
            return Some(format!(
                "The delay is spread over at least {regions}; {} has most, {}.",
                self.place,
                percent(share)
            ));
        }
        let mut rest = located(definitions, *second);
        if !more.is_empty() {
            rest += &format!(" and {}", counted(more.len() as u64, "other region"));
        }
        let is_named_already =
            !(self.shape.is_pool && matches!(self.shape.evidence, Evidence::Work(_)));
        let first = if is_named_already { short_name(definitions, *first) } else { &self.place };
        Some(format!("Of the cost, {} is due to {first}, and the rest to {rest}.", percent(share)))
    }

    fn inference(&self) -> Option<String> {
        let share = self.shape.inferred_ns / self.shape.cost_ns;
        if share >= ALL_INFERRED_SHARE {
            return Some("Who waits for whom is inferred.".into());
        }
        (share >= SOME_INFERRED_SHARE)
            .then(|| format!("For {} of it, who waits for whom is inferred.", percent(share)))
    }

    /// A call that waits shows the chain to the delay. An idle thread has none, so then the delay
    /// itself is shown.
    fn target(&self) -> RowTarget {
        let Some(case) = self.worst_case else { return RowTarget::Nowhere };
        let wait = case.wait.wait;
        match (wait.call, case.stack.last()) {
            (Some(call), _) => RowTarget::Call(wait.lane, call),
            (None, Some(&call)) if call.depth > 0 => RowTarget::Call(case.delay.lane, call),
            (None, _) => RowTarget::TimeRange(case.delay.span, Some(case.delay.lane)),
        }
    }
}
