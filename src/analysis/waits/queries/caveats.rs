//! The notes under a table of waits, which say what its figures leave out or cannot be sure of.

use crate::analysis::waits::stored::Waits;
use crate::model::DiagnosticKind;
use crate::model::units::counted;
use crate::store::Index;

const UNMATCHED_MESSAGES: &[DiagnosticKind] =
    &[DiagnosticKind::MissingReceives, DiagnosticKind::MissingSends];
const PARTIAL_COLLECTIVES: &[DiagnosticKind] = &[
    DiagnosticKind::IncompleteCollective,
    DiagnosticKind::UnfinishedCollective,
    DiagnosticKind::MismatchedCollective,
];

impl Waits {
    /// Returns the caveats as sentences. They are about the whole run, not about a range.
    pub(in crate::analysis) fn caveats(&self, index: &Index) -> Vec<String> {
        let mut notes = Vec::new();
        let left_out = self.left_out(index);
        if !left_out.is_empty() {
            notes.push(format!("Left out of the run's waits: {}.", left_out.join(", ")));
        }
        let collectives = count_diagnostics(index, PARTIAL_COLLECTIVES);
        if collectives > 0 {
            notes.push(format!(
                "In {}, not all members are recorded, so the waiting there is a lower bound.",
                counted(collectives, "collective")
            ));
        }
        if self.root.early_returns > 0 {
            notes.push(format!(
                "In {} of the run, the call returns before its partner comes, so the cause is \
                 uncertain.",
                counted(self.root.early_returns, "wait")
            ));
        }
        notes
    }

    /// Says where the causes are less exact. The waiting times are not affected.
    pub(in crate::analysis) fn note_on_long_chains(&self) -> Option<String> {
        (self.root.truncated_searches > 0).then(|| {
            format!(
                "For {} of the run, the chain of earlier waits is too long to follow to its start, \
                 so the cause is approximate.",
                counted(self.root.truncated_searches, "wait")
            )
        })
    }

    /// Returns a phrase for each kind of operation whose waits could not be measured.
    fn left_out(&self, index: &Index) -> Vec<String> {
        let mut phrases = Vec::new();
        let messages = count_diagnostics(index, UNMATCHED_MESSAGES);
        if messages > 0 {
            phrases.push(format!("{} with one end", counted(messages, "message")));
        }
        let uncertain = count_diagnostics(index, &[DiagnosticKind::UncertainMatch]);
        if uncertain > 0 {
            phrases.push(format!("{} with no certain partner", counted(uncertain, "operation")));
        }
        let operations = self.root.outside_mpi;
        if operations > 0 {
            let call = index.definitions.mpi_or("MPI call", "call that communicates");
            phrases.push(format!("{} outside any {call}", counted(operations, "operation")));
        }
        phrases
    }
}

fn count_diagnostics(index: &Index, kinds: &[DiagnosticKind]) -> u64 {
    let Some(diagnostics) = index.diagnostics() else { return 0 };
    let matching = diagnostics.iter().filter(|diagnostic| kinds.contains(&diagnostic.kind));
    matching.map(|diagnostic| diagnostic.count).sum()
}
