//! Puts a shape into words: who holds the others up, where in the code, and when.

use super::blame::Class;
use super::context::FindingsContext;
use super::finding::{Finding, FindingKind};
use super::phrases::{Who, located, located_with_caller, short_name};
use super::shapes::{Evidence, Shape, WorstCase};
use super::timeline::between;
use crate::analysis::query::RowTarget;
use crate::model::units::{counted, duration, percent};
use crate::model::{RegionId, Result, Span};

/// Other regions are mentioned if the first has less than this share of the cost.
const MAIN_REGION_SHARE: f64 = 0.9;
/// That waiting is inferred is mentioned from this share of it.
const MIN_INFERRED_SHARE: f64 = 0.05;

pub(super) fn describe(context: &FindingsContext, shape: &Shape) -> Result<Finding> {
    let worst_case = shape.worst_case(context)?;
    let whole_ranks = matches!(shape.kind, FindingKind::SerialSection | FindingKind::LongTask);
    let writer = Writer {
        context,
        shape,
        worst_case: worst_case.as_ref(),
        who: Who::new(context.definitions(), &shape.lanes, whole_ranks),
    };
    let (title, mut text) = writer.title_and_lead();
    text += &writer.other_regions();
    let arose =
        |case: &WorstCase| between(Span::new(case.wait.synchronised_at, case.wait.wait.end()));
    let when = shape.when.clone().or(worst_case.as_ref().map(arose));
    if let Some(when) = &when {
        text += &format!(" It happens {when}.");
    }
    let inferred_share = shape.inferred_ns / shape.cost_ns;
    if inferred_share >= MIN_INFERRED_SHARE {
        text += &format!(" Who waits for whom is inferred for {} of it.", percent(inferred_share));
    }
    Ok(Finding {
        target: writer.target(),
        lanes: shape.lanes.clone(),
        region: Some(shape.region()),
        when,
        ..Finding::new(shape.kind, title, shape.cost_ns, text)
    })
}

struct Writer<'a> {
    context: &'a FindingsContext<'a>,
    shape: &'a Shape,
    worst_case: Option<&'a WorstCase>,
    who: Who,
}

impl Writer<'_> {
    fn title_and_lead(&self) -> (String, String) {
        let name = short_name(self.context.definitions(), self.shape.region());
        let place = self.place();
        let peers = self.peers();
        match (self.shape.kind, self.shape.evidence) {
            (FindingKind::LockContention, _) => self.lock_contention(),
            (_, Evidence::Work(work)) => self.slow_lanes(work.slow_ns, work.others_ns),
            (_, Evidence::Stalls { count, worst }) => {
                let stalls = self.who.does("stalls", "stall");
                let how_long = if count > 1 { "up to " } else { "" };
                let length = duration(worst.largest_ns);
                let title = if count > 1 { stalls.clone() } else { format!("{stalls} once") };
                (title, format!("{stalls} for {how_long}{length} in {place}, and the others wait."))
            }
            (FindingKind::SerialSection, _) => (
                format!("Threads idle during {name}"),
                format!("{} while the rest of its team is idle.", self.one_thread_runs(&place)),
            ),
            (FindingKind::LongTask, _) => (
                format!("Threads wait for tasks in {name}"),
                format!("The other threads run out of tasks while one is still in {place}."),
            ),
            (FindingKind::Serialisation, _) => (
                format!("The {peers} take turns"),
                format!("None has more work, but the {peers} run {place} one after another."),
            ),
            _ => (
                "The imbalance moves".into(),
                format!(
                    "Each time, one of the {peers} takes longer in {place} and the others wait, \
                     but it is not always the same one."
                ),
            ),
        }
    }

    fn slow_lanes(&self, slow_ns: f64, others_ns: f64) -> (String, String) {
        let is_files = self.shape.class == Class::Files;
        let what = if is_files { "file I/O" } else { "work" };
        let title = format!("{} more {what}", self.who.does("has", "have"));
        let spends = self.who.does("spends", "spend");
        let each = if self.who.is_plural() { " each" } else { "" };
        let slow = duration(slow_ns as i64);
        let others = if others_ns < 1.0 { "no time".into() } else { duration(others_ns as i64) };
        let place = self.place();
        let lead = if is_files {
            format!("{spends} {slow}{each} on files, and the others {others}. Most is in {place}.")
        } else if self.shape.is_pool && self.shape.regions.len() > 1 {
            format!("{spends} {slow}{each} working, and the others {others}. Most of the delay is in {place}.")
                .replace("Most of the delay is", self.largest_part())
        } else {
            format!("{spends} {slow}{each} in {place}, and the others {others}.")
        };
        (title, lead)
    }

    fn largest_part(&self) -> &'static str {
        if self.first_region_share() > 0.5 {
            "Most of the delay is"
        } else {
            "The largest part of the delay is"
        }
    }

    fn lock_contention(&self) -> (String, String) {
        let place = self.place();
        let peers = self.peers();
        let call = self.worst_case.and_then(|case| case.wait.wait.call);
        let in_call = call.map_or(String::new(), |call| {
            format!(" in {}", located(self.context.definitions(), call.region))
        });
        let is_one_holder = self.shape.lanes.len() == 1 || self.who.thread.is_some();
        if is_one_holder {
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

    fn one_thread_runs(&self, place: &str) -> String {
        let rank_count = self.context.definitions().processes.len();
        let on_ranks = if rank_count == 1 {
            String::new()
        } else if self.shape.lanes.len() >= rank_count {
            " of every rank".into()
        } else {
            format!(" of {}", self.who.name.replace("Rank", "rank"))
        };
        format!("One thread{on_ranks} runs {place}")
    }

    /// Returns whom the lanes at fault hold up: "ranks" or "threads".
    fn peers(&self) -> &'static str {
        let is_among_threads = self.worst_case.is_some_and(|case| !case.wait.wait.kind.is_in_mpi());
        if is_among_threads { "threads" } else { "ranks" }
    }

    /// Names the first region. Where that says little, it adds the caller or the calls around it.
    fn place(&self) -> String {
        let definitions = self.context.definitions();
        let region = self.shape.region();
        let Some(case) = self.worst_case else { return located(definitions, region) };
        let is_same_code = case.delay.region == region || self.shape.class == Class::Files;
        if !is_same_code {
            return located(definitions, region);
        }
        let place = located_with_caller(definitions, region, &case.stack);
        // In the outermost function, or outside any, the name does not say where to look.
        let is_vague = region == RegionId::OUTSIDE || case.delay.depth == 0;
        match case.delay.between.map(|call| call.map(|region| short_name(definitions, region))) {
            [Some(before), Some(after)] if is_vague => {
                format!("{place} between {before} and {after}")
            }
            [Some(before), None] if is_vague => format!("{place} after {before}"),
            [None, Some(after)] if is_vague => format!("{place} before {after}"),
            _ => place,
        }
    }

    fn first_region_share(&self) -> f64 {
        let (_, ns) = self.shape.regions[0];
        ns / self.shape.cost_ns
    }

    /// Returns a sentence, with a space before it, if the first region is not the whole story.
    fn other_regions(&self) -> String {
        let share = self.first_region_share();
        let Some(&(second, _)) = self.shape.regions.get(1).filter(|_| share < MAIN_REGION_SHARE)
        else {
            return String::new();
        };
        let second = located(self.context.definitions(), second);
        let rest = match self.shape.regions.len() - 2 {
            0 => second,
            more => format!("{second} and {}", counted(more as u64, "other region")),
        };
        format!(" That region has {} of the cost; the rest is in {rest}.", percent(share))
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
