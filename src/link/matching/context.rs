//! What all steps of matching read from and write to.

use crate::link::records::{Channel, P2pRecord};
use crate::model::{Cancel, Definitions, DiagnosticKind, Diagnostics, Rank, units};
use crate::store::{Index, LinkWriter, SegmentWriter};

/// The inputs and outputs of one worker while it matches a bucket.
pub(crate) struct MatchContext<'w, 'i> {
    /// The index that is being built. Its lanes must be complete.
    pub index: &'w Index,
    pub links: &'w mut LinkWriter,
    /// The segment of the index that `links` writes to.
    pub out: &'w mut SegmentWriter<'i>,
    pub scratch: &'w mut SegmentWriter<'i>,
    pub diagnostics: &'w mut Diagnostics,
    /// The memory that matching may use.
    pub memory_bytes: usize,
    pub cancel: &'w Cancel,
}

impl<'w> MatchContext<'w, '_> {
    pub(super) fn definitions(&self) -> &'w Definitions {
        &self.index.definitions
    }

    /// Counts a diagnostic about a message, and names its place by ranks and time.
    #[cold]
    pub(super) fn report(&mut self, kind: DiagnosticKind, record: &P2pRecord) {
        let definitions = self.definitions();
        let name_of = |rank: Rank| {
            if rank == Channel::ANY_SOURCE { "Any rank" } else { definitions.process_name(rank) }
        };
        let Channel { from, to, .. } = record.channel;
        let time = record.endpoint.start.time;
        self.diagnostics.report_at(kind, time, || {
            format!("{} to {} at {}", name_of(from), name_of(to), units::instant(time, 1))
        });
    }
}
