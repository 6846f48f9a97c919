//! The program as the desktop starts it: with no terminal, and from its package.

#![cfg(all(feature = "gui", target_os = "linux"))]

use crate::runner::{Home, PROGRAM, finish, project};
use crate::window::{Running, Screen, Window};
use std::path::Path;
use std::process::{Command, Stdio};

/// Returns the log file, once a dialog has said what is wrong.
fn fails_with_a_dialog(screen: &Screen, home: &Home, prepare: impl FnOnce(&mut Command)) -> String {
    let mut command = home.command("", None);
    prepare(
        command
            .env("DISPLAY", &screen.display)
            .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
            .stderr(Stdio::null()),
    );
    let mut program = Running(command.spawn().unwrap());
    screen.focus("ranklane cannot go on");
    // A dialog that has just appeared can miss a key.
    let ended = (0..120).find_map(|_| {
        screen.run("sleep 0.5 key Return");
        program.0.try_wait().unwrap()
    });
    assert_eq!(ended.expect("Return closes the dialog").code(), Some(1));
    std::fs::read_to_string(home.path("config/ranklane.log")).unwrap()
}

#[test]
#[ignore = "needs Xvfb, xdotool and zenity"]
fn no_opengl_is_said_in_a_dialog_and_in_the_log() {
    let (screen, home) = (Screen::start(), Home::new());
    let log = fails_with_a_dialog(&screen, &home, |command| {
        _ = command.env("LIBGL_DRIVERS_PATH", home.path("none"))
    });
    assert!(log.contains("no OpenGL 2") && log.contains("Install a driver"), "{log}");
}

#[test]
#[ignore = "needs Xvfb, xdotool and zenity"]
fn an_x_server_that_hides_its_extensions_is_taken_for_an_untrusted_one() {
    let (screen, home) = (Screen::with(&["-extension", "RANDR"]), Home::new());
    assert!(fails_with_a_dialog(&screen, &home, |_| {}).contains("Log in with `ssh -Y`"));
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn the_size_and_the_scale_are_remembered() {
    let (screen, home) = (Screen::start(), Home::new());
    let open = || {
        let mut window =
            Window::open(Path::new(PROGRAM), &screen, &home.path("window"), |command| {
                _ = command.arg(project("assets/sample"))
            });
        window.wait_for(0, |view| view["exact"] == true && view["loading"] == false);
        screen.focus("ranklane$");
        window
    };
    let mut window = open();
    screen.run("search --onlyvisible --name ranklane$ windowsize --sync 1100 700 sleep 0.5");
    screen.run("key ctrl+equal sleep 0.5 key ctrl+equal sleep 0.5");
    window.rest(std::time::Duration::from_millis(500));
    let lanes = window.frames.last().unwrap()["view"]["lanes_px"].clone();
    screen.run("key ctrl+q");
    assert!(window.process.0.wait().unwrap().success());
    let mut window = open();
    assert!(
        screen.run("search --onlyvisible --name ranklane$ getwindowgeometry").contains("1100x700")
    );
    window.wait_for(0, |view| view["lanes_px"][0] == lanes[0] && view["lanes_px"][1] == lanes[1]);
}

#[test]
#[ignore = "needs the package installed, xdg-open and Xvfb"]
fn the_package_opens_traces_through_the_desktop() {
    let (screen, home) = (Screen::start(), Home::new());
    let dumpi = crate::runner::files(&project("tests/fixtures/dumpi/rma-fence"));
    let with = |ending: &str| {
        dumpi.iter().find(|file| file.extension().is_some_and(|own| own == ending)).unwrap().clone()
    };
    for (position, file) in
        [home.copy_of_sample("my run").join("heat.otf2"), with("meta"), with("bin")]
            .into_iter()
            .enumerate()
    {
        // Under GNOME, xdg-open leaves it to GLib, as a file manager does.
        let prepare = |command: &mut Command| {
            _ = command.arg(&file).env("XDG_CURRENT_DESKTOP", "GNOME").env("HOME", home.path(""))
        };
        let mut window = Window::open(
            Path::new("xdg-open"),
            &screen,
            &home.path(&position.to_string()),
            prepare,
        );
        screen.focus("ranklane$");
        window.is_detached = true;
        window.wait_for(0, |view| view["shows_calls"] == true);
        screen.run("key ctrl+q sleep 1");
    }
    let listed = finish(Command::new("dpkg").args(["-L", "ranklane"])).out;
    assert!(
        ["man1/ranklane.1", "completions/ranklane", "apps/ranklane.svg"]
            .iter()
            .all(|file| listed.contains(file)),
        "{listed}"
    );
}
