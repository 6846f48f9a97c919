//! Lists the definitions that were worked out from the calls, under OTF2's names for their kinds.

use crate::import::DefinitionSink;
use crate::import::dumpi::trace::{DumpiTrace, RankFile};
use crate::import::listing::members;
use crate::model::{CommId, Definition, DefinitionKey, Definitions, Fields, Result, Value};

pub(in crate::import::dumpi) fn list_definitions(
    trace: &DumpiTrace,
    sink: DefinitionSink,
) -> Result<()> {
    let definitions = &trace.definitions;
    for (id, node) in definitions.nodes.iter().enumerate() {
        sink(definition("SystemTreeNode", id, &node.name, Fields::new()))?;
    }
    list_processes(trace, sink)?;
    list_lanes(definitions, sink)?;
    list_comms(definitions, sink)?;
    list_topologies(trace, sink)?;
    // The first region and the first file are placeholders.
    for (id, region) in definitions.regions.iter().enumerate().skip(1) {
        let fields = vec![("group".into(), region.group.name().into())];
        sink(definition("Region", id, &region.name, fields))?;
    }
    for (id, counter) in definitions.counters.iter().enumerate() {
        sink(definition("MetricMember", id, &counter.name, Fields::new()))?;
    }
    for (id, name) in definitions.files.iter().enumerate().skip(1) {
        sink(definition("IoRegularFile", id, name, Fields::new()))?;
    }
    Ok(())
}

fn list_processes(trace: &DumpiTrace, sink: DefinitionSink) -> Result<()> {
    let Definitions { processes, nodes, .. } = trace.definitions.as_ref();
    for (rank, (process, file)) in processes.iter().zip(&trace.files).enumerate() {
        let node = nodes.partition_point(|node| node.lanes.end <= process.lanes.start);
        let node_link = Value::link(&nodes[node].name, "SystemTreeNode", node as u64);
        let file_name = file.as_ref().map(RankFile::name);
        let fields =
            vec![("system_tree_parent".into(), node_link), ("file".into(), file_name.into())];
        sink(definition("LocationGroup", rank, &process.name, fields))?;
    }
    Ok(())
}

fn list_lanes(definitions: &Definitions, sink: DefinitionSink) -> Result<()> {
    for (id, lane) in definitions.lanes.iter().enumerate() {
        let process_name = definitions.process_name(lane.rank);
        let process_link = Value::link(process_name, "LocationGroup", lane.rank.0.into());
        let fields = vec![("location_group".into(), process_link)];
        sink(definition("Location", id, &lane.name, fields))?;
    }
    Ok(())
}

fn list_comms(definitions: &Definitions, sink: DefinitionSink) -> Result<()> {
    // The first communicator is `CommId::UNDEFINED`.
    for (id, comm) in definitions.comms.iter().enumerate().skip(1) {
        let kind = if comm.is_window { "RmaWin" } else { "Comm" };
        let fields = members(definitions, CommId(id as u32));
        sink(definition(kind, id, &comm.name, fields))?;
    }
    Ok(())
}

fn list_topologies(trace: &DumpiTrace, sink: DefinitionSink) -> Result<()> {
    for (id, (&comm, sizes)) in trace.topologies.iter().enumerate() {
        let name = &trace.definitions.comm(comm).name;
        let comm_link = Value::link(name, "Comm", comm.0.into());
        let sizes = Value::List(sizes.iter().map(|&size| size.into()).collect());
        let fields = vec![("communicator".into(), comm_link), ("sizes".into(), sizes)];
        sink(definition("CartTopology", id, name, fields))?;
    }
    Ok(())
}

fn definition(kind: &'static str, id: usize, name: &str, fields: Fields) -> Definition {
    let key = DefinitionKey { space: kind.into(), id: id as u64 };
    Definition { kind, key: Some(key), name: name.into(), fields }
}
