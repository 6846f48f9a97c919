//! Traces behind a real sshd.

#![cfg(target_os = "linux")]

use crate::runner::{Home, PROGRAM, Ran, files, finish, project};
use crate::ssh::Cluster;
use std::path::Path;
use std::time::Duration;

fn start(home: &Home, round_trip_ms: u64) -> Cluster {
    Cluster::start(&home.path("ssh"), Path::new(PROGRAM), Duration::from_millis(round_trip_ms))
}

fn remotely(home: &Home, cluster: &Cluster, arguments: &[&str], trace: &Path) -> Ran {
    let mut command = home.command("", None);
    cluster.connect(command.args(arguments).arg(Cluster::address(trace)), &home.path("far cache"));
    finish(&mut command)
}

#[test]
#[ignore = "needs sshd"]
fn every_report_and_picture_is_the_same_as_here_and_the_index_stays_there() {
    let (here, there) = (Home::new(), Home::new());
    let cluster = start(&there, 0);
    // A shell would make much of this name.
    let odd = there.copy_of_sample("-a run; $(touch bad) 'é'");
    let reports = "profile durations longest call-tree messages matrix in-flight collectives occupancy waits causes critical-path \
        findings iterations efficiency rma rma-epochs rma-stats io counters markers events definitions";
    let commands = reports.split(' ').map(|kind| format!("report {kind} --format json"));
    let pictures = [
        "render --waits --critical-path --search MPI_Wait -o out.svg",
        "render --view graph --lateness -o out.svg",
        "export -o out.dot",
        "export -o out.json",
    ];
    for command in commands.chain(pictures.map(String::from)) {
        let is_for_rma = command.contains("rma") || command.contains("render");
        for trace in [odd.clone()]
            .into_iter()
            .chain(is_for_rma.then(|| project("tests/fixtures/dumpi/rma-fence")))
        {
            let (local, remote) = (
                here.run(&command, &trace),
                remotely(&there, &cluster, &Vec::from_iter(command.split(' ')), &trace),
            );
            assert_eq!(
                (remote.status, &remote.errors, &remote.out),
                (0, &local.errors, &local.out),
                "{command}"
            );
            if let Some((_, file)) = command.split_once("-o ") {
                // Which messages come first in a file depends on the threads that made the index.
                let lines = |home: &Home| {
                    std::collections::BTreeSet::from_iter(
                        std::fs::read_to_string(home.path(file)).unwrap().lines().map(String::from),
                    )
                };
                assert!(lines(&here) == lines(&there), "{command}");
            }
        }
    }
    assert!(!there.path("cache").exists() && !files(&there.path("far cache")).is_empty());
}

#[test]
#[ignore = "needs sshd"]
fn what_is_wrong_on_the_other_side_is_named() {
    let home = Home::new();
    let (cluster, sample) = (start(&home, 0), project("assets/sample"));
    let greeting = format!("echo 'ranklane serves {}, protocol 1'", env!("CARGO_PKG_VERSION"));
    for (command, expected) in [
        ("no-such-program".into(), "`no-such-program serve` does not start on cluster"),
        (
            "echo 'ranklane serves 9.9, protocol 7'; :".into(),
            "cluster has ranklane 9.9, protocol 7, and this is",
        ),
        (
            format!("{greeting}; printf '\\377\\377\\377\\377'; yes; :"),
            "has ended: a message is too large",
        ),
        (format!("{greeting}; echo Out of memory >&2; :"), "has ended: Out of memory."),
    ] {
        let ran = remotely(&home, &cluster, &["info", "--remote-command", &command], &sample);
        assert!(ran.status == 1 && ran.errors.contains(expected), "{}", ran.errors);
    }
    assert!(
        remotely(&home, &cluster, &["info"], Path::new("/no/trace"))
            .errors
            .contains("On cluster: /no/trace does not exist.")
    );
    std::fs::write(home.path("ssh/user.pub"), "").unwrap();
    assert!(
        remotely(&home, &cluster, &["info"], &sample).errors.contains("ssh cannot reach cluster")
    );
}

#[test]
fn a_host_that_looks_like_an_option_never_reaches_ssh() {
    let home = Home::new();
    let ran = finish(
        home.command("info --", Some(Path::new("-oProxyCommand=x:/run")))
            .env("PATH", home.path("nothing")),
    );
    assert!(ran.status == 1 && ran.errors.contains("is no name of a host"), "{}", ran.errors);
}

#[cfg(feature = "gui")]
#[test]
#[ignore = "needs sshd, Xvfb and xdotool"]
fn a_dropped_connection_keeps_the_view_and_comes_back_to_it() {
    use crate::window::{Screen, Window};
    let (screen, home) = (Screen::start(), Home::new());
    let cluster = start(&home, 100);
    let mut window = Window::open(Path::new(PROGRAM), &screen, &home.path("window"), |command| {
        cluster.connect(
            command.arg(Cluster::address(&project("assets/sample"))),
            &home.path("far cache"),
        )
    });
    let is_ready = |view: &serde_json::Value| {
        view["loading"] == false && view["exact"] == true && view["failed"] == false
    };
    let ready = window.wait_for(0, is_ready);
    screen.focus("ranklane$");
    screen.run("key ctrl+g sleep 0.3 type 20ms..30ms");
    screen.run("key Return");
    let jumped = window.wait_for(ready, |view| is_ready(view) && view["start_ns"] == 20_000_000);
    assert!(cluster.bytes() < 1 << 20);
    cluster.cut();
    let failed = window.wait_for(jumped, |view| view["failed"] == true);
    let view = &window.frames[failed]["view"];
    assert!(view["shows_calls"] == true && view["start_ns"] == 20_000_000);
    screen.run("key F5");
    window.wait_for(failed, |view| is_ready(view) && view["start_ns"] == 20_000_000);
}
