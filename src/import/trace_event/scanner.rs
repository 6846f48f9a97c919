//! Walks through the outer object or array of a file, a window of text at a time. `jiter` parses
//! each value in it. After an invalid one, the walk goes on at the next event.

use super::json::{Event, Raw, first_value};
use super::text::{BYTE_ORDER_MARK, without_lone_surrogates};
use crate::model::Result;
use jiter::JsonErrorType::{self, *};
use jiter::{Jiter, JiterError, JiterErrorType, JiterResult, JsonError};
use regex::Regex;
use std::sync::LazyLock;

/// A longer value is taken for one that lacks its end.
const MAX_VALUE_BYTES: usize = 64 << 20;
/// A place to go on may begin so far before the end of the window.
const RESUME_OVERLAP_BYTES: usize = 64;
/// An event that is cut short ends in an error so far into the next one.
const OVERRUN_BYTES: usize = 7;

const EARLY_ENDS: [JsonErrorType; 4] =
    [EofWhileParsingList, EofWhileParsingObject, EofWhileParsingString, EofWhileParsingValue];
const LONE_SURROGATES: [JsonErrorType; 2] =
    [LoneLeadingSurrogateInHexEscape, UnexpectedEndOfHexEscape];

/// Matches the start of an object, or a member of the outer object that is needed.
static RESUME: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"\{\s*"|"(traceEvents|distributedInfo|baseTimeNanoseconds|host_name)"\s*:"#;
    Regex::new(pattern).expect("the pattern is valid")
});

/// Gives the bytes of a file, and is told what they hold. Offsets count bytes of the text.
pub(super) trait Handler {
    /// Appends the next bytes. It appends none at the end.
    fn read(&mut self, bytes: &mut Vec<u8>) -> Result<()>;

    fn event(&mut self, event: &Event, text: &str, offset: u64) -> Result<()>;

    /// Is given a member of the outer object, other than the events.
    fn member(&mut self, key: &str, value: Raw);

    fn fault(&mut self, fault: Fault, offset: u64);
}

#[derive(Clone, Copy)]
pub(super) enum Fault {
    InvalidEvent,
    /// A member of the outer object is invalid.
    InvalidMember,
    CutOff,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    Start,
    Members,
    Events,
    Resuming,
    Done,
}

pub(super) fn scan(handler: &mut impl Handler) -> Result<()> {
    let mut scanner = Scanner {
        handler,
        window: String::new(),
        window_offset: 0,
        position: 0,
        undecoded: Vec::new(),
        is_bare_array: false,
    };
    let mut state = State::Start;
    while state != State::Done {
        state = scanner.step(state)?;
    }
    Ok(())
}

struct Scanner<'a, H> {
    handler: &'a mut H,
    window: String,
    window_offset: u64,
    /// Within the window.
    position: usize,
    /// The first bytes of a character whose last are still to be read.
    undecoded: Vec<u8>,
    is_bare_array: bool,
}

impl<H: Handler> Scanner<'_, H> {
    fn step(&mut self, state: State) -> Result<State> {
        if state == State::Resuming {
            return self.resume();
        }
        let Some(next) = self.next_token()? else {
            // The format allows a bare array to lack its end.
            if !self.is_bare_array {
                self.handler.fault(Fault::CutOff, self.offset());
            }
            return Ok(State::Done);
        };
        let after_bracket = match (state, next) {
            (State::Start, '[') => {
                self.is_bare_array = true;
                State::Events
            }
            (State::Start, _) => State::Members,
            (State::Events, ']') if !self.is_bare_array => State::Members,
            (State::Events, ']') | (State::Members, '}') => return self.end(next),
            (State::Events, _) => return self.event(state),
            _ => return self.member(),
        };
        self.position += next.len_utf8();
        Ok(after_bracket)
    }

    /// Passes the last bracket. If more follows, that bracket was one too many.
    fn end(&mut self, bracket: char) -> Result<State> {
        self.position += bracket.len_utf8();
        if self.next_token()?.is_none() {
            return Ok(State::Done);
        }
        self.handler.fault(Fault::InvalidMember, self.offset());
        Ok(State::Resuming)
    }

    fn event(&mut self, state: State) -> Result<State> {
        let offset = self.offset();
        let rest = &self.window[self.position..];
        let (event, length) = match first_value::<Event>(rest) {
            Ok(parsed) => parsed,
            Err(error) => return self.after_error(&error, state),
        };
        self.position += length;
        if event.phase.is_present() {
            self.handler.event(&event, &rest[..length], offset)?;
            return Ok(State::Events);
        }
        // JAX ends its events with `{}`.
        if state == State::Events && (event.name.is_present() || event.time.is_present()) {
            self.handler.fault(Fault::InvalidEvent, offset);
        }
        Ok(state)
    }

    fn member(&mut self) -> Result<State> {
        self.parse_member().or_else(|error| self.after_error(&error, State::Members))
    }

    fn parse_member(&mut self) -> JiterResult<State> {
        let rest = &self.window[self.position..];
        let mut parser = Jiter::new(rest.as_bytes());
        let key = parser.next_str()?.to_owned();
        let value = rest[parser.current_index()..].trim_start_matches([' ', '\t', '\r', '\n', ':']);
        let value_start = rest.len() - value.len();
        if key == "traceEvents" && value.starts_with('[') {
            self.position += value_start + 1;
            return Ok(State::Events);
        }
        let (raw, length) = first_value::<Raw>(value)?;
        // A number at the end of the window may go on.
        if length == value.len() {
            return Err(JsonError { error_type: EofWhileParsingValue, index: length }.into());
        }
        self.handler.member(&key, raw);
        self.position += value_start + length;
        Ok(State::Members)
    }

    /// Reads more if the value at the position is incomplete. Otherwise it skips what is invalid.
    fn after_error(&mut self, error: &JiterError, state: State) -> Result<State> {
        let rest = &self.window[self.position..];
        let is_one_of = |types: &[JsonErrorType]| matches!(&error.error_type, JiterErrorType::JsonError(found) if types.contains(found));
        if is_one_of(&EARLY_ENDS) && rest.len() < MAX_VALUE_BYTES {
            if self.read_more()? {
                return Ok(state);
            }
            self.handler.fault(Fault::CutOff, self.offset());
            return Ok(State::Done);
        }
        if is_one_of(&LONE_SURROGATES)
            && let Some(mended) = without_lone_surrogates(rest)
        {
            self.window.replace_range(self.position.., &mended);
            return Ok(state);
        }
        let skipped = error.index.saturating_sub(OVERRUN_BYTES).max(1);
        match state {
            State::Events => self.handler.fault(Fault::InvalidEvent, self.offset()),
            State::Members => self.handler.fault(Fault::InvalidMember, self.offset()),
            _ => {}
        }
        self.position = self.window.ceil_char_boundary(self.position + skipped);
        Ok(State::Resuming)
    }

    fn resume(&mut self) -> Result<State> {
        let Some(found) = RESUME.find_at(&self.window, self.position) else {
            let overlap_start = self.window.len().saturating_sub(RESUME_OVERLAP_BYTES);
            self.position = self.position.max(self.window.floor_char_boundary(overlap_start));
            return Ok(if self.read_more()? { State::Resuming } else { State::Done });
        };
        self.position = found.start();
        if found.as_str().starts_with('{') {
            self.event(State::Resuming)
        } else {
            Ok(State::Members)
        }
    }

    fn offset(&self) -> u64 {
        self.window_offset + self.position as u64
    }

    /// Moves past space and commas, and returns the character there.
    fn next_token(&mut self) -> Result<Option<char>> {
        loop {
            let is_gap =
                |next: char| matches!(next, ' ' | '\n' | ',' | '\r' | '\t' | BYTE_ORDER_MARK);
            let rest = self.window[self.position..].trim_start_matches(is_gap);
            self.position = self.window.len() - rest.len();
            let next = rest.chars().next();
            if next.is_some() || !self.read_more()? {
                return Ok(next);
            }
        }
    }

    /// Drops what is before the position, and at least doubles what is after it, so that a long
    /// value is parsed only a few times. Returns false at the end of the file.
    fn read_more(&mut self) -> Result<bool> {
        self.window.drain(..self.position);
        self.window_offset += self.position as u64;
        self.position = 0;
        let kept_bytes = self.window.len();
        while self.window.len() <= 2 * kept_bytes {
            let old_bytes = self.undecoded.len();
            self.handler.read(&mut self.undecoded)?;
            if self.undecoded.len() == old_bytes {
                break;
            }
            self.decode();
        }
        Ok(self.window.len() > kept_bytes)
    }

    /// Each byte that is no UTF-8 becomes one `?`, so that offsets stay those of the file.
    fn decode(&mut self) {
        if let Ok(text) = std::str::from_utf8(&self.undecoded) {
            self.window.push_str(text);
            return self.undecoded.clear();
        }
        let mut invalid_bytes = 0;
        for chunk in self.undecoded.utf8_chunks() {
            self.window.extend(std::iter::repeat_n('?', invalid_bytes));
            self.window.push_str(chunk.valid());
            invalid_bytes = chunk.invalid().len();
        }
        self.undecoded.drain(..self.undecoded.len() - invalid_bytes);
    }
}
