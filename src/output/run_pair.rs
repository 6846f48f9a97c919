//! Queries that compare two open traces.

use super::blocking_session::BlockingSession;
use crate::analysis::diff::{self, ChangesBy, ComparedRuns};
use crate::analysis::{IterationChoice, IterationEnd, Scope, Table};
use crate::engine::{
    CallNumberQuery, Details, IterationQuery, NthCallQuery, ReceiveOrderQuery, RegionTimeQuery,
    RegisteredQuery,
};
use crate::model::{Call, Definitions, LaneId, RegionId, Result, Span};

/// The run before, and the run after.
pub(crate) struct RunPair<'a>(pub [&'a mut BlockingSession; 2]);

/// A table that compares two runs.
#[derive(Clone, Copy)]
pub(crate) enum Difference {
    Time(ChangesBy),
    ReceiveOrder,
}

impl RunPair<'_> {
    /// Compares the whole runs.
    pub fn table_of(&mut self, difference: Difference) -> Result<Table> {
        match difference {
            Difference::Time(by) => {
                let compared = self.compare([Scope::whole(), Scope::whole()])?;
                Ok(compared.pages(by, usize::MAX).next().unwrap_or_default())
            }
            Difference::ReceiveOrder => self.receive_order_changes(),
        }
    }

    /// Asks each run the query that `query_for` makes from its position, 0 or 1.
    fn ask_both<Q: RegisteredQuery>(
        &mut self,
        query_for: impl Fn(usize) -> Q,
    ) -> Result<[Q::Answer; 2]> {
        let [before, after] = &mut self.0;
        Ok([before.ask(query_for(0))?, after.ask(query_for(1))?])
    }

    fn has_guessed_receives(&self) -> bool {
        self.0.iter().any(|run| run.status.messages.inferred > 0)
    }

    /// Returns the time of both runs in each rank and region.
    pub fn compare(&mut self, scopes: [Scope; 2]) -> Result<ComparedRuns> {
        for run in &mut self.0 {
            run.analyse_waits()?;
        }
        let times = self.ask_both(|run| RegionTimeQuery { scope: scopes[run].clone() })?;
        let definitions = [0, 1].map(|run| self.0[run].info.definitions.clone());
        let mut notes = Vec::new();
        if self.has_guessed_receives() {
            let note = "The split into work and waiting rests in part on guessed receives.";
            notes.push(note.into());
        }
        let are_whole = scopes.iter().all(|scope| scope.span == Span::ALL);
        let run_ns = are_whole.then(|| self.0.each_ref().map(|run| run.status.end.0));
        Ok(ComparedRuns { definitions, times, run_ns, notes })
    }

    /// Returns whether the runs have as many ranks and send as many messages.
    pub fn are_of_one_program(&self) -> bool {
        let [before, after] = &self.0;
        before.info.definitions.processes.len() == after.info.definitions.processes.len()
            && before.status.messages.sent == after.status.messages.sent
    }

    /// Returns, for each rank, the first receive that got another sender.
    pub fn receive_order_changes(&mut self) -> Result<Table> {
        // The first round compares checksums of blocks. The second fetches the blocks that differ.
        let mut orders = self.ask_both(|_| ReceiveOrderQuery { full_blocks: Vec::new() })?;
        let blocks = diff::blocks_to_compare(&orders);
        if !blocks.is_empty() {
            orders = self.ask_both(|_| ReceiveOrderQuery { full_blocks: blocks.clone() })?;
        }
        let mut table = diff::first_differences(&blocks, &orders);
        if self.has_guessed_receives() {
            let note = "Guessed receives are left out: the trace does not say what they got.";
            table.notes.push(note.into());
        }
        if !self.are_of_one_program() {
            let note = "The runs differ in their ranks or in the number of messages, so a \
                        difference need not be a wildcard's.";
            table.notes.push(note.into());
        }
        table.has_caveat = !table.notes.is_empty();
        Ok(table)
    }

    /// Returns the range of the iteration with this number in each run. `ends_with` names the
    /// region that ends each run's iterations, or is `None` for the loop that is detected.
    pub fn iteration(
        &mut self,
        ends_with: &[Option<IterationEnd>; 2],
        number: u64,
    ) -> Result<[Option<Span>; 2]> {
        let found = self.ask_both(|run| IterationQuery {
            ends_with: ends_with[run].clone(),
            which: IterationChoice::Number(number),
        })?;
        Ok(found.map(|iteration| Some(iteration?.span)))
    }

    /// Given the nth call of a region on a lane of `run`, finds the same in the other run.
    pub fn counterpart(
        &mut self,
        run: usize,
        lane: LaneId,
        call: Call,
    ) -> Result<Option<(LaneId, Call)>> {
        let other_run = 1 - run;
        let own = self.0[run].info.definitions.clone();
        let other = self.0[other_run].info.definitions.clone();
        let name = &own.region(call.region).name;
        let other_region = other.regions.iter().position(|region| region.name == *name);
        let (Some(other_lane), Some(other_region)) = (same_lane(lane, &own, &other), other_region)
        else {
            return Ok(None);
        };
        let number = self.0[run].ask(CallNumberQuery { lane, call })?;
        let query =
            NthCallQuery { lane: other_lane, region: RegionId(other_region as u32), number };
        match self.0[other_run].ask(query)? {
            Some(Details::Call(found)) => Ok(Some((other_lane, found.call))),
            _ => Ok(None),
        }
    }
}

/// Returns the lane of `other` that has the rank and the thread number that `lane` has in `own`.
fn same_lane(lane: LaneId, own: &Definitions, other: &Definitions) -> Option<LaneId> {
    let rank = own.lane(lane).rank;
    let thread = lane.0.saturating_sub(own.processes[rank.index()].lanes.start);
    other.processes.get(rank.index())?.lanes.iter().nth(thread as usize)
}
