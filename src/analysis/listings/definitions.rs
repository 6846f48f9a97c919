//! The report `definitions`: the definitions as recorded, read from the trace's own files.

use crate::analysis::query::column_types::Text;
use crate::analysis::query::shared_columns::{FIELDS, ID, KIND};
use crate::analysis::query::{Column, QueryContext, RowTarget, TableWriter, format_fields};
use crate::model::{Definition, Pattern, Result};

pub(crate) const NAME: Column<Text> = Column::new("name", "Name");

pub(in crate::analysis) fn write(context: &QueryContext, table: &mut TableWriter) -> Result<()> {
    table.column(KIND).column(ID.titled("Id")).column(NAME).column(FIELDS);
    let filter = &context.scope.filter;
    let words: Vec<Pattern> = filter.text.split_whitespace().map(Pattern::new).collect();
    let source = context.files.source(context.cancel)?;
    source.list_definitions(&mut |definition| {
        context.cancel.check()?;
        let has_key = filter.definition.is_none() || filter.definition == definition.key;
        if has_key && words.iter().all(|word| mentions(&definition, word)) {
            write_row(definition, table)?;
        }
        Ok(())
    })
}

fn mentions(definition: &Definition, word: &Pattern) -> bool {
    word.matches(definition.kind)
        || word.matches(&definition.name)
        || word.matches(&format_fields(&definition.fields))
}

fn write_row(definition: Definition, table: &mut TableWriter) -> Result<()> {
    let Definition { kind, key, name, fields } = definition;
    let id = key.as_ref().map(|key| key.id);
    let target = key.map_or(RowTarget::Nowhere, RowTarget::Definition);
    table.row(target).with(KIND, kind).with(ID, id).with(NAME, name).with_fields(fields).push()
}
