//! Divides the timeline's surface among the lanes, the ruler and the other parts.

use super::gutter::{self, GutterColumn};
use super::rect::Rect;

// Distances from the top edge.
const OVERVIEW_TOP_POINTS: f32 = 8.0;
const RULER_TOP_POINTS: f32 = 46.0;
const LANES_TOP_POINTS: f32 = 70.0;
/// The gap between the overview and the ruler.
const OVERVIEW_GAP_POINTS: f32 = 2.0;

const WINDOW_FOOTER_POINTS: f32 = 26.0;
/// A figure's footer has a second line, with the regions.
const FIGURE_FOOTER_POINTS: f32 = 48.0;

const MIN_GUTTER_POINTS: f32 = 104.0;
const MAX_GUTTER_SHARE: f32 = 0.3;
const SCROLLBAR_POINTS: f32 = 10.0;
const OUTSIDE_MPI_POINTS: f32 = 84.0;
/// A view up to this width has no bars of time outside MPI.
const NARROW_VIEW_POINTS: f32 = 640.0;

/// What a view is drawn for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Medium {
    Window,
    /// A picture in a file. It has a legend, and nothing to click.
    Figure,
}

/// A part that a figure can do without.
#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub(crate) enum FigurePart {
    Overview,
    /// The bars of time outside MPI
    Bars,
    /// The legend and the counts
    Footer,
}

/// What lies to the left and to the right of the lanes.
#[derive(Clone, Copy)]
pub(crate) struct Margins {
    /// The width of the names.
    pub gutter_points: f32,
    /// Whether there are bars of time outside MPI.
    pub has_outside_mpi: bool,
}

impl Margins {
    /// Returns the smallest margins that hold both.
    pub fn union(self, other: Margins) -> Margins {
        Margins {
            gutter_points: self.gutter_points.max(other.gutter_points),
            has_outside_mpi: self.has_outside_mpi || other.has_outside_mpi,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Areas {
    pub all: Rect,
    /// Pixels per point.
    pub scale: f32,
    pub overview: Rect,
    pub ruler: Rect,
    pub lanes: Rect,
    /// One for each `GutterColumn`.
    pub gutter: Vec<Rect>,
    /// The bars of time outside MPI. It may have no width.
    pub outside_mpi: Rect,
    pub scrollbar: Rect,
    pub footer: Rect,
}

impl Areas {
    pub(super) fn new(
        [width, height]: [i32; 2],
        scale: f32,
        columns: &[GutterColumn],
        margins: Margins,
        medium: Medium,
        omitted: &[FigurePart],
    ) -> Areas {
        let px = |points: f32| (points * scale).round() as i32;
        let footer_points = match medium {
            _ if omitted.contains(&FigurePart::Footer) => 0.0,
            Medium::Window => WINDOW_FOOTER_POINTS,
            Medium::Figure => FIGURE_FOOTER_POINTS,
        };
        let has_overview = !omitted.contains(&FigurePart::Overview);
        let ruler_top = if has_overview { px(RULER_TOP_POINTS) } else { 0 };
        let top = ruler_top + px(LANES_TOP_POINTS) - px(RULER_TOP_POINTS);
        let ys = [top, (height - px(footer_points)).max(top + 1)];

        let max_gutter_points = width as f32 / scale * MAX_GUTTER_SHARE;
        let min_gutter_points = if has_overview { MIN_GUTTER_POINTS } else { 0.0 };
        let gutter_points = margins.gutter_points.max(min_gutter_points).min(max_gutter_points);
        let stretch = gutter_points / gutter::width_points(columns).max(1.0);
        let mut gutter = Vec::with_capacity(columns.len());
        let mut left = 0;
        for column in columns {
            let right = left + px(column.points * stretch);
            gutter.push(Rect::new([left, right], ys));
            left = right;
        }

        let scrollbar = Rect::new([width - px(SCROLLBAR_POINTS), width], ys);
        let shows_outside_mpi = margins.has_outside_mpi
            && !omitted.contains(&FigurePart::Bars)
            && width > px(NARROW_VIEW_POINTS);
        let outside_mpi_width = if shows_outside_mpi { px(OUTSIDE_MPI_POINTS) } else { 0 };
        let xs = [left, (scrollbar.left - outside_mpi_width).max(left + 1)];
        Areas {
            all: Rect::new([0, width], [0, height]),
            scale,
            overview: Rect::new(xs, [px(OVERVIEW_TOP_POINTS), ruler_top - px(OVERVIEW_GAP_POINTS)]),
            ruler: Rect::new(xs, [ruler_top, top]),
            lanes: Rect::new(xs, ys),
            gutter,
            outside_mpi: Rect::new([xs[1], xs[1] + outside_mpi_width], ys),
            scrollbar,
            footer: Rect::new([0, width], [ys[1], height]),
        }
    }

    /// Converts points to whole pixels.
    pub fn px(&self, points: f32) -> i32 {
        (points * self.scale).round() as i32
    }
}
