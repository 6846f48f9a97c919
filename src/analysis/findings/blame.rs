//! Sorts the root causes of all waiting into groups, and sums each group by lane.

use super::context::FindingsContext;
use crate::analysis::losses::{Account, Entry};
use crate::analysis::run::{ThreadKind, Threads};
use crate::analysis::waits::{CauseKey, CausesByPage, LaneRegion, WaitTotal};
use crate::model::{
    DiagnosticKind, EventPosition, LaneId, Mechanism, RegionId, RegionRole, Result,
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// At most this many regions are looked at one by one. The others are pooled.
const MAX_OWN_GROUPS: usize = 8;
/// A region that causes less than this share of the main part is pooled.
const MIN_OWN_SHARE: f64 = 0.02;

/// How the regions of a group hold others up.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Class {
    /// By work that makes a rank late.
    Ranks,
    /// By work that makes a thread late for others of its process.
    Threads,
    /// By file operations. They are one group, since a write and its sync are one cause.
    Files,
    /// By MPI calls that take long. They are one group too.
    Transfer,
    Serial,
    Lock,
}

impl Class {
    /// Returns the entry of the account that the regions' own time is lost to, if it is.
    pub fn entry(self) -> Option<Entry> {
        match self {
            Class::Files => Some(Entry::Files),
            Class::Transfer => Some(Entry::Transfer),
            Class::Ranks | Class::Threads | Class::Serial | Class::Lock => None,
        }
    }
}

/// What a cause is booked under.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Subject {
    Region(Class, RegionId),
    /// The lane was late because it lost time itself, to this entry of the account.
    Entry(Entry),
    /// A host waits for this work on its GPU.
    GpuWork(RegionId),
}

/// Holds what decides a cause's subject. Unlike the context, it can be shared among threads.
#[derive(Clone, Copy)]
struct Classifier<'a> {
    roles: &'a [RegionRole],
    threads: &'a Threads,
    account: &'a Account,
    /// If not, what looks like slow communication may be waiting.
    are_partners_certain: bool,
}

impl Classifier<'_> {
    fn subject_of(&self, key: CauseKey) -> Option<Subject> {
        use Mechanism::*;
        let LaneRegion { lane, region } = key.source();
        if !key.waiters_count() {
            let is_for_own_gpu =
                key.mechanism() == LateThread && self.roles[region.index()].runs_on_gpu();
            return is_for_own_gpu.then_some(Subject::GpuWork(region));
        }
        let entry = self.account.entry_of(region, self.roles[region.index()]);
        let is_starting =
            region == RegionId::OUTSIDE && self.threads.kind(lane) == ThreadKind::TeamWorker;
        let class = match (entry, key.mechanism()) {
            (Entry::Tracer, _) => return Some(Subject::Entry(Entry::Tracer)),
            (_, Lock) => Class::Lock,
            _ if is_starting => return Some(Subject::Entry(Entry::Runtime)),
            _ if self.account.is_mostly_tracer(region) => {
                return Some(Subject::Entry(Entry::Tracer));
            }
            (Entry::Useful, Serial) => Class::Serial,
            (_, Serial) => return Some(Subject::Entry(entry)),
            (Entry::Useful | Entry::Gpu, LateRank) => Class::Ranks,
            (Entry::Useful | Entry::Gpu, LateThread) => Class::Threads,
            (Entry::Files, _) => Class::Files,
            (Entry::Transfer, _) if self.are_partners_certain => Class::Transfer,
            _ => return Some(Subject::Entry(entry)),
        };
        Some(Subject::Region(class, region))
    }
}

/// The wait that a lane has directly caused most of.
#[derive(Clone, Copy)]
pub(super) struct Example {
    pub ns: i64,
    pub position: EventPosition,
    pub source: LaneRegion,
}

/// The waiting that one lane causes in the regions of a group.
#[derive(Clone, Copy, Default)]
pub(super) struct LaneBlame {
    pub lane: LaneId,
    pub ns: f64,
    /// The part in which others wait for this very lane.
    pub direct_ns: f64,
    pub inferred_ns: f64,
    pub example: Option<Example>,
}

impl LaneBlame {
    fn add(&mut self, key: CauseKey, total: &WaitTotal) {
        let ns = total.ns as f64;
        self.lane = key.source().lane;
        self.ns += ns;
        self.inferred_ns += total.inferred_ns as f64;
        if key.is_direct() {
            self.direct_ns += ns;
            let largest = total.largest;
            if self.example.is_some_and(|example| example.ns > largest.ns) {
                return;
            }
            let example =
                Example { ns: largest.ns, position: largest.position, source: key.source() };
            self.example = larger_example(self.example, Some(example));
        }
    }

    /// Returns that share of it.
    pub fn scaled(self, share: f64) -> LaneBlame {
        LaneBlame {
            ns: self.ns * share,
            direct_ns: self.direct_ns * share,
            inferred_ns: self.inferred_ns * share,
            ..self
        }
    }
}

/// Of equal ones it takes the earliest, so that the order in which they are read does not matter.
pub(super) fn larger_example(first: Option<Example>, second: Option<Example>) -> Option<Example> {
    let precedence = |example: &Example| {
        (example.ns, Reverse((example.position.time, example.position.lane, example.source)))
    };
    first.into_iter().chain(second).max_by_key(precedence)
}

pub(super) fn total_ns(lanes: &[LaneBlame]) -> f64 {
    lanes.iter().map(|blame| blame.ns).sum()
}

pub(super) fn sort_by_blame(lanes: &mut [LaneBlame]) {
    lanes.sort_by(|a, b| b.ns.total_cmp(&a.ns).then(a.lane.cmp(&b.lane)));
}

/// One region, or all the small ones of a class.
pub(super) struct Group {
    pub class: Class,
    pub is_pool: bool,
    /// Its regions with the waiting that each causes, the largest first.
    pub regions: Vec<(RegionId, f64)>,
    /// The largest first.
    pub lanes: Vec<LaneBlame>,
}

pub(super) struct Blame<'a> {
    classifier: Classifier<'a>,
    pub groups: Vec<Group>,
    group_numbers: FxHashMap<Subject, usize>,
    /// The waiting that is caused by the time in each entry of the account.
    by_entry: FxHashMap<Entry, f64>,
    /// The kernels and copies that hosts wait for, with how long, the longest first.
    pub gpu_work: Vec<(RegionId, f64)>,
}

impl<'a> Blame<'a> {
    pub fn measure(context: &FindingsContext<'a>) -> Result<Blame<'a>> {
        let classifier = Classifier {
            roles: &context.query.index.roles,
            threads: context.waits.threads(),
            account: context.account,
            are_partners_certain: !context.has_diagnostic(DiagnosticKind::UncertainMatch)
                && !context.has_diagnostic(DiagnosticKind::MissingRanks),
        };
        let mut blame = Blame {
            classifier,
            groups: Vec::new(),
            group_numbers: FxHashMap::default(),
            by_entry: FxHashMap::default(),
            gpu_work: Vec::new(),
        };
        // The causes are read twice, because the totals of every lane and region may not fit in
        // memory.
        let causes = context.waits.causes_by_page(context.query)?;
        for (subject, total) in causes.totals(|key| classifier.subject_of(key))? {
            blame.add_subject(context, subject, total.ns as f64);
        }
        if !blame.groups.is_empty() {
            blame.sum_by_lane(&causes)?;
        }
        Ok(blame)
    }

    pub fn caused_by(&self, entry: Entry) -> f64 {
        self.by_entry.get(&entry).copied().unwrap_or(0.0)
    }

    /// Books waiting that has no shape of its own under the entry that causes it.
    pub fn add_to_entry(&mut self, entry: Entry, ns: f64) {
        *self.by_entry.entry(entry).or_default() += ns;
    }

    /// Returns the position in `groups` of the group that a cause is in.
    pub fn group_of(&self, key: CauseKey) -> Option<usize> {
        self.group_numbers.get(&self.classifier.subject_of(key)?).copied()
    }

    /// Subjects must come the largest first.
    fn add_subject(&mut self, context: &FindingsContext, subject: Subject, ns: f64) {
        let (class, region) = match subject {
            Subject::Entry(entry) => return self.add_to_entry(entry, ns),
            Subject::GpuWork(region) => return self.gpu_work.push((region, ns)),
            Subject::Region(class, region) => (class, region),
        };
        let is_pool = class.entry().is_some()
            || self.groups.len() >= MAX_OWN_GROUPS
            || !context.is_at_least(ns, MIN_OWN_SHARE);
        let pool = self.groups.iter().position(|group| group.is_pool && group.class == class);
        let number = pool.filter(|_| is_pool).unwrap_or(self.groups.len());
        if number == self.groups.len() {
            self.groups.push(Group { class, is_pool, regions: Vec::new(), lanes: Vec::new() });
        }
        self.groups[number].regions.push((region, ns));
        self.group_numbers.insert(subject, number);
    }

    fn sum_by_lane(&mut self, causes: &CausesByPage) -> Result<()> {
        let sum_range = |lanes| {
            let mut sums: FxHashMap<(usize, LaneId), LaneBlame> = FxHashMap::default();
            causes.for_each(lanes, |key, total| {
                if let Some(number) = self.group_of(key) {
                    sums.entry((number, key.source().lane)).or_default().add(key, total);
                }
            })?;
            Ok(sums)
        };
        let ranges: Result<Vec<_>> = causes.lane_ranges().into_par_iter().map(sum_range).collect();
        for ((number, _), lane_blame) in ranges?.into_iter().flatten() {
            self.groups[number].lanes.push(lane_blame);
        }
        for group in &mut self.groups {
            sort_by_blame(&mut group.lanes);
        }
        Ok(())
    }
}
