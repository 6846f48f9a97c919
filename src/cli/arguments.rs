//! The commands and flags. Scripts rely on their names. The doc comments here are the text of
//! `--help`.

use crate::analysis::ReportKind;
use crate::model::{Change, NumberSet, Time, units};
use crate::output::{PictureSize, TableFormat};
use crate::store::Budget;
use crate::view::FigurePart;
use clap::{Args, Parser, Subcommand, ValueEnum};
use std::path::PathBuf;

/// A viewer for the OTF2, SST DUMPI and PyTorch traces of parallel programs.
///
/// With no command, opens the window. TRACE is an OTF2 anchor, a DUMPI .meta or .bin file, any
/// other file of the trace, a Trace Event .json file or a folder with one for each rank, a folder,
/// tar or zip archive that holds a trace, or a saved view (.ranklane).
/// HOST:/PATH is a trace on another machine.
#[derive(Parser)]
#[command(name = "ranklane", version)]
pub(super) struct Arguments {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// The trace to open in the window
    pub trace: Option<PathBuf>,
    /// Another run, to compare with it
    #[arg(value_name = "TRACE")]
    pub second: Option<PathBuf>,
    #[command(flatten)]
    pub common: CommonFlags,
}

#[derive(Subcommand)]
pub(super) enum Command {
    /// Say what is in a trace, and what is wrong with it
    Info {
        trace: PathBuf,
        #[arg(long, value_enum, default_value_t)]
        format: TableFormat,
    },
    /// Print one table
    Report(ReportArguments),
    /// Draw the timeline as a PNG, SVG or PDF file, with no display and no GPU
    Render(RenderArguments),
    /// Say what has changed between two runs
    Diff(DiffArguments),
    /// Write a range as Trace Event JSON for Perfetto, its event graph as GraphML or DOT, a Score-P
    /// filter for the next recording, or the findings as an HTML page
    Export(ExportArguments),
    /// Build the index and stop
    Index {
        trace: PathBuf,
        /// Also work out the waits, their causes and the critical path
        #[arg(long)]
        waits: bool,
    },
    /// Serve a trace over standard input and output. HOST:/PATH runs this through ssh
    Serve,
    /// Print the manual page
    Manual,
    /// Print the completions for a shell
    Completions { shell: clap_complete::Shell },
    /// List the indexes in the cache, or remove them
    Cache {
        #[arg(value_enum, default_value_t)]
        action: CacheAction,
        #[arg(long, value_enum, default_value_t)]
        format: TableFormat,
    },
}

#[derive(Args)]
pub(super) struct ReportArguments {
    #[arg(value_enum)]
    pub kind: ReportKind,
    pub trace: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    pub format: TableFormat,
    /// Write the table to a file, in the format that its name says
    #[arg(short, long, value_name = "FILE.csv|json|parquet", value_parser = parse_table_file, conflicts_with = "format")]
    pub output: Option<PathBuf>,
    /// What a row stands for, in the reports that have a choice
    #[arg(long, value_name = "WHAT")]
    pub by: Option<String>,
    /// For iterations: only every so many calls of the region of --by end one
    #[arg(long, value_name = "N", requires = "by")]
    pub every: Option<std::num::NonZeroU32>,
    /// For call-path: its regions from the outermost, as in 'main > solve'
    #[arg(long, required_if_eq("kind", "call-path"))]
    pub path: Option<String>,
    /// For counters: one more, as in 'IPC=instructions/cycles'; may be repeated
    #[arg(long, value_name = "NAME=FORMULA")]
    pub derive: Vec<String>,
    /// Only the definitions that have all these words
    #[arg(long, value_name = "WORDS")]
    pub matching: Option<String>,
    #[command(flatten)]
    pub scope: ScopeFlags,
    #[command(flatten)]
    pub changes: ChangeFlags,
}

#[derive(Args)]
#[command(next_help_heading = "Changes to predict, which can be repeated and combined")]
pub(super) struct ChangeFlags {
    /// Multiply a region's own time, on ranks or on RANK.THREAD: solve=0.5, solve=0@2-3, solve=0@0.1
    #[arg(long, value_name = "REGION=FACTOR[@WHERE]", value_parser = Change::parse_scale)]
    scale: Vec<Change>,
    /// Share a region's own time evenly among the ranks or threads
    #[arg(long, value_name = "REGION")]
    balance: Vec<String>,
    /// MPI takes no time beyond its waiting
    #[arg(long, value_parser = ["ideal"])]
    network: Vec<String>,
}

impl ChangeFlags {
    pub fn to_changes(&self) -> Vec<Change> {
        let balances = self.balance.iter().map(|name| Change::Balance { region: name.clone() });
        let network = self.network.first().map(|_| Change::IdealNetwork);
        self.scale.iter().cloned().chain(balances).chain(network).collect()
    }
}

#[derive(Args)]
pub(super) struct DiffArguments {
    pub before: PathBuf,
    pub after: PathBuf,
    #[arg(long, value_enum, default_value_t)]
    pub format: TableFormat,
    /// What a row stands for. With order, it is a rank whose receives get other senders
    #[arg(long, default_value = "both", value_parser = ["both", "rank", "region", "order"])]
    pub by: String,
    /// Exit with status 3 if the second run is longer than the first by more than this: 5%
    #[arg(long, value_name = "PERCENT", value_parser = parse_percent)]
    pub fail_if_slower: Option<f64>,
    #[command(flatten)]
    pub scope: ScopeFlags,
}

#[derive(Args)]
pub(super) struct RenderArguments {
    pub trace: PathBuf,
    /// The picture to write
    #[arg(short, long, value_name = "FILE.png|svg|pdf", value_parser = parse_picture_file)]
    pub output: PathBuf,
    /// Width and height in pixels, or for print in millimetres: 85x50mm
    #[arg(long, default_value = "1600x900")]
    pub size: PictureSize,
    /// Leave these parts out
    #[arg(long, value_enum, value_delimiter = ',', value_name = "PARTS")]
    pub without: Vec<FigurePart>,
    /// Draw one typical rank for each cluster of ranks that behave alike
    #[arg(long)]
    pub clusters: bool,
    #[arg(long, value_enum, default_value_t)]
    pub theme: ThemeName,
    #[arg(long, value_enum, default_value_t)]
    pub view: ViewKind,
    /// Light up the regions that match a name or a regular expression
    #[arg(long, value_name = "PATTERN")]
    pub search: Option<String>,
    /// Colour the nodes of the graph by their lateness
    #[arg(long)]
    pub lateness: bool,
    /// Mark the waiting part of each call
    #[arg(long)]
    pub waits: bool,
    /// Draw the critical path
    #[arg(long)]
    pub critical_path: bool,
    /// Plot a counter, or NAME=FORMULA, under each lane; may be repeated
    #[arg(long, value_name = "NAME")]
    pub counter: Vec<String>,
    /// Draw the last counter as a heat map, in the place of the calls
    #[arg(long, requires = "counter")]
    pub heat_map: bool,
    /// Use colours that do not need red to be told from green
    #[arg(long)]
    pub color_blind: bool,
    #[command(flatten)]
    pub scope: ScopeFlags,
    #[command(flatten)]
    pub changes: ChangeFlags,
}

#[derive(Args)]
pub(super) struct ExportArguments {
    pub trace: PathBuf,
    /// The file to write
    #[arg(short, long, value_name = "FILE.json|graphml|dot|filter|html", value_parser = parse_export_file)]
    pub output: PathBuf,
    #[command(flatten)]
    pub scope: ScopeFlags,
}

#[derive(Args)]
pub(super) struct ScopeFlags {
    /// Start of the range, from the first event: 1.5ms, 2s, 300us, 40ns
    #[arg(long, value_name = "T", value_parser = units::parse_time)]
    pub from: Option<Time>,
    /// End of the range, not included
    #[arg(long, value_name = "T", value_parser = units::parse_time)]
    pub to: Option<Time>,
    /// Only these ranks: 0-3,8
    #[arg(long, value_name = "LIST")]
    pub ranks: Option<NumberSet>,
    /// Only messages to these ranks
    #[arg(long, value_name = "LIST")]
    pub receivers: Option<NumberSet>,
    /// Only messages with these tags
    #[arg(long, value_name = "LIST")]
    pub tags: Option<NumberSet>,
    /// Only the communicators that match a name or a regular expression
    #[arg(long, value_name = "PATTERN")]
    pub communicators: Option<String>,
    /// Only the regions that match a name or a regular expression
    #[arg(long, value_name = "PATTERN")]
    pub regions: Option<String>,
    /// Only these groups of regions: MPI,Application
    #[arg(long, value_name = "LIST")]
    pub groups: Option<String>,
}

#[derive(Args)]
#[command(next_help_heading = "Options of every command")]
pub(super) struct CommonFlags {
    /// Where indexes are kept [default: the user's cache folder]
    #[arg(long, global = true, value_name = "DIR", env = "RANKLANE_CACHE_DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Indexes used least recently are removed above this size [default: 20GiB]
    #[arg(long, global = true, value_name = "SIZE", env = "RANKLANE_CACHE_LIMIT")]
    #[arg(value_parser = units::parse_bytes)]
    pub cache_limit: Option<u64>,
    /// Worker threads [default: one for each core]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<std::num::NonZeroUsize>,
    /// Memory to stay within
    #[arg(long, global = true, value_name = "SIZE", default_value = "1GiB")]
    #[arg(value_parser = parse_memory)]
    pub memory: u64,
    /// The shell code that starts ranklane on another machine [default: ranklane]
    #[arg(long, global = true, value_name = "COMMAND", env = "RANKLANE_REMOTE_COMMAND")]
    pub remote_command: Option<String>,
    /// Which times to use
    #[arg(long, global = true, value_enum, default_value_t)]
    pub clocks: Clocks,
    /// Count the GPU kernels whose names match this as communication; may be repeated
    #[arg(long, global = true, value_name = "PATTERN")]
    pub communication: Vec<String>,
    /// Take this counter's readings as levels, and not as a running total; may be repeated
    #[arg(long, global = true, value_name = "COUNTER")]
    pub level: Vec<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(super) enum Clocks {
    /// Repair clocks that break causality, and say so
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
pub(super) enum ThemeName {
    #[default]
    Light,
    Dark,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub(super) enum ViewKind {
    #[default]
    Timeline,
    /// The events in logical time
    Graph,
}

fn parse_picture_file(text: &str) -> Result<PathBuf, String> {
    parse_file(text, &["png", "svg", "pdf"])
}

fn parse_export_file(text: &str) -> Result<PathBuf, String> {
    parse_file(text, &["json", "graphml", "dot", "filter", "html"])
}

fn parse_table_file(text: &str) -> Result<PathBuf, String> {
    parse_file(text, &["csv", "json", "parquet"])
}

/// The sign is needed, since 0.05 could mean either 5% or a hundredth of that.
fn parse_percent(text: &str) -> Result<f64, String> {
    let number =
        text.strip_suffix('%').and_then(|number| number.trim().replace(',', ".").parse().ok());
    let percent = number.filter(|percent: &f64| percent.is_finite() && *percent >= 0.0);
    percent.map(|percent| percent / 100.0).ok_or_else(|| "write it as in 5% or 0.5%".into())
}

fn parse_file(text: &str, extensions: &[&str]) -> Result<PathBuf, String> {
    let lowercase = text.to_ascii_lowercase();
    if extensions.iter().any(|extension| lowercase.ends_with(&format!(".{extension}"))) {
        return Ok(text.into());
    }
    Err(format!("its name must end in .{}", extensions.join(" or .")))
}

fn parse_memory(text: &str) -> Result<u64, String> {
    let bytes = units::parse_bytes(text)?;
    if bytes < Budget::MIN_MEMORY {
        return Err(format!("ranklane needs {} at least", units::bytes(Budget::MIN_MEMORY)));
    }
    Ok(bytes)
}
