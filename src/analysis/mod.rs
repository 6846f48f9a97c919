//! One file for each question. Each answers with a `Table`, which the window and the command line
//! both show.

mod collectives;
mod messages;
mod profile;
mod table;
mod totals_by;

pub(crate) use table::{Column, Place, Row, Table, Unit, Value};

use crate::model::{Cancel, RankSet, Result, Span};
use crate::store::Index;
use serde::{Deserialize, Serialize};

/// The part of a trace that a question is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Scope {
    pub span: Span,
    pub ranks: RankSet,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, clap::ValueEnum)]
pub(crate) enum Report {
    /// Calls, inclusive and exclusive time of each region
    Profile,
    /// Messages and bytes between each pair of ranks
    Messages,
    /// How often each collective operation ran
    Collectives,
}

impl Report {
    pub fn run(self, index: &Index, scope: &Scope, cancel: &Cancel) -> Result<Table> {
        match self {
            Report::Profile => profile::table(index, scope, cancel),
            Report::Messages => messages::table(index, scope, cancel),
            Report::Collectives => collectives::table(index, scope, cancel),
        }
    }
}
