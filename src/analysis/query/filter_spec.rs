//! A filter as the user types it, and its translation to the ids of a trace.

use super::filter::{Filter, Regions};
use crate::model::{CommId, Definitions, Group, NumberSet, Pattern, Region};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Starts a regular expression that heeds case and is anchored at the start of the name.
const EXACT_PREFIX: &str = "(?-i)^";

/// A filter as it is typed and saved. An empty field includes everything.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct FilterSpec {
    pub ranks: String,
    pub receivers: String,
    pub tags: String,
    /// A pattern for the names of communicators and RMA windows.
    pub communicators: String,
    /// A pattern for the names of regions.
    pub regions: String,
    /// The names of region groups, separated by commas.
    pub groups: String,
}

impl FilterSpec {
    /// Returns the pattern that matches this name and no other.
    pub fn exactly(name: &str) -> String {
        format!("{EXACT_PREFIX}{}$", regex::escape(name))
    }

    /// Returns a pattern as people should read it. One for an exact name becomes that name again.
    pub fn plain(pattern: &str) -> String {
        match pattern.strip_prefix(EXACT_PREFIX).and_then(|rest| rest.strip_suffix('$')) {
            Some(escaped_name) => escaped_name.replace('\\', ""),
            None => pattern.into(),
        }
    }

    /// Returns the regions whose label or recorded name matches a pattern.
    pub fn regions_matching(text: &str, definitions: &Definitions) -> Regions {
        let pattern = Pattern::new(text);
        definitions.regions.iter().map(|region| matches_region(&pattern, region)).collect()
    }

    /// Translates the names to the ids of a trace. The error is a message for the user.
    pub fn resolve(&self, definitions: &Definitions) -> Result<Filter, String> {
        Ok(Filter {
            regions: self.resolve_regions(definitions)?,
            ranks: NumberSet::parse_or_all(&self.ranks)?,
            receivers: NumberSet::parse_or_all(&self.receivers)?,
            tags: NumberSet::parse_or_all(&self.tags)?,
            comms: self.resolve_comms(definitions),
            ..Filter::default()
        })
    }

    fn resolve_regions(&self, definitions: &Definitions) -> Result<Option<Regions>, String> {
        let groups = parse_groups(&self.groups)?;
        if self.regions.is_empty() && groups.is_empty() {
            return Ok(None);
        }
        let pattern = Pattern::new(&self.regions);
        let is_included = |region: &Region| {
            let is_in_groups = groups.is_empty() || groups.contains(&region.group);
            is_in_groups && matches_region(&pattern, region)
        };
        Ok(Some(definitions.regions.iter().map(is_included).collect()))
    }

    fn resolve_comms(&self, definitions: &Definitions) -> Option<Arc<[CommId]>> {
        if self.communicators.is_empty() {
            return None;
        }
        let pattern = Pattern::new(&self.communicators);
        let all = (0..definitions.comms.len() as u32).map(CommId);
        Some(all.filter(|&comm| pattern.matches(&definitions.comm(comm).name)).collect())
    }

    /// Describes the filter, as in `ranks 0-3, tags 7`. It is empty if everything is included.
    pub fn summary(&self) -> String {
        let fields = [
            ("ranks", &self.ranks),
            ("to", &self.receivers),
            ("tags", &self.tags),
            ("on", &self.communicators),
            ("regions", &self.regions),
            ("groups", &self.groups),
        ];
        let mut parts = Vec::new();
        for (label, text) in fields {
            if !text.is_empty() {
                parts.push(format!("{label} {}", FilterSpec::plain(text)));
            }
        }
        parts.join(", ")
    }
}

fn matches_region(pattern: &Pattern, region: &Region) -> bool {
    region.group != Group::Outside
        && (pattern.matches(region.label()) || pattern.matches(&region.name))
}

fn parse_groups(text: &str) -> Result<Vec<Group>, String> {
    let names = text.split(',').map(str::trim).filter(|name| !name.is_empty());
    names.map(parse_group).collect()
}

fn parse_group(name: &str) -> Result<Group, String> {
    if name.eq_ignore_ascii_case(Group::COMMUNICATION) {
        return Ok(Group::Mpi);
    }
    let group = Group::INSIDE.into_iter().find(|group| group.name().eq_ignore_ascii_case(name));
    group.ok_or_else(|| {
        let known = Group::INSIDE.map(Group::name).join(", ");
        format!("'{name}' is no group; there are {known}")
    })
}
