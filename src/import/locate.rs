//! Finds the trace that a path stands for, or says why there is none.

use super::foreign::explain_foreign_files;
use super::format::Candidate;
use super::formats::FORMATS;
use super::paths::list_folder;
use super::trace_files::TraceFiles;
use crate::model::{Error, Result};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

/// How many levels below the given folder are searched. Tracers nest their output one or two deep.
const SEARCH_DEPTH: usize = 2;
/// The most folders that are searched on one level. It keeps a search in a home folder short.
const MAX_FOLDERS_PER_LEVEL: usize = 500;

/// Finds the trace that `given` is a part of, or the only trace in or below the folder `given`.
pub(crate) fn locate(given: &Path) -> Result<TraceFiles> {
    let metadata = fs::metadata(given).map_err(|cause| match cause.kind() {
        ErrorKind::NotFound => no_trace(format!("{} does not exist.", given.display())),
        _ => Error::unreadable(given, cause),
    })?;
    let real_path = dunce::canonicalize(given).map_err(|cause| Error::unreadable(given, cause))?;
    let main_path = if metadata.is_dir() {
        trace_in_folder(&real_path)?
    } else if let Some(main_path) = trace_beside_link(given) {
        main_path
    } else {
        trace_of_file(&real_path).ok_or_else(|| explain_stray_file(&real_path))?
    };
    Ok(TraceFiles::at(main_path))
}

/// Finds the trace among unpacked files. Archives often keep a long path, so this first descends
/// through every folder that holds nothing but one other folder.
pub(crate) fn locate_within(folder: &Path) -> Result<TraceFiles> {
    let mut folder = folder.to_owned();
    while let [only_entry] = list_folder(&folder).as_slice()
        && only_entry.is_dir()
    {
        folder.clone_from(only_entry);
    }
    locate(&folder)
}

/// Finds the trace of a file without following it, in case it is a symbolic link. Where each file
/// of a trace is a link into a store, its other files are beside the link and not beside its
/// target.
fn trace_beside_link(given: &Path) -> Option<PathBuf> {
    let absolute = std::path::absolute(given).ok()?;
    let real_folder = dunce::canonicalize(absolute.parent()?).ok()?;
    let main_path = trace_of_file(&real_folder.join(given.file_name()?))?;
    let is_complete = FORMATS.iter().any(|format| format.has_companions(&main_path));
    if is_complete { Some(main_path) } else { None }
}

fn trace_of_file(file: &Path) -> Option<PathBuf> {
    let detected = FORMATS.iter().find_map(|format| format.detect(file));
    detected.or_else(|| owner_of(file))
}

fn owner_of(path: &Path) -> Option<PathBuf> {
    FORMATS.iter().find_map(|format| format.owner_of(path))
}

fn explain_stray_file(file: &Path) -> Error {
    if let Some(error) = FORMATS.iter().find_map(|format| format.explain_stray_file(file)) {
        return error;
    }
    if let Some(error) = explain_foreign_files(&[file.to_owned()]) {
        return error;
    }
    let names: Vec<&str> = FORMATS.iter().map(|format| format.name()).collect();
    let names = format!("{} or {}", names[..names.len() - 1].join(", "), names[names.len() - 1]);
    no_trace(format!("{} is not part of an {names} trace.", file.display()))
}

/// Searches a folder breadth first. The first level that has any trace must have exactly one.
fn trace_in_folder(folder: &Path) -> Result<PathBuf> {
    fs::read_dir(folder).map_err(|cause| Error::unreadable(folder, cause))?;
    if let Some(main_path) = owner_of(folder) {
        return Ok(main_path);
    }
    let mut level = vec![folder.to_owned()];
    let mut explanation = None;
    let mut foreign = None;
    let mut last_choices = Vec::new();
    for _ in 0..=SEARCH_DEPTH {
        let listings: Vec<Vec<PathBuf>> = level.iter().map(|folder| list_folder(folder)).collect();
        if let Some(main_path) = only_trace(folder, traces_among(&listings, false))? {
            return Ok(main_path);
        }
        if last_choices.is_empty() {
            last_choices = traces_among(&listings, true);
        }

        let entries = listings.concat();
        if explanation.is_none() {
            explanation = FORMATS.iter().find_map(|format| format.explain_stray_entries(&entries));
        }
        if foreign.is_none() {
            foreign = explain_foreign_files(&entries);
        }
        let subfolders = entries.into_iter().filter(|entry| entry.is_dir());
        level = subfolders.take(MAX_FOLDERS_PER_LEVEL).collect();
    }
    if let Some(main_path) = only_trace(folder, last_choices)? {
        return Ok(main_path);
    }
    // A killed run may have left a profile too, but that it was killed is the better answer.
    let explanation = explanation.or(foreign);
    Err(explanation.unwrap_or_else(|| no_trace(format!("{} holds no trace.", folder.display()))))
}

fn only_trace(folder: &Path, mut traces: Vec<PathBuf>) -> Result<Option<PathBuf>> {
    if traces.len() > 1 {
        return Err(Error::SeveralTraces { folder: folder.to_owned(), traces });
    }
    Ok(traces.pop())
}

/// Returns the main paths of the traces in the listings of several folders.
fn traces_among(listings: &[Vec<PathBuf>], is_last_choice: bool) -> Vec<PathBuf> {
    let mut candidates: Vec<Candidate> = Vec::new();
    for format in FORMATS.iter().filter(|format| format.is_last_choice() == is_last_choice) {
        for entries in listings {
            candidates.extend(format.find_among(entries));
        }
    }
    if candidates.iter().any(|candidate| !candidate.is_stub) {
        candidates.retain(|candidate| !candidate.is_stub);
    }
    candidates.into_iter().map(|candidate| candidate.main_path).collect()
}

/// Returns an error whose advice lists what can be opened.
fn no_trace(cause: String) -> Error {
    let choices: Vec<&str> = FORMATS.iter().map(|format| format.what_to_open()).collect();
    let advice =
        format!("Open {}, or a folder, tar or zip archive that holds one.", choices.join(", "));
    Error::unusable(cause, advice)
}
