//! Ranks that behave alike. The lanes show each such cluster by one typical rank.

use crate::analysis::Table;
use crate::analysis::calls::clusters::{RANKS, TEXT, TYPICAL};
use crate::model::{NumberSet, Rank};

/// The height of the line above a cluster.
pub(crate) const CAPTION_POINTS: f32 = 24.0;

#[derive(Debug, PartialEq)]
pub(crate) struct Cluster {
    pub typical: Rank,
    /// In ascending order.
    pub ranks: Vec<Rank>,
    /// What sets it apart.
    pub text: String,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Clusters {
    pub all: Vec<Cluster>,
    /// The position in `all` of each rank's cluster.
    numbers: Vec<Option<usize>>,
}

impl Clusters {
    /// Reads the table of the report `clusters`.
    pub fn new(table: &Table, rank_count: usize) -> Clusters {
        let mut clusters = Clusters { all: Vec::new(), numbers: vec![None; rank_count] };
        let exists = |rank: &Rank| rank.index() < rank_count;
        for row in &table.rows {
            let set = table.get(row, RANKS).and_then(|text| text.parse::<NumberSet>().ok());
            let (Some(set), Some(typical)) = (set, table.get(row, TYPICAL).filter(exists)) else {
                continue;
            };
            let ranks = Vec::from_iter(set.named().map(Rank).take_while(exists).take(rank_count));
            for rank in &ranks {
                clusters.numbers[rank.index()] = Some(clusters.all.len());
            }
            let text = table.get(row, TEXT).unwrap_or_default().into();
            clusters.all.push(Cluster { typical, ranks, text });
        }
        clusters
    }

    pub fn number_of(&self, rank: Rank) -> Option<usize> {
        self.numbers[rank.index()]
    }
}
