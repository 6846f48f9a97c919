//! Carries out the commands that choose which counters are drawn.

use super::View;
use crate::analysis::ChosenCounter;
use crate::model::CounterId;
use crate::view::geometry::MAX_PLOTS;
use crate::view::state::Snapshot;

/// With more lanes than this, a counter is first shown as a heat map.
const MAX_PLOTTED_LANES: usize = 24;

impl View {
    fn show_counters(&mut self, mut counters: Vec<ChosenCounter>, is_heat_map: bool) {
        counters.drain(..counters.len().saturating_sub(MAX_PLOTS));
        if counters != self.options.counters() {
            self.data.overlays.counters.clear();
            self.data.overlays.counters.resize_with(counters.len(), Default::default);
        }
        self.data.recolor();
        let lanes_of = |counter: &ChosenCounter| self.trace.lanes_of_counter(counter.inputs[0]);
        let plotted = Vec::from_iter(counters.iter().filter(|_| !is_heat_map).map(lanes_of));
        self.viewport.lanes.set_plotted(&plotted);
        self.options.set_counters(counters, is_heat_map);
    }

    pub(super) fn show_counter(&mut self, counter: Option<CounterId>, is_heat_map: bool) {
        let chosen = counter.map(|id| ChosenCounter::recorded(id, self.definitions()));
        self.show_counters(Vec::from_iter(chosen), is_heat_map);
    }

    /// A heat map shows one counter, so there it replaces the other.
    pub(super) fn toggle_counter(&mut self, counter: ChosenCounter) {
        if counter.formula().is_some() && !self.options.formulas.contains(&counter.text()) {
            self.options.formulas.push(counter.text());
        }
        let mut counters = self.options.counters().to_vec();
        let is_heat_map = match counters.is_empty() {
            true => self.viewport.lanes.layout().unit_count > MAX_PLOTTED_LANES,
            false => self.options.is_heat_map(),
        };
        let was_shown = counters.contains(&counter);
        counters.retain(|other| *other != counter && !is_heat_map);
        if !was_shown {
            counters.push(counter);
        }
        self.show_counters(counters, is_heat_map);
    }

    pub(super) fn forget_formula(&mut self, text: &str) {
        self.options.formulas.retain(|other| other != text);
        let mut counters = self.options.counters().to_vec();
        counters.retain(|counter| counter.text() != text);
        self.show_counters(counters, self.options.is_heat_map());
    }

    /// After the last counter comes none.
    pub(super) fn show_next_counter(&mut self) {
        let shown = self.options.counters().last().map(|counter| counter.inputs[0]);
        let next = self.trace.counters().find(|&counter| Some(counter) > shown);
        self.show_counter(next, self.options.is_heat_map() || !self.domain().has_plots());
    }

    pub(super) fn toggle_heat_map(&mut self) {
        if !self.domain().has_plots() {
            self.show_next_counter();
        } else if self.options.counters().is_empty() {
            let first = self.trace.counters().next();
            self.show_counter(first, true);
        } else {
            self.show_counters(self.options.counters().to_vec(), !self.options.is_heat_map());
        }
    }

    /// Leaves out the counters that this trace does not have.
    pub(super) fn restore_counters(&mut self, saved: &Snapshot) {
        let choose = |text: &String| self.trace.choose_counter(text).ok();
        let counters =
            saved.earlier_counters.iter().chain(&saved.counter).filter_map(choose).collect();
        if self.domain().has_real_times() {
            self.options.formulas =
                saved.formulas.iter().filter_map(choose).map(|counter| counter.text()).collect();
        }
        self.show_counters(counters, saved.heat_map);
    }
}
