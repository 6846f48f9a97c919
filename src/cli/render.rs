//! `ranklane render`.

use super::arguments::{Render, Shade};
use super::failure::Outcome;
use super::loaded::Loaded;
use crate::engine::Options;
use crate::model::Error;
use crate::output::write_png;
use crate::view::{Command, Theme, View};

pub(super) fn run(arguments: &Render, options: &Options) -> Outcome {
    let scene = Loaded::with(&arguments.trace, options, |loaded| {
        let scope = loaded.scope(&arguments.part)?;
        let theme = Theme::of(arguments.theme == Shade::Dark);
        let mut view =
            View::new(loaded.outline.clone(), loaded.status.clone(), theme, &options.budget);
        let [width, height] = arguments.size;
        // A large picture is the same picture, sharper, so that its text stays readable.
        let scale = (width / 1600).min(height / 800).max(1) as f32;
        view.resize([width as i32, height as i32], scale);
        view.apply(Command::OnlyRanks(scope.ranks));
        let span = scope.span.intersect(view.camera.whole().span());
        if span.is_empty() {
            return Err(Error::unusable(
                "There is nothing to draw in that range.",
                "Choose an earlier --from.",
            )
            .into());
        }
        view.apply(Command::JumpTo(span));
        view.settle(&mut loaded.session)?;
        Ok(view.scene(isize::MAX))
    })?;
    let mut png = Vec::new();
    write_png(&scene, &mut png)?;
    std::fs::write(&arguments.output, png).map_err(|cause| {
        let cause = format!("{} cannot be written: {cause}.", arguments.output.display());
        Error::unusable(cause, "Choose another place with -o.").into()
    })
}
