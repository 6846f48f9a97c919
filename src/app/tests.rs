//! The whole window, driven through its accessible names, keys and pointer.

use super::dialog::Picked;
use super::task::Task;
use super::window::{App, Start};
use crate::engine::Options;
use crate::settings::Settings;
use crate::store::{Budget, Cache};
use crate::view::View;
use egui::{Event, Key, Modifiers, PointerButton, Pos2, vec2};
use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

struct Driver {
    harness: Harness<'static, Option<App>>,
}

impl Driver {
    fn start(home: &Path, trace: Option<PathBuf>) -> Driver {
        let file = home.join("settings.json");
        let options = Options {
            cache: Cache { folder: home.join("cache"), limit_bytes: u64::MAX },
            budget: Budget::default(),
            is_interactive: false,
        };
        let mut start = Some(Start {
            trace,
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

    fn with_sample(home: &Path) -> Driver {
        let mut driver = Driver::start(home, Some(project("assets/sample")));
        driver.settle();
        driver
    }

    fn app(&mut self) -> &mut App {
        self.harness.state_mut().as_mut().unwrap()
    }

    fn view(&self) -> &View {
        self.harness.state().as_ref().and_then(App::view).unwrap()
    }

    fn until(&mut self, what: &str, is_so: impl Fn(&Driver) -> bool) {
        let started = Instant::now();
        while !(self.harness.step(), is_so(self)).1 {
            assert!(started.elapsed() < Duration::from_secs(60), "{what} never came");
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    fn has(&self, text: &str) -> bool {
        self.harness.query_all_by_label_contains(text).next().is_some()
    }

    fn see(&mut self, text: &str) {
        self.until(text, |driver| driver.has(text));
    }

    fn settle(&mut self) {
        self.harness.run_steps(3);
        let is_settled =
            |view: &View| !view.is_loading && view.is_exact() && view.tables_are_current;
        self.until("an exact picture", |driver| {
            driver.harness.state().as_ref().and_then(App::view).is_some_and(is_settled)
        });
        self.harness.run_steps(2);
    }

    fn click(&mut self, text: &str) {
        self.see(text);
        self.harness.run_steps(2);
        self.harness.query_all_by_label_contains(text).last().unwrap().click();
        self.harness.run_steps(2);
    }

    fn key(&mut self, modifiers: Modifiers, key: Key) {
        self.harness.key_press_modifiers(modifiers, key);
        self.harness.run_steps(3);
    }

    fn enter(&mut self, text: &str) {
        self.harness.event(Event::Text(text.into()));
        self.harness.run_steps(2);
        self.key(Modifiers::NONE, Key::Enter);
    }

    /// The point at these shares of the width and the height of the lanes.
    fn point(&self, x: f32, y: f32) -> Pos2 {
        let (corner, lanes) = (
            self.harness.state().as_ref().unwrap().timeline.rect.unwrap().min,
            self.view().areas.lanes,
        );
        corner
            + vec2(
                lanes.left as f32 + x * lanes.width() as f32,
                lanes.top as f32 + y * lanes.height() as f32,
            )
    }

    /// Presses at the first point, moves through the others, and lets go.
    fn gesture(&mut self, button: PointerButton, modifiers: Modifiers, path: &[Pos2]) {
        self.harness.hover_at(path[0]);
        self.harness.event(Event::ModifiersChanged(modifiers));
        self.harness.event(Event::PointerButton { pos: path[0], button, pressed: true, modifiers });
        path[1..].iter().for_each(|&pos| self.harness.hover_at(pos));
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
    fn shown(&self) -> [f64; 2] {
        let (now, whole) = (self.view().camera.now, self.view().camera.whole());
        [now.start / whole.ns, (now.start + now.ns) / whole.ns]
    }
}

fn assert_near(actual: [f64; 2], expected: [f64; 2]) {
    assert!(
        (0..2).all(|end| (actual[end] - expected[end]).abs() < 0.003),
        "{actual:?} for {expected:?}"
    );
}

#[test]
fn the_welcome_page_opens_the_sample_and_remembers_it() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::start(home.path(), None);
    driver.click("Explore the sample");
    driver.see("8 ranks");
    driver.see("sweep_interior");
    drop(driver);

    let mut driver = Driver::start(home.path(), None);
    driver.click("heat.otf2");
    driver.see("Timeline from 0 ns to 158.");
}

#[test]
fn open_uses_the_systems_dialog_or_else_our_own() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::start(home.path(), None);
    driver.app().picker =
        |context, _, _| Task::start(context, || Picked::Path(project("assets/sample/heat.otf2")));
    driver.click("Open a trace…");
    driver.see("8 ranks");

    driver.key(Modifiers::COMMAND, Key::W);
    driver.app().picker = |context, _, _| Task::start(context, || Picked::NoDialog);
    driver.key(Modifiers::COMMAND, Key::O);
    driver.see("heat.otf2 trace");
    driver.click("Up");
    driver.click("sample folder");
    driver.click("heat.otf2 trace");
    driver.see("8 ranks");
}

#[test]
fn a_dropped_folder_opens_or_says_what_is_wrong_with_it() {
    #[derive(Debug)]
    struct Dropped(PathBuf);

    impl egui::DroppedFile for Dropped {
        fn path(&self) -> &Path {
            &self.0
        }

        fn bytes(&self) -> Result<Vec<u8>, String> {
            Err("a folder".into())
        }
    }

    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::start(home.path(), None);
    for (folder, text) in
        [("src", "holds no trace"), ("tests/fixtures", "traces. Open one of them")]
    {
        driver
            .harness
            .input_mut()
            .dropped_files
            .push(std::sync::Arc::new(Dropped(project(folder))));
        driver.see(text);
    }
    driver.click("late-sender");
    driver.click("1 warning");
    driver.see("20 times");
}

#[test]
fn the_wheel_and_drags_zoom_pan_and_select() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    let across =
        |driver: &Driver, from, to| [from, (from + to) / 2.0, to].map(|x| driver.point(x, 0.5));
    driver.gesture(PointerButton::Secondary, Modifiers::NONE, &across(&driver, 0.2, 0.6));
    assert_near(driver.shown(), [0.2, 0.6]);
    driver.gesture(PointerButton::Primary, Modifiers::NONE, &across(&driver, 0.75, 0.5));
    assert_near(driver.shown(), [0.3, 0.7]);

    driver.harness.hover_at(driver.point(0.25, 0.5));
    driver.harness.event(Event::Zoom(2.0));
    driver.settle();
    assert_near(driver.shown(), [0.35, 0.55]);
    driver.key(Modifiers::NONE, Key::Home);
    driver.settle();
    driver.gesture(PointerButton::Primary, Modifiers::SHIFT, &across(&driver, 0.5, 0.75));
    driver.see("selected range");
    driver.key(Modifiers::NONE, Key::F);
    driver.settle();
    assert_near(driver.shown(), [0.5, 0.75]);
    driver.key(Modifiers::ALT, Key::ArrowLeft);
    driver.settle();
    assert_near(driver.shown(), [0.0, 1.0]);
}

#[test]
fn a_call_has_a_tooltip_and_details_whose_links_lead_on() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.key(Modifiers::COMMAND, Key::G);
    // Rank 4 waits for rank 5 through all of this range.
    driver.enter("23.6ms..23.9ms");
    driver.settle();
    let wait = driver.point(0.5, 4.82 / 8.0);
    driver.harness.hover_at(wait);
    driver.see("Duration");
    driver.gesture(PointerButton::Primary, Modifiers::NONE, &[wait]);
    driver.see("Selected: MPI_Waitall, Rank 4");
    driver.click("From Rank 5, tag 0");
    driver.see("Selected: Message, Rank 5 → Rank 4");
    driver.see("65536 B");
    driver.key(Modifiers::NONE, Key::OpenBracket);
    driver.see("Selected: MPI_Isend, Rank 5");
    driver.key(Modifiers::NONE, Key::ArrowUp);
    driver.see("Selected: exchange_halo, Rank 5");
    driver.key(Modifiers::NONE, Key::Escape);
    assert!(!driver.has("Selected:"));
}

#[test]
fn tables_menus_and_help_work_and_an_idle_window_asks_for_no_frame() {
    let home = tempfile::tempdir().unwrap();
    let mut driver = Driver::with_sample(home.path());
    driver.click("Messages");
    driver.see("0, 1, 12, 768 KiB");
    driver.click("Collectives");
    driver.see("allreduce, 12, ");
    driver.click("View");
    driver.click("Dark theme");
    driver.key(Modifiers::NONE, Key::F1);
    driver.see("Follow a message back");
    driver.key(Modifiers::NONE, Key::Escape);
    driver.harness.remove_cursor();
    driver.settle();
    assert!(driver.view().theme().is_dark && !driver.has("Follow a message back"));
    // It panics if frames go on being asked for.
    driver.harness.run();
    drop(driver);
    assert!(
        std::fs::read_to_string(home.path().join("settings.json")).unwrap().contains("\"dark\"")
    );
}

#[test]
fn an_unusable_cache_is_named_and_another_can_be_chosen_inspected_and_cleared() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("cache"), "a file in the way").unwrap();
    let mut driver = Driver::start(home.path(), Some(project("assets/sample")));
    driver.see("The index cannot be written to");
    driver.app().picker = |context, _, _| Task::start(context, || Picked::NoDialog);
    driver.click("Choose another folder…");
    driver.see("Choose a folder for indexes");
    driver.harness.run_steps(2);
    driver.key(Modifiers::COMMAND, Key::A);
    let other = home.path().join("other");
    driver.enter(other.to_str().unwrap());
    driver.settle();

    driver.key(Modifiers::COMMAND, Key::W);
    let cache = Cache { folder: other, limit_bytes: 0 };
    driver.until("an unused index", |_| cache.entries().iter().any(|entry| !entry.in_use));
    driver.click("File");
    driver.click("Index cache…");
    driver.see("KiB, ready");
    driver.click("Remove unused indexes");
    driver.see("0 B used");
    assert!(cache.entries().is_empty());
}

#[test]
fn a_damaged_index_is_rebuilt_without_asking() {
    let home = tempfile::tempdir().unwrap();
    let folder = Driver::with_sample(home.path()).view().outline.index_folder.clone();
    for segment in std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path()) {
        if segment.extension().is_some_and(|extension| extension == "segment") {
            std::fs::write(&segment, vec![7; segment.metadata().unwrap().len() as usize]).unwrap();
        }
    }
    let driver = Driver::with_sample(home.path());
    assert!(driver.view().shows_calls() && driver.view().outline.index_folder != folder);
}
