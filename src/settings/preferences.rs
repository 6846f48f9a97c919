//! What the user has chosen, kept in `settings.json`.

use super::bad_values::{BadValue, remove_bad_values};
use super::stored::{Stored, UnknownKeys};
use crate::model::{Error, expand_home};
use crate::store::Cache;
use crate::view::ChosenColors;
use directories::ProjectDirs;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;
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
    pub color_blind: bool,
    pub colors: ChosenColors,
    /// The traces opened last, the latest first.
    pub recent: Vec<PathBuf>,
    pub cache_dir: Option<PathBuf>,
    pub cache_limit_bytes: u64,
    /// By host: the shell code that starts ranklane there.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub remote_commands: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub window: Option<WindowShape>,
    /// The scale of text and controls. It multiplies the screen's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scale: Option<f32>,
    /// Where source files are looked for if they are not at their recorded paths.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub source_folders: Vec<PathBuf>,
    /// The command that opens a source file, with `{file}` and `{line}` in it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub editor: String,
    /// The names of the counters that are levels, whatever a trace declares them as.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub level_counters: Vec<String>,
    #[serde(flatten)]
    unknown: UnknownKeys,
    #[serde(skip)]
    faults: Option<Box<Faults>>,
}

/// The values in the file that cannot be used.
#[derive(Clone, Debug, PartialEq)]
struct Faults {
    file: PathBuf,
    bad_values: Vec<BadValue>,
    /// The settings as they were read, without those values.
    as_read: Value,
}

/// The window's size, in the system's points.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct WindowShape {
    pub width: f32,
    pub height: f32,
    pub is_maximized: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            version: VERSION,
            theme: ThemeChoice::default(),
            color_blind: false,
            colors: ChosenColors::new(),
            recent: Vec::new(),
            cache_dir: None,
            cache_limit_bytes: Cache::DEFAULT_LIMIT,
            remote_commands: BTreeMap::new(),
            window: None,
            scale: None,
            source_folders: Vec::new(),
            editor: String::new(),
            level_counters: Vec::new(),
            unknown: UnknownKeys::new(),
            faults: None,
        }
    }
}

fn project_dirs() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "ranklane")
}

impl Stored for Settings {
    const NAME: &str = "The settings in";
    const VERSION: u32 = VERSION;
    const ADVICE: &str =
        "The defaults are used and nothing is saved until you mend or remove the file.";

    fn from_json(mut json: Value, file: &Path) -> serde_json::Result<Settings> {
        let bad_values = remove_bad_values::<Settings>(&mut json);
        let mut settings: Settings = serde_json::from_value(json)?;
        if !bad_values.is_empty() {
            let as_read = serde_json::to_value(&settings)?;
            settings.faults = Some(Box::new(Faults { file: file.into(), bad_values, as_read }));
        }
        Ok(settings)
    }

    /// A bad value stays in the file for the user to mend, until that setting is changed.
    fn to_json(&self) -> serde_json::Result<Value> {
        let mut json = serde_json::to_value(self)?;
        let Some(faults) = &self.faults else { return Ok(json) };
        for BadValue { key, value, .. } in &faults.bad_values {
            if json.get(key) == faults.as_read.get(key) {
                json[key] = value.clone();
            }
        }
        Ok(json)
    }
}

impl Settings {
    /// Says which values in the file were left out.
    pub fn problem(&self) -> Option<Error> {
        let Faults { file, bad_values, .. } = self.faults.as_deref()?;
        let describe = |bad: &BadValue| format!("\"{}\" is not used ({})", bad.key, bad.cause);
        let list: Vec<String> = bad_values.iter().map(describe).collect();
        Some(Error::unusable(
            format!("In {}, {}.", file.display(), list.join("; ")),
            "Correct it there. The other settings apply.",
        ))
    }

    /// `None` where the user has no home folder.
    pub fn file() -> Option<PathBuf> {
        let chosen = std::env::var_os("RANKLANE_CONFIG_DIR").filter(|dir| !dir.is_empty());
        let folder = chosen
            .map(|dir| expand_home(dir.as_ref()))
            .or_else(|| Some(project_dirs()?.config_dir().into()));
        Some(folder?.join("settings.json"))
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
        let chosen = self.cache_dir.as_deref().filter(|folder| !folder.as_os_str().is_empty());
        Cache {
            folder: chosen
                .map(expand_home)
                .or_else(usual)
                .unwrap_or_else(Settings::spare_cache_dir),
            limit_bytes: self.cache_limit_bytes,
        }
    }

    /// A place to offer when the usual one fails.
    pub fn spare_cache_dir() -> PathBuf {
        let user = std::env::var("USER").or_else(|_| std::env::var("USERNAME"));
        std::env::temp_dir().join(format!("ranklane-{}", user.as_deref().unwrap_or("cache")))
    }
}
