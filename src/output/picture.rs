//! Writes the picture of one run, or of two on one time axis.

use super::blocking_session::BlockingSession;
use super::files::ExportResult;
use super::picture_size::PictureSize;
use super::raster::write_png;
use crate::model::{Change, Error, Result, distinct_names, units};
use crate::view::{
    ChosenColors, Command, FigurePart, Medium, Scene, SharedAxis, Snapshot, Theme, View,
};
use std::path::Path;

/// The height of the line that names each of two runs.
const TITLE_POINTS: u32 = 26;
/// Any glide of the camera is over after this time.
const GLIDE_SECONDS: f64 = 10.0;

pub(crate) struct PictureSpec {
    pub view: Snapshot,
    pub size: PictureSize,
    pub omitted: Vec<FigurePart>,
    pub theme: &'static Theme,
    pub colors: ChosenColors,
}

/// The run that is drawn under the first.
pub(crate) struct LowerRun<'a> {
    pub trace: &'a mut BlockingSession,
    pub view: &'a Snapshot,
    /// The time of the first run at which it starts.
    pub offset_ns: i64,
}

impl PictureSpec {
    /// Returns whether every lane has found room.
    pub fn write(
        &self,
        trace: &mut BlockingSession,
        lower: Option<LowerRun>,
        file: &Path,
    ) -> Result<bool> {
        let (scene, has_all_lanes) = match lower {
            Some(lower) => self.scene_of_two(trace, lower)?,
            None => self.scene_of_one(trace)?,
        };
        self.size.write(&scene, file)?;
        Ok(has_all_lanes)
    }

    /// Returns a PNG of the view, or of a finding's worst case as a click on that would show it.
    pub(super) fn png(
        &self,
        trace: &mut BlockingSession,
        command: Option<Command>,
    ) -> ExportResult<Vec<u8>> {
        let mut view = self.new_view(trace, self.size.pixels()[1]);
        restore(&mut view, &self.view, trace)?;
        if let Some(command) = command {
            view.apply(command);
            view.settle(&mut trace.session)?;
            view.advance(GLIDE_SECONDS);
        }
        view.settle(&mut trace.session)?;
        let mut bytes = Vec::new();
        write_png(&view.scene(isize::MAX), None, &mut bytes)?;
        Ok(bytes)
    }

    fn scene_of_one(&self, trace: &mut BlockingSession) -> Result<(Scene, bool)> {
        let mut view = self.new_view(trace, self.size.pixels()[1]);
        restore(&mut view, &self.view, trace)?;
        view.settle(&mut trace.session)?;
        Ok((view.scene(isize::MAX), view.viewport().lanes.are_all_visible()))
    }

    fn scene_of_two(&self, upper: &mut BlockingSession, lower: LowerRun) -> Result<(Scene, bool)> {
        let [width, height] = self.size.pixels();
        let title_px = TITLE_POINTS * self.size.scale();
        let upper_px = (height / 2).saturating_sub(title_px);
        let lower_px = height.saturating_sub(upper_px + 2 * title_px);
        let mut first = self.new_view(upper, upper_px);
        let mut second = self.new_view(lower.trace, lower_px);

        // The axis comes first, since the saved range may reach beyond the shorter run.
        SharedAxis::with_offset(lower.offset_ns).follow(&mut first, &mut second);
        restore(&mut first, &self.view, upper)?;
        restore(&mut second, lower.view, lower.trace)?;
        SharedAxis::line_up(&mut first, &mut second);
        SharedAxis::with_offset(lower.offset_ns).follow(&mut first, &mut second);

        let mut scene = Scene { size: [width as i32, 0], shapes: Vec::new() };
        let mut has_all_lanes = true;
        let [upper_title, lower_title] = titles(upper, lower.trace);
        for (title, mut view, trace) in
            [(upper_title, first, upper), (lower_title, second, lower.trace)]
        {
            view.settle(&mut trace.session)?;
            let title = units::printable(&title).into();
            scene.add_title(title, title_px as i32, self.theme);
            scene.add_below(view.scene(isize::MAX));
            has_all_lanes &= view.viewport().lanes.are_all_visible();
        }
        Ok((scene, has_all_lanes))
    }

    pub fn new_view(&self, trace: &BlockingSession, height: u32) -> View {
        let info = trace.info.clone();
        let status = trace.status.clone();
        let mut view = View::new(info, status, self.theme, &trace.budget, Medium::Figure);
        view.set_colors(self.theme, &self.colors);
        view.omit(&self.omitted);
        view.resize([self.size.pixels()[0] as i32, height as i32], self.size.scale() as f32);
        view
    }
}

fn titles(upper: &BlockingSession, lower: &BlockingSession) -> [String; 2] {
    let Some(prediction) = &lower.info.prediction else {
        let [before, after] = distinct_names(&upper.info.path, &lower.info.path);
        if upper.info.definitions.is_logical {
            return [format!("Before: {before}"), format!("After: {after}")];
        }
        let [before_ns, after_ns] = [upper, lower].map(|run| run.status.end.0);
        return [
            format!("Before: {before}, {}", units::duration(before_ns)),
            format!(
                "After: {after}, {}, {}",
                units::duration(after_ns),
                units::speed_up(before_ns, after_ns)
            ),
        ];
    };
    let changes = Change::describe_all(&prediction.changes);
    [
        format!("Recorded: {}", upper.info.short_name()),
        format!("Predicted: {}, with {changes}", prediction.run_time()),
    ]
}

fn restore(view: &mut View, snapshot: &Snapshot, trace: &mut BlockingSession) -> Result<()> {
    // The details of the selected call have its cause only if the waits are known by then.
    if !snapshot.hides_waiting && trace.status.can_wait(&trace.info.definitions) {
        trace.analyse_waits()?;
    }
    view.restore(snapshot).map_err(|cause| {
        Error::unusable(format!("The view's filter is wrong: {cause}."), "Correct it.")
    })
}
