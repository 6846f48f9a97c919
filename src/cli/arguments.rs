//! The commands and flags. Scripts rely on these names.

use crate::analysis::Report;
use crate::model::{RankSet, Time, units};
use crate::output::Format;
use crate::store::Budget;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;

/// A viewer for the OTF2 traces of parallel programs.
///
/// With no command, opens the window. TRACE is an OTF2 anchor, any other file of the trace, or a
/// folder that holds one.
#[derive(Parser)]
#[command(name = "ranklane", version)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The trace to open in the window
    pub trace: Option<PathBuf>,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Say what is in a trace, and what is wrong with it
    Info {
        trace: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Print one table
    Report {
        #[arg(value_enum)]
        kind: Report,
        trace: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
        #[command(flatten)]
        part: Part,
    },
    /// Draw the timeline as a PNG file, with no display and no GPU
    Render(Render),
    /// Build the index and stop
    Index { trace: PathBuf },
    /// List the indexes in the cache, or remove them
    Cache {
        #[arg(value_enum, default_value_t)]
        action: CacheAction,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
}

#[derive(Args)]
pub(super) struct Render {
    pub trace: PathBuf,
    /// The picture to write
    #[arg(short, long, value_name = "FILE.png", value_parser = png_file)]
    pub output: PathBuf,
    /// Width and height in pixels
    #[arg(long, default_value = "1600x900", value_parser = size)]
    pub size: [u32; 2],
    #[arg(long, value_enum, default_value_t)]
    pub theme: Shade,
    #[arg(long, value_enum, default_value_t)]
    pub view: Picture,
    #[command(flatten)]
    pub part: Part,
}

#[derive(Args)]
pub(super) struct Part {
    /// Start of the range, from the first event: 1.5ms, 2s, 300us, 40ns
    #[arg(long, value_name = "T", value_parser = units::parse_time)]
    pub from: Option<Time>,
    /// End of the range, not included
    #[arg(long, value_name = "T", value_parser = units::parse_time)]
    pub to: Option<Time>,
    /// Only these ranks: 0-3,8
    #[arg(long, value_name = "LIST")]
    pub ranks: Option<RankSet>,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub(super) struct Common {
    /// Where indexes are kept [default: the user's cache folder]
    #[arg(long, global = true, value_name = "DIR", env = "RANKLANE_CACHE_DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Indexes used least recently are removed above this size [default: 20GiB]
    #[arg(long, global = true, value_name = "SIZE", env = "RANKLANE_CACHE_LIMIT", value_parser = units::parse_bytes)]
    pub cache_limit: Option<u64>,
    /// Worker threads [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<std::num::NonZeroUsize>,
    /// Memory to stay within
    #[arg(long, global = true, value_name = "SIZE", default_value = "1GiB", value_parser = memory)]
    pub memory: u64,
    /// Which times to use
    #[arg(long, global = true, value_enum, default_value_t)]
    pub clocks: Clocks,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum Clocks {
    /// The best times available: in this release, the recorded ones
    #[default]
    Auto,
    /// Only the corrections that the trace's format prescribes
    Recorded,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum CacheAction {
    #[default]
    List,
    /// Remove every index that is not in use
    Clear,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(super) enum Shade {
    #[default]
    Light,
    Dark,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum Picture {
    #[default]
    Timeline,
}

fn png_file(text: &str) -> Result<PathBuf, String> {
    match text.to_ascii_lowercase().ends_with(".png") {
        true => Ok(text.into()),
        false => Err("the picture is a PNG, so its name must end in .png".into()),
    }
}

fn size(text: &str) -> Result<[u32; 2], String> {
    let sides = text.split_once(['x', 'X', '×']).map(|(w, h)| (w.parse(), h.parse()));
    match sides {
        Some((Ok(width @ 320..=16_384), Ok(height @ 200..=16_384))) => Ok([width, height]),
        _ => Err("write WIDTHxHEIGHT, from 320x200 to 16384x16384".into()),
    }
}

fn memory(text: &str) -> Result<u64, String> {
    match units::parse_bytes(text)? {
        bytes if bytes >= Budget::MIN_MEMORY => Ok(bytes),
        _ => Err(format!("ranklane needs {} at least", units::bytes(Budget::MIN_MEMORY))),
    }
}
