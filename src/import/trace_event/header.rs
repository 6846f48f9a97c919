//! What a file says about itself, in the members of its outer object and in metadata events.

use super::json::{Event, MAX_NS, Raw};
use super::tracks::Thread;
use rustc_hash::FxHashMap;
use serde_json::Value as Json;

/// A larger rank or world size is taken for none.
pub(super) const MAX_RANKS: u64 = 1 << 20;
/// A longer member, such as the source files that viztracer adds, is not listed.
const MAX_LISTED_BYTES: usize = 16 << 10;
const MAX_LISTED_MEMBERS: usize = 256;

#[derive(Default)]
pub(super) struct Header {
    /// It is added to every time.
    pub base_ns: i64,
    pub is_distributed: bool,
    pub rank: Option<u32>,
    pub world_size: Option<u32>,
    pub host: Option<String>,
    pub process_names: FxHashMap<String, String>,
    pub thread_names: FxHashMap<Thread, String>,
    /// The keys and the JSON texts of the members.
    pub members: Vec<(String, String)>,
}

impl Header {
    pub fn add_member(&mut self, key: &str, value: Raw) {
        match key {
            "baseTimeNanoseconds" => {
                self.base_ns = value.number().filter(|ns| (0..MAX_NS).contains(ns)).unwrap_or(0);
            }
            "beginningOfTime" => self.base_ns = value.microseconds_as_ns().unwrap_or(0),
            "host_name" => self.host = value.parse(),
            "distributedInfo" => {
                let info: Json = value.parse().unwrap_or_default();
                let number = |key| info[key].as_u64().filter(|&number| number <= MAX_RANKS);
                self.is_distributed = true;
                self.rank = number("rank").map(|rank| rank as u32);
                self.world_size = number("world_size").map(|size| size as u32);
            }
            _ => {}
        }
        if value.0.len() <= MAX_LISTED_BYTES && self.members.len() < MAX_LISTED_MEMBERS {
            self.members.push((key.into(), value.0.into()));
        }
    }

    pub fn add_metadata(&mut self, event: &Event) {
        let names_process = match event.name.unquoted() {
            "process_name" => true,
            "thread_name" => false,
            _ => return,
        };
        let name = event.arguments.name.text().trim().to_owned();
        let thread = Thread::of(event);
        if name.is_empty() {
            return;
        }
        if names_process {
            self.process_names.insert(thread.pid, name);
        } else {
            self.thread_names.insert(thread, name);
        }
    }
}
