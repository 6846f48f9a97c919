//! Turns the time stamps of records into nanoseconds.
//!
//! A stamp is `seconds: u16, nanoseconds: u32`. The seconds count from a bias that the file stores
//! once for each clock, and wrap around after 18.2 hours.

const NS_PER_SECOND: i64 = 1_000_000_000;
const PERIOD_NS: i64 = NS_PER_SECOND << u16::BITS;
/// A stamp that is further back than this has wrapped around. One that is less far is out of order.
const MAX_BACKWARD_SECONDS: i64 = 600;

pub(super) const STAMP_BYTES: usize = 6;

/// The best clock that a file has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ClockKind {
    Wall,
    Cpu,
    None,
}

/// The start and end of a record, in nanoseconds of the rank's own clock.
pub(super) struct RecordTimes {
    pub start: i64,
    pub end: i64,
}

/// Decodes the stamps of one clock. They must come in the file's order, to undo the wrap-around.
#[derive(Clone, Copy)]
pub(super) struct StampDecoder {
    bias_seconds: i64,
    /// The seconds of the last stamp, unwrapped.
    seconds: i64,
    /// The start of that second, with the bias added. It saves most stamps a multiplication.
    second_start_ns: i64,
    /// The thread of the last record.
    thread: u16,
}

impl StampDecoder {
    pub fn new(bias_seconds: i32) -> StampDecoder {
        let bias_seconds = i64::from(bias_seconds);
        let second_start_ns = bias_seconds * NS_PER_SECOND;
        StampDecoder { bias_seconds, seconds: 0, second_start_ns, thread: 0 }
    }

    /// A record is written when its call ends. So that of another thread may start long before the
    /// last one, and only its end is sure to be later.
    #[inline(always)]
    pub fn decode_record(&mut self, thread: u16, stamps: [[u8; STAMP_BYTES]; 2]) -> RecordTimes {
        let [start_stamp, end_stamp] = stamps;
        if thread == self.thread {
            let start = self.decode(start_stamp);
            return RecordTimes { start, end: self.decode(end_stamp) };
        }
        self.thread = thread;
        let end = self.decode(end_stamp);
        let mut start = self.clone().decode(start_stamp);
        if start - end > MAX_BACKWARD_SECONDS * NS_PER_SECOND {
            start -= PERIOD_NS;
        }
        RecordTimes { start, end }
    }

    #[inline(always)]
    fn decode(&mut self, stamp: [u8; STAMP_BYTES]) -> i64 {
        let [seconds_high, seconds_low, nanoseconds @ ..] = stamp;
        let stored_seconds = u16::from_be_bytes([seconds_high, seconds_low]);
        if stored_seconds != self.seconds as u16 {
            std::hint::cold_path();
            self.move_to_second(stored_seconds);
        }
        self.second_start_ns.saturating_add(u32::from_be_bytes(nanoseconds).into())
    }

    /// Moves to the next second whose low 16 bits are `stored_seconds`, or a little back.
    #[inline(always)]
    fn move_to_second(&mut self, stored_seconds: u16) {
        let earliest = (self.seconds - MAX_BACKWARD_SECONDS).max(0);
        self.seconds = earliest + i64::from(stored_seconds.wrapping_sub(earliest as u16));
        self.second_start_ns = (self.bias_seconds + self.seconds).saturating_mul(NS_PER_SECOND);
    }
}
