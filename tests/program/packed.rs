//! Traces as they are passed around.

use crate::runner::{Home, files, project};
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

/// Each entry is a name and either its content or, for a link, its target.
fn tar_gz(
    file: PathBuf,
    entries: impl IntoIterator<Item = (String, Result<Vec<u8>, PathBuf>)>,
) -> PathBuf {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(
        File::create(&file).unwrap(),
        flate2::Compression::fast(),
    ));
    for (name, content) in entries {
        // The builder's own way to name an entry refuses the bad ones.
        let mut header = tar::Header::new_gnu();
        header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
        if let Err(target) = &content {
            header.set_entry_type(tar::EntryType::Symlink);
            header.set_link_name(target).unwrap();
        }
        let content = content.unwrap_or_default();
        header.set_size(content.len() as u64);
        header.set_cksum();
        tar.append(&header, &content[..]).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap();
    file
}

fn entries(folder: &Path, prefix: &str) -> Vec<(String, Result<Vec<u8>, PathBuf>)> {
    let entry = |file: PathBuf| {
        (
            format!("{prefix}{}", file.strip_prefix(folder).unwrap().display()),
            Ok(fs::read(file).unwrap()),
        )
    };
    files(folder).into_iter().map(entry).collect()
}

#[test]
fn a_packed_trace_of_either_format_opens_directly_and_is_unpacked_once() {
    for folder in ["assets/sample", "tests/fixtures/dumpi/rma-fence"].map(project) {
        let home = Home::new();
        let mut zip = zip::ZipWriter::new(File::create(home.path("run.ZIP")).unwrap());
        for (name, content) in entries(&folder, "") {
            zip.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(&content.unwrap()).unwrap();
        }
        zip.finish().unwrap();
        for packed in
            [tar_gz(home.path("run.tar.gz"), entries(&folder, "/a/b/c/d/")), home.path("run.ZIP")]
        {
            assert_eq!(home.profile("", &packed), home.profile("", &folder));
            let before = files(&home.path("cache"));
            assert_eq!(
                home.json("report events --to 1ms", &packed),
                home.json("report events --to 1ms", &folder)
            );
            assert!(
                before == files(&home.path("cache"))
                    && home.run("info", &packed).out.contains(&*packed.to_string_lossy())
            );
        }
    }
}

#[test]
fn a_packed_file_writes_nothing_outside_the_cache_and_no_more_than_its_limit() {
    let (home, sample) = (Home::new(), project("assets/sample"));
    fs::create_dir(home.path("outside")).unwrap();
    let with = |name: &str, more: Vec<_>| {
        tar_gz(home.path(name), more.into_iter().chain(entries(&sample, "")))
    };
    let linked = with(
        "linked.tgz",
        vec![
            ("out".into(), Err(home.path("outside"))),
            ("out/x".into(), Ok(vec![1])),
            (home.path("outside/y").display().to_string(), Ok(vec![1])),
        ],
    );
    assert_eq!(home.json("info", &linked)["processes"], 8);
    let (climbing, whole) = (
        with("climbing.tgz", vec![("../../../outside/z".into(), Ok(vec![1]))]),
        fs::read(&linked).unwrap(),
    );
    fs::write(home.path("cut.tgz"), &whole[..whole.len() - 9]).unwrap();
    for (flags, packed, cause) in [
        ("", climbing, "has an entry outside itself"),
        ("", home.path("cut.tgz"), "cannot be unpacked"),
        (
            "",
            tar_gz(home.path("other.tgz"), [("notes".into(), Ok(vec![1]))]),
            "other.tgz holds no trace",
        ),
        (
            "--cache-limit 1MiB",
            with("bomb.tgz", vec![("zeros".into(), Ok(vec![0; 8 << 20]))]),
            "more than the cache's limit",
        ),
    ] {
        let ran = home.run(&format!("info {flags}"), &packed);
        assert!(ran.status == 1 && ran.errors.contains(cause), "{}", ran.errors);
    }
    assert!(files(&home.path("outside")).is_empty());
}
