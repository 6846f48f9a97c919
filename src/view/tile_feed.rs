//! Asks for the tiles that a view lacks, and drops the work for views that have been left.

use super::tile_cache::TileCache;
use crate::engine::{Request, RequestId, RowSource, Session, Tile, TileKey};
use crate::model::Lanes;
use crate::store::LaneInfo;
use rustc_hash::FxHashSet;
use std::ops::Range;

/// A view is asked for in about this many requests: enough to share out and to arrive bit by bit.
const REQUESTS_PER_VIEW: usize = 24;

/// The same tiles of several sources.
#[derive(Clone)]
pub(super) struct Want {
    pub sources: Vec<RowSource>,
    pub level: u32,
    pub tiles: Range<i64>,
}

impl Want {
    fn keys(&self) -> impl Iterator<Item = TileKey> {
        let of_source = |&source: &RowSource| {
            let level = self.level;
            self.tiles.clone().map(move |index| TileKey { source, level, index })
        };
        self.sources.iter().flat_map(of_source)
    }

    /// Sources are in the order of their lanes.
    fn overlaps(&self, other: &Want) -> bool {
        let has = |source: &RowSource| {
            let from = self.sources.partition_point(|s| s.lanes().start < source.lanes().start);
            self.sources[from..]
                .iter()
                .take_while(|s| s.lanes().start == source.lanes().start)
                .any(|s| s == source)
        };
        let same_tiles = self.tiles.start < other.tiles.end && other.tiles.start < self.tiles.end;
        self.level == other.level && same_tiles && other.sources.iter().any(has)
    }
}

#[derive(Default)]
pub(super) struct TileFeed {
    jobs: Vec<(RequestId, Want)>,
    asked: FxHashSet<TileKey>,
    /// Running sums of `Tile::version_of`, by lane.
    versions: Vec<u64>,
}

impl TileFeed {
    pub fn set_lanes(&mut self, lanes: &[LaneInfo]) {
        let running =
            lanes.iter().scan(0, |sum, lane| Some((*sum += Tile::version_of(lane), *sum).1));
        self.versions = [0].into_iter().chain(running).collect();
    }

    fn version(&self, lanes: Lanes) -> u64 {
        self.versions[lanes.end as usize] - self.versions[lanes.start as usize]
    }

    /// Whether the cache has all of `want`, as new as what has been read. Asks for the rest.
    pub fn ask(&mut self, want: &Want, cache: &mut TileCache, session: &mut Session) -> bool {
        let per_request = want.sources.len().div_ceil(REQUESTS_PER_VIEW);
        let mut requests: Vec<Want> = Vec::new();
        let mut has_all = true;
        for &source in &want.sources {
            let version = self.version(source.lanes());
            let mut missing: Option<Range<i64>> = None;
            // Lanes of which nothing has been read have nothing to show.
            for index in want.tiles.clone().filter(|_| version > 0) {
                let key = TileKey { source, level: want.level, index };
                if cache.get(key).is_none_or(|tile| tile.version < version) {
                    has_all = false;
                    if !self.asked.contains(&key) {
                        missing = Some(missing.map_or(index, |so_far| so_far.start)..index + 1);
                    }
                }
            }
            match (missing, requests.last_mut()) {
                (None, _) => {}
                (Some(tiles), Some(last))
                    if last.tiles == tiles && last.sources.len() < per_request =>
                {
                    last.sources.push(source);
                }
                (Some(tiles), _) => {
                    requests.push(Want { sources: vec![source], level: want.level, tiles })
                }
            }
        }
        for request in requests {
            self.asked.extend(request.keys());
            let Want { sources, level, tiles } = request.clone();
            self.jobs.push((session.request(Request::Tiles { sources, level, tiles }), request));
        }
        has_all
    }

    /// Cancels the jobs that serve none of `wants`.
    pub fn keep_only(&mut self, wants: &[&Want], session: &mut Session) {
        let is_left =
            |(_, job): &mut (RequestId, Want)| !wants.iter().any(|want| want.overlaps(job));
        for (id, job) in self.jobs.extract_if(.., is_left) {
            session.cancel(id);
            job.keys().for_each(|key| _ = self.asked.remove(&key));
        }
    }

    /// Forgets a job that has been answered. False if it is none of these.
    pub fn finish(&mut self, id: RequestId) -> bool {
        let Some(position) = self.jobs.iter().position(|(job, _)| *job == id) else {
            return false;
        };
        self.jobs.swap_remove(position).1.keys().for_each(|key| _ = self.asked.remove(&key));
        true
    }
}
