//! Which collectives ran, and how often? One counts where its first member enters it.

use super::totals_by::totals_by;
use super::{Place, Row, Scope, Table, Unit, Value};
use crate::model::{Cancel, Collective, Member, Result};
use crate::store::Index;

pub(super) fn table(index: &Index, scope: &Scope, cancel: &Cancel) -> Result<Table> {
    let is_chosen =
        |m: &&Member| scope.ranks.contains(index.definitions.lane(m.end.start.lane).rank);
    let mut operations = totals_by(index, scope.span, cancel, |collective: &Collective| {
        let inside = |m: &Member| (m.end.finish.time - m.end.start.time).max(0) as u64;
        let ns =
            collective.members.iter().filter(is_chosen).map(inside).reduce(u64::saturating_add)?;
        scope.span.contains(collective.times().0).then_some((collective.op, [1, ns]))
    })?;
    operations.sort_by_key(|(op, _)| op.name());
    let rows = operations.into_iter().map(|(op, [instances, ns])| Row {
        values: vec![Value::Text(op.name()), Value::Number(instances), Value::Number(ns)],
        place: Place::Nowhere,
    });
    let columns = [
        ("op", "Operation", Unit::Text),
        ("instances", "Instances", Unit::Count),
        ("time_ns", "Time, all members", Unit::Nanoseconds),
    ];
    Ok(Table::new(&columns, rows))
}
