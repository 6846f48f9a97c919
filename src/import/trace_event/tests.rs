//! The scanner must find the same events however the text arrives.

use super::json::{Event, Raw};
use super::scanner::{Fault, Handler, scan};
use crate::model::Result;

struct Recorder<'a> {
    text: &'a [u8],
    piece_bytes: usize,
    found: Vec<String>,
}

impl Handler for Recorder<'_> {
    fn read(&mut self, bytes: &mut Vec<u8>) -> Result<()> {
        let count = self.piece_bytes.min(self.text.len());
        bytes.extend_from_slice(self.text.split_off(..count).unwrap());
        Ok(())
    }

    fn event(&mut self, event: &Event, _: &str, offset: u64) -> Result<()> {
        self.found.push(format!("{} at {offset}", event.name.text()));
        Ok(())
    }

    fn member(&mut self, key: &str, value: Raw) {
        self.found.push(format!("{key} {}", value.0));
    }

    fn fault(&mut self, _: Fault, offset: u64) {
        self.found.push(format!("fault at {offset}"));
    }
}

#[test]
fn the_events_do_not_depend_on_where_a_read_ends() {
    let parts: [&[u8]; 7] = [
        br#"{"version": 12.5e+3, "traceEvents": ["#,
        "{\"ph\": \"X\", \"name\": \"größe\", \"ts\": -0.110, \"args\": {\"a\": [true, 1E-2]}},"
            .as_bytes(),
        br#"{"ph": "X", "name": "a"b", "args": {"c": 1}},"#,
        br#"{"ph": "X", "name": "\udc80\\ud83d\ud83d-\ud83d\ud83d\ude00"},"#,
        b"{\"ph\": \"X\", \"name\": \"c\xff\xe2\"}],",
        br#""INFO": ["a"b"],"#,
        br#""baseTimeNanoseconds": 1700}"#,
    ];
    let offset = |part: usize| parts[..part].concat().len();
    let expected = [
        "version 12.5e+3".into(),
        format!("größe at {}", offset(1)),
        format!("fault at {}", offset(2)),
        format!("\u{fffd}\\ud83d\u{fffd}-\u{fffd}\u{1f600} at {}", offset(3)),
        format!("c?? at {}", offset(4)),
        format!("fault at {}", offset(5)),
        "baseTimeNanoseconds 1700".into(),
    ];
    let text = parts.concat();
    for piece_bytes in 1..=text.len() {
        let mut recorder = Recorder { text: &text, piece_bytes, found: Vec::new() };
        scan(&mut recorder).unwrap();
        assert_eq!(recorder.found, expected, "in pieces of {piece_bytes}");
    }
}
