//! The details of a launch, of work on a GPU, and of a call that waits for such work.

use super::describer::Describer;
use super::description::{Line, Section};
use crate::engine::{CallDetails, LinkedCall, Target};
use crate::model::GpuLinkKind;
use crate::model::units::{duration, printable};

impl Describer<'_> {
    pub(super) fn gpu_sections(&self, details: &CallDetails) -> Vec<Section> {
        let mut sections = Vec::new();
        for (title, is_launch, is_effect) in [
            ("Launched by", true, false),
            ("Launches", true, true),
            ("Waits for", false, false),
            ("Is waited for by", false, true),
        ] {
            let is_wanted = |linked: &&LinkedCall| {
                (linked.link.kind == GpuLinkKind::Launch) == is_launch
                    && linked.is_effect == is_effect
            };
            let lines =
                details.gpu_links.iter().filter(is_wanted).flat_map(|linked| self.lines_of(linked));
            let lines: Vec<Line> = lines.collect();
            let unlisted =
                if is_launch && is_effect { details.unlisted_gpu_links as usize } else { 0 };
            sections.extend(Section::list(title, lines.len() + unlisted, lines.into_iter()));
        }
        sections
    }

    fn lines_of(&self, linked: &LinkedCall) -> Vec<Line> {
        let lane = linked.lane();
        let calls = [linked.call].into_iter().chain(linked.caller);
        let mut lines: Vec<Line> = calls
            .map(|call| {
                self.region_line(call.region, call.duration_ns())
                    .leading_to(Target::Call(lane, call))
            })
            .collect();
        let mut remark = printable(&self.definitions().lane(lane).name).into_owned();
        if linked.link.kind == GpuLinkKind::Launch {
            remark +=
                &format!(", queued for {}", duration(linked.link.to.time - linked.link.from.time));
        }
        if linked.link.is_inferred {
            remark += " (inferred)";
        }
        lines[0].remark = remark;
        lines
    }
}
