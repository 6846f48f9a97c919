//! One-sided communication, in both formats.

use crate::dumpi_writer::Argument::*;
use crate::dumpi_writer::{INT, RankFile, WORLD};
use crate::runner::{Home, project};

/// The figures are foRMA's, but for the least and the most of the gets' bounds. Those it gets
/// wrong, and they are taken from `dumpi2ascii`.
#[test]
fn fence_statistics_equal_those_of_forma() {
    let (home, trace) = (Home::new(), project("tests/fixtures/dumpi/rma-fence"));
    let run = home.columns("rma-stats", &trace, "figure count sum min max");
    for row in [
        "run_time 4 306479785 72857984 79545162",
        "rma_time 72 33654923 1452 10235759",
        "get_time 16 71186 1463 16291",
        "put_time 16 90567 1503 29985",
        "accumulate_time 16 80139 1452 16350",
        "closing_fence_time 24 33413031 45796 10235759",
        "put_bound 16 43218162 62717 10272958",
        "get_bound 16 42971512 80390 10247160",
        "accumulate_bound 16 44881318 108864 10422429",
        "window_size 2 6144 2048 4096",
        "window_bytes 2 7168 1024 6144",
        "window_epochs 2 6 2 4",
        "window_lifetime 8 102783748 11783205 14579129",
    ] {
        assert!(run.split(", ").any(|own| own == row), "{row} in {run}");
    }
    let puts = &home.json("report rma-stats", &trace)[2];
    let rounded =
        ["mean", "median", "deviation"].map(|key| format!("{:.2}", puts[key].as_f64().unwrap()));
    assert_eq!(rounded, ["5660.44", "2033.50", "7814.39"]);
    let by_epoch = home.columns("rma-stats --by epoch", &trace, "window epoch figure sum min max");
    assert!(
        by_epoch.contains("0 0 put_bound 1313497 139250 459550")
            && by_epoch.contains("0 0 closing_fence_time 1099628 182060 363921")
    );
    assert_eq!(
        home.columns("rma-ranks --ranks 3", &trace, "puts gets accumulates fences bytes"),
        "4 4 4 8 1792"
    );
    assert_eq!(
        home.columns("rma-windows", &trace, "window size_bytes epochs ops bytes"),
        "0 4096 4 32 6144, 1 2048 2 16 1024"
    );
}

#[test]
fn locks_and_pscw_make_epochs_too() {
    let (home, trace) = (Home::new(), project("tests/fixtures/dumpi/rma-lock"));
    let epochs = home.columns("rma-epochs", &trace, "kind ops");
    let count = |row: &str| epochs.split(", ").filter(|own| *own == row).count();
    assert_eq!(
        ["exclusive lock 1", "shared lock 1", "access 1", "exposure 0"].map(count),
        [9, 4, 4, 2]
    );
    assert_eq!(home.oddities(&trace), "");
}

/// The header of `write.py` has these figures.
#[test]
fn otf2_records_give_the_same_epochs_and_bounds() {
    let (home, trace) = (Home::new(), project("tests/fixtures/otf2-rma"));
    assert_eq!(
        home.columns("rma", &trace, "op origin target bytes"),
        "put 0 1 100, put 1 0 64, put 2 0 16, put 2 1 32, get 1 2 40, accumulate 0 2 8"
    );
    assert_eq!(
        home.columns(
            "rma-epochs",
            &trace,
            "window epoch sync rank duration_ns bound_sum_ns skew_ns arrival_order"
        ),
        "0 0 fence null 520 800 200 [0,1,2], 0 1 lock 2 700 550 null null, 0 2 pscw 0 600 0 null null, \
         0 3 pscw 1 300 400 null null, 1 0 fence null 210 160 10 [2,0]"
    );
    assert_eq!(home.oddities(&trace), "");
}

#[test]
fn windows_on_parts_of_the_world_null_targets_and_open_ends_are_told_apart() {
    let home = Home::new();
    for rank in 0..4 {
        let mut file = RankFile::create(&home.path("run"), rank as usize);
        let put = |file: &mut RankFile, target| {
            file.call(
                143,
                10,
                &[Int(1), Handle(INT), Int(target), Int(0), Int(1), Handle(INT), Handle(1)],
            );
        };
        file.now = if rank < 2 { 1000 } else { 0 };
        file.call(86, 10, &[Handle(WORLD), Int(rank / 2), Int(0), Handle(4)]);
        file.call(145, 10, &[Int(64), Int(1), Handle(0), Handle(4), Handle(1)]).call(
            146,
            10,
            &[Raw(&[255]), Handle(1)],
        );
        put(&mut file, if rank % 2 == 0 { 1 } else { -2 });
        file.call(146, 100 * (rank as u64 + 1), &[Raw(&[255]), Handle(1)]);
        if rank == 0 {
            put(&mut file, 1);
        }
        file.finish("a");
    }
    let trace = home.path("run");
    assert_eq!(home.columns("rma", &trace, "origin target count"), "0 1 2, 2 3 1");
    assert_eq!(home.columns("rma-epochs", &trace, "window ops bound_max_ns"), "0 1 410, 1 1 210");
    assert_eq!(home.oddities(&trace), "unbounded_transfer 1, null_peer 2");
}
