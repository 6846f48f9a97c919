//! The whole window, driven through its accessible names, keys and pointer.

use crate::app::actions::Action;
use crate::app::shell::{App, Start};
use crate::engine::{CallDetails, Options, Target};
use crate::model::{LaneId, Time};
use crate::settings::{Bookmark, Settings, Stored};
use crate::store::{Budget, Cache};
use crate::view::{Scene, Shape, View};
use egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// In the sample, a call of `MPI_Waitall` in which rank 4 waits for rank 5.
pub const SAMPLE_WAIT: Target =
    Target::Near { lane: LaneId(4), depth: None, time: Time(23_750_000), reach_ns: 0 };

pub struct Driver {
    pub harness: Harness<'static, Option<App>>,
}

impl Driver {
    pub fn start(home: &Path, trace: Option<PathBuf>) -> Driver {
        let file = home.join("settings.json");
        let options = Options {
            cache: Cache { folder: home.join("cache"), limit_bytes: u64::MAX },
            budget: Budget::default(),
            is_interactive: false,
            repairs_clocks: true,
            is_graph: false,
            changes: Vec::new(),
            remote_commands: Default::default(),
            communication_kernels: Vec::new(),
            level_counters: Vec::new(),
        };
        let mut start = Some(Start {
            trace,
            second: None,
            options,
            settings: Settings::read(&file),
            settings_file: Some(file),
        });
        // Fonts that are set in one frame exist from the next.
        let show = move |ui: &mut egui::Ui, app: &mut Option<App>| match app {
            Some(app) => app.show(ui),
            None => *app = start.take().map(|start| App::new(ui.ctx(), start)),
        };
        let builder = Harness::builder()
            .with_size(vec2(1400.0, 850.0))
            .with_step_dt(0.02)
            .with_max_steps(1000);
        Driver { harness: builder.build_ui_state(show, None) }
    }

    pub fn with_sample(home: &Path) -> Driver {
        let mut driver = Driver::start(home, Some(project("assets/sample")));
        driver.settle();
        driver
    }

    pub fn app(&mut self) -> &mut App {
        self.harness.state_mut().as_mut().unwrap()
    }

    fn state(&self) -> &App {
        self.harness.state().as_ref().unwrap()
    }

    pub fn view(&self) -> &View {
        self.state().view().unwrap()
    }

    pub fn second(&self) -> &View {
        self.state().comparison.as_ref().unwrap().runs.second.view.as_ref().unwrap()
    }

    pub fn bookmarks(&self) -> &[Bookmark] {
        self.state().document.as_ref().map_or(&[], |document| document.notes.bookmarks())
    }

    pub fn selected_call(&self) -> CallDetails {
        self.view().selection().call().unwrap().clone()
    }

    pub fn act(&mut self, action: Action) {
        let context = self.harness.ctx.clone();
        self.app().act(&context, action);
        self.harness.run_steps(2);
    }

    pub fn act_and_settle(&mut self, action: Action) {
        self.act(action);
        self.settle();
    }

    pub fn scene(&self) -> &Scene {
        &self.state().timeline.scene
    }

    /// Returns the texts that are drawn in the timeline.
    pub fn scene_texts(&self) -> impl Iterator<Item = &str> {
        self.scene().shapes.iter().filter_map(|shape| match shape {
            Shape::Text { text, .. } => Some(text.as_str()),
            _ => None,
        })
    }

    pub fn see_in_scene(&mut self, wanted: &str) {
        self.until(wanted, |driver| driver.scene_texts().any(|text| text == wanted));
    }

    /// Runs frames until a condition holds.
    pub fn until(&mut self, what: &str, is_so: impl Fn(&Driver) -> bool) {
        let started = Instant::now();
        loop {
            self.harness.step();
            if is_so(self) {
                return;
            }
            assert!(started.elapsed() < Duration::from_secs(60), "{what} never came");
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn has(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    pub fn see(&mut self, text: &str) {
        self.until(text, |driver| driver.has(text));
    }

    pub fn settle(&mut self) {
        self.harness.run_steps(3);
        let is_settled = |view: &View| view.has_all_answers() && view.is_exact();
        self.until("an exact picture", |driver| {
            driver.harness.state().as_ref().and_then(App::view).is_some_and(is_settled)
        });
        self.harness.run_steps(2);
    }

    pub fn click(&mut self, text: &str) {
        self.see(text);
        self.harness.run_steps(2);
        self.harness.query_all_by_label_contains(text).last().unwrap().click();
        self.harness.run_steps(2);
    }

    pub fn key(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.harness.run_steps(3);
    }

    pub fn enter(&mut self, text: &str) {
        self.harness.event(Event::Text(text.into()));
        self.harness.run_steps(2);
        self.key(Modifiers::NONE, Key::Enter);
    }

    /// The point at these shares of the width and the height of the lanes.
    pub fn point(&self, x: f32, y: f32) -> Pos2 {
        let corner = self.state().timeline.rect.unwrap().min;
        let lanes = self.view().viewport().areas().lanes;
        let x = lanes.left as f32 + x * lanes.width() as f32;
        let y = lanes.top as f32 + y * lanes.height() as f32;
        corner + vec2(x, y)
    }

    /// Presses at the first point, moves through the others, and lets go.
    pub fn gesture(&mut self, button: PointerButton, modifiers: Modifiers, path: &[Pos2]) {
        self.harness.hover_at(path[0]);
        self.harness.event(Event::ModifiersChanged(modifiers));
        self.harness.event(Event::PointerButton { pos: path[0], button, pressed: true, modifiers });
        for &pos in &path[1..] {
            self.harness.hover_at(pos);
        }
        self.harness.event(Event::PointerButton {
            pos: path[path.len() - 1],
            button,
            pressed: false,
            modifiers,
        });
        self.harness.event(Event::ModifiersChanged(Modifiers::NONE));
        self.settle();
    }

    /// The visible range, as shares of the whole.
    pub fn shown(&self) -> [f64; 2] {
        let now = self.view().viewport().camera.now();
        let whole = self.view().viewport().camera.whole();
        [now.start / whole.ns, (now.start + now.ns) / whole.ns]
    }
}
