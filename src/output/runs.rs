//! Questions to two open traces at once.

use super::opened::Opened;
use crate::analysis::{Scope, Table, Which, runs};
use crate::engine::{Details, Reply, Request};
use crate::model::{Call, Error, LaneId, RegionId, Result, Span};

/// The run before, and the run after.
pub(crate) struct Runs<'a>(pub [&'a mut Opened; 2]);

impl Runs<'_> {
    fn ask<T>(
        &mut self,
        request: impl Fn(usize) -> Request,
        take: impl Fn(Reply) -> Option<T>,
    ) -> Result<[T; 2]> {
        let mut ask = |run: usize| {
            take(self.0[run].answer(request(run))?)
                .ok_or(Error::Internal("a reply is of the wrong kind".into()))
        };
        Ok([ask(0)?, ask(1)?])
    }

    pub fn changes(&mut self, by: &str, scopes: [Scope; 2]) -> Result<Table> {
        self.0.iter_mut().try_for_each(|run| run.analyse_waits())?;
        let usages = self.ask(
            |run| Request::Usage(scopes[run].clone()),
            |reply| if let Reply::Usage(usage) = reply { Some(usage) } else { None },
        )?;
        let mut table = runs::changes(
            by,
            [0, 1].map(|run| (&*self.0[run].outline.definitions, &usages[run][..])),
        );
        let has_guesses = self.0.iter().any(|run| run.status.messages.inferred > 0);
        table.notes.extend(
            has_guesses.then(|| {
                "The split into work and waiting rests in part on guessed receives.".into()
            }),
        );
        Ok(table)
    }

    /// Whether they have the same ranks, and send as many messages.
    pub fn are_of_one_program(&self) -> bool {
        let [before, after] = self
            .0
            .each_ref()
            .map(|run| (run.outline.definitions.processes.len(), run.status.messages.sent));
        before == after
    }

    pub fn order(&mut self) -> Result<Table> {
        let take =
            |reply| if let Reply::Arrivals(arrivals) = reply { Some(arrivals) } else { None };
        let mut arrivals = self.ask(|_| Request::Arrivals(Vec::new()), take)?;
        let blocks = runs::blocks_to_compare(&arrivals);
        if !blocks.is_empty() {
            arrivals = self.ask(|_| Request::Arrivals(blocks.clone()), take)?;
        }
        let mut table = runs::first_differences(&blocks, &arrivals);
        let has_guesses = self.0.iter().any(|run| run.status.messages.inferred > 0);
        table.notes.extend(has_guesses.then(|| {
            "Guessed receives are left out: the trace does not say what they got.".into()
        }));
        table.notes.extend((!self.are_of_one_program()).then(|| "The runs differ in their ranks or in the number of messages, so a difference need not be a wildcard's.".into()));
        Ok(table)
    }

    /// The iteration of one number in each. `by` is as for a request.
    pub fn iteration(&mut self, by: [&str; 2], number: u64) -> Result<[Option<Span>; 2]> {
        self.ask(
            |run| Request::Iteration(by[run].into(), Which::Number(number)),
            |reply| {
                if let Reply::Iteration(found) = reply {
                    Some(found.map(|(_, span)| span))
                } else {
                    None
                }
            },
        )
    }

    /// In the other run, the call of the same name and number on the same rank.
    pub fn counterpart(
        &mut self,
        run: usize,
        lane: LaneId,
        call: Call,
    ) -> Result<Option<(LaneId, Call)>> {
        let [own, other] = [run, 1 - run].map(|run| self.0[run].outline.definitions.clone());
        let (rank, name) = (own.lane(lane).rank, &own.region(call.region).name);
        let thread = lane.0.saturating_sub(own.processes[rank.index()].lanes.start) as usize;
        let twin =
            other.processes.get(rank.index()).and_then(|process| process.lanes.iter().nth(thread));
        let region = other.regions.iter().position(|region| region.name == *name);
        let (Some((twin, region)), Reply::Count(number)) =
            (twin.zip(region), self.0[run].answer(Request::CountCalls(lane, call))?)
        else {
            return Ok(None);
        };
        let Reply::Inspect(Some(found)) =
            self.0[1 - run].answer(Request::NthCall(twin, RegionId(region as u32), number))?
        else {
            return Ok(None);
        };
        Ok(if let Details::Call(details) = *found { Some((twin, details.call)) } else { None })
    }
}
