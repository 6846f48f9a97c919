//! Reads the event file of one lane, and checks it against what the definitions say of it.

use super::extra_lane::read_extra_lane;
use super::reader::{EventReader, LaneTotals};
use crate::import::otf2::archive::Archive;
use crate::import::otf2::format::paths::short_name;
use crate::import::{Sink, is_lasting};
use crate::model::{DiagnosticKind, Diagnostics, Error, LaneId, Result};

/// Hands a lane's events to `sink` in batches. A file that is missing or damaged gives a
/// diagnostic. An I/O error that may pass fails the whole read, so that it is not kept in the
/// index.
pub(crate) fn read_lane(
    archive: &Archive,
    lane: LaneId,
    diagnostics: &mut Diagnostics,
    sink: Sink,
) -> Result<()> {
    if let Some(calls) = archive.moved_calls(lane) {
        return read_extra_lane(archive, lane, calls, diagnostics, sink);
    }
    let file_name = || short_name(&archive.event_file(lane));
    let mut file = match archive.open_events(lane) {
        Ok(file) => file,
        Err(cause) if is_lasting(&cause) => {
            diagnostics
                .report(DiagnosticKind::MissingEventFile, || format!("{}: {cause}", file_name()));
            return Ok(());
        }
        Err(cause) => return Err(Error::unreadable(&archive.event_file(lane), cause)),
    };

    let mut reader = EventReader::new(archive, lane, diagnostics, sink);
    let damage = file.scan(0, &mut reader);
    reader.check_flushes()?;
    if let Some(cause) = file.take_io_error() {
        return Err(Error::unreadable(&archive.event_file(lane), cause));
    }
    let totals = reader.finish(file.file_bytes())?;

    // Damage explains a wrong count, so then the count is not reported as well.
    let is_damaged = damage.iter().next().is_some();
    let declared_events = archive.locations[lane.index()].declared_events;
    if totals.events != declared_events && !is_damaged {
        let place = || format!("{} holds {}, not {declared_events}", file_name(), totals.events);
        diagnostics.report(DiagnosticKind::WrongEventCount, place);
    }
    if outlasts_declared_end(archive, &totals) {
        diagnostics.report(DiagnosticKind::WrongTraceLength, file_name);
    }
    diagnostics.merge(damage);
    Ok(())
}

fn outlasts_declared_end(archive: &Archive, totals: &LaneTotals) -> bool {
    let Some(end_tick) = archive.declared_end_tick else {
        return false;
    };
    if totals.events == 0 {
        return false;
    }
    end_tick < archive.timer.origin
        || archive.timer.time(end_tick).is_some_and(|declared_end| totals.end > declared_end)
}
