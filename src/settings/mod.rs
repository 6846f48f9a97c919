//! What the user has chosen, kept in `settings.json`.
//!
//! Keys that this release does not know are kept as they are, and a file that cannot be read is
//! never overwritten.

use crate::model::{Error, Result};
use crate::store::Cache;
use directories::ProjectDirs;
use serde::{Deserialize, Serialize};
use std::io::Write;
use std::path::{Path, PathBuf};

const VERSION: u32 = 1;
const RECENT_TRACES: usize = 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ThemeChoice {
    #[default]
    System,
    Light,
    Dark,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    version: u32,
    pub theme: ThemeChoice,
    /// The latest first.
    pub recent: Vec<PathBuf>,
    pub cache_dir: Option<PathBuf>,
    pub cache_limit_bytes: u64,
    #[serde(flatten)]
    unknown: serde_json::Map<String, serde_json::Value>,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            version: VERSION,
            theme: ThemeChoice::default(),
            recent: Vec::new(),
            cache_dir: None,
            cache_limit_bytes: Cache::DEFAULT_LIMIT,
            unknown: serde_json::Map::new(),
        }
    }
}

fn project_dirs() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "ranklane")
}

impl Settings {
    /// `None` where the user has no home folder.
    pub fn file() -> Option<PathBuf> {
        let chosen = std::env::var_os("RANKLANE_CONFIG_DIR").filter(|dir| !dir.is_empty());
        let folder =
            chosen.map(PathBuf::from).or_else(|| Some(project_dirs()?.config_dir().into()));
        Some(folder?.join("settings.json"))
    }

    pub fn read(file: &Path) -> Result<Settings> {
        let unreadable = |cause: &dyn std::fmt::Display| {
            Error::unusable(
                format!("The settings in {} cannot be read: {cause}.", file.display()),
                "The defaults are used and nothing is saved until you mend or remove the file.",
            )
        };
        let text = match std::fs::read_to_string(file) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => {
                return Ok(Settings::default());
            }
            text => text.map_err(|cause| unreadable(&cause))?,
        };
        let json = text.trim_start_matches('\u{feff}');
        match serde_json::from_str::<Settings>(json).map_err(|cause| unreadable(&cause))? {
            settings if settings.version > VERSION => {
                Err(unreadable(&"a later release wrote them"))
            }
            settings => Ok(settings),
        }
    }

    /// Changes the file as it is now, so that two windows do not undo each other's choices.
    pub fn update(file: &Path, change: impl FnOnce(&mut Settings)) -> Result<()> {
        let mut settings = Settings::read(file)?;
        change(&mut settings);
        let write = || {
            let folder = file.parent().unwrap_or(Path::new("."));
            std::fs::create_dir_all(folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(folder)?;
            writeln!(draft, "{}", serde_json::to_string_pretty(&settings)?)?;
            draft.as_file().sync_all()?;
            draft.persist(file).map(drop).map_err(|failure| failure.error)
        };
        write().map_err(|cause| {
            let cause = format!("The settings cannot be saved to {}: {cause}.", file.display());
            Error::unusable(cause, "Set RANKLANE_CONFIG_DIR to a folder that you can write to.")
        })
    }

    /// JSON cannot hold a path that is not Unicode, so such a trace is not remembered.
    pub fn remember(&mut self, trace: &Path) {
        if trace.to_str().is_some() {
            self.recent.retain(|other| other != trace);
            self.recent.insert(0, trace.to_owned());
            self.recent.truncate(RECENT_TRACES);
        }
    }

    /// The chosen cache, or the system's usual place for one.
    pub fn cache(&self) -> Cache {
        let usual = || Some(project_dirs()?.cache_dir().to_owned());
        Cache {
            folder: self.cache_dir.clone().or_else(usual).unwrap_or_else(Settings::spare_cache_dir),
            limit_bytes: self.cache_limit_bytes,
        }
    }

    /// A place to offer when the usual one fails.
    pub fn spare_cache_dir() -> PathBuf {
        let user = std::env::var("USER").or_else(|_| std::env::var("USERNAME"));
        std::env::temp_dir().join(format!("ranklane-{}", user.as_deref().unwrap_or("cache")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn file_with(text: &str) -> (tempfile::TempDir, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("settings.json");
        std::fs::write(&file, text).unwrap();
        (folder, file)
    }

    #[test]
    fn version_1_opens_whole_and_keeps_keys_it_does_not_know() {
        let stored = include_str!("../../tests/fixtures/settings-v1.json");
        let windows_saved = format!("\u{feff}{}", stored.replace('\n', "\r\n"));
        let (_folder, file) = file_with(&windows_saved.replacen('{', "{\"later\": [1],", 1));
        Settings::update(&file, |settings| settings.remember(Path::new("/b/traces.otf2"))).unwrap();
        let settings = Settings::read(&file).unwrap();
        assert_eq!(settings.theme, ThemeChoice::Dark);
        assert_eq!(settings.recent, ["/b/traces.otf2", "/a/traces.otf2"].map(PathBuf::from));
        assert_eq!(
            settings.cache(),
            Cache { folder: "/scratch/cache".into(), limit_bytes: 1 << 30 }
        );
        assert_eq!(settings.unknown["later"], serde_json::json!([1]));
    }

    #[test]
    fn a_file_that_cannot_be_read_is_left_alone() {
        for text in ["{\"theme\": ", "{\"version\": 2}"] {
            let (_folder, file) = file_with(text);
            assert!(Settings::update(&file, |s| s.theme = ThemeChoice::Light).is_err());
            assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
        }
    }
}
