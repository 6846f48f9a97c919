//! Opens the window, or says why it cannot.

use super::window::{App, Start};
use crate::model::{Error, Result};

const WITHOUT_A_WINDOW: &str =
    "`ranklane render TRACE -o picture.png` and `ranklane report` need no display.";

pub(crate) fn run(start: Start) -> Result<()> {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let needs_server = cfg!(all(unix, not(target_os = "macos")));
    if needs_server && !["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"].into_iter().any(is_set) {
        return Err(Error::unusable(
            "There is no display to open the window on: neither DISPLAY nor WAYLAND_DISPLAY is set.",
            format!("Run ranklane on a desktop, or log in with `ssh -Y`. {WITHOUT_A_WINDOW}"),
        ));
    }
    super::dialog::listen_for_missing_back_end();
    let viewport = egui::ViewportBuilder::default()
        .with_title("ranklane")
        .with_app_id("ranklane")
        .with_inner_size([1600.0, 900.0])
        .with_min_inner_size([640.0, 420.0]);
    // Dithering doubles the cost of a frame under software OpenGL, and flat colours do not need it.
    let options = eframe::NativeOptions { viewport, dithering: false, ..Default::default() };
    let create =
        |context: &eframe::CreationContext| Ok(Box::new(App::new(&context.egui_ctx, start)) as _);
    eframe::run_native("ranklane", options, Box::new(create)).map_err(|cause| {
        // winit's messages start with a place in its own sources.
        let cause = cause.to_string();
        let cause = cause.rsplit_once(".rs:").and_then(|(_, rest)| rest.split_once(": ")).map_or(&*cause, |(_, text)| text);
        Error::unusable(
            format!("The window cannot be opened: {}.", cause.trim_end_matches('.')),
            format!("It needs a display that DISPLAY or WAYLAND_DISPLAY names, with OpenGL 2. {WITHOUT_A_WINDOW}"),
        )
    })
}
