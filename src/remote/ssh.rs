//! The `ssh` process that runs `ranklane serve` on the other machine, and why it has ended.

use super::address::Address;
use crate::engine::Options;
use crate::model::{Error, Result};
use crossbeam_channel::Receiver;
use std::collections::VecDeque;
use std::fmt::Display;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// ssh gives up a silent connection after three of these intervals.
const KEEP_ALIVE: &str = "ServerAliveInterval=15";
/// Like `scp`, this overrides what a host's settings ask for an interactive login.
const OVERRIDES: [&str; 3] =
    ["RemoteCommand=none", "ClearAllForwardings=yes", "PermitLocalCommand=no"];
/// How long ssh gets to finish its error message, and then to exit.
const MESSAGE_TIMEOUT: Duration = Duration::from_secs(2);
const EXIT_TIMEOUT: Duration = Duration::from_secs(1);
const EXIT_POLL_INTERVAL: Duration = Duration::from_millis(20);
/// Of its standard error only the end is kept. A login banner may come before it.
const KEPT_ERROR_BYTES: usize = 600;
/// A longer line of it is shown in parts.
const MAX_LINE_BYTES: u64 = 4096;
/// The exit status with which ssh itself fails. Any other is that of the remote command.
const SSH_FAILED: i32 = 255;

pub(super) struct Ssh {
    address: Address,
    /// The shell code that starts ranklane there.
    remote_command: String,
    child: Mutex<Child>,
    /// Gets the end of ssh's standard error, once that is closed.
    error_output: Receiver<String>,
}

/// The standard input and output of `ranklane serve`.
pub(super) struct Pipes {
    pub to_server: ChildStdin,
    pub from_server: ChildStdout,
}

impl Ssh {
    /// `on_line` gets each line of ssh's standard error as it comes.
    pub fn start(
        address: &Address,
        options: &Options,
        on_line: impl FnMut(&str) + Send + 'static,
    ) -> Result<(Ssh, Pipes)> {
        let remote_command = options.remote_commands.of(&address.host).to_owned();
        let mut command = Command::new("ssh");
        // No terminal and no X11 forwarding.
        command.args(["-T", "-x", "-o", KEEP_ALIVE]);
        for setting in OVERRIDES {
            command.args(["-o", setting]);
        }
        command.args(["--", &address.destination()?]);
        // The trace's path travels as a message, so the remote shell sees only the user's command.
        command.arg(format!("{remote_command} serve"));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());

        let mut child = command.spawn().map_err(|cause| cannot_start(cause.kind()))?;
        let (Some(to_server), Some(from_server), Some(errors)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            return Err(cannot_start("it has no pipes"));
        };
        let (error_sender, error_output) = crossbeam_channel::bounded(1);
        std::thread::spawn(move || error_sender.send(read_tail(errors, on_line)));
        let ssh = Ssh {
            address: address.clone(),
            remote_command,
            child: Mutex::new(child),
            error_output,
        };
        Ok((ssh, Pipes { to_server, from_server }))
    }

    /// Returns what ssh or the remote command last wrote to standard error. Call it once, after
    /// the standard output has ended.
    pub fn last_message(&self) -> String {
        match self.error_output.recv_timeout(MESSAGE_TIMEOUT) {
            Ok(message) if !message.is_empty() => message,
            _ => "it gives no reason".into(),
        }
    }

    /// Says why no greeting has come.
    pub fn start_up_error(&self) -> Error {
        let Ssh { address: Address { host, path }, remote_command, .. } = self;
        let message = self.last_message();
        if message.contains("Could not resolve hostname") {
            return Error::unusable(
                format!(
                    "{host}:{path} does not exist here, and ssh cannot reach {host}: {message}."
                ),
                "Check the path of a local trace, or the name of the host.",
            );
        }
        if self.exit_code() == Some(SSH_FAILED) {
            return Error::unusable(
                format!("ssh cannot reach {host}: {message}."),
                format!("Check that `ssh {host}` works in a terminal."),
            );
        }
        let version = env!("CARGO_PKG_VERSION");
        Error::unusable(
            format!("`{remote_command} serve` does not start on {host}: {message}."),
            format!(
                "Install ranklane {version} there, or say how to start it with --remote-command \
                 or in File > Open remote."
            ),
        )
    }

    /// Says what a long wait for the greeting may mean.
    pub fn silence_notice(&self) -> String {
        format!(
            "No answer yet from `{} serve` on {}. Unless the login or a job is still waiting, a \
             login script reads the input that is meant for ranklane: have it do so only in an \
             interactive shell.",
            self.remote_command, self.address.host
        )
    }

    /// The server then sees its input end, and tidies up.
    pub fn stop(&self) {
        let mut child = self.child();
        if child.kill().is_ok() {
            child.wait().ok();
        }
    }

    fn child(&self) -> MutexGuard<'_, Child> {
        self.child.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Returns `None` if ssh does not exit soon.
    fn exit_code(&self) -> Option<i32> {
        let deadline = Instant::now() + EXIT_TIMEOUT;
        while Instant::now() < deadline {
            if let Ok(Some(status)) = self.child().try_wait() {
                return status.code();
            }
            std::thread::sleep(EXIT_POLL_INTERVAL);
        }
        None
    }
}

fn cannot_start(cause: impl Display) -> Error {
    Error::unusable(format!("ssh cannot be started: {cause}."), "Install OpenSSH's client.")
}

/// Reads a pipe to its end, and returns its last bytes as one line without a full stop.
fn read_tail(from: impl Read, mut on_line: impl FnMut(&str)) -> String {
    let mut from = BufReader::new(from);
    let mut tail = VecDeque::new();
    let mut line = Vec::new();
    while let Ok(1..) = from.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line) {
        on_line(String::from_utf8_lossy(&line).trim_end());
        tail.extend(line.drain(..));
        tail.drain(..tail.len().saturating_sub(KEPT_ERROR_BYTES));
    }
    let text = String::from_utf8_lossy(tail.make_contiguous());
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ").trim_end_matches('.').into()
}
