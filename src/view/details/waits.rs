//! The details of a call that waits: for whom, and why.

use super::describer::Describer;
use super::description::{Line, Section};
use crate::analysis::Chain;
use crate::engine::Target;
use crate::model::apportion;
use crate::model::units::{duration, percent};
use crate::view::state::Command;

const LISTED_CAUSES: usize = 5;

impl Describer<'_> {
    /// Returns the lines that the first wait of the chain adds to its call's summary.
    pub(super) fn waiting_facts(&self, chain: &Chain) -> Vec<Line> {
        let definitions = self.definitions();
        let wait = chain.waits[0].wait;
        let mut partner = definitions.lane_title(wait.partner);
        if wait.is_inferred {
            partner += " (inferred)";
        }
        let mut facts = vec![
            Line::duration("Waiting", wait.duration_ns),
            Line::new("Waits for", partner).with_link(Command::StepToCause),
            Line::new("Kind", wait.kind.description()),
        ];
        if let Some(delay) = chain.delay {
            let lane = definitions.lane_title(delay.lane);
            let text = format!("{lane}, {}", delay.place(definitions));
            facts.push(Line::new("Root cause", text).with_link(Command::ShowDelay(delay)));
        }
        facts
    }

    /// Lists who waits for whom, if the partner was itself waiting.
    pub(super) fn chain_of_waits(&self, chain: &Chain) -> Option<Section> {
        if chain.waits.len() < 2 {
            return None;
        }
        let lines = chain.waits.iter().map(|explained| {
            let wait = explained.wait;
            let own = self.definitions().lane_title(wait.lane);
            let partner = self.definitions().lane_title(wait.partner);
            let partner = if wait.kind.is_for_tracer() { "the tracer".into() } else { partner };
            let line = Line::new(&format!("{own} waits for {partner}"), duration(wait.duration_ns));
            match wait.call {
                Some(call) => line.leading_to(Target::Call(wait.lane, call)),
                None => line,
            }
        });
        Section::list("Chain of waits (J steps along it)", chain.waits.len(), lines)
    }

    /// Lists the causes that have at least 1% of the first wait, if there are several.
    pub(super) fn causes_of_wait(&self, chain: &Chain) -> Option<Section> {
        let first = &chain.waits[0];
        let wait_ns = first.wait.duration_ns;
        let mut shares = Vec::new();
        apportion(wait_ns, &first.causes, |cause, ns| shares.push((ns, *cause)));
        shares.retain(|(ns, _)| *ns >= wait_ns / 100);
        if shares.len() < 2 {
            return None;
        }
        shares.sort_by_key(|(ns, _)| -ns);
        let lines = shares.iter().take(LISTED_CAUSES).map(|(ns, cause)| {
            let lane = self.definitions().lane_title(cause.source.lane());
            let region = self.definitions().region(cause.source.region()).label();
            Line::new(&format!("{lane}, {region}"), percent(*ns as f64 / wait_ns as f64))
        });
        Section::list("The waiting is due to", shares.len(), lines)
    }
}
