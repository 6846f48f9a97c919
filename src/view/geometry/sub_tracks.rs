//! What is drawn under a lane: strips of async slices, and the plots of counters.
//!
//! From the top, there is a strip for each RMA window, then those for files, and one for threading.

use crate::model::{AsyncSliceFamily, Definitions, Lanes, RmaWindow};
use crate::store::LaneInfo;
use rustc_hash::FxHashSet;

/// So many counters can be drawn at once.
pub(crate) const MAX_PLOTS: usize = u8::BITS as usize;
/// Further RMA windows share their strips with the first ones.
const MAX_WINDOW_STRIPS: u32 = 6;
// Heights, as multiples of a row's.
pub(super) const STRIP_ROWS: f32 = 0.62;
pub(crate) const PLOT_ROWS: f32 = 2.4;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SubTracks {
    window_strips: u8,
    file_strips: u8,
    /// A bit for each other family of async slices that the lane has.
    families: u8,
    /// A bit for each of the chosen counters that is plotted here.
    pub plots: u8,
}

impl SubTracks {
    /// Returns the strips of each lane. The epochs of a process are under its first lane.
    pub fn of_all(
        definitions: &Definitions,
        infos: &[LaneInfo],
        windows: &[RmaWindow],
    ) -> Vec<SubTracks> {
        let mut by_lane: Vec<SubTracks> = infos
            .iter()
            .map(|info| SubTracks {
                families: info.slice_families,
                file_strips: info.file_strips,
                ..SubTracks::default()
            })
            .collect();
        // Many windows have the same lanes and strip, so each such pair is visited only once.
        let strips: FxHashSet<(Lanes, u32)> =
            windows.iter().map(|window| (window.lanes, window.slot % MAX_WINDOW_STRIPS)).collect();
        for (lanes, strip) in strips {
            for lane in lanes.iter() {
                let process = &definitions.processes[definitions.lane(lane).rank.index()];
                if process.lanes.start == lane.0 {
                    let tracks = &mut by_lane[lane.index()];
                    tracks.window_strips = tracks.window_strips.max(strip as u8 + 1);
                }
            }
        }
        by_lane
    }

    fn has(self, family: AsyncSliceFamily) -> bool {
        self.families & family.bit() != 0
    }

    pub fn strips(self) -> i32 {
        i32::from(self.window_strips)
            + i32::from(self.file_strips)
            + i32::from(self.has(AsyncSliceFamily::Threads))
    }

    /// Returns the position of a family's strip. `slot` is that of an RMA window, or of a file
    /// operation.
    pub fn strip(self, family: AsyncSliceFamily, slot: u32) -> Option<i32> {
        match family {
            AsyncSliceFamily::Epochs => {
                let strip = (slot % MAX_WINDOW_STRIPS) as i32;
                (strip < self.window_strips.into()).then_some(strip)
            }
            AsyncSliceFamily::Files => (slot < self.file_strips.into())
                .then(|| i32::from(self.window_strips) + slot as i32),
            AsyncSliceFamily::Threads => self.has(family).then(|| self.strips() - 1),
            AsyncSliceFamily::Tracer => None,
        }
    }

    /// Returns the height, as a multiple of a row's.
    pub fn rows(self, plot_rows: f32) -> f32 {
        self.strips() as f32 * STRIP_ROWS + self.plots.count_ones() as f32 * plot_rows
    }

    /// Returns how many plots lie above that of the counter with this number, if it has one.
    pub fn plot_of(self, counter: usize) -> Option<i32> {
        let bit = 1 << counter;
        (self.plots & bit != 0).then(|| (self.plots & (bit - 1)).count_ones() as i32)
    }
}
