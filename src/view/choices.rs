//! What the user filters by, searches for, and how they arrange the lanes.

use super::navigation::Arrival;
use super::questions::Topic;
use super::selection;
use super::state::View;
use crate::analysis::{Choice, Place, Regions, Report, Table};
use crate::engine::{Details, Request, Session};
use crate::model::{Group, LaneId, Lanes, Rank, RegionId, Value};
use std::cmp::Reverse;

pub(crate) struct Search {
    pub text: String,
    pub regions: Regions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LaneOrder {
    ByRank,
    /// The most time in the range first.
    OutsideMpi,
    InFound,
}

impl View {
    pub fn choose(&mut self, choice: Choice) -> Result<(), String> {
        if choice != self.choice {
            (self.filter, self.choice) = (choice.resolve(self.definitions())?, choice);
            let ranks = self.filter.ranks.clone();
            self.refold(0.0, |folding| folding.ranks = ranks);
            self.answers_are_stale = true;
            let text = self.search_text().to_owned();
            self.search_for(&text);
        }
        Ok(())
    }

    pub fn search_text(&self) -> &str {
        self.search.as_ref().map_or("", |search| &search.text)
    }

    pub fn is_found(&self, region: RegionId) -> bool {
        self.search.as_ref().is_some_and(|search| search.regions[region.index()])
    }

    /// No text ends the search.
    pub(super) fn search_for(&mut self, text: &str) {
        self.search = (!text.is_empty()).then(|| {
            let matching = Choice::regions_matching(text, self.definitions());
            let regions = (0..)
                .map(RegionId)
                .zip(&*matching)
                .map(|(id, &matches)| matches && self.filter.has_region(id));
            Search { text: text.into(), regions: regions.collect() }
        });
        (self.layers.matches, self.answers_are_stale) = (None, true);
        self.recolor(self.palette.theme);
    }

    pub(super) fn toggle_highlight(&mut self, region: RegionId) {
        let text = Choice::exactly(self.definitions().region(region).label());
        self.search_for(if self.search_text() == text { "" } else { &text });
    }

    pub(super) fn toggle_group_filter(&mut self, group: Group) {
        let groups = if self.choice.groups == group.name() { "" } else { group.name() };
        self.choose(Choice { groups: groups.into(), ..self.choice.clone() }).ok();
    }

    /// From the selected call, or else from the edge of the view.
    pub(super) fn find(&mut self, forward: bool) {
        let Some(search) = &self.search else {
            self.hint = Some("Search for a region first: Ctrl+F, or a click in the legend.");
            return;
        };
        let shown = self.camera.target.span();
        let from = match &self.selection {
            Some(Details::Call(selected)) => {
                (selected.call.start, selected.lane, selected.call.step)
            }
            _ if forward => (shown.start + -1, LaneId(u32::MAX), 0),
            _ => (shown.end, LaneId(0), 0),
        };
        let lanes = self
            .definitions()
            .drawn_lanes()
            .iter()
            .filter(|&lane| self.folding.shows(self.definitions(), lane));
        self.finding = Some(Request::Find {
            regions: search.regions.clone(),
            lanes: lanes.collect(),
            from,
            forward,
        });
    }

    pub(super) fn take_found(&mut self, details: Option<Details>) {
        self.finding = None;
        let Some(details) = details else {
            self.hint = Some("There is no further match.");
            return;
        };
        // A match that is too narrow to be seen is zoomed to.
        let is_narrow = (selection::span(&details).ns() as f64)
            < 4.0 * self.axis_of(self.camera.target).ns_per_px;
        self.ignored_pointer = self.pointer;
        self.select(Some(details), if is_narrow { Arrival::Zoom } else { Arrival::Reveal });
    }

    /// The given lane, or else the one that is marked or has the selection.
    fn lane_meant(&mut self, lane: Option<LaneId>) -> Option<LaneId> {
        let lane = lane
            .or(self.marked_lane)
            .or(self.selection.as_ref().map(|details| selection::place(details).0));
        self.hint = lane.is_none().then_some("Select a call first, or right-click a lane.");
        lane
    }

    pub fn is_pinned(&self, lane: LaneId) -> bool {
        self.folding.pinned.contains(&self.definitions().lane(lane).rank)
    }

    pub fn hidden_lanes(&self) -> usize {
        self.folding.hidden.len()
    }

    pub fn is_reordered(&self) -> bool {
        self.folding.is_reordered()
    }

    pub(super) fn toggle_pin(&mut self, lane: Option<LaneId>) {
        if let Some(rank) = self.lane_meant(lane).map(|lane| self.definitions().lane(lane).rank) {
            self.remember();
            if self.folding.pinned.extract_if(.., |pinned| *pinned == rank).count() == 0 {
                self.folding.pinned.push(rank);
                self.scroll = 0.0;
            }
            self.lay_out();
        }
    }

    pub(super) fn hide(&mut self, lane: Option<LaneId>, whole_process: bool) {
        if let Some(lane) = self.lane_meant(lane) {
            let process =
                self.definitions().processes[self.definitions().lane(lane).rank.index()].lanes;
            self.remember();
            self.folding
                .hidden
                .extend(if whole_process { process } else { Lanes::one(lane) }.iter());
            self.lay_out();
        }
    }

    pub(super) fn sort_lanes(&mut self, order: LaneOrder) {
        match order {
            LaneOrder::ByRank => {
                self.remember();
                self.folding.pinned.clear();
                self.set_order(Vec::new());
            }
            LaneOrder::InFound if self.search.is_none() => {
                self.hint = Some("Search for a region first: Ctrl+F, or a click in the legend.")
            }
            LaneOrder::InFound => {
                self.sorting =
                    Some(Request::Report(self.query(Report::Profile, "rank", true), usize::MAX))
            }
            LaneOrder::OutsideMpi => {
                let times = self
                    .load
                    .of(Lanes::ALL)
                    .map(|(lane, ns)| (ns, self.definitions().lane(lane).rank));
                let times = times.collect();
                self.remember();
                self.set_order(times);
            }
        }
    }

    pub(super) fn take_order(&mut self, table: &Table) {
        let key =
            if table.rows.iter().any(|row| *table.value(row, "inclusive_ns") != Value::Missing) {
                "inclusive_ns"
            } else {
                "exclusive_ns"
            };
        let times = table.rows.iter().filter_map(|row| match row.place {
            Place::Rank(rank) => Some((table.number(row, key) as i64, rank)),
            _ => None,
        });
        self.remember();
        self.set_order(times.collect());
    }

    fn set_order(&mut self, mut times: Vec<(i64, Rank)>) {
        times.sort_by_key(|&(ns, rank)| (Reverse(ns), rank));
        (self.folding.sorted, self.sorting, self.scroll) =
            (times.into_iter().map(|(_, rank)| rank).collect(), None, 0.0);
        self.lay_out();
    }

    /// The lanes that are hidden or filtered out, in order.
    pub fn absent_lanes(&self) -> Vec<Lanes> {
        let mut absent: Vec<Lanes> = Vec::new();
        let has_any = !self.folding.hidden.is_empty() || !self.folding.ranks.is_all();
        let all = self.definitions().drawn_lanes().iter().take_while(|_| has_any);
        for lane in all.filter(|&lane| !self.folding.shows(self.definitions(), lane)) {
            match absent.last_mut() {
                Some(last) if last.end == lane.0 => last.end += 1,
                _ => absent.push(Lanes::one(lane)),
            }
        }
        absent
    }

    pub(super) fn ask_choices(&mut self, session: &mut Session) {
        for (topic, request) in [(Topic::Find, &self.finding), (Topic::Sort, &self.sorting)] {
            if request.is_none() || self.questions.pending(topic).is_none() {
                self.questions.withdraw(topic, session);
            }
            request
                .iter()
                .for_each(|request| _ = self.questions.ask(topic, request.clone(), session));
        }
    }
}
