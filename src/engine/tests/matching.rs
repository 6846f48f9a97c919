//! Matching messages and collectives. Expected pairings follow the MPI standard's ordering rules.
//! Each message has a size of its own, which tells it from the others.

use super::fixture::{
    INTER, REVERSED, Random, SELF, TestTrace, WORLD, lane_of, many_to_one, ranks,
};
use crate::engine::Target;
use crate::model::CommEvent::{
    CollectiveComplete, MatchedProbe, PostCollective, PostProbed, PostReceive, Receive,
    ReceiveProbed, Send, SendComplete,
};
use crate::model::*;

fn on(comm: CommId, peer: u32, tag: u32) -> Envelope {
    Envelope { comm, peer, tag }
}

fn to(peer: u32) -> Envelope {
    on(WORLD, peer, 0)
}

fn send(envelope: Envelope, bytes: u64, request: Option<u64>) -> CommEvent {
    Send { envelope, bytes, request }
}

fn receive(envelope: Envelope, bytes: u64, request: Option<u64>) -> CommEvent {
    Receive { envelope, bytes, request }
}

fn call(op: &str, comm: CommId, root: Root) -> CollectiveCall {
    let op = CollectiveOp::named(op).unwrap();
    CollectiveCall { op, comm, root, bytes_sent: 1, bytes_received: 2 }
}

fn blocking(call: CollectiveCall) -> CommEvent {
    CommEvent::Collective { call, start: Time(0) }
}

/// Each message's size, and the time at which it is received, by size.
fn pairs(trace: &TestTrace) -> Vec<(u64, Option<i64>)> {
    let pair = |message: Message| (message.bytes, message.receive.map(|end| end.finish.time.0));
    let mut pairs: Vec<_> = trace.all().into_iter().map(pair).collect();
    pairs.sort();
    pairs
}

#[test]
fn receives_match_in_the_order_they_were_posted() {
    let waits_in_reverse = [
        PostReceive { request: 1 },
        PostReceive { request: 2 },
        receive(to(0), 3, None),
        receive(to(0), 2, Some(2)),
        receive(to(0), 1, Some(1)),
    ];
    let trace = TestTrace::new(&[
        lane_of(0, 10, (1..=3).map(|bytes| send(to(1), bytes, None))),
        lane_of(1, 100, waits_in_reverse),
    ]);
    assert_eq!(pairs(&trace), [(1, Some(140)), (2, Some(130)), (3, Some(120))]);
    assert_eq!(trace.diagnostics(), []);
}

#[test]
fn tags_and_communicators_keep_messages_apart_and_ranks_are_translated() {
    let sends = [
        send(on(WORLD, 2, 7), 1, None),
        send(on(REVERSED, 0, 7), 2, None),
        send(on(WORLD, 2, 8), 3, None),
        send(on(INTER, 1, 7), 4, None),
        send(on(SELF, 0, 7), 5, None),
        receive(on(SELF, 0, 7), 5, None),
    ];
    let receives = [
        receive(on(INTER, 0, 7), 4, None),
        receive(on(WORLD, 0, 8), 3, None),
        receive(on(REVERSED, 2, 7), 2, None),
        receive(on(WORLD, 0, 7), 1, None),
    ];
    let trace =
        TestTrace::new(&[lane_of(0, 10, sends), lane_of(1, 10, []), lane_of(2, 100, receives)]);
    assert_eq!(
        pairs(&trace),
        [(1, Some(130)), (2, Some(120)), (3, Some(110)), (4, Some(100)), (5, Some(60))]
    );
    assert_eq!(trace.diagnostics(), []);
}

#[test]
fn cancelled_requests_are_no_messages_and_persistent_ones_repeat() {
    let restart = |bytes| [send(to(1), bytes, Some(5)), SendComplete { request: 5 }];
    let sends =
        [[send(to(1), 9, Some(5)), CommEvent::Cancel { request: 5 }], restart(1), restart(2)]
            .concat();
    let repost = |bytes| [PostReceive { request: 5 }, receive(to(0), bytes, Some(5))];
    let receives =
        [[PostReceive { request: 6 }, CommEvent::Cancel { request: 6 }], repost(1), repost(2)]
            .concat();
    let trace = TestTrace::new(&[lane_of(0, 10, sends), lane_of(1, 100, receives)]);
    assert_eq!(pairs(&trace), [(1, Some(130)), (2, Some(150))]);
    assert_eq!(trace.diagnostics(), []);
}

#[test]
fn a_matched_probe_claims_its_message_before_later_receives() {
    let receives = [
        MatchedProbe { envelope: to(0), message: 1 },
        MatchedProbe { envelope: to(0), message: 2 },
        receive(to(0), 3, None),
        PostProbed { message: 2, request: 1 },
        ReceiveProbed { handle: Handle::Request(1), bytes: 2 },
        ReceiveProbed { handle: Handle::Message(1), bytes: 1 },
    ];
    // Processes with several lanes are matched by other code, so try an idle second thread too.
    for threads in [1, 2] {
        let lanes = [
            lane_of(0, 10, (1..=3).map(|bytes| send(to(1), bytes, None))),
            lane_of(1, 100, receives),
            lane_of(1, 0, []),
        ];
        let trace = TestTrace::new(&lanes[..1 + threads]);
        assert_eq!(pairs(&trace), [(1, Some(150)), (2, Some(140)), (3, Some(120))]);
        assert_eq!(trace.diagnostics(), []);
    }
}

#[test]
fn threads_of_a_rank_share_its_order_and_its_requests() {
    let trace = TestTrace::new(&[
        lane_of(0, 20, [send(to(1), 2, None), SendComplete { request: 4 }]),
        lane_of(0, 10, [send(to(1), 1, Some(4))]),
        lane_of(1, 100, [PostReceive { request: 1 }, receive(to(0), 2, None)]),
        lane_of(1, 200, [receive(to(0), 1, Some(1))]),
    ]);
    assert_eq!(pairs(&trace), [(1, Some(200)), (2, Some(110))]);
    let first = trace.all::<Message>().into_iter().find(|message| message.bytes == 1).unwrap();
    assert_eq!(first.positions().map(|position| position.lane.0), [1, 0, 2, 3]);
    for position in first.positions() {
        assert_eq!(trace.call_details(Target::CallAround(position)).unwrap().messages, [first]);
    }
}

#[test]
fn what_cannot_be_matched_is_kept_and_counted() {
    let sends = [
        send(to(1), 1, None),
        send(to(1), 2, None),
        send(to(Envelope::NULL), 7, None),
        send(to(9), 8, None),
        SendComplete { request: 3 },
    ];
    let receives =
        [receive(to(0), 99, None), receive(on(WORLD, 0, 5), 3, None), PostReceive { request: 1 }];
    let trace = TestTrace::new(&[lane_of(0, 500, sends), lane_of(1, 100, receives)]);
    assert_eq!(pairs(&trace), [(1, Some(100)), (2, None), (3, Some(110))]);
    let codes = [
        "unknown_peer",
        "missing_receives",
        "missing_sends",
        "backwards_messages",
        "unfinished_receive",
        "unknown_request",
        "null_peer",
        "size_mismatch",
    ];
    assert_eq!(trace.diagnostics(), codes.map(|code| (code, 1)));
}

#[test]
fn a_request_that_stays_open_for_long_still_gets_its_message() {
    const LATER: u64 = 80_000;
    let mut sends = Vec::new();
    let mut receives = vec![PostReceive { request: 1 }];
    for bytes in 1..=LATER {
        sends.push(send(to(1), bytes, None));
        receives.push(receive(to(0), bytes, None));
    }
    sends.push(send(on(WORLD, 1, 9), 0, None));
    receives.push(receive(on(WORLD, 0, 9), 0, Some(1)));
    let trace = TestTrace::new(&[lane_of(0, 10, sends), lane_of(1, 100, receives)]);
    assert_eq!(pairs(&trace)[..2], [(0, Some(110 + 10 * LATER as i64)), (1, Some(110))]);
    assert_eq!(trace.diagnostics(), []);
}

#[test]
fn any_number_of_requests_may_be_open_at_once() {
    const OPEN: u64 = 70_000;
    // The sends are freed, and so never complete. The receives complete last to first.
    let sends = (1..=OPEN).map(|bytes| send(to(1), bytes, Some(bytes)));
    let posts = (1..=OPEN).map(|request| PostReceive { request });
    let waits = (1..=OPEN).rev().map(|request| receive(to(0), request, Some(request)));
    let trace = TestTrace::new(&[lane_of(0, 10, sends), lane_of(1, 100, posts.chain(waits))]);
    let received = |bytes| 100 + 10 * (2 * OPEN - bytes) as i64;
    let expected = Vec::from_iter((1..=OPEN).map(|bytes| (bytes, Some(received(bytes)))));
    assert!(pairs(&trace) == expected);
    assert_eq!(trace.diagnostics(), []);
}

#[test]
fn a_collective_that_stays_open_for_long_keeps_its_place() {
    const LATER: usize = 70_000;
    let broadcast = call("bcast", WORLD, Root::Peer(1));
    let post = PostCollective { request: 1 };
    let complete = CollectiveComplete { call: broadcast, request: 1 };
    let barriers = vec![blocking(call("barrier", WORLD, Root::None)); LATER];
    let trace = TestTrace::new(&[
        lane_of(0, 10, [&[post], &barriers[..], &[complete]].concat()),
        lane_of(1, 10, [&[post, complete], &barriers[..]].concat()),
    ]);
    let first = trace.all::<Collective>().into_iter().find(|found| found.sequence == 0).unwrap();
    assert_eq!((first.op, first.root, first.members.len()), (broadcast.op, Some(Rank(1)), 2));
    assert_eq!(trace.diagnostics(), []);
}

/// Plays MPI's matching on messages that have all arrived, with receives of every mix of wildcards.
#[test]
fn wildcards_get_the_messages_that_mpi_gives_them() {
    const MESSAGES: u64 = 40;
    const SENDERS: u32 = 3;
    for seed in 0..30 {
        let mut random = Random(seed);
        let names_every_source = seed % 3 == 0;
        let mut lanes = ranks(SENDERS + 1);
        let mut arrived = Vec::new();
        for bytes in 1..=MESSAGES {
            let sender = 1 + random.below(SENDERS.into()) as u32;
            let tag = random.below(3) as u32;
            lanes[sender as usize]
                .communicate(10 * bytes as i64, send(on(WORLD, 0, tag), bytes, None));
            arrived.push((on(WORLD, sender, tag), bytes));
        }
        let mut expected = Vec::new();
        for time in (1000..).step_by(10).take(MESSAGES as usize) {
            let (mut asked, _) = random.pick(&arrived);
            if random.below(2) == 0 {
                asked.tag = Envelope::ANY;
            }
            if random.below(2) == 0 && !names_every_source {
                asked.peer = Envelope::ANY;
            }
            let fits = |(got, _): &(Envelope, u64)| {
                [got.peer, Envelope::ANY].contains(&asked.peer)
                    && [got.tag, Envelope::ANY].contains(&asked.tag)
            };
            let (got, bytes) = arrived.remove(arrived.iter().position(fits).unwrap());
            let wildcard = CommEvent::Wildcard { envelope: asked, request: None };
            lanes[0]
                .communicate(time, if asked == got { receive(got, bytes, None) } else { wildcard });
            expected.push((bytes, Some(time)));
        }
        expected.sort();
        let trace = TestTrace::new(&lanes);
        assert_eq!(pairs(&trace), expected, "seed {seed}");
        assert_eq!(trace.diagnostics().is_empty(), names_every_source, "seed {seed}");
    }
}

#[test]
fn collectives_join_by_the_order_in_which_they_were_started() {
    let broadcast = call("bcast", REVERSED, Root::Peer(0));
    let barrier = call("barrier", REVERSED, Root::None);
    let post = PostCollective { request: 1 };
    let complete = CollectiveComplete { call: broadcast, request: 1 };
    let alone = blocking(call("barrier", SELF, Root::None));
    let lanes = [
        lane_of(0, 10, [post, blocking(barrier), complete, alone]),
        lane_of(1, 10, [post, complete, alone, blocking(barrier)]),
        lane_of(1, 0, []),
    ];
    let trace = TestTrace::new(&lanes);
    let mut found: Vec<_> = trace
        .all::<Collective>()
        .iter()
        .map(|found| (found.comm, found.sequence, found.op, found.root, found.members.len()))
        .collect();
    found.sort();
    assert_eq!(
        found,
        [
            (REVERSED, 0, broadcast.op, Some(Rank(1)), 2),
            (REVERSED, 1, barrier.op, None, 2),
            (SELF, 0, barrier.op, None, 1),
            (SELF, 0, barrier.op, None, 1)
        ]
    );
    assert_eq!(trace.diagnostics(), []);
}

#[test]
fn collectives_that_do_not_fit_together_are_reported() {
    let barrier = blocking(call("barrier", WORLD, Root::None));
    let allreduce = blocking(call("allreduce", WORLD, Root::None));
    let trace = TestTrace::new(&[
        lane_of(0, 10, [barrier, allreduce, PostCollective { request: 1 }]),
        lane_of(1, 10, [allreduce]),
    ]);
    assert_eq!(
        trace.diagnostics(),
        [("unfinished_collective", 1), ("incomplete_collective", 1), ("mismatched_collective", 1)]
    );
}

#[test]
fn with_little_memory_matching_spills_and_gives_the_same() {
    const ROUNDS: u64 = 9_000;
    let trace = TestTrace::in_memory_of(&many_to_one(ROUNDS), 200_000);
    let mut expected = Vec::new();
    for round in 0..ROUNDS {
        for sender in 1..4 {
            let bytes = 4 * round + sender;
            expected.push((bytes, Some(990 + 10 * bytes as i64)));
        }
    }
    assert_eq!(pairs(&trace), expected);
    let collectives = trace.all::<Collective>();
    assert_eq!(collectives.len() as u64, ROUNDS);
    assert!(collectives.iter().all(|collective| collective.members.len() == 4));
    assert_eq!(trace.diagnostics(), []);
}
