//! Traces in `.tar.gz` and `.zip` files.

use crate::runner::{Home, assert_contains, files};
use crate::traces::{fixture, sample};
use flate2::Compression;
use flate2::write::GzEncoder;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

struct Entry {
    name: String,
    content: Vec<u8>,
    /// Makes the entry a symbolic link.
    link_target: Option<PathBuf>,
}

impl Entry {
    fn file(name: &str, content: Vec<u8>) -> Entry {
        Entry { name: name.into(), content, link_target: None }
    }

    fn link(name: &str, target: PathBuf) -> Entry {
        Entry { name: name.into(), content: Vec::new(), link_target: Some(target) }
    }
}

/// Returns an entry for each file of a folder, with `prefix` before its name.
fn entries_of(folder: &Path, prefix: &str) -> Vec<Entry> {
    let entry = |file: &PathBuf| {
        let name = file.strip_prefix(folder).unwrap().display();
        Entry::file(&format!("{prefix}{name}"), fs::read(file).unwrap())
    };
    files(folder).iter().map(entry).collect()
}

fn write_tar_gz(path: PathBuf, entries: &[Entry]) -> PathBuf {
    let mut tar =
        tar::Builder::new(GzEncoder::new(File::create(&path).unwrap(), Compression::fast()));
    for Entry { name, content, link_target } in entries {
        let mut header = tar::Header::new_gnu();
        // `set_path` would refuse the bad names that some tests need.
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        if let Some(target) = link_target {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(target).unwrap();
        }
        header.set_size(content.len() as u64);
        header.set_cksum();
        tar.append(&header, &content[..]).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap();
    path
}

fn write_zip(path: PathBuf, entries: &[Entry]) -> PathBuf {
    let mut zip = zip::ZipWriter::new(File::create(&path).unwrap());
    for entry in entries {
        zip.start_file(&entry.name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(&entry.content).unwrap();
    }
    zip.finish().unwrap();
    path
}

/// Packs these entries, and the sample after them.
fn pack_with_sample(home: &Home, mut entries: Vec<Entry>) -> PathBuf {
    entries.extend(entries_of(&sample(), ""));
    write_tar_gz(home.path("run.tgz"), &entries)
}

#[test]
fn a_packed_trace_of_either_format_opens_directly_and_is_unpacked_once() {
    for folder in [sample(), fixture("dumpi/rma-fence")] {
        let home = Home::new();
        let tar_gz = write_tar_gz(home.path("run.tar.gz"), &entries_of(&folder, "/a/b/c/d/"));
        let zip = write_zip(home.path("run.ZIP"), &entries_of(&folder, ""));
        for packed in [tar_gz, zip] {
            assert_eq!(home.profile("", &packed), home.profile("", &folder));
            let cached = files(&home.path("cache"));
            // The events are read from the trace and not from the index.
            assert_eq!(
                home.rows("events --to 1ms", &packed),
                home.rows("events --to 1ms", &folder)
            );
            assert_eq!(files(&home.path("cache")), cached);
            assert_contains(&home.run("info", &packed).out, packed.to_str().unwrap());
        }
    }
}

#[test]
fn a_packed_file_writes_nothing_outside_the_cache() {
    let home = Home::new();
    let outside = home.path("outside");
    fs::create_dir(&outside).unwrap();
    let link_and_absolute_name = vec![
        Entry::link("out", outside.clone()),
        Entry::file("out/x", vec![1]),
        Entry::file(outside.join("y").to_str().unwrap(), vec![1]),
    ];
    let linked = pack_with_sample(&home, link_and_absolute_name);
    assert_eq!(home.json("info", &linked)["processes"], 8);

    let climbing = pack_with_sample(&home, vec![Entry::file("../../../outside/z", vec![1])]);
    home.run("info", &climbing).assert_failure(1, &["has an entry outside itself"]);
    assert!(files(&outside).is_empty());
}

#[test]
fn a_packed_file_is_refused_if_it_is_cut_off_holds_no_trace_or_exceeds_the_cache() {
    let home = Home::new();
    let whole = fs::read(pack_with_sample(&home, Vec::new())).unwrap();
    fs::write(home.path("cut.tgz"), &whole[..whole.len() - 9]).unwrap();
    home.run("info", &home.path("cut.tgz")).assert_failure(1, &["cannot be unpacked"]);

    let no_trace = write_tar_gz(home.path("other.tgz"), &[Entry::file("notes", vec![1])]);
    home.run("info", &no_trace).assert_failure(1, &["other.tgz holds no trace"]);

    let large = pack_with_sample(&home, vec![Entry::file("zeros", vec![0; 8 << 20])]);
    home.run("info --cache-limit 1MiB", &large).assert_failure(1, &["more than the cache's limit"]);
}

/// The files were packed by `tar` with `xz`, `zstd` and `bzip2`.
#[test]
fn a_tar_opens_with_any_compression_and_under_the_same_limit() {
    for extension in ["xz", "zst", "bz2"] {
        let home = Home::new();
        let packed = fixture(&format!("packed/nccl.tar.{extension}"));
        home.run("info --cache-limit 1KiB", &packed).assert_failure(1, &["unpacks to more than"]);
        assert_eq!(home.profile("", &packed), home.profile("", &fixture("trace-event/nccl")));
        let bytes = fs::read(&packed).unwrap();
        fs::write(home.path("cut"), &bytes[..bytes.len() / 2]).unwrap();
        home.run("info", &home.path("cut")).assert_failure(1, &["cannot be unpacked"]);
    }
}
