//! Finds the operations of NCCL and RCCL. Each is a kernel; the host's calls only launch that.

use super::file::TraceFile;
use super::names::Library;
use super::notes::Note;
use super::operations::{Action, Operation};

/// Returns the operations, and the kernels of which it cannot be told what they do. A kernel that
/// was launched before the recording began is in neither list.
pub(super) fn operations(file: &TraceFile) -> (Vec<Operation>, Vec<&Note>) {
    let notes = &file.contents.notes;
    let is_nccls = |range: &&Note| file.name_of(&range.item).library == Some(Library::Nccl);
    let mut ranges: Vec<&Note> = notes.ranges.iter().filter(is_nccls).collect();
    ranges.sort_by_key(|range| (range.item.track, range.item.start));
    // A file may have been cut down to its kernels.
    let has_launches = file.launches.values().any(Option::is_some);

    let mut operations = Vec::new();
    let mut unknown = Vec::new();
    for kernel in &notes.kernels {
        let launch = kernel.item.value.and_then(|id| file.launches[&id]);
        if launch.is_none() && has_launches {
            continue;
        }
        let range = launch.and_then(|launch| {
            let place = (launch.track, launch.start);
            let before =
                ranges.partition_point(|range| (range.item.track, range.item.start) <= place);
            let range = *ranges[..before].last()?;
            (range.item.track == launch.track && launch.start <= range.item.end).then_some(range)
        });
        let launched = launch.unwrap_or(kernel.item).start;
        match operation(file, kernel, range, launched) {
            Some(operation) => operations.push(operation),
            None => unknown.push(kernel),
        }
    }
    (operations, unknown)
}

fn operation(
    file: &TraceFile,
    kernel: &Note,
    range: Option<&Note>,
    launched: i64,
) -> Option<Operation> {
    let range_name = range.map_or("", |range| &file.name_of(&range.item).text);
    let names = [&*kernel.collective, range_name, &file.name_of(&kernel.item).text];
    let action = names.into_iter().find_map(Action::named)?;
    Some(Operation {
        action,
        group: kernel.group.clone(),
        sequence: kernel.sequence,
        peer: kernel.peer.or_else(|| peer_in_name(range_name, kernel)),
        tag: 0,
        bytes_in: kernel.bytes_in.or(range.and_then(|range| range.bytes_in)),
        bytes_out: kernel.bytes_out,
        launched,
        start: kernel.item.start,
        end: kernel.item.end,
        posting_call: kernel.item.offset,
        completing_call: kernel.item.offset,
    })
}

/// Reads `nccl:send 0->1` or `nccl:recv 1<-0`, whose ranks are those of the group.
fn peer_in_name(name: &str, kernel: &Note) -> Option<u32> {
    let (_, peer) = name.split_once("->").or_else(|| name.split_once("<-"))?;
    let peer: u32 = peer.trim().parse().ok()?;
    if kernel.group.name.is_empty() {
        return Some(peer);
    }
    kernel.group.ranks.get(peer as usize).copied()
}
