//! The kinds of fault that a trace can have, each with its code and its text for the user.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Severity {
    /// The picture or the figures may be incomplete.
    Warning,
    /// Handled without loss.
    Note,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Warning => "warning",
            Severity::Note => "note",
        }
    }
}

/// Defines `DiagnosticKind` from rows of name, code, severity and text. The codes are public:
/// scripts test them. Warnings come first, since diagnostics are listed in this order.
macro_rules! diagnostic_kinds {
    ($($name:ident $code:literal $severity:ident $text:literal)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
        pub(crate) enum DiagnosticKind { $($name),* }

        impl DiagnosticKind {
            #[cfg(test)]
            pub const ALL: &[DiagnosticKind] = &[$(DiagnosticKind::$name),*];

            pub fn code(self) -> &'static str {
                match self { $(DiagnosticKind::$name => $code),* }
            }

            pub fn severity(self) -> Severity {
                match self { $(DiagnosticKind::$name => Severity::$severity),* }
            }

            pub fn text(self) -> &'static str {
                match self { $(DiagnosticKind::$name => $text),* }
            }
        }
    };
}

diagnostic_kinds! {
    NoEvents "no_events" Warning
        "The trace holds no events, so there is nothing to draw."
    MissingEventFile "missing_event_file" Warning
        "An event file is missing, or you may not read it. Its lane is empty."
    EmptyFile "empty_file" Warning
        "A rank's file is empty: it was killed before the tracer first wrote its buffer."
    CutOffFile "cut_off_file" Warning
        "A file ends early, as after a killed job or an unfinished copy. What was whole is shown."
    TraceChanged "trace_changed" Warning
        "The trace's files changed while they were read, so parts may not fit together. Open it again."
    DamagedData "damaged_data" Warning
        "Part of a file cannot be decoded and was skipped."
    MissingLocalDefinitions "missing_local_definitions" Warning
        "A lane's own definition file is missing. Its names, peers and clock may be wrong."
    MissingClock "missing_clock" Warning
        "The trace does not say how fast its clock ticks. One tick is shown as one nanosecond."
    NoClock "no_clock" Warning
        "The trace has no clock. Calls are shown in order, 1 µs apart, and no time means anything."
    CpuClock "cpu_clock" Warning
        "The trace has only each process's CPU time. Ranks do not line up, and idle time is missing."
    ClocksRepaired "clocks_repaired" Warning
        "The clocks disagree, and have been repaired."
    ClocksDisagree "clocks_disagree" Warning
        "The clocks disagree, and are used as recorded."
    TimeOutOfOrder "time_out_of_order" Warning
        "A time stamp runs backwards or is out of range. The event takes the time of the one before."
    AmbiguousTime "ambiguous_time" Warning
        "DUMPI's clock starts again every 18.2 hours, so a long call or pause may have been that much longer."
    UnknownRecord "unknown_record" Warning
        "A record of an unknown or unsupported kind was skipped."
    UndefinedRegion "undefined_region" Warning
        "A call names a region that is not defined. It is shown as (undefined region)."
    UnclosedCall "unclosed_call" Warning
        "A call is never left. It ends with the call around it, or with its lane's last event."
    WrongLeave "wrong_leave" Warning
        "A Leave names a region that is not open. It ends the innermost call instead."
    StrayLeave "stray_leave" Warning
        "A Leave has no call to end and was skipped."
    CallsOnCounterLane "calls_on_counter_lane" Warning
        "A location meant for counters holds calls. Reports count them; the timeline does not draw them."
    MeasurementGap "measurement_gap" Warning
        "Measurement was switched off for a while. Calls and messages of that time are missing."
    UnrecordedCommunication "unrecorded_communication" Warning
        "The tracer counted calls that communicate or make handles, but did not record them."
    UnrecordedMessages "unrecorded_messages" Warning
        "The tracer wrote no messages for MPI_Sendrecv. Arrows and the tables of messages lack them."
    InvalidCounterValue "invalid_counter_value" Warning
        "A counter's reading is infinite or not a number. It was skipped."
    UnexpectedThread "unexpected_thread" Warning
        "A thread calls MPI in a program that asked for no threads. It is shown on the first lane."
    UnseenHandle "unseen_handle" Warning
        "A call uses a handle that no recorded call made, as after an MPI-3 call. It gets no arrow."
    UnknownDatatype "unknown_datatype" Warning
        "The size of a datatype is not known. Its data counts as 0 bytes."
    InferredReceives "inferred_receives" Warning
        "The trace does not say which message a receive got. The guess is drawn with dashes."
    UnboundedTransfer "unbounded_transfer" Warning
        "Nothing recorded ends a one-sided transfer. It is drawn with dashes, and has no bound."
    UnclosedEpoch "unclosed_epoch" Warning
        "A lock, access or exposure epoch lacks its opening or its closing call. It is not shown."
    UnknownPeer "unknown_peer" Warning
        "A send or receive names a peer that its communicator does not have. It is no message."
    MissingReceives "missing_receives" Warning
        "A send has no recorded receive. It is drawn as a stub, and counted in the message totals."
    MissingSends "missing_sends" Warning
        "A receive has no recorded send. It is drawn as a stub, and left out of the message totals."
    BackwardsMessages "backwards_messages" Warning
        "A message arrives before it is sent: the clocks of the two processes disagree."
    LateSendStamps "late_send_stamps" Warning
        "A send outside any call is stamped after its receive. It is shown at the time of the receive."
    LongOpenRequest "long_open_request" Warning
        "Over a million requests are open at once. If the oldest completes, it is matched in that place."
    UnfinishedCollective "unfinished_collective" Warning
        "A collective begins but has no recorded end. It gets no marker and is not counted."
    IncompleteCollective "incomplete_collective" Warning
        "A collective is not recorded on every member of its communicator."
    MismatchedCollective "mismatched_collective" Warning
        "The members of a collective disagree on its root or operation. Each operation counts as one."
    UnknownCommunicator "unknown_communicator" Warning
        "A collective names a communicator with unknown members. Each member's call counts as one."
    InvalidEvent "invalid_event" Warning
        "An event is no valid JSON, or lacks a valid time. It was skipped."
    MissingRanks "missing_ranks" Warning
        "Some ranks of the job have no file here. Any of them may be the one that the others wait for."
    MissingRankNumber "missing_rank_number" Warning
        "A file does not say which rank it is. It has been given the lowest free number."
    UncertainMatch "uncertain_match" Warning
        "A collective, send or receive has no certain partner. No rank is blamed for its time."
    GraphCycle "graph_cycle" Warning
        "Operations wait for each other in a circle. A collective is split, or a message drawn as a stub."
    OverlappingCalls "overlapping_calls" Note
        "Two calls overlap instead of nesting. The inner one ends with the outer one."
    CrossingCalls "crossing_calls" Note
        "A call outlasts the one it begins in, or ends on another thread. It is on an extra lane."
    InferredWaits "inferred_waits" Note
        "PyTorch does not record when a thread waits for gloo. The calls named (waits for ...) are inferred."
    UnfinishedReceive "unfinished_receive" Note
        "A receive is posted, but its completion is not recorded."
    UnknownRequest "unknown_request" Note
        "A completion or cancellation names a request that is not open."
    UnmatchedWildcard "unmatched_wildcard" Note
        "No send is left for a receive from any source. Under MPICH, a null peer looks like that."
    NullPeer "null_peer" Note
        "A send or receive names the null process. It is no message."
    SizeMismatch "size_mismatch" Note
        "The two ends of a message give different sizes. The sender's is used."
    UnrecordedCalls "unrecorded_calls" Note
        "The tracer counted calls that it did not record. They move no data."
    NoFinalize "no_finalize" Note
        "A rank ends without MPI_Finalize, by exit or MPI_Abort."
    UnpairedRecord "unpaired_record" Note
        "A file operation, fork, team or lock lacks its start or its end. It gets no band."
    FallingTotal "falling_total" Note
        "A counter is declared as a running total, but falls. It is shown as a level."
    WrongEventCount "wrong_event_count" Note
        "A location declares another number of events than its file holds. The file is trusted."
    WrongTraceLength "wrong_trace_length" Note
        "Events lie beyond the declared length of the trace. The events are trusted."
    DuplicateDefinition "duplicate_definition" Note
        "An id is defined more than once. The last definition that has a name is used."
    UndefinedReference "undefined_reference" Note
        "A record refers to something that is not defined."
    MergedRegions "merged_regions" Note
        "One function is defined under several ids. They are shown as one region."
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_is_documented_with_its_severity() {
        let manual = include_str!("../../docs/diagnostics.md");
        for kind in DiagnosticKind::ALL {
            let row = format!("| `{}` | {} |", kind.code(), kind.severity().name());
            assert!(manual.contains(&row), "{row}");
        }
    }

    #[test]
    fn warnings_come_before_notes() {
        assert!(DiagnosticKind::ALL.is_sorted_by_key(|kind| kind.severity()));
    }
}
