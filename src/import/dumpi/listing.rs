//! The definitions that were worked out from the calls, under the names that OTF2 has for them.

use super::Archive;
use crate::import::DefinitionSink;
use crate::import::listing::members;
use crate::model::{CommId, Definition, DefinitionKey, Fields, Rank, Result, Value};

pub(super) fn visit(archive: &Archive, each: DefinitionSink) -> Result<()> {
    let definitions = &archive.definitions;
    let mut list = |kind: &'static str, id: usize, name: &str, fields: Fields| {
        each(Definition {
            kind,
            key: Some(DefinitionKey { space: kind.into(), id: id as u64 }),
            name: name.into(),
            fields,
        })
    };
    let field = |name: &str, value: Value| (name.to_owned(), value);
    for (id, node) in definitions.nodes.iter().enumerate() {
        list("SystemTreeNode", id, &node.name, Vec::new())?;
    }
    for (rank, (process, file)) in definitions.processes.iter().zip(&archive.files).enumerate() {
        let node = definitions.nodes.partition_point(|node| node.lanes.end <= process.lanes.start);
        let host = Value::link(&definitions.nodes[node].name, "SystemTreeNode", node as u64);
        let fields = vec![
            field("system_tree_parent", host),
            field("file", file.as_ref().map(|file| file.name()).into()),
        ];
        list("LocationGroup", rank, &process.name, fields)?;
    }
    for (id, lane) in definitions.lanes.iter().enumerate() {
        let Rank(rank) = lane.rank;
        let process =
            Value::link(definitions.process_name(lane.rank), "LocationGroup", rank.into());
        list("Location", id, &lane.name, vec![field("location_group", process)])?;
    }
    for (id, comm) in definitions.comms.iter().enumerate().skip(1) {
        list(
            if comm.is_window { "RmaWin" } else { "Comm" },
            id,
            &comm.name,
            members(definitions, CommId(id as u32)),
        )?;
    }
    for (id, (&comm, sizes)) in archive.topologies.iter().enumerate() {
        let name = &definitions.comm(comm).name;
        let sizes = Value::List(sizes.iter().map(|&size| size.into()).collect());
        let fields = vec![
            field("communicator", Value::link(name, "Comm", comm.0.into())),
            field("sizes", sizes),
        ];
        list("CartTopology", id, name, fields)?;
    }
    for (id, region) in definitions.regions.iter().enumerate().skip(1) {
        list("Region", id, &region.name, vec![field("group", region.group.name().into())])?;
    }
    for (id, counter) in definitions.counters.iter().enumerate() {
        list("MetricMember", id, &counter.name, Vec::new())?;
    }
    definitions
        .files
        .iter()
        .enumerate()
        .skip(1)
        .try_for_each(|(id, name)| list("IoRegularFile", id, name, Vec::new()))
}
