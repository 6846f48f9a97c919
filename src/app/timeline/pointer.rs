//! Turns clicks and drags on the timeline into commands. Positions are in the timeline's pixels.

use super::wheel;
use crate::model::{Span, Time};
use crate::view::{Command, Hit, View};
use egui::{CursorIcon, PointerButton, Pos2, Response, Ui};

/// A right drag shorter than this is taken for an accident.
const SHORTEST_ZOOM_POINTS: f64 = 5.0;
const MIN_DRAGGED_PLOT_PX: f32 = 10.0;

#[derive(Clone, Copy)]
enum Drag {
    Pan,
    Select {
        from: Time,
    },
    ZoomTo {
        from: Time,
    },
    /// Moves the overview's frame, which was grabbed `offset_ns` right of its middle.
    Overview {
        offset_ns: i64,
    },
    Scrollbar,
    /// Resizes the plots that start at the height `top`.
    PlotEdge {
        top: f32,
    },
}

#[derive(Default)]
pub(super) struct Pointer {
    drag: Option<Drag>,
    /// How far the drag has been applied. It starts at the press, before egui calls it a drag.
    last: [f32; 2],
}

impl Pointer {
    /// Applies the commands at once, so that this frame shows their effect.
    pub fn handle(&mut self, ui: &Ui, response: &Response, view: &mut View) {
        let origin = response.rect.min;
        let scale = view.viewport().areas().scale;
        let to_px = |at: Pos2| [(at.x - origin.x) * scale, (at.y - origin.y) * scale];
        let Some(at) = ui.input(|input| input.pointer.latest_pos()).map(to_px) else {
            view.set_pointer(None);
            return;
        };
        if response.drag_started()
            && let Some(from) = ui.input(|input| input.pointer.press_origin()).map(to_px)
        {
            self.drag = start_drag(ui, response, view, from);
            self.last = from;
        }
        self.follow_drag(view, at, !response.dragged());

        let is_hovering = response.hovered() && self.drag.is_none();
        view.set_pointer(is_hovering.then_some(at));
        if response.contains_pointer() {
            wheel::handle(ui, view, at);
        }
        if let Some(icon) = self.cursor_icon(view) {
            ui.ctx().set_cursor_icon(icon);
        }
        if response.clicked() {
            view.apply(click_command(view, at, response.double_clicked()));
        }
    }

    fn follow_drag(&mut self, view: &mut View, at: [f32; 2], has_ended: bool) {
        let dx = at[0] - self.last[0];
        let last_y = self.last[1];
        let dy = at[1] - last_y;
        self.last = at;
        let Some(drag) = self.drag else { return };
        let time = time_at(view, at[0]);
        match drag {
            Drag::Pan => {
                view.apply(Command::Drag(-dx));
                view.apply(Command::Scroll(-dy));
            }
            Drag::Select { from } => {
                let snapped = view.edge_near(at).unwrap_or(time);
                select_range(view, from, snapped);
            }
            Drag::ZoomTo { from } if has_ended => zoom_to_range(view, from, time),
            Drag::ZoomTo { from } => select_range(view, from, time),
            Drag::Overview { offset_ns } => {
                let middle = view.viewport().overview_time(at[0]) + -offset_ns;
                view.apply(Command::CenterOn(middle));
            }
            Drag::PlotEdge { top } => {
                let height = |y: f32| (y - top).max(MIN_DRAGGED_PLOT_PX);
                view.apply(Command::ScalePlots {
                    factor: height(at[1]) / height(last_y),
                    y: Some(top),
                });
            }
            Drag::Scrollbar => {
                view.apply(Command::Scroll(dy * view.viewport().lanes.scroll_per_px()));
            }
        }
        if has_ended {
            self.drag = None;
        }
    }

    fn cursor_icon(&self, view: &View) -> Option<CursorIcon> {
        match self.drag {
            Some(Drag::Pan | Drag::Overview { .. }) => return Some(CursorIcon::Grabbing),
            Some(Drag::Select { .. } | Drag::ZoomTo { .. }) => {
                return Some(CursorIcon::ResizeHorizontal);
            }
            Some(Drag::PlotEdge { .. }) => return Some(CursorIcon::ResizeVertical),
            Some(Drag::Scrollbar) | None => {}
        }
        if view.viewport().camera.is_moving() {
            return None;
        }
        match view.hit(view.selection().pointer()?) {
            Hit::PlotEdge { .. } => Some(CursorIcon::ResizeVertical),
            Hit::Ruler => Some(CursorIcon::ResizeHorizontal),
            Hit::Button(..) | Hit::OutsideMpi(_) | Hit::Merged(..) => {
                Some(CursorIcon::PointingHand)
            }
            _ => None,
        }
    }
}

fn time_at(view: &View, x: f32) -> Time {
    let lanes = view.viewport().areas().lanes;
    view.viewport().axis().time(x.clamp(lanes.left as f32, lanes.right as f32).into())
}

fn select_range(view: &mut View, from: Time, to: Time) {
    view.apply(Command::SelectRange(Some(Span::new(from.min(to), from.max(to)))));
}

fn zoom_to_range(view: &mut View, from: Time, to: Time) {
    view.apply(Command::SelectRange(None));
    let px = (to - from).abs() as f64 / view.viewport().axis().ns_per_px;
    let points = px / f64::from(view.viewport().areas().scale);
    if points >= SHORTEST_ZOOM_POINTS {
        view.apply(Command::ZoomTo(Span::through(from, to)));
    }
}

fn start_drag(ui: &Ui, response: &Response, view: &View, at: [f32; 2]) -> Option<Drag> {
    let camera = &view.viewport().camera;
    let shown = camera.target().span();
    let from = time_at(view, at[0]);
    let drag = match view.hit(at) {
        Hit::Scrollbar => Drag::Scrollbar,
        // A frame around the whole run cannot move, so a drag there picks a part of it.
        Hit::Overview(_) if camera.shows_whole() => Drag::ZoomTo { from },
        Hit::Overview(time) if shown.contains(time) => {
            Drag::Overview { offset_ns: time - shown.start - shown.ns() / 2 }
        }
        Hit::Overview(_) => Drag::Overview { offset_ns: 0 },
        _ if response.dragged_by(PointerButton::Secondary) => Drag::ZoomTo { from },
        Hit::Ruler => Drag::Select { from },
        Hit::PlotEdge { top } => Drag::PlotEdge { top: top as f32 },
        _ if !view.viewport().areas().lanes.contains(at) => return None,
        _ if ui.input(|input| input.modifiers.shift) => {
            Drag::Select { from: view.edge_near(at).unwrap_or(from) }
        }
        _ => Drag::Pan,
    };
    Some(drag)
}

fn click_command(view: &View, at: [f32; 2], is_double_click: bool) -> Command {
    let viewport = view.viewport();
    match view.hit(at) {
        Hit::Item(target) if is_double_click => Command::Focus(target),
        Hit::Item(target) => Command::Select(target),
        Hit::Button(command, _) => command,
        Hit::Merged(_, lane) | Hit::OutsideMpi(lane) => Command::RevealLane(lane),
        Hit::Overview(time) => Command::CenterOn(time),
        Hit::Counter(lanes, _) => {
            Command::RevealLane(viewport.lanes.lane_under(at).unwrap_or(lanes.first()))
        }
        Hit::Ruler => Command::SelectRange(None),
        Hit::Scrollbar => {
            let lanes = viewport.areas().lanes;
            Command::ScrollToShare((at[1] - lanes.top as f32) / lanes.height() as f32)
        }
        Hit::Nothing | Hit::PlotEdge { .. } => Command::Clear,
    }
}
