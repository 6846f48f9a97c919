//! The members of an event that matter, as pieces of the file's text.

use jiter::{Jiter, JiterResult, Peek};
use serde::de::DeserializeOwned;

/// No time is further from zero, so that sums and differences cannot overflow. It is the year 2116.
pub(super) const MAX_NS: i64 = 1 << 62;

/// The JSON text of a member. It is empty if the member is missing.
#[derive(Clone, Copy, Default)]
pub(super) struct Raw<'a>(pub &'a str);

/// What a JSON value can be read as.
pub(super) trait FromJson<'a>: Default {
    /// Reads the next value of `parser`, which goes through `text`.
    fn read(&mut self, parser: &mut Jiter, text: &'a str) -> JiterResult<()>;
}

/// Returns the first value of a text, and where it ends.
pub(super) fn first_value<'a, T: FromJson<'a>>(text: &'a str) -> JiterResult<(T, usize)> {
    let mut parser = Jiter::new(text.as_bytes());
    let mut value = T::default();
    value.read(&mut parser, text)?;
    Ok((value, parser.current_index()))
}

impl<'a> FromJson<'a> for Raw<'a> {
    fn read(&mut self, parser: &mut Jiter, text: &'a str) -> JiterResult<()> {
        let next = parser.peek()?;
        let start = parser.current_index();
        parser.known_skip(next)?;
        self.0 = &text[start..parser.current_index()];
        Ok(())
    }
}

impl<'a> Raw<'a> {
    pub fn is_present(self) -> bool {
        !self.0.is_empty()
    }

    /// Writers put the same value with and without quotes. Escapes stay as they are.
    pub fn unquoted(self) -> &'a str {
        self.0.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(self.0)
    }

    pub fn text(self) -> String {
        let unescaped = if self.0.contains('\\') { self.parse() } else { None };
        unescaped.unwrap_or_else(|| self.unquoted().to_owned())
    }

    pub fn number<T: std::str::FromStr>(self) -> Option<T> {
        self.unquoted().parse().ok()
    }

    pub fn parse<T: DeserializeOwned>(self) -> Option<T> {
        if self.is_present() { serde_json::from_str(self.0).ok() } else { None }
    }

    /// Reads microseconds, and rounds them to the nearest nanosecond. A double has too few digits
    /// for a time since 1970.
    pub fn microseconds_as_ns(self) -> Option<i64> {
        let text = self.unquoted();
        let digits = text.strip_prefix('-').unwrap_or(text);
        if let Some(ns) = usual_ns(digits.as_bytes()).filter(|_| digits.len() == text.len()) {
            return Some(ns);
        }
        let ns = match digits.bytes().position(|byte| byte | 0x20 == b'e') {
            Some(at) => scaled(&digits[..at], 3 + i64::from(digits[at + 1..].parse::<i8>().ok()?))?,
            None => scaled(digits, 3)?,
        };
        (ns < MAX_NS).then_some(if digits.len() < text.len() { -ns } else { ns })
    }
}

/// Is a fast path of `scaled`, for up to 16 digits with three decimals or none.
fn usual_ns(text: &[u8]) -> Option<i64> {
    let (whole, fraction) = match text {
        [whole @ .., b'.', _, _, _] => (whole, &text[text.len() - 3..]),
        _ => (text, &b"000"[..]),
    };
    if !(1..=16).contains(&whole.len()) {
        return None;
    }
    let append = |value: u64, digit: &u8| {
        digit.is_ascii_digit().then(|| 10 * value + u64::from(digit - b'0'))
    };
    let ns = fraction.iter().try_fold(whole.iter().try_fold(0, append)?, append)?;
    (ns < MAX_NS as u64).then_some(ns as i64)
}

/// Returns a decimal number times ten to the power of `exponent`, rounded.
fn scaled(decimal: &str, exponent: i64) -> Option<i64> {
    let (whole, fraction) = decimal.split_once('.').unwrap_or((decimal, ""));
    let mut digits = whole.bytes().chain(fraction.bytes());
    if whole.is_empty() || !digits.clone().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let kept_digits = whole.len() as i64 + exponent;
    let mut value: i64 = 0;
    for _ in 0..kept_digits {
        let digit = digits.next().map_or(0, |digit| digit - b'0');
        value = value.checked_mul(10)?.checked_add(digit.into())?;
    }
    let rounds_up = kept_digits >= 0 && digits.next().is_some_and(|digit| digit >= b'5');
    value.checked_add(rounds_up.into())
}

/// Defines a struct that is read from a JSON object. PyTorch repeats some keys; the last one counts.
macro_rules! object {
    ($name:ident { $($field:ident: $type:ident = $key:pat),* $(,)? }) => {
        #[derive(Default)]
        pub(super) struct $name<'a> {
            $(pub $field: $type<'a>,)*
        }

        impl<'a> FromJson<'a> for $name<'a> {
            fn read(&mut self, parser: &mut Jiter, text: &'a str) -> JiterResult<()> {
                // Chrome puts a string for arguments that it has removed.
                if matches!(parser.peek()?, Peek::String | Peek::Null) {
                    return parser.next_skip();
                }
                let mut next_key = parser.next_object_bytes()?;
                while let Some(key) = next_key {
                    match key {
                        $($key => self.$field.read(parser, text)?,)*
                        _ => parser.next_skip()?,
                    }
                    next_key = parser.next_key_bytes()?;
                }
                Ok(())
            }
        }
    };
}

object!(Event {
    phase: Raw = b"ph",
    category: Raw = b"cat",
    name: Raw = b"name",
    pid: Raw = b"pid",
    tid: Raw = b"tid",
    time: Raw = b"ts",
    duration: Raw = b"dur",
    id: Raw = b"id" | b"id2",
    arguments: CommonArguments = b"args",
});

object!(CommonArguments {
    name: Raw = b"name",
    correlation: Raw = b"correlation",
    step: Raw = b"step_num",
    average: Raw = b"avg ms",
});

// The few events that have these are parsed a second time.
object!(RareEvent { arguments: Arguments = b"args" });

object!(Arguments {
    collective: Raw = b"Collective name",
    group: Raw = b"Process Group Name",
    group_description: Raw = b"Process Group Description",
    group_ranks: Raw = b"Process Group Ranks",
    group_size: Raw = b"Group size",
    sequence: Raw = b"Seq",
    peer: Raw = b"Src Rank" | b"Dst Rank",
    elements_in: Raw = b"In msg nelems",
    elements_out: Raw = b"Out msg nelems",
    element_type: Raw = b"dtype",
    input_dimensions: Raw = b"Input Dims" | b"Input dims",
    input_types: Raw = b"Input type",
    inputs: Raw = b"Concrete Inputs",
    stream: Raw = b"stream",
    awaited_stream: Raw = b"wait_on_stream",
    recording_call: Raw = b"wait_on_cuda_event_record_corr_id",
    device_type: Raw = b"Device Type",
    device: Raw = b"Device Id",
    bytes: Raw = b"Bytes" | b"bytes",
    allocated: Raw = b"Total Allocated",
    reserved: Raw = b"Total Reserved",
    tag: Raw = b"tag",
    inferred: Raw = b"inferred",
});

pub(super) fn arguments_of(event: &str) -> Arguments<'_> {
    let (event, _) = first_value::<RareEvent>(event).unwrap_or_default();
    event.arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fast_path_agrees_with_the_plain_one() {
        for text in ["0", "7.001", "999999999999999.999", "120", "1e3.000", "1.2.345", ".123", "x"]
        {
            assert_eq!(usual_ns(text.as_bytes()), scaled(text, 3), "{text}");
        }
    }

    #[test]
    fn times_are_exact_to_the_nanosecond() {
        let cases = [
            ("1711964646123456.789", Some(1_711_964_646_123_456_789)),
            ("1694128201436271", Some(1_694_128_201_436_271_000)),
            ("12.507999999999999", Some(12_508)),
            ("9.9999999999999995e-07", Some(0)),
            ("9.9999999999999995e-04", Some(1)),
            ("1.5E+3", Some(1_500_000)),
            ("\"2.5\"", Some(2500)),
            ("-0.25", Some(-250)),
            ("1e30", None),
            ("null", None),
            ("", None),
        ];
        for (text, expected) in cases {
            assert_eq!(Raw(text).microseconds_as_ns(), expected, "{text}");
        }
    }
}
