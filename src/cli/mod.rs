//! The command line. Each command has a module with a `run` function.

mod arguments;
mod cache;
mod diff;
mod export;
mod failure;
mod index;
mod info;
mod loaded;
mod manual;
mod progress;
mod render;
mod report;

use crate::engine::{Options, RemoteCommands};
use crate::model::{Error, expand_home};
use crate::settings::{Settings, Stored as _};
use crate::store::{Budget, remove_unfinished_on_signal};
use arguments::{Arguments, Clocks, Command, CommonFlags};
use clap::Parser;
use failure::{Failure, Outcome, warn};
use std::io::{ErrorKind, Write};
use std::process::ExitCode;

pub(crate) fn run() -> ExitCode {
    let arguments = Arguments::parse();
    remove_unfinished_on_signal();
    let outcome = match &arguments.command {
        Some(command) => run_command(command, &arguments),
        None => open_window(arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run_command(command: &Command, arguments: &Arguments) -> Outcome {
    if let Some(extra) = &arguments.trace {
        return Err(Failure::Usage(format!("{} must come after the command.", extra.display())));
    }
    let settings = read_settings().unwrap_or_else(|error| {
        warn(&error.to_string());
        Settings::default()
    });
    if let Some(problem) = settings.problem() {
        warn(&problem.to_string());
    }
    let options = engine_options(&arguments.common, &settings);
    let out = &mut std::io::BufWriter::new(std::io::stdout().lock());
    match command {
        Command::Info { trace, format } => info::run(trace, *format, &options, out)?,
        Command::Index { trace, waits } => index::run(trace, *waits, &options, out)?,
        Command::Report(arguments) => report::run(arguments, &options, out)?,
        Command::Export(arguments) => export::run(arguments, &options, out)?,
        Command::Diff(arguments) => diff::run(arguments, &options, out)?,
        Command::Render(arguments) => render::run(arguments, &options)?,
        Command::Serve => serve(&options, out)?,
        Command::Manual => manual::print_page(out)?,
        Command::Completions { shell } => manual::print_completions(*shell, out)?,
        Command::Cache { action, format } => cache::run(*action, *format, &options.cache, out)?,
    }
    Ok(out.flush()?)
}

fn serve(options: &Options, out: &mut impl Write) -> Outcome {
    let advice = "It is meant to be started by `ranklane HOST:/PATH`, with its input left open.";
    crate::remote::serve(options, std::io::stdin(), out).map_err(|cause| match cause.kind() {
        ErrorKind::UnexpectedEof => {
            Error::unusable("The input of `ranklane serve` has ended before any request.", advice)
                .into()
        }
        ErrorKind::InvalidData => {
            Error::unusable(format!("`ranklane serve` cannot read its input: {cause}."), advice)
                .into()
        }
        _ => cause.into(),
    })
}

#[cfg(feature = "gui")]
fn open_window(arguments: Arguments) -> Outcome {
    use crate::model::units;

    // The window shows an error in the settings itself.
    let settings = read_settings();
    let mut options = engine_options(&arguments.common, &settings.clone().unwrap_or_default());
    options.is_interactive = true;

    let least = Budget::MIN_MEMORY + Budget::WINDOW_MEMORY;
    if arguments.common.memory < least {
        warn(&format!("The window needs {} of memory, and will use that.", units::bytes(least)));
    }
    let threads = arguments.common.threads.map(usize::from);
    options.budget = Budget::for_window(threads, arguments.common.memory);

    let start = crate::app::Start {
        trace: arguments.trace,
        second: arguments.second,
        options,
        settings_file: Settings::file(),
        settings,
    };
    Ok(crate::app::run(start)?)
}

#[cfg(not(feature = "gui"))]
fn open_window(_: Arguments) -> Outcome {
    Err(Failure::Usage("This build has no window. Name a command; see ranklane --help.".into()))
}

fn read_settings() -> crate::model::Result<Settings> {
    match Settings::file() {
        Some(file) => Settings::read(&file),
        None => Ok(Settings::default()),
    }
}

/// Returns the options of a command. A flag overrides the settings.
fn engine_options(flags: &CommonFlags, settings: &Settings) -> Options {
    let mut cache = settings.cache();
    if let Some(folder) = &flags.cache_dir {
        cache.folder = expand_home(folder);
    }
    if let Some(limit_bytes) = flags.cache_limit {
        cache.limit_bytes = limit_bytes;
    }
    Options {
        cache,
        budget: Budget::new(flags.threads.map(usize::from), flags.memory),
        is_interactive: false,
        is_graph: false,
        changes: Vec::new(),
        remote_commands: RemoteCommands {
            for_all: flags.remote_command.clone(),
            by_host: settings.remote_commands.clone(),
        },
        repairs_clocks: matches!(flags.clocks, Clocks::Auto),
        communication_kernels: flags.communication.clone(),
        level_counters: [&settings.level_counters[..], &flags.level].concat(),
    }
}
