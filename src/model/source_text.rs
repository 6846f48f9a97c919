//! Finds and reads the source file that a trace names.
//!
//! That name is untrusted text. Only a regular file of moderate size is opened.

use super::paths::expand_home;
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const MAX_BYTES: u64 = 4 << 20;
/// A relative path is tried in the trace's folder, and in this many folders above it.
const PARENT_FOLDERS: usize = 2;

/// A file and a line, as a trace gives them.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SourcePlace {
    pub file: String,
    /// It counts from 1.
    pub line: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct SourceText {
    /// Where it was found. It is absolute.
    pub path: PathBuf,
    pub text: String,
}

impl SourcePlace {
    /// Reads `FILE:LINE` or `FILE`. Returns `None` for an empty text.
    pub fn parse(text: &str) -> Option<SourcePlace> {
        if let Some((file, line)) = text.rsplit_once(':')
            && let Ok(line) = line.parse()
        {
            return Some(SourcePlace { file: file.into(), line: Some(line) });
        }
        (!text.is_empty()).then(|| SourcePlace { file: text.into(), line: None })
    }

    /// Tracers also put the name of a library here, such as `MPI`.
    pub fn is_file(&self) -> bool {
        self.line.is_some() || self.file.contains('.')
    }

    /// Tries the recorded path, then ever shorter ends of it in the user's `folders`, and then near
    /// the trace.
    pub fn find(&self, folders: &[PathBuf], trace: Option<&Path>) -> Option<SourceText> {
        let recorded = Path::new(&self.file);
        // On Windows, two leading slashes name another machine, and looking there would log in.
        let is_on_network = self.file.bytes().take(2).all(|byte| matches!(byte, b'/' | b'\\'));
        let is_local = trace.is_some() && recorded.is_absolute() && !is_on_network;
        let as_recorded = is_local.then(|| recorded.to_owned());

        let is_name = |part: &&str| !matches!(*part, "" | "." | "..") && !part.contains(':');
        let names: Vec<&str> = self.file.split(['/', '\\']).filter(is_name).collect();
        let near_trace = trace.into_iter().flat_map(Path::ancestors).skip(1);
        let near_trace = near_trace.take(PARENT_FOLDERS + 1).map(Path::to_owned);
        let folders =
            Vec::from_iter(folders.iter().map(|folder| expand_home(folder)).chain(near_trace));
        let ends = (0..names.len()).map(|first| PathBuf::from_iter(&names[first..]));
        let in_folders = ends.flat_map(|end| folders.iter().map(move |folder| folder.join(&end)));
        as_recorded.into_iter().chain(in_folders).find_map(|path| read(&path))
    }
}

fn read(path: &Path) -> Option<SourceText> {
    let path = dunce::canonicalize(path).ok()?;
    // Opening a pipe would block, and so can reading a file of /proc, which has no length.
    let metadata = path.metadata().ok()?;
    if !metadata.is_file() || !(1..=MAX_BYTES).contains(&metadata.len()) {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(&path).ok()?.take(metadata.len()).read_to_end(&mut bytes).ok()?;
    // Some tracers name the program itself here.
    if bytes.contains(&0) || path.to_str().is_none() {
        return None;
    }
    Some(SourceText { path, text: String::from_utf8_lossy(&bytes).into() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::fs;

    fn text_of(source: &str, folder: &Path) -> Option<String> {
        let trace = folder.join("a/b/c/d/traces.otf2");
        Some(SourcePlace::parse(source)?.find(&[folder.to_owned()], Some(&trace))?.text)
    }

    #[test]
    fn the_longest_end_of_a_moved_path_wins() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        fs::create_dir(folder.join("solver")).unwrap();
        fs::write(folder.join("solver/util.c"), "inner").unwrap();
        fs::write(folder.join("util.c"), "outer").unwrap();
        assert_eq!(text_of("/build/x/solver/util.c:3", folder).unwrap(), "inner");
        assert_eq!(text_of("C:\\build\\util.c:3", folder).unwrap(), "outer");
        assert_eq!(text_of("../../util.c", folder).unwrap(), "outer");
        assert_eq!(text_of("/build/other.c:3", folder), None);
    }

    #[test]
    fn only_regular_text_files_of_moderate_size_are_read() {
        let folder = tempfile::tempdir().unwrap();
        let folder = folder.path();
        fs::create_dir(folder.join("folder.c")).unwrap();
        fs::write(folder.join("program"), b"\x7fELF\0").unwrap();
        fs::write(folder.join("huge.c"), "x".repeat(MAX_BYTES as usize + 1)).unwrap();
        for name in ["folder.c", "program", "huge.c", "/dev/zero:1", "/proc/self/environ:1"] {
            assert_eq!(text_of(name, folder), None, "{name}");
        }
    }
}
