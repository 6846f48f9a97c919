//! Carries out commands. What concerns a single part of the view is left to that part.

use super::View;
use crate::analysis::calls::profile::ProfileBy;
use crate::analysis::{Delay, FilterSpec, IterationChoice, IterationEnd, Report};
use crate::engine::{Direction, IterationQuery, ReportQuery, Seek, Target, ViewPosition};
use crate::model::{ExplainedWait, Group, LaneId, Lanes, Rank, RegionId, Span};
use crate::view::control::navigation;
use crate::view::control::refusal::refusal;
use crate::view::geometry::{Tier, TimeWindow, Viewport};
use crate::view::state::{
    Command, DomainSwitch, Hint, History, HistoryEntry, LaneOrder, RevealMode, Snapshot, items,
};

/// Whether a command was carried out, or else why not.
type Applied = std::result::Result<(), Hint>;

const NO_SEARCH: Hint = "Search for a region first: Ctrl+F, or a click in the legend.";

impl View {
    /// Carries out a command, or sets the hint that says why it cannot be.
    pub fn apply(&mut self, command: Command) {
        self.hint = match refusal(&command, &self.trace) {
            Some(hint) => Some(hint),
            None => self.run(command).err(),
        };
    }

    fn run(&mut self, command: Command) -> Applied {
        let Viewport { camera, lanes, .. } = &mut self.viewport;
        let toggles = self.options.toggles_mut();
        match command {
            Command::Zoom { factor, x } => self.zoom(factor, x),
            Command::Drag(px) => self.viewport.drag(px),
            Command::Pan(share) => camera.pan(share),
            Command::CenterOn(time) => camera.jump(TimeWindow::around(time, camera.target().ns)),
            Command::ZoomTo(span) => self.glide_to(TimeWindow::of(span)),
            Command::JumpTo(span) => self.jump_to(TimeWindow::of(span)),
            Command::GoToTime(time) => {
                let ns = camera.target().ns.min(camera.whole().ns / 10.0);
                self.jump_to(TimeWindow::around(time, ns));
            }
            Command::ZoomToSelection => self.zoom_to_selection()?,
            Command::ShowWhole => self.glide_to(self.viewport.camera.whole()),
            Command::SkipStartUp => {
                let span = self.status().communication.ok_or("This trace has no communication.")?;
                self.glide_to(TimeWindow::of(span.padded(span.ns() / 30)));
            }
            Command::Show(span, lane) => self.show(span, lane),
            Command::Back => self.travel(History::go_back),
            Command::Forward => self.travel(History::go_forward),
            Command::Restore(saved) => {
                self.restore(&saved).map_err(|_| "The saved filter cannot be read.")?;
            }

            Command::Scroll(px) => lanes.scroll_by(px),
            Command::ScrollPages(pages) => lanes.scroll_pages(pages),
            Command::ScrollToShare(share) => lanes.scroll_to_share(share),
            Command::ScaleRows { factor, y } => lanes.scale_rows(factor, y),
            Command::FitLanes => lanes.fit(),
            Command::NestAll => lanes.nest_all(),
            Command::FlattenAll => lanes.flatten_all(),
            Command::ToggleNesting(lane) => lanes.toggle_nesting(lane),
            Command::ToggleGroup(group) => lanes.toggle_group(group),
            Command::ToggleSelected(tier) => self.toggle_selected(tier)?,
            Command::ShowHiddenLanes => lanes.show_hidden(),
            Command::RevealLane(lane) => {
                self.push_history();
                self.reveal_lane(lane);
            }
            Command::RevealBusiest => {
                let busiest = self.data.overlays.outside_mpi.get().busiest(Lanes::ALL);
                let (lane, _) = busiest.ok_or("No rank has been seen to communicate.")?;
                self.run(Command::RevealLane(lane))?;
            }
            Command::TogglePin(lane) => {
                let lane = self.given_or_selected(lane)?;
                self.push_history();
                self.viewport.lanes.toggle_pin(lane);
            }
            Command::HideLane(lane) => self.hide(Lanes::one(self.given_or_selected(lane)?)),
            Command::HideProcess(lane) => {
                self.hide(self.trace.process_lanes(self.given_or_selected(lane)?));
            }
            Command::ToggleClusters => {
                self.push_history();
                self.viewport.lanes.toggle_clusters();
            }
            Command::ToggleCluster(number) => lanes.toggle_cluster(number),
            Command::SortLanes(order) => self.sort_lanes(order)?,

            Command::Filter(spec) => {
                self.push_history();
                self.set_filter(*spec).map_err(|_| "That filter cannot be read.")?;
            }
            Command::ToggleGroupFilter(group) => self.toggle_group_filter(group),
            Command::Search(text) => self.search_for(&text),
            Command::ToggleHighlight(region) => self.toggle_highlight(region),
            Command::FindNext(direction) => {
                let query = navigation::next_match(&self.context(), direction).ok_or(NO_SEARCH)?;
                self.data.lookups.find.start(query);
            }

            Command::ShowCounter { counter, as_heat_map } => {
                self.show_counter(counter, as_heat_map)
            }
            Command::ToggleCounter(counter) => self.toggle_counter(counter),
            Command::ForgetFormula(text) => self.forget_formula(&text),
            Command::ScalePlots { factor, y } => lanes.scale_plots(factor, y),
            Command::NextCounter => self.show_next_counter(),
            Command::ToggleHeatMap => self.toggle_heat_map(),
            Command::ToggleAsyncSlices => lanes.set_shows_async_slices(!lanes.shows_async_slices()),
            Command::ToggleMessages => toggles.messages = !toggles.messages,
            Command::ToggleCollectives => toggles.collectives = !toggles.collectives,
            Command::ToggleWaiting => toggles.waiting = !toggles.waiting,
            Command::ToggleCriticalPath => toggles.critical_path = !toggles.critical_path,

            Command::Select(target) => self.selection.request(target, RevealMode::Stay),
            Command::GoTo(target) => self.selection.request(target, RevealMode::Scroll),
            Command::Focus(target) => self.selection.request(target, RevealMode::Zoom),
            Command::SelectRange(range) => self.select_range(range),
            Command::SelectVisible => self.selection.set_range(Some(camera.target().span())),
            Command::Step(direction) => self.step(direction),
            Command::StepLanes(rows) => self.step_lanes(rows),
            Command::FollowMessage(direction) => self.follow_message(direction)?,
            Command::StepToCause => self.step_to_cause()?,
            Command::ShowDelay(delay) => self.show_delay(delay),
            Command::Clear => {
                self.selection.clear();
                self.data.lookups.find.cancel();
                self.search_for("");
            }

            Command::StepIterations(direction) => {
                self.go_to_iteration(navigation::adjacent_iteration(&self.context(), direction));
            }
            Command::GoToIteration(number) => self.go_to_iteration(IterationChoice::Number(number)),
            Command::ShowIteration(number, span, lane) => {
                self.show_iteration(number, span);
                self.reveal_lane(lane);
            }
            Command::ChooseLoop(end) => self.choose_loop(end),
            Command::ChooseCallPath(path) => self.options.call_path = path,
            Command::ChoosePathFigure(figure) => self.options.path_figure = figure,
        }
        Ok(())
    }

    fn history_entry(&self) -> HistoryEntry {
        HistoryEntry {
            window: self.viewport.camera.target(),
            scroll: self.viewport.lanes.scroll(),
            folding: self.viewport.lanes.folding().clone(),
            selected: self.selection.item().cloned(),
            filter_spec: self.options.filter_spec().clone(),
        }
    }

    /// Records where the view is, before it leaves for somewhere else.
    pub(in crate::view::control) fn push_history(&mut self) {
        self.history.push(self.history_entry());
    }

    /// Goes to the entry that `step` takes from the history, if there is one.
    fn travel(&mut self, step: fn(&mut History, HistoryEntry) -> Option<HistoryEntry>) {
        let here = self.history_entry();
        let Some(entry) = step(&mut self.history, here) else { return };
        self.viewport.camera.glide(entry.window);
        // This filter has been read before.
        self.set_filter(entry.filter_spec).ok();
        self.viewport.lanes.set_folding(entry.folding);
        self.viewport.lanes.scroll_to(entry.scroll);
        self.selection.set_item(entry.selected);
    }

    /// Shows a saved view. It may be of another run, so what this trace does not have is left out.
    /// Returns the reason if its filter cannot be read.
    pub fn restore(&mut self, saved: &Snapshot) -> std::result::Result<(), String> {
        let saved = saved.on_clocks_of(self.status(), self.definitions());
        self.push_history();
        self.set_filter(saved.filter.clone())?;
        self.search_for(&saved.search);
        *self.options.toggles_mut() = saved.toggles();
        self.restore_counters(&saved);
        saved.restore_viewport(&mut self.viewport, self.trace.definitions());
        self.selection.set_item(None);
        if let Some(call) = saved.selected_call(self.definitions()) {
            self.selection.request(call, RevealMode::Stay);
        }
        self.select_range(saved.selected_range());
        Ok(())
    }

    /// Takes over from the view of the other time domain, whose position has been `mapped` to this
    /// one. If that view has not moved since it took over, this one is as it was left.
    pub fn take_over_from(&mut self, other: &View, mapped: ViewPosition) {
        let switch = other.history.last_switch;
        let is_unmoved =
            switch.is_some_and(|switch| switch.window == other.viewport.camera.target());
        // A call that is no node of the graph could not be taken along, so it stays selected here.
        let keeps_selection =
            other.selection.item().is_none() && switch.is_some_and(|switch| !switch.had_selection);
        let kept_item = if keeps_selection { self.selection.item().cloned() } else { None };
        let own_window = self.viewport.camera.target();

        let own = self.snapshot();
        let mut snapshot = other.snapshot().for_other_domain(mapped.span);
        snapshot.counter = own.counter;
        snapshot.earlier_counters = own.earlier_counters;
        snapshot.formulas = own.formulas;
        if other.domain().has_real_times() {
            self.take_colors_of(other);
        }
        snapshot.heat_map = own.heat_map;
        let areas = other.viewport.areas();
        self.resize([areas.all.width(), areas.all.height()], areas.scale);
        self.apply(Command::Restore(snapshot.into()));

        if is_unmoved {
            self.viewport.camera.jump(own_window);
        }
        self.selection.set_item(kept_item);
        if let Some(target) = mapped.selected {
            self.apply(Command::Select(target));
        }
        self.history.last_switch = Some(DomainSwitch {
            window: self.viewport.camera.target(),
            had_selection: mapped.selected.is_some(),
        });
    }

    fn glide_to(&mut self, window: TimeWindow) {
        self.push_history();
        self.viewport.camera.glide(window);
    }

    fn jump_to(&mut self, window: TimeWindow) {
        self.push_history();
        self.viewport.camera.jump(window);
    }

    fn zoom(&mut self, factor: f64, x: Option<f32>) {
        let axis = self.viewport.axis();
        let pointer_x = self.selection.pointer().map(|[x, _]| x);
        let selection_x = self.selection.item().map(|item| axis.x(items::span(item).start) as f32);
        self.viewport.zoom(factor, [x, pointer_x, selection_x].into_iter().flatten());
    }

    fn zoom_to_selection(&mut self) -> Applied {
        match (self.selection.range(), self.selection.item()) {
            (Some(range), _) => self.glide_to(TimeWindow::of(range)),
            (None, Some(_)) => self.reveal_selection(RevealMode::Zoom),
            (None, None) => return Err("Select a call or a range first."),
        }
        Ok(())
    }

    fn show(&mut self, span: Span, lane: Option<LaneId>) {
        self.glide_to(TimeWindow::of(span.intersect(Span::ALL).padded(span.ns() / 4)));
        self.selection.set_range(None);
        if let Some(lane) = lane {
            self.reveal_lane(lane);
        }
    }

    /// Moves the view to the selected item.
    pub(super) fn reveal_selection(&mut self, reveal: RevealMode) {
        let Some(item) = self.selection.item() else { return };
        let span = items::span(item);
        let (lane, depth) = items::lane_and_depth(item);
        match reveal {
            RevealMode::Stay => return,
            RevealMode::Scroll => self.viewport.pan_into_view(span),
            RevealMode::Zoom => {
                let span = self.selection.chain().map_or(span, |chain| chain.span().hull(span));
                self.glide_to(TimeWindow::of(span.padded(span.ns() / 8)));
                if !self.viewport.lanes.folding().is_readable() {
                    self.reveal_lane(lane);
                }
            }
        }
        let rank = self.definitions().lane(lane).rank;
        if self.viewport.lanes.folding().cluster_hiding(rank).is_some() {
            self.reveal_lane(lane);
        }
        self.viewport.lanes.scroll_into_view(lane, depth);
    }

    /// Brings a lane into view, and marks its name.
    fn reveal_lane(&mut self, lane: LaneId) {
        self.viewport.lanes.reveal(lane);
        self.selection.mark_lane(lane);
    }

    fn given_or_selected(&self, lane: Option<LaneId>) -> std::result::Result<LaneId, Hint> {
        lane.or(self.selection.lane()).ok_or("Select a call first, or right-click a lane.")
    }

    fn toggle_selected(&mut self, tier: Tier) -> Applied {
        let (lane, _) = items::lane_and_depth(self.selection.item().ok_or("Select a call first.")?);
        match self.trace.group_of(lane, tier) {
            Some(group) if group.len() > 1 => self.viewport.lanes.toggle_group(group),
            _ => self.viewport.lanes.toggle_nesting(lane),
        }
        Ok(())
    }

    fn hide(&mut self, lanes: Lanes) {
        self.push_history();
        self.viewport.lanes.hide(lanes);
    }

    fn sort_lanes(&mut self, order: LaneOrder) -> Applied {
        match order {
            LaneOrder::ByRank => {
                self.push_history();
                self.data.lookups.sort.cancel();
                self.viewport.lanes.sort_by_rank();
            }
            LaneOrder::InMatches => {
                self.options.search().ok_or(NO_SEARCH)?;
                let report = self.query_of_matches(Report::Profile(ProfileBy::Rank));
                self.data.lookups.sort.start(ReportQuery { report, max_rows: usize::MAX });
            }
            LaneOrder::OutsideMpi => {
                let by_lane = self.data.overlays.outside_mpi.get().of(Lanes::ALL);
                let by_rank = by_lane.map(|(lane, ns)| (self.definitions().lane(lane).rank, ns));
                self.sort_lanes_by(by_rank.collect());
            }
        }
        Ok(())
    }

    pub(super) fn sort_lanes_by(&mut self, times: Vec<(Rank, i64)>) {
        self.push_history();
        self.data.lookups.sort.cancel();
        self.viewport.lanes.sort_by_time(times);
    }

    fn set_filter(&mut self, spec: FilterSpec) -> std::result::Result<(), String> {
        if spec != *self.options.filter_spec() {
            self.options.set_filter(spec, self.trace.definitions())?;
            self.viewport.lanes.show_only_ranks(self.options.filter().ranks.clone());
            self.data.search_changed();
        }
        Ok(())
    }

    fn toggle_group_filter(&mut self, group: Group) {
        let mut spec = self.options.filter_spec().clone();
        let name = self.definitions().group_name(group);
        spec.groups = if spec.groups == name { "" } else { name }.into();
        // The name of a group can always be read.
        self.set_filter(spec).ok();
    }

    fn search_for(&mut self, text: &str) {
        self.options.set_search(text, self.trace.definitions());
        self.data.search_changed();
    }

    fn toggle_highlight(&mut self, region: RegionId) {
        let text = FilterSpec::exactly(self.definitions().region(region).label());
        self.search_for(if self.options.search_text() == text { "" } else { &text });
    }

    fn select_range(&mut self, range: Option<Span>) {
        self.selection.set_range(range.filter(|range| range.ns() > 1));
    }

    fn step(&mut self, direction: Direction) {
        if self.viewport.lanes.layout().unit_count > 0 {
            let target = navigation::step_target(&self.context(), direction);
            self.selection.request(target, RevealMode::Scroll);
        }
    }

    fn step_lanes(&mut self, rows: isize) {
        let Some(item) = self.selection.item() else {
            return self.step(Direction::Next);
        };
        if let Some(target) = navigation::target_in_other_row(&self.context(), item, rows) {
            self.selection.request(target, RevealMode::Scroll);
        }
    }

    fn follow_message(&mut self, direction: Seek) -> Applied {
        if self.selection.follow_message(direction) {
            Ok(())
        } else if direction == Seek::Forward {
            Err("The selection sends no message with a recorded receive.")
        } else {
            Err("The selection receives no message with a recorded send.")
        }
    }

    /// Goes one link back along the chain of the selected wait, and at last to the delay itself.
    fn step_to_cause(&mut self) -> Applied {
        let Some(chain) = self.selection.chain() else {
            if self.trace.can_wait() && !self.waits().is_ready() {
                return Err("The waits are still being worked out.");
            }
            return Err("Select a call that waits first.");
        };
        // An idle thread is in no call that could be selected.
        let call_of = |link: &ExplainedWait| Some(Target::Call(link.wait.lane, link.wait.call?));
        if let Some(target) = chain.waits.iter().skip(1).find_map(call_of) {
            self.selection.request(target, RevealMode::Scroll);
        } else {
            self.show_delay(chain.delay.ok_or("The cause of this wait is not known.")?);
        }
        Ok(())
    }

    /// Selects the call that was late, or the range of a delay that is no call of its own.
    fn show_delay(&mut self, delay: Delay) {
        if let Some(call) = navigation::call_of_delay(&delay) {
            return self.selection.request(call, RevealMode::Scroll);
        }
        self.push_history();
        let shown = self.viewport.camera.target().span();
        if shown.intersect(delay.span) != delay.span {
            self.viewport.camera.glide(TimeWindow::of(shown.hull(delay.span)));
        }
        self.selection.set_item(None);
        self.selection.set_range(Some(delay.span));
        self.reveal_lane(delay.lane);
    }

    fn go_to_iteration(&mut self, which: IterationChoice) {
        let ends_with = self.options.iteration_end.clone();
        self.data.lookups.iteration.start(IterationQuery { ends_with, which });
    }

    fn choose_loop(&mut self, end: Option<IterationEnd>) {
        self.options.iteration_end = end;
        if let Some(wanted) = self.data.lookups.iteration.wanted() {
            self.go_to_iteration(wanted.which);
        }
    }

    /// Zooms to an iteration and selects its range, so that the tables are about it.
    pub(super) fn show_iteration(&mut self, number: u64, span: Span) {
        self.glide_to(TimeWindow::of(span.padded(span.ns() / 8)));
        self.selection.select_iteration(number, span);
    }
}
