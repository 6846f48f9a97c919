//! Which files of a folder make one run.

use super::sections::MAGIC;
use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// A `.meta` file has a few short lines.
const META_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub(in crate::import) struct Run {
    pub meta: Option<PathBuf>,
    /// By rank.
    pub ranks: BTreeMap<u32, PathBuf>,
    /// The number of ranks, as the `.meta` file has it.
    pub size: Option<u32>,
}

impl Run {
    /// The `.meta` file if there is one, and then the others by rank.
    pub fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.meta.iter().chain(self.ranks.values())
    }
}

fn head(file: &Path, bytes: u64) -> Vec<u8> {
    let mut head = Vec::new();
    // A file that cannot be read is reported when its rank is.
    File::open(file).and_then(|file| file.take(bytes).read_to_end(&mut head)).ok();
    head
}

fn stem_of<'a>(file: &'a Path, extension: &str) -> Option<&'a str> {
    let stem = file.file_stem()?.to_str()?;
    (file.extension()?.eq_ignore_ascii_case(extension) && !stem.starts_with("._")).then_some(stem)
}

fn prefix_and_rank(file: &Path) -> Option<(&str, u32)> {
    let (prefix, digits) = stem_of(file, "bin")?.rsplit_once('-')?;
    let is_number = digits.len() >= 4 && digits.bytes().all(|byte| byte.is_ascii_digit());
    Some((prefix, digits.parse().ok().filter(|_| is_number)?))
}

/// The runs among the files of one folder. A `.meta` file whose ranks are all gone is one too.
pub(in crate::import) fn runs(files: &[PathBuf]) -> Vec<Run> {
    let mut by_prefix: BTreeMap<&str, Run> = BTreeMap::new();
    for (file, (prefix, rank)) in
        files.iter().filter_map(|file| Some((file, prefix_and_rank(file)?)))
    {
        by_prefix.entry(prefix).or_default().ranks.insert(rank, file.clone());
    }
    let metas = files.iter().filter_map(|file| Some((file, stem_of(file, "meta")?)));
    let mut metas: Vec<_> = metas.collect();
    // One that is named like its ranks has the first claim on them.
    metas.sort_by_key(|(_, stem)| !by_prefix.contains_key(stem));
    let mut orphans = Vec::new();
    for (file, stem) in metas {
        let text = String::from_utf8_lossy(&head(file, META_BYTES)).into_owned();
        let pairs = || {
            text.trim_start_matches('\u{feff}')
                .split(['\r', '\n'])
                .filter_map(|line| line.split_once('='))
        };
        let value =
            |key: &str| pairs().find(|(name, _)| *name == key).map(|(_, value)| value.trim());
        let (size, written) = (value("numprocs").and_then(|n| n.parse().ok()), value("fileprefix"));
        let only = by_prefix.keys().next().copied().filter(|_| by_prefix.len() == 1);
        let choices = [Some(stem), written.and_then(|path| path.rsplit('/').next()), only];
        let is_free = |prefix: &&str| by_prefix.get(prefix).is_some_and(|run| run.meta.is_none());
        // One that is empty or damaged is still known by its name.
        let is_ours = size.is_some() || written.is_some() || by_prefix.contains_key(stem);
        match choices
            .into_iter()
            .flatten()
            .find(is_free)
            .and_then(|prefix| by_prefix.get_mut(prefix))
        {
            _ if !is_ours => {}
            Some(run) => (run.meta, run.size) = (Some(file.clone()), size),
            None => orphans.push(Run { meta: Some(file.clone()), size, ..Run::default() }),
        }
    }
    // Other programs number their files too.
    let is_ours = |run: &Run| {
        let mut heads =
            run.ranks.values().map(|file| head(file, 8)).filter(|head| !head.is_empty()).peekable();
        run.meta.is_some() || heads.peek().is_none() || heads.take(8).any(|head| head == MAGIC)
    };
    by_prefix.into_values().filter(is_ours).chain(orphans).collect()
}
