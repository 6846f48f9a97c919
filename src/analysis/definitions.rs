//! What does the trace define?

use super::{Job, Pattern, Place, Row, Rows, Unit, row};
use crate::model::{Definition, Result};

pub(super) fn list(job: &Job, rows: &mut Rows) -> Result<()> {
    rows.columns(&[
        ("kind", "Kind", Unit::Text),
        ("id", "Id", Unit::Id),
        ("name", "Name", Unit::Text),
        ("fields", "Fields", Unit::Fields),
    ]);
    let filter = &job.scope.filter;
    let words: Vec<Pattern> = filter.text.split_whitespace().map(Pattern::new).collect();
    job.extras.source(job.cancel)?.list_definitions(
        &mut |Definition { kind, key, name, fields }| {
            job.cancel.check()?;
            if filter.definition.is_some() && filter.definition != key {
                return Ok(());
            }
            let id = key.as_ref().map(|key| key.id);
            let row = Row {
                fields,
                ..row![key.map_or(Place::Nowhere, Place::Definition); kind, id, &name]
            };
            let has = |word: &Pattern| {
                word.matches(kind) || word.matches(&name) || word.matches(&row.fields_text())
            };
            if words.iter().all(has) { rows.push(row) } else { Ok(()) }
        },
    )
}
