//! Who sends how much to whom? A message counts where it starts: at its send, on its sender.

use super::totals_by::totals_by;
use super::{Place, Row, Scope, Table, Unit, Value};
use crate::model::{Cancel, Message, Result};
use crate::store::Index;

pub(super) fn table(index: &Index, scope: &Scope, cancel: &Cancel) -> Result<Table> {
    let pairs = totals_by(index, scope.span, cancel, |message: &Message| {
        let counts =
            scope.span.contains(message.send?.start.time) && scope.ranks.contains(message.from);
        counts.then_some(((message.from, message.to), [1, message.bytes]))
    })?;
    let rows = pairs.into_iter().map(|((from, to), [count, bytes])| Row {
        values: [from.0.into(), to.0.into(), count, bytes].map(Value::Number).into(),
        place: Place::Rank(from),
    });
    let columns = [
        ("from", "From", Unit::Id),
        ("to", "To", Unit::Id),
        ("count", "Messages", Unit::Count),
        ("bytes", "Volume", Unit::Bytes),
    ];
    Ok(Table::new(&columns, rows))
}
