//! Waits with their causes, in the order in which their lanes go on.
//!
//! A wait is these varints:
//! 1. The flags, with the kind above them.
//! 2. `resumed`, signed, less that of the wait before (or zero, at the start of a chunk).
//! 3. `resumed` less the end of the wait; the wait's length; its end less `synchronised_at`;
//!    `propagated_ns`; its end less `longest_propagated_end`.
//! 4. The lane, the partner, the communicator, the tag.
//! 5. With `HAS_CALL`: the call's position, region and depth. With `HAS_OWN_TIMES` too: its start
//!    less that of the wait, and its end less `resumed`, both signed. Otherwise both are zero.
//! 6. With `HAS_NEW_CAUSES`: a sized section with the lane of each, its region above its mechanism,
//!    and its weight. The members of a collective mostly have the same causes, so without that flag
//!    those of the wait before apply.

use crate::model::{
    Call, Cause, CauseSource, CommId, ExplainedWait, LaneId, Lanes, Mechanism, RegionId, Result,
    Time, Wait, WaitKind,
};
use crate::store::disk::{
    Appender, Bounds, Decoder, SegmentWriter, Segments, Series, SeriesWriter,
};
use strum::VariantArray;

const CHUNK_BYTES: usize = 16 << 10;
const MAX_VARINTS_PER_WAIT: usize = 18;
const VARINTS_PER_CAUSE: usize = 3;

const IS_INFERRED: u64 = 1;
const CALL_COMMUNICATES: u64 = 1 << 1;
const HAS_NEW_CAUSES: u64 = 1 << 2;
const HAS_CALL: u64 = 1 << 3;
const HAS_OWN_TIMES: u64 = 1 << 4;
const KIND_SHIFT: u32 = 5;

const MECHANISM_BITS: u32 = 2;
const _: () = assert!(Mechanism::VARIANTS.len() == 1 << MECHANISM_BITS);

#[derive(Default)]
pub(crate) struct WaitWriter {
    series: SeriesWriter,
    previous_resumed: Time,
    previous_causes: Vec<Cause>,
}

impl WaitWriter {
    pub fn push(&mut self, explained: &ExplainedWait<&[Cause]>, out: &mut SegmentWriter) {
        self.encode(explained);
        let wait = &explained.wait;
        let times = Bounds::of(wait.start, wait.end().max(wait.position().time));
        self.series.extend_bounds(Bounds { lanes: Lanes::one(wait.lane), ..times });
        self.series.end_chunk_if_full(CHUNK_BYTES, out);
    }

    fn encode(&mut self, explained: &ExplainedWait<&[Cause]>) {
        let ExplainedWait { wait, causes, .. } = explained;
        let is_first = self.series.is_at_chunk_start();
        if is_first {
            self.previous_resumed = Time::ZERO;
        }
        let has_new_causes = is_first || *causes != self.previous_causes;
        let mut head = (wait.kind as u64) << KIND_SHIFT;
        if wait.is_inferred {
            head |= IS_INFERRED;
        }
        if let Some(call) = wait.call {
            head |= HAS_CALL;
            if call.communicates {
                head |= CALL_COMMUNICATES;
            }
            if call.start != wait.start || call.end != wait.resumed {
                head |= HAS_OWN_TIMES;
            }
        }
        if has_new_causes {
            head |= HAS_NEW_CAUSES;
        }

        let varints = MAX_VARINTS_PER_WAIT + VARINTS_PER_CAUSE * causes.len();
        let mut chunk = self.series.chunk.reserve(varints);
        chunk.put(head);
        chunk.put_signed(wait.resumed - self.previous_resumed);
        self.previous_resumed = wait.resumed;
        encode_details(explained, head, &mut chunk);
        if has_new_causes {
            chunk.put_sized(|section| encode_causes(causes, section));
            self.previous_causes.clear();
            self.previous_causes.extend_from_slice(causes);
        }
    }

    /// Ends the series. The writer can then start another.
    pub fn finish(&mut self, out: &mut SegmentWriter) -> Series {
        self.series.finish(out)
    }
}

/// Writes parts 3 to 5 of the layout.
#[inline]
fn encode_details(explained: &ExplainedWait<&[Cause]>, head: u64, chunk: &mut Appender) {
    let wait = &explained.wait;
    let end = wait.end();
    chunk.put((wait.resumed - end) as u64);
    chunk.put(wait.duration_ns as u64);
    chunk.put((end - explained.synchronised_at) as u64);
    chunk.put(explained.propagated_ns as u64);
    chunk.put((end - explained.longest_propagated_end) as u64);

    chunk.put_small(wait.lane.0.into());
    chunk.put_small(wait.partner.0.into());
    chunk.put_small(wait.comm.0.into());
    chunk.put_small(wait.tag.into());

    let Some(call) = wait.call else { return };
    chunk.put(call.enter_index);
    chunk.put_small(call.region.0.into());
    chunk.put_small(call.depth.into());
    if head & HAS_OWN_TIMES != 0 {
        chunk.put_signed(call.start - wait.start);
        chunk.put_signed(call.end - wait.resumed);
    }
}

#[inline]
fn encode_causes(causes: &[Cause], chunk: &mut Appender) {
    for cause in causes {
        chunk.put_small(cause.source.lane().0.into());
        chunk.put(
            u64::from(cause.source.region().0) << MECHANISM_BITS | cause.source.mechanism() as u64,
        );
        chunk.put(cause.weight as u64);
    }
}

/// The causes of a stored wait. They are most of its bytes, and are decoded only if they are wanted.
pub(crate) struct StoredCauses<'a> {
    /// What is not yet in `decoded`, up to the position `end`.
    encoded: Decoder<'a>,
    end: usize,
    decoded: &'a mut Vec<Cause>,
}

impl<'a> StoredCauses<'a> {
    #[inline]
    pub fn get(&mut self) -> &[Cause] {
        // As a local, it stays in registers while the causes are stored.
        let mut encoded = self.encoded.clone();
        while encoded.position() < self.end {
            self.decoded.push(decode_cause(&mut encoded));
        }
        self.encoded = encoded;
        self.decoded
    }

    /// Replaces them by the next in `chunk`.
    #[inline(always)]
    fn take_from(&mut self, chunk: &mut Decoder<'a>) {
        self.encoded = chunk.get_sized();
        self.end = chunk.position();
        self.decoded.clear();
    }
}

pub(crate) type StoredWait<'w, 'a> = ExplainedWait<&'w mut StoredCauses<'a>>;

impl StoredWait<'_, '_> {
    pub fn owned(self) -> ExplainedWait {
        ExplainedWait {
            wait: self.wait,
            synchronised_at: self.synchronised_at,
            propagated_ns: self.propagated_ns,
            longest_propagated_end: self.longest_propagated_end,
            causes: self.causes.get().to_vec(),
        }
    }
}

/// Visits all waits in the chunks of `series` whose bounds are `wanted`.
pub(crate) fn read_waits(
    series: &Series,
    segments: &Segments,
    mut wanted: impl FnMut(&Bounds) -> bool,
    mut visit: impl FnMut(StoredWait),
) -> Result<()> {
    let mut reader = series.reader(segments);
    let mut decoded = Vec::new();
    while let Some(mut chunk) = reader.next_chunk(&mut wanted)? {
        let mut causes = StoredCauses { encoded: chunk.clone(), end: 0, decoded: &mut decoded };
        let mut previous_resumed = Time::ZERO;
        while !chunk.is_done() {
            let explained = decode_wait(&mut chunk, previous_resumed, &mut causes);
            previous_resumed = explained.wait.resumed;
            visit(explained);
        }
    }
    Ok(())
}

/// `causes` are those of the wait before, and are replaced if this one has others.
#[inline(always)]
fn decode_wait<'w, 'a>(
    chunk: &mut Decoder<'a>,
    previous_resumed: Time,
    causes: &'w mut StoredCauses<'a>,
) -> StoredWait<'w, 'a> {
    let head = chunk.get();
    let resumed = previous_resumed + chunk.get_signed();

    let end = Time(resumed.0 - chunk.get() as i64);
    let duration_ns = chunk.get() as i64;
    let start = end + -duration_ns;
    let synchronised_at = Time(end.0 - chunk.get() as i64);
    let propagated_ns = chunk.get() as i64;
    let longest_propagated_end = Time(end.0 - chunk.get() as i64);

    let lane = LaneId(chunk.get_small() as u32);
    let partner = LaneId(chunk.get_small() as u32);
    let comm = CommId(chunk.get_small() as u32);
    let tag = chunk.get_small() as u32;

    let call = (head & HAS_CALL != 0).then(|| decode_call(chunk, head, start, resumed));
    if head & HAS_NEW_CAUSES != 0 {
        causes.take_from(chunk);
    }
    let kind = WaitKind::ALL[(head >> KIND_SHIFT) as usize % WaitKind::ALL.len()];
    let is_inferred = head & IS_INFERRED != 0;
    let wait =
        Wait { kind, lane, call, start, duration_ns, resumed, partner, comm, tag, is_inferred };
    ExplainedWait { wait, synchronised_at, propagated_ns, longest_propagated_end, causes }
}

#[inline(always)]
fn decode_call(chunk: &mut Decoder, head: u64, start: Time, end: Time) -> Call {
    let enter_index = chunk.get();
    let region = RegionId(chunk.get_small() as u32);
    let depth = chunk.get_small() as u32;
    let communicates = head & CALL_COMMUNICATES != 0;
    let mut call = Call { enter_index, start, end, region, depth, communicates };
    if head & HAS_OWN_TIMES != 0 {
        call.start = start + chunk.get_signed();
        call.end = end + chunk.get_signed();
    }
    call
}

#[inline(always)]
fn decode_cause(chunk: &mut Decoder) -> Cause {
    let lane = LaneId(chunk.get_small() as u32);
    let word = chunk.get();
    let region = RegionId((word >> MECHANISM_BITS) as u32);
    let mechanism = Mechanism::VARIANTS[word as usize % Mechanism::VARIANTS.len()];
    let weight = chunk.get() as i64;
    Cause { source: CauseSource::new(lane, region, mechanism), weight }
}
