//! Puts lanes and regions into words.

use crate::model::units::{counted, duration, exact};
use crate::model::{
    Activity, Call, Definitions, LaneId, LaneKind, NumberSet, Region, RegionId, RegionRole,
};

/// Below this share, no region stands for the rest.
pub(super) const SPREAD_SHARE: f64 = 0.2;

/// A longer list of ranks is given as their number.
const MAX_RANK_LIST_CHARACTERS: usize = 24;
/// A longer name loses its return type and its parameters.
const MAX_FULL_NAME_CHARACTERS: usize = 40;

const ANONYMOUS: &str = "(anonymous namespace)::";

/// Some lanes, as the subject of a sentence.
pub(super) struct Who {
    pub ranks: NumberSet,
    /// The position in their processes, if that is the same for all and there are other threads.
    pub thread: Option<u32>,
    /// Such as "Rank 2" or "Thread 1 of ranks 0-3".
    name: String,
    is_plural: bool,
}

impl Who {
    /// `lanes` must not be empty. With `whole_ranks`, it speaks of their ranks and of no thread.
    pub fn new(definitions: &Definitions, lanes: &[LaneId], whole_ranks: bool) -> Who {
        let process_of = |lane: LaneId| &definitions.processes[definitions.lane(lane).rank.index()];
        let position_of = |lane: &LaneId| lane.0 - process_of(*lane).lanes.start;
        let ranks = distinct(lanes.iter().map(|&lane| definitions.lane(lane).rank.0));
        let positions = distinct(lanes.iter().map(position_of));
        let all_threads = process_of(lanes[0]).lanes.iter();
        let thread_count =
            all_threads.filter(|&lane| definitions.lane(lane).kind == LaneKind::Thread).count();
        let names_threads = !whole_ranks && positions.len() < thread_count;

        let process_name = process_of(lanes[0]).name.clone();
        let ranks_name = if ranks.len() == 1 && !definitions.has_ranks() {
            process_name
        } else {
            list("Rank", &ranks)
        };
        let name = if !names_threads {
            ranks_name
        } else if definitions.processes.len() == 1 {
            list("Thread", &positions)
        } else {
            format!("{} of {}", list("Thread", &positions), ranks_name.replace("Rank", "rank"))
        };
        Who {
            thread: (names_threads && positions.len() == 1).then_some(positions[0]),
            is_plural: if names_threads { positions.len() > 1 } else { ranks.len() > 1 },
            ranks: NumberSet::from_numbers(ranks),
            name,
        }
    }

    /// Returns the name and the form of a verb that suits it, as in "Ranks 2-3 have".
    pub fn does(&self, singular: &str, plural: &str) -> String {
        format!("{} {}", self.name, if self.is_plural { plural } else { singular })
    }

    pub fn within_sentence(&self) -> String {
        self.name.replace("Rank", "rank").replace("Thread", "thread")
    }

    pub fn is_plural(&self) -> bool {
        self.is_plural
    }
}

fn distinct(numbers: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut numbers: Vec<u32> = numbers.collect();
    numbers.sort_unstable();
    numbers.dedup();
    numbers
}

/// Returns text such as "Rank 2", "Ranks 0-3,8" or "120 ranks".
fn list(noun: &str, numbers: &[u32]) -> String {
    let text = NumberSet::from_numbers(numbers.iter().copied()).to_string();
    if numbers.len() == 1 {
        format!("{noun} {text}")
    } else if text.len() <= MAX_RANK_LIST_CHARACTERS {
        format!("{noun}s {text}")
    } else {
        counted(numbers.len() as u64, &noun.to_lowercase())
    }
}

/// Returns the name of a region, short enough for a title.
pub(super) fn short_name(definitions: &Definitions, region: RegionId) -> &str {
    if region == RegionId::OUTSIDE || definitions.region(region).is_wrapper {
        return "uninstrumented code";
    }
    let label = definitions.region(region).label();
    match definitions.region(region).role {
        RegionRole::DataLoading => return "the DataLoader",
        RegionRole::Step => return "code of the step that the trace does not name",
        RegionRole::Kernel | RegionRole::CommunicationKernel => return kernel_name(label),
        RegionRole::Operator
        | RegionRole::Backward
        | RegionRole::Annotation
        | RegionRole::GpuCopy => return label,
        _ => {}
    }
    if label.len() <= MAX_FULL_NAME_CHARACTERS || label.starts_with("!$") {
        return label;
    }
    let before_parameters = label.split('(').next().unwrap_or(label);
    let name = before_parameters.rsplit(' ').next().unwrap_or(label);
    // What is left of a template's arguments, or of an operator, would mean nothing.
    if name.is_empty() || name.contains('>') || name.ends_with("operator") { label } else { name }
}

/// Leaves out the return type, the template's arguments and the parameters.
fn kernel_name(label: &str) -> &str {
    let name = label.strip_prefix("void ").unwrap_or(label);
    let searched = name
        .find(ANONYMOUS)
        .filter(|&at| !name[..at].contains(['<', '(']))
        .map_or(0, |at| at + ANONYMOUS.len());
    name[searched..].split(['<', '(']).next().filter(|name| !name.is_empty()).unwrap_or(label)
}

/// Returns the name of a region with its file and line, as in `solve (heat.c:40)`.
pub(super) fn located(definitions: &Definitions, region: RegionId) -> String {
    let name = short_name(definitions, region);
    let source = &definitions.region(region).source;
    let file_and_line = source.rsplit('/').next().unwrap_or_default();
    let is_wrapper = definitions.region(region).is_wrapper;
    if file_and_line.is_empty() || name.contains(file_and_line) || is_wrapper {
        return name.into();
    }
    format!("{name} ({file_and_line})")
}

/// For a library's function, returns the innermost of the program's own functions in `stack`,
/// since that is what the user can change. An outermost one without a source says nothing.
pub(super) fn caller_of(
    definitions: &Definitions,
    region: RegionId,
    stack: &[Call],
) -> Option<String> {
    use RegionRole::*;
    let role = definitions.region(region).role;
    let is_own_code = matches!(
        role.activity(),
        Activity::Outside | Activity::Application | Activity::ThreadedCode
    );
    if is_own_code && !matches!(role, Operator | Backward) {
        return None;
    }
    let is_own = |call: &&Call| {
        matches!(definitions.region(call.region).role, Computation | Annotation | DataLoading)
    };
    let caller = stack.iter().rev().find(is_own)?;
    let Region { role, source, .. } = definitions.region(caller.region);
    let is_vague = caller.depth == 0 && source.is_empty() && *role == Computation;
    (!is_vague).then(|| located(definitions, caller.region))
}

/// Returns text such as "2,000 calls of 15.7 ms on average".
pub(super) fn calls_with_mean(calls: i64, total_ns: f64) -> String {
    if calls <= 1 {
        return format!("one call of {}", duration(total_ns as i128));
    }
    let mean = duration((total_ns / calls as f64) as i64);
    format!("{} calls of {mean} on average", exact(calls as u64))
}
