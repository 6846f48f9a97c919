//! How long do ranks wait inside MPI, and for whom?

mod detect;
mod pattern;
mod slice;

use super::{Job, Place, Rows, Unit, row};
use crate::model::{Rank, Result, Value};
use detect::each_wait;
use pattern::{Pattern, Wait};
use std::cmp::Reverse;
use std::collections::BTreeMap;

const LONGEST: usize = 100;

struct Total {
    ns: i64,
    count: u64,
    inferred_ns: i64,
    longest: (Wait, i64),
}

fn guessed_title(job: &Job) -> &'static str {
    if job.index.links().is_some_and(|links| links.counts.inferred > 0) {
        "From guessed receives"
    } else {
        ""
    }
}

fn order((wait, ns): &(Wait, i64)) -> impl Ord + use<> {
    (Reverse(*ns), wait.call.start, wait.lane)
}

pub(super) fn totals(by: &str, job: &Job, rows: &mut Rows) -> Result<()> {
    let is_by_rank = by != "pattern";
    let mut totals = BTreeMap::<(Pattern, Option<Rank>), Total>::new();
    each_wait(job, |wait, ns| {
        let key = (wait.pattern, is_by_rank.then(|| job.definitions().lane(wait.lane).rank));
        let total = totals.entry(key).or_insert(Total {
            ns: 0,
            count: 0,
            inferred_ns: 0,
            longest: (wait, ns),
        });
        (total.ns, total.count) = (total.ns.saturating_add(ns), total.count + 1);
        total.inferred_ns = total.inferred_ns.saturating_add(if wait.is_inferred { ns } else { 0 });
        total.longest = std::cmp::min_by_key(total.longest, (wait, ns), order);
    })?;
    let mut totals = Vec::from_iter(totals);
    totals.sort_by_key(|(_, total)| Reverse(total.ns));
    rows.columns(&[
        ("pattern", "Pattern", Unit::Text),
        if is_by_rank { ("rank", "Rank", Unit::Id) } else { ("meaning", "Meaning", Unit::Text) },
        ("wait_ns", "Waiting", Unit::Nanoseconds),
        ("count", "Calls", Unit::Count),
        ("inferred_ns", guessed_title(job), Unit::Nanoseconds),
    ]);
    rows.extend(totals.into_iter().map(|((pattern, rank), total)| {
        let ((name, meaning), (longest, _)) = (pattern.words(), total.longest);
        let subject = rank.map_or_else(|| Value::from(meaning), Value::from);
        row![Place::Call(longest.lane, longest.call); name, subject, total.ns, total.count, total.inferred_ns]
    }))
}

pub(super) fn longest(job: &Job, rows: &mut Rows) -> Result<()> {
    let mut kept = Vec::new();
    each_wait(job, |wait, ns| {
        if kept.len() == 16 * LONGEST {
            kept.select_nth_unstable_by_key(LONGEST, order);
            kept.truncate(LONGEST);
        }
        kept.push((wait, ns));
    })?;
    kept.sort_by_key(order);
    rows.columns(&[
        ("region", "Call", Unit::Text),
        ("rank", "Rank", Unit::Id),
        ("waited_for", "Waits for rank", Unit::Id),
        ("pattern", "Pattern", Unit::Text),
        ("start_ns", "Start", Unit::Instant),
        ("wait_ns", "Waiting", Unit::Nanoseconds),
        ("inferred_ns", guessed_title(job), Unit::Nanoseconds),
    ]);
    let definitions = job.definitions();
    rows.extend(kept.into_iter().take(LONGEST).map(|(Wait { lane, call, partner, pattern, is_inferred, .. }, ns)| {
        let (region, [rank, partner]) = (&definitions.region(call.region).name, [lane, partner].map(|lane| definitions.lane(lane).rank));
        row![Place::Call(lane, call); region, rank, partner, pattern.words().0, call.start, ns, if is_inferred { ns } else { 0 }]
    }))
}
