//! Numbers and names as people read and type them.

use super::Time;
use std::borrow::Cow;

/// Three significant digits, for values from 1 up.
fn three_digits(value: f64) -> String {
    let decimals = match value.abs() {
        v if v >= 99.95 => 0,
        v if v >= 9.995 => 1,
        _ => 2,
    };
    format!("{value:.decimals$}")
}

/// `value` in the largest of `units`, each `step` times the one before, that leaves it above 1.
fn scaled(mut value: f64, step: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs() >= step - 0.5 && unit + 1 < units.len() {
        value /= step;
        unit += 1;
    }
    match unit {
        0 => format!("{value:.0}{}", units[0]),
        _ => format!("{}{}", three_digits(value), units[unit]),
    }
}

pub(crate) fn duration(ns: impl Into<i128>) -> String {
    let ns = ns.into();
    match ns.unsigned_abs() / 1_000_000_000 {
        0..7200 => scaled(ns as f64, 1000.0, &[" ns", " µs", " ms", " s"]),
        _ => format!("{} h", three_digits(ns as f64 / 3.6e12)),
    }
}

pub(crate) fn bytes(bytes: u64) -> String {
    let units = [" B", " KiB", " MiB", " GiB", " TiB", " PiB"];
    scaled(bytes as f64, 1024.0, &units)
}

/// Exact below a million, then three digits.
pub(crate) fn count(count: u64) -> String {
    match count {
        0..1_000_000 => exact(count),
        _ => scaled(count as f64, 1000.0, &["", " k", " M", " G", " T"]),
    }
}

/// A count with its noun: `1 rank`, `64 ranks`.
pub(crate) fn counted(n: u64, noun: &str) -> String {
    let plural = match n {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{plural}", count(n))
}

/// All digits, with commas between the thousands.
pub(crate) fn exact(count: u64) -> String {
    let digits = count.to_string();
    let mut text = String::new();
    for (i, digit) in digits.chars().enumerate() {
        if i > 0 && (digits.len() - i).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

pub(crate) fn percent(share: f64) -> String {
    match share * 100.0 {
        p if p > 0.0 && p < 0.1 => "<0.1%".into(),
        p if p > 0.0 && p < 9.95 => format!("{p:.1}%"),
        p => format!("{p:.0}%"),
    }
}

/// The unit in which a time of this size reads best: its length and its name.
pub(crate) fn time_unit(ns: i64) -> (i64, &'static str) {
    match ns.unsigned_abs() {
        1_000_000_000.. => (1_000_000_000, "s"),
        1_000_000.. => (1_000_000, "ms"),
        1_000.. => (1_000, "µs"),
        _ => (1, "ns"),
    }
}

/// An instant in the given unit, with the digits that tell apart steps of `resolution_ns`.
pub(crate) fn instant_in(time: Time, (unit_ns, unit): (i64, &str), resolution_ns: i64) -> String {
    let all_decimals = unit_ns.ilog10() as usize;
    let decimals = all_decimals.saturating_sub(resolution_ns.max(1).ilog10() as usize);
    let sign = if time.0 < 0 { "-" } else { "" };
    let ns = time.0.unsigned_abs();
    let mut text = format!("{sign}{}", ns / unit_ns as u64);
    let fraction = format!("{:0all_decimals$}", ns % unit_ns as u64);
    for (i, digit) in fraction.chars().take(decimals).enumerate() {
        match i {
            0 => text.push('.'),
            3 | 6 => text.push(' '),
            _ => {}
        }
        text.push(digit);
    }
    format!("{text} {unit}")
}

/// An instant such as `12.347 201 s`.
pub(crate) fn instant(time: Time, resolution_ns: i64) -> String {
    instant_in(time, time_unit(time.0), resolution_ns)
}

/// Splits `1.5ms` into a decimal number and a unit, and multiplies them without rounding error.
fn parse_quantity(text: &str, unit_size: impl Fn(&str) -> Option<u128>) -> Option<u128> {
    let text: String = text.chars().filter(|c| !c.is_whitespace()).collect();
    let unit = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let number = &text[..text.len() - unit.len()];
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = format!("{whole}{fraction}").parse().ok()?;
    if digits == 0 && unit.is_empty() {
        return Some(0);
    }
    let divisor = 10u128.checked_pow(fraction.len() as u32)?;
    let product = digits.checked_mul(unit_size(unit)?)?;
    Some(product.checked_add(divisor / 2)? / divisor)
}

/// Turns a decimal comma into a point. One that could also separate thousands is an error.
fn with_decimal_point(text: &str) -> Result<String, String> {
    let Some((whole, rest)) = text.trim().split_once(',') else { return Ok(text.into()) };
    let digits_after = rest.chars().take_while(char::is_ascii_digit).count();
    let could_be_thousands = (1..=3).contains(&whole.len()) && !whole.starts_with('0');
    if could_be_thousands && digits_after == 3 {
        return Err(format!(
            "the comma in '{text}' can be read in two ways; write a point, or none"
        ));
    }
    Ok(format!("{whole}.{rest}"))
}

pub(crate) fn parse_time(text: &str) -> Result<Time, String> {
    let unit_ns = |unit: &str| match unit.to_lowercase().as_str() {
        "ns" | "nsec" => Some(1),
        "us" | "µs" | "μs" | "usec" | "µsec" | "μsec" => Some(1_000),
        "ms" | "msec" => Some(1_000_000),
        "s" | "sec" | "secs" | "second" | "seconds" => Some(1_000_000_000),
        "min" | "mins" | "minute" | "minutes" => Some(60_000_000_000),
        "h" | "hour" | "hours" => Some(3_600_000_000_000),
        _ => None,
    };
    match parse_quantity(&with_decimal_point(text)?, unit_ns) {
        Some(ns) => Ok(Time(ns.min(Time::MAX.0 as u128) as i64)),
        None => Err(format!("'{text}' is no time; write a number and a unit, such as 1.5ms or 2s")),
    }
}

pub(crate) fn parse_bytes(text: &str) -> Result<u64, String> {
    let unit_bytes = |unit: &str| match unit.to_ascii_lowercase().as_str() {
        "b" => Some(1),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        "t" | "tib" => Some(1 << 40),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        "tb" => Some(1_000_000_000_000),
        _ => None,
    };
    parse_quantity(&with_decimal_point(text)?, unit_bytes)
        .and_then(|bytes| u64::try_from(bytes).ok())
        .ok_or_else(|| format!("'{text}' is no size; write a number and a unit, such as 512MiB"))
}

/// Whether a character acts on a terminal, or on the direction of the text around it.
pub(crate) fn is_control(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Text from a trace with its control characters spelled out, so that it stays text on one line.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_control) {
        return text.into();
    }
    let mut spelled = String::new();
    for c in text.chars() {
        if is_control(c) {
            spelled.extend(c.escape_default());
        } else {
            spelled.push(c);
        }
    }
    spelled.into()
}

/// A measured value with three digits and a prefix: `1.50 G/s`, `230 W`, `4.2e-7`.
pub(crate) fn quantity(value: f64, unit: &str) -> String {
    if unit == "ns" {
        return duration(value.round() as i64);
    }
    if unit == "B" && value >= 0.0 {
        return bytes(value as u64);
    }
    if unit == "B/s" && value >= 0.0 {
        return bytes(value as u64) + "/s";
    }
    let text = match value.abs() {
        0.0 => "0 ".into(),
        ..0.001 | 1e18.. => format!("{value:.2e} "),
        ..1.0 => format!("{value:.3} "),
        ..999.5 => format!("{} ", three_digits(value)),
        _ => scaled(value, 1000.0, &[" ", " k", " M", " G", " T", " P"]),
    };
    // A prefix joins a symbol, as in "kW", but not a word: "k cycles".
    let has_prefix = !text.ends_with(' ');
    let is_word = unit.split('/').next().is_some_and(|name| name.len() > 2);
    let gap = if has_prefix && is_word { " " } else { "" };
    format!("{text}{gap}{}", printable(unit)).trim_end().into()
}

/// Says how a second run compares with a first, as in `1.64 times as fast`.
pub(crate) fn speed_up(before_ns: i64, after_ns: i64) -> String {
    if before_ns.min(after_ns) <= 0 {
        return "not comparable".into();
    }
    let factor = before_ns as f64 / after_ns as f64;
    let times =
        |factor: f64| if factor < 10.0 { format!("{factor:.2}") } else { format!("{factor:.0}") };
    match factor {
        1.005.. => format!("{} times as fast", times(factor)),
        ..0.995 => format!("{} times as long", times(1.0 / factor)),
        _ => "equally fast".into(),
    }
}

/// Joins texts, and writes three or more equal ones in a row once, with their number.
pub(crate) fn condensed(texts: &[String], separator: &str) -> String {
    let run = |same: &[String]| match same.len() {
        ..3 => same.join(separator),
        count => format!("{} ({count} times)", same[0]),
    };
    texts.chunk_by(|a, b| a == b).map(run).collect::<Vec<_>>().join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_runs_of_one_text_are_written_once() {
        let texts = ["a", "a", "b", "b", "b", "a"].map(String::from);
        assert_eq!(condensed(&texts, ", "), "a, a, b (3 times), a");
    }

    #[test]
    fn numbers_have_units_and_three_digits() {
        let shown = [0, 999, 4_210_000, 999_960, -15_300, 633_819_437_463, 9_000_000_000_000i64];
        let expected = ["0 ns", "999 ns", "4.21 ms", "1.00 ms", "-15.3 µs", "634 s", "2.50 h"];
        assert_eq!(shown.map(duration), expected);
        assert_eq!([12, 8192, 3 << 29].map(bytes), ["12 B", "8.00 KiB", "1.50 GiB"]);
        assert_eq!([7, 16_384, 98_918_528].map(count), ["7", "16,384", "98.9 M"]);
        assert_eq!(counted(2, "process"), "2 processes");
    }

    #[test]
    fn instants_show_the_digits_that_the_zoom_resolves() {
        assert_eq!(instant(Time(12_347_201_555), 1_000), "12.347 201 s");
        assert_eq!(instant(Time(12_347_201_555), 1), "12.347 201 555 s");
        assert_eq!(instant(Time(1_500_000), 500_000), "1.5 ms");
        assert_eq!(instant(Time(40), 10), "40 ns");
    }

    #[test]
    fn typed_times_are_exact() {
        for (text, ns) in [
            ("1.5ms", 1_500_000),
            ("300µs", 300_000),
            ("300 us", 300_000),
            ("1,5 ms", 1_500_000),
            ("0,125 s", 125_000_000),
            ("1.5 MS", 1_500_000),
            ("0.1 sec", 100_000_000),
            ("0", 0),
            (".5s", 500_000_000),
            ("86400.000 000 001 s", 86_400_000_000_001),
        ] {
            assert_eq!(parse_time(text), Ok(Time(ns)), "{text}");
        }
        for bad in ["", "5", "ms", "1.2.3s", "-1s", "1e3s", "1,500ms", "1,2,3s", "1,234.5ms"] {
            assert!(parse_time(bad).is_err(), "{bad}");
        }
        assert_eq!(parse_bytes("1.5GiB"), Ok(3 << 29));
        assert_eq!(parse_bytes("1,5 GiB"), Ok(3 << 29));
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\x1b[31m\n"), "a\\u{1b}[31m\\n");
    }
}
