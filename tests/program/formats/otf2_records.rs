//! What OTF2 allows, including shapes that have broken other tools.

use crate::archive::Field::{Byte, Fixed, Number, Text};
use crate::archive::ids::{definition, event, group_type, local_definition, value_type};
use crate::archive::{Archive, ByteOrder, Message, UNDEFINED, WORLD};
use crate::runner::Home;
use serde_json::json;

/// Makes an archive in which rank 0 sends 20 messages to rank 2, both under local ids.
fn archive_with_mappings(order: ByteOrder) -> Archive {
    const MAPS_REGIONS: u8 = 3;
    const MAPS_COMMS: u8 = 6;
    const DENSE: u8 = 0;
    const SPARSE: u8 = 1;
    const LOCAL_WORLD: u64 = 7;
    let one_entry = Number(1);
    let deviation = Fixed(0);
    let mut archive = Archive::with_locations(order, &[256, 0, 128], &["a", "b"]);

    // Rank 0's region 0 is `b`, and its clock is from 1000 to 2000 ticks behind.
    let regions = [Byte(MAPS_REGIONS), one_entry, Byte(DENSE), Number(1)];
    archive
        .local(0)
        .record(local_definition::MAPPING_TABLE, &regions)
        .record(local_definition::CLOCK_OFFSET, &[Fixed(0), Number(1000), deviation])
        .record(local_definition::CLOCK_OFFSET, &[Fixed(1000), Number(2000), deviation]);
    let comms = [Byte(MAPS_COMMS), one_entry, Byte(SPARSE), Number(LOCAL_WORLD), Number(WORLD)];
    archive.local(2).record(local_definition::MAPPING_TABLE, &comms);

    let attributes = [one_entry, Number(0), Byte(value_type::DOUBLE), Fixed(0)];
    for round in 0..20 {
        let send_start = round * 50;
        archive
            .events(0)
            .enter(send_start, 0)
            .record(event::ATTRIBUTE_LIST, &attributes)
            .send(&Message { peer: 2, comm: WORLD, tag: 5, bytes: 300 })
            .leave(send_start + 10, 0);
        let receive_start = 1000 + round * 100;
        archive
            .events(2)
            .enter(receive_start, 0)
            .at(receive_start + 5)
            .receive(&Message { peer: 0, comm: LOCAL_WORLD, tag: 5, bytes: 300 })
            .leave(receive_start + 7, 0);
    }
    archive
}

#[test]
fn mappings_clock_offsets_and_attributes_apply_in_either_byte_order() {
    for order in [ByteOrder::Little, ByteOrder::Big] {
        let home = Home::new();
        let trace = archive_with_mappings(order).write(&home.path("t"));
        assert_eq!(home.profile("", &trace), "a 20 140 140, b 20 400 400");
        assert_eq!(
            home.rows("messages", &trace),
            [json!({"from": 0, "to": 2, "count": 20, "bytes": 6000, "time_ns": 100,
                    "bandwidth": 6e10, "inferred": 0})]
        );
        let info = home.json("info", &trace);
        assert_eq!(
            info["messages"],
            json!({"sent": 20, "matched": 20, "inferred": 0, "backwards": 0})
        );
        assert_eq!(info["events"], 120);
        assert_eq!(info["duration_ns"], 1920);
        assert_eq!(home.diagnostics(&trace), "wrong_event_count 2");
    }
}

#[test]
fn unknown_records_are_skipped_and_counted_and_longer_ones_are_read() {
    const FUTURE_DEFINITION: u8 = 200;
    const FUTURE_EVENT: u8 = 201;
    let home = Home::new();
    let mut archive = Archive::with_ranks(2, &["a"]);
    archive.global.record(FUTURE_DEFINITION, &[Text("a later definition")]);
    // The bytes of its extra field would read as leaves.
    let mut future_send = Message { peer: 1, comm: WORLD, tag: 0, bytes: 8 }.fields();
    future_send.push(Fixed(0x0d0d_0d0d));
    for start in (0..100).step_by(10) {
        archive
            .events(0)
            .enter(start, 0)
            .record(FUTURE_EVENT, &[Text(&"x".repeat(300))])
            .record(event::MPI_SEND, &future_send)
            .leave(start + 5, 0);
    }
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.json("info", &trace)["events"], 40);
    assert_eq!(home.profile("", &trace), "a 10 50 50");
    assert_eq!(
        home.diagnostics(&trace),
        "unknown_record 11, missing_receives 10, wrong_event_count 1"
    );
}

#[test]
fn calling_contexts_become_nested_calls() {
    let home = Home::new();
    let mut archive = Archive::with_ranks(1, &["main", "a", "b"]);
    // Contexts 0 to 2 are main, a and b, each inside the one before. Context 3 is its own parent.
    for (context, parent) in [(0, UNDEFINED), (1, 0), (2, 1), (3, 3)] {
        let region = Number(context % 3);
        let fields = [Number(context), region, Number(UNDEFINED), Number(parent)];
        archive.global.record(definition::CALLING_CONTEXT, &fields);
    }
    let sample =
        |context, unwind_distance| [Number(context), Number(unwind_distance), Number(UNDEFINED)];
    let events = archive.events(0);
    events.at(0).record(event::CALLING_CONTEXT_SAMPLE, &sample(2, 4));
    events.at(10).record(event::CALLING_CONTEXT_SAMPLE, &sample(2, 2));
    events.at(20).record(event::CALLING_CONTEXT_SAMPLE, &sample(3, 1));
    events.at(30).record(event::CALLING_CONTEXT_LEAVE, &[Number(1)]);
    events.at(50).record(event::CALLING_CONTEXT_SAMPLE, &sample(0, 1));
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.profile("", &trace), "a 1 30 0, b 2 30 30, main 1 50 20");
    assert_eq!(home.diagnostics(&trace), "wrong_event_count 1, undefined_reference 1");
}

#[test]
fn events_may_start_days_after_the_offset_and_crowd_into_one_instant() {
    const START: u64 = 9 * 86_400 * 1_000_000_000;
    let home = Home::new();
    let mut archive = Archive::with_ranks(1, &["main", "a"]);
    let events = archive.events(0).enter(START, 0);
    for _ in 0..100_000 {
        events.enter(START + 40, 1).leave(START + 40, 1);
    }
    events.leave(START + 100, 0);
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.json("info", &trace)["duration_ns"], 100);
    assert_eq!(home.profile("", &trace), "a 100000 0 0, main 1 100 100");
    assert_eq!(home.profile("--from 41ns", &trace), "main 1 59 59");
    home.run("render -o t.png", &trace).assert_success();
    home.run("report iterations", &trace).assert_success();
}

#[test]
fn each_collective_on_the_self_communicator_is_its_own_and_waits_for_nobody() {
    const SELF_GROUP: u64 = 2;
    const BARRIER: u8 = 0;
    let self_comm = Number(1);
    let none = Number(UNDEFINED);
    let no_bytes = Number(0);
    let home = Home::new();
    let mut archive = Archive::with_ranks(2, &["MPI_Barrier"]);
    archive.define_group(SELF_GROUP, group_type::MPI_COMM_SELF, &[]);
    archive.global.record(definition::COMM, &[self_comm, Number(0), Number(SELF_GROUP), none]);
    for (rank, start) in [(0, 0), (1, 50)] {
        let events = archive.events(rank);
        events.enter(start, 0).record(event::MPI_COLLECTIVE_BEGIN, &[]);
        let end = [Byte(BARRIER), self_comm, none, no_bytes, no_bytes];
        events.at(100).record(event::MPI_COLLECTIVE_END, &end).leave(100, 0);
    }
    let trace = archive.write(&home.path("t"));
    assert_eq!(home.columns("collectives", &trace, "op instances"), "barrier 2");
    assert_eq!(home.columns("waits", &trace, "rank"), "");
    assert_eq!(home.diagnostics(&trace), "wrong_event_count 2");
}

#[test]
#[cfg(unix)]
fn the_open_file_limit_is_no_limit_on_ranks() {
    let home = Home::new();
    let mut archive = Archive::with_ranks(1500, &["a"]);
    for rank in 0..1500 {
        archive.events(rank).enter(0, 0).leave(2, 0);
    }
    let trace = archive.write(&home.path("t"));
    let script = r#"ulimit -n 32 && exec "$@""#;
    let ran = home.run_in_shell(script, "report profile --format csv --threads 4", &trace);
    assert_eq!(ran.errors, "");
    assert_eq!(ran.out.lines().last(), Some("a,1500,3000,3000,2,2,2,0"));
}
