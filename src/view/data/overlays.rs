//! Everything that is fetched to be drawn over, under or beside the calls.

use super::counter::CounterOverlay;
use super::links::LinkOverlay;
use super::matches::MatchOverlay;
use super::outside_mpi::OutsideMpiOverlay;
use super::trace::TraceState;
use super::waits::WaitAnalysis;
use crate::model::Result;
use crate::view::geometry::Viewport;

#[derive(Default)]
pub(crate) struct Overlays {
    pub links: LinkOverlay,
    pub outside_mpi: OutsideMpiOverlay,
    /// One for each counter that is chosen.
    pub counters: Vec<CounterOverlay>,
    pub matches: MatchOverlay,
    pub waits: WaitAnalysis,
}

impl Overlays {
    pub fn take_answers(&mut self, trace: &TraceState, viewport: &Viewport) -> Result<()> {
        self.links.take_answer()?;
        self.outside_mpi.take_answer(trace.definitions(), &viewport.lanes.folding().ranks)?;
        for counter in &mut self.counters {
            counter.take_answer()?;
        }
        self.matches.take_answer()?;
        self.waits.take_answers()
    }

    /// Lets the same queries be asked again. The waits are of the finished index, and stay valid.
    pub(super) fn invalidate(&mut self) {
        self.links.invalidate();
        self.outside_mpi.invalidate();
        self.counters.iter_mut().for_each(CounterOverlay::invalidate);
        self.matches.invalidate();
    }
}
