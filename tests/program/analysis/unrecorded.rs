//! Calls for which the tracer writes no record.

use crate::archive::{Archive, Message, WORLD};
use crate::runner::Home;

#[test]
fn a_bare_mrecv_gets_the_send_that_is_left_over_and_its_probe_waits_for_it() {
    const SEND: u64 = 0;
    const MPROBE: u64 = 1;
    const MRECV: u64 = 2;
    let home = Home::new();
    let mut archive = Archive::with_ranks(2, &["MPI_Send", "MPI_Mprobe", "MPI_Mrecv"]);
    let message = Message { peer: 1, comm: WORLD, tag: 0, bytes: 8 };
    archive.events(0).enter(9_000, SEND).send(&message).leave(9_600, SEND);
    archive.events(1).enter(0, MPROBE).leave(9_200, MPROBE);
    archive.events(1).enter(9_300, MRECV).leave(9_600, MRECV);
    let trace = archive.write(&home.path("run"));

    let messages = home.columns("messages --by message", &trace, "from to time_ns inferred");
    assert_eq!(messages, "0 1 600 1");
    let waits = home.columns("waits", &trace, "pattern rank wait_ns inferred_ns");
    // The send is still open when MPI_Mrecv begins.
    assert_eq!(waits, "wait_in_probe 1 9000 9000, late_receiver 0 300 300");
}
