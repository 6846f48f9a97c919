//! Reads the source of a region.

use super::executor::Executor;
use crate::engine::query::{Execute, SourceQuery};
use crate::model::{Result, SourcePlace, SourceText};

impl Execute<SourceQuery> for Executor<'_> {
    fn execute(&self, query: SourceQuery) -> Result<Option<SourceText>> {
        let place = SourcePlace::parse(&self.index().definitions.region(query.region).source);
        let trace = &self.trace.indexed.location.shown_path;
        Ok(place.and_then(|place| place.find(&query.folders, Some(trace))))
    }
}
