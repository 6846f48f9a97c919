//! Turns the edits of all scenarios into rules.

use super::edit::{Edit, Factor, Scenario, regions_where};
use super::rules::{MAX_RULES, Rules};
use super::survey::{Part, Survey, SurveyRequest, survey};
use crate::analysis::query::QueryContext;
use crate::analysis::run::Threads;
use crate::model::{Activity, Error, LaneId, Result, Span};

pub(super) fn plan(
    context: &QueryContext,
    threads: &Threads,
    scenarios: &[Scenario],
) -> Result<Rules> {
    if !fits_in_one_pass(scenarios) {
        let cause = format!("A prediction takes {MAX_RULES} changes, and a balance counts twice.");
        return Err(Error::unusable(cause, "Leave some out."));
    }
    let requests: Vec<SurveyRequest> = scenarios.iter().flatten().filter_map(request_of).collect();
    let surveys =
        if requests.is_empty() { Vec::new() } else { survey(context, threads, &requests)? };
    let mut surveys = surveys.into_iter();
    let mut next_survey = || surveys.next().ok_or(Error::Internal("a survey is missing".into()));

    let range = context.scope.span;
    let mut rules = Rules::new(context.index.roles.len(), scenarios.len());
    for (scenario, edits) in scenarios.iter().enumerate() {
        for edit in edits {
            match edit {
                Edit::Scale { regions, factors } => {
                    rules.add(scenario, regions, factors.clone(), range);
                }
                Edit::Balance { regions, .. } => {
                    let survey = next_survey()?;
                    let [own, other] = balancing_factors(&survey);
                    rules.add(scenario, regions, own, range);
                    rules.add(scenario, &survey.other_work, other, range);
                }
                Edit::Trim { regions, slow, .. } => {
                    rules.add(scenario, regions, trimming_factors(&next_survey()?, slow), range);
                }
                Edit::IdealNetwork { includes_files } => {
                    add_ideal_network(context, &mut rules, scenario, *includes_files);
                }
                Edit::StartTogether => rules.starts_together[scenario] = true,
            }
        }
    }
    Ok(rules)
}

pub(super) fn fits_in_one_pass(scenarios: &[Scenario]) -> bool {
    let rule_count = |edit: &Edit| if matches!(edit, Edit::Balance { .. }) { 2 } else { 1 };
    scenarios.iter().flatten().map(rule_count).sum::<usize>() <= MAX_RULES
}

fn request_of(edit: &Edit) -> Option<SurveyRequest<'_>> {
    let (regions, mut lanes) = match edit {
        Edit::Balance { regions, lanes } => (regions, lanes.clone()),
        Edit::Trim { regions, slow, others } => (regions, [&slow[..], others].concat()),
        _ => return None,
    };
    lanes.sort_unstable();
    Some(SurveyRequest { regions, lanes })
}

fn add_ideal_network(
    context: &QueryContext,
    rules: &mut Rules,
    scenario: usize,
    includes_files: bool,
) {
    let regions = regions_where(context.index, |role| match role.activity() {
        Activity::Mpi | Activity::Polling => true,
        Activity::MpiFile => includes_files,
        _ => false,
    });
    let lanes = context.definitions().drawn_lanes().iter();
    let factors = lanes.map(|lane| Factor { lane, span: Span::ALL, value: 0.0 }).collect();
    rules.of_network |= rules.add(scenario, &regions, factors, context.scope.span);
}

/// Returns the mean own time of some lanes in each part.
fn means<'a>(lanes: impl Iterator<Item = &'a Vec<Part>>) -> Vec<f64> {
    let mut sums = Vec::new();
    let mut count = 0.0;
    for parts in lanes {
        sums.resize(parts.len(), 0.0);
        for (sum, part) in sums.iter_mut().zip(parts) {
            *sum += part.own_ns as f64;
        }
        count += 1.0;
    }
    sums.into_iter().map(|sum| sum / count).collect()
}

/// Returns the factors of the regions, and those of the other work. A lane that does not run the
/// regions in some part has no call that could grow, so its other work there takes its share.
fn balancing_factors(survey: &Survey) -> [Vec<Factor>; 2] {
    let means = means(survey.lanes.iter().map(|(_, parts)| parts));
    let mut of_regions = Vec::new();
    let mut of_other_work = Vec::new();
    for &(lane, ref parts) in &survey.lanes {
        for (&Part { span, own_ns, other_ns }, mean_ns) in parts.iter().zip(&means) {
            if own_ns > 0 {
                of_regions.push(Factor { lane, span, value: mean_ns / own_ns as f64 });
            } else if other_ns > 0 {
                of_other_work.push(Factor { lane, span, value: 1.0 + mean_ns / other_ns as f64 });
            }
        }
    }
    [of_regions, of_other_work]
}

/// `slow` must be sorted.
fn trimming_factors(survey: &Survey, slow: &[LaneId]) -> Vec<Factor> {
    let is_slow = |(lane, _): &&(LaneId, Vec<Part>)| slow.binary_search(lane).is_ok();
    let means = means(survey.lanes.iter().filter(|lane| !is_slow(lane)).map(|(_, parts)| parts));
    let mut factors = Vec::new();
    for &(lane, ref parts) in survey.lanes.iter().filter(is_slow) {
        for (part, &mean_ns) in parts.iter().zip(&means) {
            if part.own_ns as f64 > mean_ns {
                factors.push(Factor { lane, span: part.span, value: mean_ns / part.own_ns as f64 });
            }
        }
    }
    factors
}
