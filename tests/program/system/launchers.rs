//! What stands between ssh and `ranklane serve` on a cluster: launchers and login scripts.
//!
//! The `ssh` of these tests is a script that runs the remote command on this machine.

use crate::runner::{Home, PROGRAM, Ran, assert_contains, finish};
use crate::support::process::ChildGuard;
use crate::traces::sample;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::{Command, Stdio};

/// Passes on whole lines only, as Slurm does.
const BY_LINE: &str = r#"while IFS= read -r line; do printf '%s%s\n' "$LABEL" "$line"; done"#;

/// Prepares `ranklane ARGUMENTS TRACE`, with an ssh that first runs the shell code `login`.
fn through_ssh(home: &Home, login: &str, arguments: &str, trace: &str) -> Command {
    let ssh = home.path("bin/ssh");
    fs::create_dir_all(home.path("bin")).unwrap();
    // A shell writes the script. If this process did, another test's child could inherit the open
    // file, and the script could then not be run.
    let script = format!("#!/bin/sh\n{login}\nfor last; do :; done\nexec sh -c \"$last\"\n");
    let mut write = Command::new("sh");
    finish(write.args(["-c", r#"printf %s "$1" >"$2""#, "sh", &script]).arg(&ssh)).assert_success();
    fs::set_permissions(&ssh, fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = home.command(arguments, Some(Path::new(trace)));
    command.env("PATH", format!("{}:/usr/bin:/bin", home.path("bin").display()));
    command.env("RANKLANE_REMOTE_COMMAND", format!("'{PROGRAM}'"));
    command
}

fn remote_sample() -> String {
    format!("cluster:{}", sample().display())
}

/// Runs the remote program through a launcher whose shell code is `launch`.
fn launched(home: &Home, launch: &str) -> Ran {
    let mut command = through_ssh(home, "", "report profile", &remote_sample());
    let remote_command = format!("srun() {{ {launch}; }}; srun '{PROGRAM}'");
    finish(command.env("RANKLANE_REMOTE_COMMAND", remote_command))
}

#[test]
fn a_launcher_may_hold_output_back_until_a_line_ends() {
    let home = Home::new();
    let remote = launched(&home, &format!(r#""$@" | {BY_LINE}"#)).assert_success();
    assert_eq!(remote.out, Home::new().run("report profile", &sample()).out);
}

#[test]
fn a_launcher_that_spoils_the_conversation_is_named() {
    let home = Home::new();
    launched(&home, &format!(r#"LABEL='0: '; "$@" | {BY_LINE}"#))
        .assert_failure(1, &["labels its lines, with '0:'", "--label"]);
    launched(&home, r#""$@" </dev/null 2>/dev/null; "$@""#)
        .assert_failure(1, &["starts several tasks"]);
    launched(&home, r#""$@" </dev/null"#).assert_failure(1, &["has ended before any request"]);
}

#[test]
fn a_login_script_may_read_a_line() {
    let home = Home::new();
    finish(&mut through_ssh(&home, "read -r answer", "info", &remote_sample())).assert_success();
}

/// The login never ends here, so the lines must come as they are written.
#[test]
fn what_ssh_says_is_shown_at_once_and_a_long_silence_is_explained() {
    let home = Home::new();
    let login = "echo 'Open https://login.example/42' >&2; cat >/dev/null; exit";
    let mut command = through_ssh(&home, login, "info", &remote_sample());
    let mut waiting = ChildGuard::spawn(command.stderr(Stdio::piped()));
    let mut lines = BufReader::new(waiting.0.stderr.take().unwrap()).lines();
    assert_eq!(lines.next().unwrap().unwrap(), "Open https://login.example/42");
    assert_contains(&lines.next().unwrap().unwrap(), "login script reads the input");
}

#[test]
fn a_mistyped_path_with_a_colon_is_called_missing() {
    let home = Home::new();
    let no_host = "echo 'ssh: Could not resolve hostname run-12' >&2; touch asked; exit 255";
    let mistyped = "run-12:31/heat.otf2";
    finish(&mut through_ssh(&home, no_host, "info", mistyped))
        .assert_failure(1, &["run-12:31/heat.otf2 does not exist here"]);

    fs::remove_file(home.path("asked")).unwrap();
    home.copy_of_sample("run-12:30");
    finish(&mut through_ssh(&home, no_host, "info", mistyped))
        .assert_failure(1, &["run-12:31/heat.otf2 does not exist."]);
    assert!(!home.path("asked").exists());
}
