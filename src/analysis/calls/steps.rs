//! Joins the steps of a training in the call tree. PyTorch gives each a name of its own.

use super::call_paths::{CallPaths, node_name};
use super::path_figures::PathFigures;
use crate::analysis::query::QueryContext;
use crate::model::{Definitions, Region, RegionId};

const NAME: &str = "ProfilerStep";

fn is_step(region: &Region) -> bool {
    let number = region.name.strip_prefix(NAME).and_then(|rest| rest.strip_prefix('#'));
    number.is_some_and(|number| number.parse::<u64>().is_ok())
}

#[derive(Clone, Copy)]
pub(super) struct Steps<'a> {
    definitions: &'a Definitions,
    /// The step that stands for all. It is `None` if they are not joined.
    first: Option<RegionId>,
}

impl<'a> Steps<'a> {
    /// A filter on regions may name a single step, so it keeps them apart.
    pub fn of(context: &QueryContext<'a>) -> Steps<'a> {
        let definitions = &context.index.definitions;
        let first = definitions.regions.iter().position(is_step).map(|id| RegionId(id as u32));
        Steps { definitions, first: first.filter(|_| context.scope.filter.regions.is_none()) }
    }

    fn rename(self, region: RegionId) -> RegionId {
        self.first.filter(|_| is_step(self.definitions.region(region))).unwrap_or(region)
    }

    pub fn node_name(self, region: RegionId) -> &'a str {
        if self.first == Some(region) { NAME } else { node_name(self.definitions, region) }
    }

    pub fn join(self, paths: CallPaths) -> CallPaths {
        if self.first.is_none() {
            return paths;
        }
        let mut joined = CallPaths::new();
        joined.merge_renamed(&paths, |region| self.rename(region));
        joined
    }

    pub fn join_with_figures(self, tree: PathFigures) -> PathFigures {
        if self.first.is_none() {
            return tree;
        }
        let mut joined = PathFigures::new();
        joined.merge_renamed(&tree, |region| self.rename(region));
        joined
    }
}
