//! Faults found in a trace. They are counted and located, so that reading can go on.

use super::{DiagnosticKind, Severity, Time, units};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The `time` of a case whose reporter gave none. It sorts after every real time.
const NO_TIME: Time = Time::MAX;

/// All cases of one kind of fault, with one of them as the example.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Diagnostic {
    pub kind: DiagnosticKind,
    pub count: u64,
    /// Where the example is.
    pub place: String,
    /// When the example is, or `NO_TIME`.
    time: Time,
}

impl Diagnostic {
    /// Says how often the fault was seen, and where.
    pub fn cases(&self) -> String {
        use DiagnosticKind::*;
        // For these, `place` holds whole sentences.
        if matches!(self.kind, ClocksRepaired | ClocksDisagree | MissingRanks) {
            return self.place.clone();
        }
        match self.count {
            1 => format!("Once: {}.", self.place),
            count => format!("{} times, as in: {}.", units::exact(count), self.place),
        }
    }

    /// Returns the time of the example, where it is known.
    pub fn time(&self) -> Option<Time> {
        (self.time != NO_TIME).then_some(self.time)
    }

    pub fn message(&self) -> String {
        format!("{} {}", self.kind.text(), self.cases())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Diagnostics(BTreeMap<DiagnosticKind, Diagnostic>);

impl Diagnostics {
    /// Counts one case. `place` is called only for the first of its kind.
    #[cold]
    pub fn report(&mut self, kind: DiagnosticKind, place: impl FnOnce() -> String) {
        self.report_many(kind, 1, place);
    }

    pub fn report_many(
        &mut self,
        kind: DiagnosticKind,
        count: u64,
        place: impl FnOnce() -> String,
    ) {
        if count == 0 {
            return;
        }
        let first = || Diagnostic { kind, count: 0, place: place(), time: NO_TIME };
        self.0.entry(kind).or_insert_with(first).count += count;
    }

    /// Counts one case, and keeps the earliest as the example. Use it where the order of the
    /// reports depends on thread scheduling.
    #[cold]
    pub fn report_at(&mut self, kind: DiagnosticKind, time: Time, place: impl FnOnce() -> String) {
        match self.0.get_mut(&kind) {
            Some(known) if known.time < time => known.count += 1,
            _ => self.add(Diagnostic { kind, count: 1, place: place(), time }),
        }
    }

    /// Adds the cases of `other`. The examples kept do not depend on the order of merging.
    pub fn merge(&mut self, other: Diagnostics) {
        for diagnostic in other.0.into_values() {
            self.add(diagnostic);
        }
    }

    fn add(&mut self, new: Diagnostic) {
        let Some(known) = self.0.get_mut(&new.kind) else {
            self.0.insert(new.kind, new);
            return;
        };
        known.count += new.count;
        if (new.time, &new.place) < (known.time, &known.place) {
            known.time = new.time;
            known.place = new.place;
        }
    }

    /// Returns the warnings first, then the notes.
    pub fn iter(&self) -> impl Iterator<Item = &Diagnostic> {
        self.0.values()
    }

    pub fn with_severity(&self, severity: Severity) -> impl Iterator<Item = &Diagnostic> {
        self.iter().filter(move |diagnostic| diagnostic.kind.severity() == severity)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_earliest_case_is_named_whatever_the_order_of_reports() {
        let mut cases = [(7, "a"), (3, "c"), (3, "b"), (9, "d")];
        for _ in 0..cases.len() {
            cases.rotate_left(1);
            let mut halves = [Diagnostics::default(), Diagnostics::default()];
            for (position, (time, place)) in cases.into_iter().enumerate() {
                halves[position / 3]
                    .report_at(DiagnosticKind::NullPeer, Time(time), || place.into());
            }
            let [mut all, last] = halves;
            all.merge(last);
            assert_eq!(Vec::from_iter(all.iter().map(Diagnostic::cases)), ["4 times, as in: b."]);
        }
    }
}
