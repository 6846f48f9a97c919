//! The index is a cache: reused while it is right, and replaced when it is not.

use crate::archive::Archive;
use crate::runner::{Home, files, finish};
use crate::traces::sample;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

/// Indexes a trace, and returns the index's folder.
fn index(home: &Home, flags: &str, trace: &Path) -> PathBuf {
    let ran = home.run(&format!("index {flags}"), trace).assert_success();
    let (_, folder) = ran.out.trim_end().split_once(": ").unwrap();
    folder.into()
}

/// Returns the name of the folder of each trace that `ranklane cache` lists.
fn cached_traces(home: &Home) -> Vec<String> {
    let listing = finish(&mut home.command("cache --format json", None));
    let rows: Vec<serde_json::Value> = serde_json::from_str(&listing.out).unwrap();
    let folder_name = |row: &serde_json::Value| {
        let anchor = Path::new(row["trace"].as_str().unwrap());
        anchor.parent().unwrap().file_name().unwrap().display().to_string()
    };
    rows.iter().map(folder_name).collect()
}

#[test]
fn an_index_is_reused_until_a_rerun_changes_the_files() {
    let home = Home::new();
    let record = |end| {
        let mut archive = Archive::with_ranks(1, &["a"]);
        archive.events(0).enter(0, 0).leave(end, 0);
        archive.write(&home.path("run"))
    };
    let trace = record(5);
    let first = index(&home, "", &trace);
    assert_eq!(index(&home, "", &home.path("run")), first);
    record(6);
    assert_eq!(home.profile("", &trace), "a 1 6 6");
    assert!(!first.exists());
    assert_eq!(cached_traces(&home), ["run"]);
}

#[test]
fn any_damage_to_an_index_is_noticed_and_mended() {
    let home = Home::new();
    let trace = sample();
    let right = home.profile("--from 1ms --threads 1", &trace);
    let damages: [fn(&mut Vec<u8>); 4] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| {
            for byte in bytes.iter_mut().skip(60).step_by(40) {
                *byte ^= 1;
            }
        },
        // In the manifest, this is the version.
        |bytes| bytes[15] ^= 1,
    ];
    for damage in damages {
        for name in ["manifest", "0.segment"] {
            let folder = index(&home, "--threads 1", &trace);
            let mut bytes = fs::read(folder.join(name)).unwrap();
            damage(&mut bytes);
            fs::write(folder.join(name), bytes).unwrap();
            assert_eq!(home.profile("--from 1ms --threads 1", &trace), right);
            assert!(!folder.exists(), "{name}");
        }
    }
}

/// An old index read as a new one gives nonsense that no checksum notices.
#[test]
fn what_is_stored_changes_only_with_the_version() {
    let home = Home::new();
    let folder = index(&home, "--threads 1", &sample());
    let version =
        String::from_utf8_lossy(&fs::read(folder.join("manifest")).unwrap()[..17]).into_owned();
    let stored = crc32fast::hash(&fs::read(folder.join("0.segment")).unwrap());
    assert_eq!(
        (version.as_str(), stored),
        ("ranklane index 14", 0x4bf7_b79f),
        "raise the number in MAGIC, then update both"
    );
}

#[test]
fn several_processes_can_index_one_trace_at_once() {
    let home = Home::new();
    let mut archive = Archive::with_ranks(1, &["a"]);
    for call in 0..100_000 {
        archive.events(0).enter(10 * call, 0).leave(10 * call + 5, 0);
    }
    let trace = archive.write(&home.path("run"));
    let mut processes = Vec::new();
    for _ in 0..6 {
        let mut command = home.command("report profile --format csv", Some(&trace));
        processes.push(command.stdout(Stdio::piped()).spawn().unwrap());
    }
    for process in processes {
        let csv = process.wait_with_output().unwrap().stdout;
        assert!(csv.ends_with(b"a,100000,500000,500000,500000,500000,500000,0\n"));
    }
    assert_eq!(home.profile("", &trace), "a 100000 500000 500000");
}

#[test]
fn the_least_recently_used_index_makes_room_and_clear_removes_only_indexes() {
    let home = Home::new();
    let a = home.copy_of_sample("a");
    let b = home.copy_of_sample("b");
    let c = home.copy_of_sample("c");
    let index_files = files(&index(&home, "", &a));
    let index_bytes: u64 = index_files.iter().map(|file| file.metadata().unwrap().len()).sum();
    let too_small_for_three = format!("--cache-limit {}B", index_bytes * 29 / 10);
    for trace in [&b, &a, &c] {
        index(&home, &too_small_for_three, trace);
    }
    assert_eq!(cached_traces(&home), ["c", "a"]);

    fs::create_dir(home.path("cache/mine")).unwrap();
    fs::write(home.path("cache/mine/notes"), "").unwrap();
    assert_eq!(finish(&mut home.command("cache clear", None)).status, 0);
    assert_eq!(files(&home.path("cache")), [home.path("cache/mine/notes")]);
}

/// The uses lie closer together than listing an index takes. A file server's clock can be ahead.
#[test]
fn indexes_are_listed_by_their_last_use_however_close_and_by_whatever_clock() {
    let home = Home::new();
    let names = ["a", "b", "c", "d", "e", "f"];
    let labels = names.map(|name| index(&home, "", &home.copy_of_sample(name)).join("trace"));
    let now = SystemTime::now();
    let hour = Duration::from_secs(3600);
    for latest in [now - hour, now + hour] {
        for (earlier_us, label) in (0..).zip(&labels) {
            let used = latest - Duration::from_micros(earlier_us);
            fs::File::options().write(true).open(label).unwrap().set_modified(used).unwrap();
        }
        assert_eq!(cached_traces(&home), names);
    }
}

#[test]
fn an_unusable_cache_folder_is_named_and_another_offered() {
    let home = Home::new();
    fs::write(home.path("cache"), "a file in the way").unwrap();
    let ran = home.run("info", &sample());
    ran.assert_failure(1, &["cannot be written to", "--cache-dir "]);
}

/// A limit on file size fails a write just as a full disk does.
#[test]
#[cfg(unix)]
fn a_write_that_fails_leaves_no_index_behind() {
    let home = Home::new();
    let ran = home.run_in_shell(r#"trap '' XFSZ; ulimit -f 4; exec "$@""#, "index", &sample());
    ran.assert_failure(1, &["cannot be written to", "cache clear"]);
    assert_eq!(files(&home.path("cache")), [] as [PathBuf; 0]);
}

/// Waits until an index has been begun whose folder `is_expected`, and returns that.
#[cfg(unix)]
fn wait_for_index(home: &Home, is_expected: impl Fn(&Path) -> bool) -> PathBuf {
    let begun = crate::support::wait::try_wait_for(|| {
        let entries = fs::read_dir(home.path("cache")).ok()?;
        let mut folders = entries.map(|entry| entry.unwrap().path());
        folders.find(|folder| folder.join("0.segment").exists() && is_expected(folder))
    });
    begun.expect("no index is begun")
}

#[cfg(unix)]
#[test]
fn a_kill_or_a_change_during_indexing_never_gives_a_wrong_answer() {
    let home = Home::new();
    let mut archive = Archive::with_ranks(2, &["a"]);
    archive.events(0).enter(0, 0).leave(10, 0);
    let trace = archive.write(&home.path("t"));
    // The second lane's definitions are a pipe, at which the import waits.
    let pipe = home.path("t/traces/1.def");
    crate::traces::replace_by_pipe(&pipe);
    let start = || home.command("info", Some(&trace)).stdout(Stdio::piped()).spawn().unwrap();

    let mut killed = start();
    let abandoned = wait_for_index(&home, |_| true);
    killed.kill().unwrap();
    killed.wait().unwrap();

    let second = start();
    wait_for_index(&home, |folder| folder != abandoned);
    fs::write(home.path("t/traces.marker"), "").unwrap();
    // Opening and closing the pipe lets the import go on.
    drop(fs::File::options().write(true).open(&pipe).unwrap());
    fs::remove_file(&pipe).unwrap();
    let info = String::from_utf8(second.wait_with_output().unwrap().stdout).unwrap();
    assert!(info.contains("changed while they were read"), "{info}");

    archive.events(0).enter(20, 0).leave(25, 0);
    assert_eq!(home.profile("", &archive.write(&home.path("t"))), "a 2 15 15");
}

#[cfg(unix)]
#[test]
fn an_interrupted_import_leaves_nothing() {
    use crate::support::process::{ChildGuard, run_tool};
    let home = Home::new();
    let mut archive = Archive::with_ranks(2, &["a"]);
    archive.events(0).enter(0, 0).leave(10, 0);
    let trace = archive.write(&home.path("t"));
    crate::traces::replace_by_pipe(&home.path("t/traces/1.def"));
    let mut import = ChildGuard::spawn(&mut home.command("index", Some(&trace)));
    wait_for_index(&home, |_| true);
    run_tool(
        std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", import.0.id())]),
    );
    assert!(!import.0.wait().unwrap().success());
    assert_eq!(files(&home.path("cache")), [] as [PathBuf; 0]);
}

#[test]
fn the_index_of_another_release_is_left_to_the_size_limit() {
    let home = Home::new();
    let trace = sample();
    let ours = index(&home, "", &trace);
    let name = ours.file_name().unwrap().to_str().unwrap();
    let (_version, rest) = name.split_once('-').unwrap();
    let theirs = ours.with_file_name(format!("00000000-{rest}"));
    fs::rename(&ours, &theirs).unwrap();
    fs::write(theirs.join("manifest"), "ranklane index 1, release 0.0.1\n").unwrap();

    index(&home, "", &trace);
    assert!(theirs.join("manifest").exists());
    index(&home, "--cache-limit 1B", &home.copy_of_sample("another"));
    assert!(!theirs.exists());
}

/// The index has more segments than the process may open files.
#[test]
#[cfg(unix)]
fn too_many_open_files_is_not_taken_for_damage() {
    let home = Home::new();
    let trace = sample();
    let folder = index(&home, "--threads 32 --memory 4GiB", &trace);
    let ran = home.run_in_shell(r#"ulimit -n 24; exec "$@""#, "info --threads 1", &trace);
    ran.assert_failure(1, &["open files"]);
    assert_eq!(index(&home, "", &trace), folder);
}
