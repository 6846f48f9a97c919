//! Where did the time go?

use super::{Place, Row, Scope, Table, Unit, Value};
use crate::model::{Cancel, LaneId, RegionId, Result};
use crate::store::{Index, RegionTotal, Tally};
use rayon::prelude::*;

pub(super) fn table(index: &Index, scope: &Scope, cancel: &Cancel) -> Result<Table> {
    let definitions = &index.definitions;
    let all = (0..).map(LaneId).zip(&definitions.lanes);
    let lanes: Vec<LaneId> =
        all.filter(|(_, l)| scope.ranks.contains(l.rank)).map(|(id, _)| id).collect();
    let tally_share = |lanes: &[LaneId]| {
        let mut tally = Tally::new(definitions.regions.len());
        for &lane in lanes {
            cancel.check()?;
            index.lane(lane).tally(scope.span, &mut tally)?;
        }
        Ok(tally.totals().collect::<Vec<_>>())
    };
    let share = lanes.len().div_ceil(4 * rayon::current_num_threads()).max(1);
    let shares: Vec<_> = lanes.par_chunks(share).map(tally_share).collect::<Result<_>>()?;
    let mut sum = Tally::new(definitions.regions.len());
    shares.into_iter().flatten().for_each(|(region, total)| sum.add(region, total, 1));

    let mut totals: Vec<_> =
        sum.totals().filter(|(_, total)| *total != RegionTotal::default()).collect();
    let name = |region: RegionId| &definitions.region(region).name;
    totals.sort_by_key(|&(region, total)| (-total.exclusive_ns, name(region)));
    let row = |(region, total): (RegionId, RegionTotal)| Row {
        values: vec![
            Value::Text(name(region).clone()),
            Value::Number(total.calls as u64),
            Value::Number(total.inclusive_ns as u64),
            Value::Number(total.exclusive_ns as u64),
        ],
        place: Place::Region(region),
    };
    let columns = [
        ("region", "Region", Unit::Text),
        ("calls", "Calls", Unit::Count),
        ("inclusive_ns", "Inclusive", Unit::Nanoseconds),
        ("exclusive_ns", "Exclusive", Unit::Nanoseconds),
    ];
    Ok(Table::new(&columns, totals.into_iter().map(row)))
}
