//! The comparison of two runs.

use crate::runner::{Home, assert_contains};
use crate::traces::{Gather, sample};
use serde_json::{Value, json};

const EVEN_RUN: Gather = Gather { messages: 600, swapped_from: 600, work_ns: [1000, 1000] };
const SLOW_RUN: Gather = Gather { messages: 600, swapped_from: 400, work_ns: [1000, 3000] };

#[test]
fn a_diff_tells_more_work_from_more_waiting_and_finds_the_first_other_sender() {
    let home = Home::new();
    let before = EVEN_RUN.write(&home.path("before"));
    let after = SLOW_RUN.write(&home.path("after"));
    let changes = home.diff("--format json", &before, &after).json();
    let change_of = |region: &str, rank: u64| {
        let mut rows = changes.as_array().unwrap().iter();
        rows.find(|row| row["region"] == region && row["rank"] == rank).unwrap()
    };
    let slow_worker = json!({
        "rank": 2,
        "region": "(uninstrumented)",
        "before_ns": 300_000,
        "after_ns": 900_000,
        "change_ns": 600_000,
        "work_change_ns": 600_000,
        "wait_change_ns": 0,
    });
    assert_eq!(change_of("(uninstrumented)", 2), &slow_worker);
    assert!(change_of("MPI_Recv", 0)["wait_change_ns"].as_i64().unwrap() > 590_000);

    let said = home.diff("", &before, &after).out;
    assert_contains(&said, "Rank 2 computes 600 µs more.");
    assert_contains(&said, "receive 400 is from rank 1 before, and from rank 2 after");
    assert_eq!(home.diff("--by order --format json", &before, &before).json(), json!([]));
}

#[test]
fn runs_with_other_ranks_and_formats_compare_by_region() {
    let home = Home::new();
    let small = EVEN_RUN.write(&home.path("small"));
    let largest_change = &home.diff("--format json", &small, &sample()).json()[0];
    let largest_region = &home.rows("profile", &sample())[0];
    assert_eq!(largest_change["rank"], Value::Null);
    assert_eq!(largest_change["region"], largest_region["region"]);
    assert_eq!(largest_change["after_ns"], largest_region["exclusive_ns"]);
}

#[test]
fn a_run_that_is_too_much_slower_has_a_status_of_its_own() {
    let home = Home::new();
    let [before, after] = [100, 108].map(|microseconds| {
        let trace = home.path(&format!("{microseconds}.json"));
        std::fs::write(
            &trace,
            format!(r#"[{{"ph":"X","name":"solve","ts":1,"dur":{microseconds}}}]"#),
        )
        .unwrap();
        trace
    });
    let ran = home.diff("--fail-if-slower 7.5%", &before, &after);
    ran.assert_failure(3, &["8.0% slower"]);
    assert_eq!(ran.out, home.diff("--fail-if-slower 8%", &before, &after).assert_success().out);
    home.diff("--fail-if-slower 0%", &after, &before).assert_success();
    home.diff("--fail-if-slower 0.05", &before, &after).assert_failure(2, &["as in 5%"]);
}
