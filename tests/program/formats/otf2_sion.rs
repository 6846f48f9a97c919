//! OTF2 archives in SION containers.

use crate::archive::ids::substrate;
use crate::runner::{Home, assert_contains, project};
use crate::traces::sample;
use std::fs;
use std::path::{Path, PathBuf};

const SUBSTRATE_OFFSET: usize = 28;
const CHUNK_BYTES: usize = 4096;
/// With this, the second record's header lies across two chunks.
const RECORD_BYTES: usize = CHUNK_BYTES - 16 - 5;

/// Packs the sample's eight locations: two into each task, and two tasks into each container.
fn pack_sample(home: &Home) -> PathBuf {
    let folder = home.copy_of_sample("run");
    let mut anchor = fs::read(folder.join("heat.otf2")).unwrap();
    anchor[SUBSTRATE_OFFSET] = substrate::SION;
    fs::write(folder.join("heat.otf2"), anchor).unwrap();
    fs::remove_dir_all(folder.join("heat")).unwrap();
    fs::create_dir(folder.join("heat")).unwrap();
    for extension in ["evt", "def"] {
        for number in 0..2 {
            let streams = [0, 2].map(|task| stream(4 * number + task, extension));
            fs::write(folder.join(format!("heat/{number}.{extension}")), container(&streams))
                .unwrap();
        }
    }
    folder
}

/// The records of two locations take turns.
fn stream(first: u64, extension: &str) -> Vec<u8> {
    let mut records = Vec::new();
    for location in [first, first + 1] {
        let bytes = fs::read(sample().join(format!("heat/{location}.{extension}"))).unwrap();
        for (turn, part) in bytes.chunks(RECORD_BYTES).enumerate() {
            let header = [location, part.len() as u64].map(u64::to_le_bytes).concat();
            records.push((turn, [&header, part].concat()));
        }
    }
    records.sort_by_key(|(turn, _)| *turn);
    records.into_iter().flat_map(|(_, record)| record).collect()
}

fn container(streams: &[Vec<u8>; 2]) -> Vec<u8> {
    let chunk_counts = streams.each_ref().map(|stream| stream.len().div_ceil(CHUNK_BYTES));
    let block_count = chunk_counts[0].max(chunk_counts[1]);
    let long = |number: usize| (number as u64).to_le_bytes();
    let mut bytes = b"sion\0\0\0\0".to_vec();
    bytes.extend([1007, 6, 5, CHUNK_BYTES as u32, 2, 2, 0].into_iter().flat_map(u32::to_le_bytes));
    bytes.extend(long(51 << 32));
    bytes.resize(1076, 0);
    bytes.extend([0, 1, CHUNK_BYTES, CHUNK_BYTES].into_iter().flat_map(long));
    bytes.extend((block_count as u32).to_le_bytes());
    bytes.extend(long(CHUNK_BYTES * (1 + 2 * block_count)));
    bytes.resize(CHUNK_BYTES, 0);
    let mut trailer = chunk_counts.map(long).concat();
    for block in 0..block_count {
        for stream in streams {
            let chunk = stream.chunks(CHUNK_BYTES).nth(block).unwrap_or_default();
            bytes.extend(chunk);
            bytes.resize(bytes.len() + CHUNK_BYTES - chunk.len(), 0);
            trailer.extend(long(chunk.len()));
        }
    }
    [bytes, trailer].concat()
}

fn change(file: &Path, edit: impl Fn(&mut Vec<u8>)) {
    let mut bytes = fs::read(file).unwrap();
    edit(&mut bytes);
    fs::write(file, bytes).unwrap();
}

#[track_caller]
fn assert_same_reports(home: &Home, packed: &Path, plain: &Path) {
    for report in ["calls", "messages --by message", "collectives", "waits", "events"] {
        assert!(home.rows(report, packed) == home.rows(report, plain), "{report} of {packed:?}");
    }
    assert_eq!(home.diagnostics(packed), home.diagnostics(plain));
}

#[test]
fn containers_give_what_the_plain_files_do() {
    let home = Home::new();
    assert_same_reports(&home, &pack_sample(&home), &sample());
}

#[test]
fn a_container_without_its_trailer_gives_what_is_there() {
    let home = Home::new();
    let folder = pack_sample(&home);
    change(&folder.join("heat/1.evt"), |bytes| bytes.truncate(bytes.len() - 8));
    assert_eq!(home.diagnostics(&folder), "cut_off_file 1");
    assert_eq!(home.profile("", &folder), home.profile("", &sample()));

    change(&folder.join("heat/1.evt"), |bytes| bytes.truncate(bytes.len() / 2));
    assert_contains(&home.diagnostics(&folder), "cut_off_file");
    assert_eq!(home.profile("--ranks 0-3", &folder), home.profile("--ranks 0-3", &sample()));
    assert_contains(&home.profile("--ranks 4", &folder), "sweep_interior");
}

#[test]
fn a_damaged_header_is_named() {
    let home = Home::new();
    let folder = pack_sample(&home);
    change(&folder.join("heat/0.evt"), |bytes| bytes[16] = 4);
    assert_contains(&home.diagnostics(&folder), "missing_event_file 4, damaged_data 1");
    change(&folder.join("heat/1.evt"), |bytes| bytes.truncate(100));
    home.run("info", &folder).assert_failure(1, &["0.evt is no SION container", "it has format 4"]);
}

#[test]
#[ignore = "needs the corpus"]
fn archives_of_sionlib_give_the_reports_of_their_plain_twins() {
    let home = Home::new();
    let corpus = project("../shared/corpus/sion");
    for (name, twin) in
        [("one", "one"), ("multi", "multi"), ("multi-badmap", "multi"), ("scorep", "scorep")]
    {
        let [packed, plain] = [format!("{name}.tar.xz"), format!("{twin}-plain")];
        assert_same_reports(&home, &corpus.join(packed), &corpus.join(plain));
    }
    home.run("info", &corpus.join("killed.tar.xz"))
        .assert_failure(1, &["killed before it finished"]);
}
