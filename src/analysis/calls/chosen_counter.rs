//! A counter as the user names it: a recorded one, or one that a formula derives from others.
//!
//! A formula is applied to the means of its inputs. A running total counts as its rate.

use super::counter_tracks::CounterSum;
use crate::analysis::query::QueryContext;
use crate::model::{CounterId, Definitions, Error, Lanes, Result};
use crate::store::Index;
use exmex::{Express, FlatEx};
use serde::{Deserialize, Serialize};

/// The parser recurses into brackets, and a saved view can hold any text.
const MAX_FORMULA_BYTES: usize = 400;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ChosenCounter {
    pub name: String,
    /// The recorded counter, or those of the formula in alphabetical order. There is at least one.
    pub inputs: Vec<CounterId>,
    formula: Option<String>,
}

impl ChosenCounter {
    pub fn recorded(id: CounterId, definitions: &Definitions) -> ChosenCounter {
        let name = definitions.counters[id.index()].name.clone();
        ChosenCounter { name, inputs: vec![id], formula: None }
    }

    /// Reads a name or `NAME=FORMULA`. `named` finds a counter that has values. The error is a
    /// sentence for the user.
    pub fn parse(
        text: &str,
        named: impl Fn(&str) -> Option<CounterId>,
    ) -> std::result::Result<ChosenCounter, String> {
        if let Some(id) = named(text) {
            return Ok(ChosenCounter { name: text.into(), inputs: vec![id], formula: None });
        }
        let Some((name, formula)) =
            text.split_once('=').filter(|(name, _)| !name.trim().is_empty())
        else {
            return Err(format!("No counter '{text}' has values."));
        };
        let input = |name: &String| {
            named(name).ok_or_else(|| {
                format!(
                    "No counter '{name}' has values. In a formula, a name with signs or spaces \
                     stands in braces: {{cpu-clock}}."
                )
            })
        };
        let inputs: Vec<CounterId> = compile(formula)?
            .var_names()
            .iter()
            .map(input)
            .collect::<std::result::Result<_, _>>()?;
        if inputs.is_empty() {
            return Err(format!("The formula '{formula}' names no counter."));
        }
        Ok(ChosenCounter { name: name.trim().into(), inputs, formula: Some(formula.trim().into()) })
    }

    pub(super) fn find(text: &str, index: &Index) -> std::result::Result<ChosenCounter, String> {
        let definitions = &index.definitions;
        let with_values = |name: &str| {
            let mut lanes = Lanes::new(0, definitions.lanes.len() as u32).iter();
            lanes.find_map(|lane| {
                let reader = index.lane(lane);
                let mut tracks =
                    reader.tracks().iter().filter(|(_, track)| !track.range[0].is_nan());
                let (instance, _) =
                    tracks.find(|(instance, _)| definitions.counter_of(*instance).name == name)?;
                Some(definitions.counter_instances[instance.index()].counter)
            })
        };
        ChosenCounter::parse(text, with_values)
    }

    /// Returns what `parse` takes.
    pub fn text(&self) -> String {
        match &self.formula {
            Some(formula) => format!("{}={formula}", self.name),
            None => self.name.clone(),
        }
    }

    pub fn formula(&self) -> Option<&str> {
        self.formula.as_deref()
    }

    pub fn is_recorded(&self, id: CounterId) -> bool {
        self.formula.is_none() && self.inputs == [id]
    }

    /// The unit of its values. That of a formula is not known.
    pub fn unit(&self, definitions: &Definitions) -> String {
        match self.formula {
            Some(_) => String::new(),
            None => definitions.counters[self.inputs[0].index()].shown_unit(),
        }
    }

    pub fn evaluator(self, context: &QueryContext) -> Result<Evaluator> {
        let definitions = context.definitions();
        let compiled = self.formula.as_deref().map(compile).transpose().map_err(Error::Internal)?;
        let first = self.inputs.first().map(|id| &definitions.counters[id.index()]);
        let first = first.ok_or_else(|| Error::Internal("a counter has no inputs".into()))?;
        let adds_up = compiled.is_none() && first.is_rate();
        let total_unit = adds_up.then(|| first.recorded_unit().to_owned());
        Ok(Evaluator { unit: self.unit(definitions), total_unit, compiled, chosen: self })
    }
}

fn compile(formula: &str) -> std::result::Result<FlatEx<f64>, String> {
    if formula.len() > MAX_FORMULA_BYTES {
        return Err(format!("A formula may have {MAX_FORMULA_BYTES} characters at most."));
    }
    exmex::parse(formula).map_err(|cause| format!("'{formula}' is no formula: {cause}."))
}

/// Gives the values of a chosen counter.
pub(crate) struct Evaluator {
    pub chosen: ChosenCounter,
    pub unit: String,
    /// Only a counter that adds up has one.
    pub total_unit: Option<String>,
    compiled: Option<FlatEx<f64>>,
}

impl Evaluator {
    pub fn inputs(&self) -> &[CounterId] {
        &self.chosen.inputs
    }

    pub fn adds_up(&self) -> bool {
        self.total_unit.is_some()
    }

    /// Takes a value for each input. Returns `None` if one is not known, or on a division by zero.
    pub fn apply(&self, inputs: &[f64]) -> Option<f64> {
        let value = match &self.compiled {
            Some(formula) => formula.eval(inputs).ok()?,
            None => *inputs.first()?,
        };
        (value.is_finite() && inputs.iter().all(|input| input.is_finite())).then_some(value)
    }

    pub(super) fn mean(&self, sums: &[CounterSum]) -> Option<f64> {
        self.apply(&Vec::from_iter(sums.iter().map(|sum| sum.mean())))
    }

    pub(super) fn total(&self, sums: &[CounterSum]) -> Option<f64> {
        sums.first().filter(|_| self.adds_up()).map(|sum| sum.total())
    }

    pub(super) fn total_or_mean(&self, sums: &[CounterSum]) -> Option<f64> {
        if self.adds_up() { self.total(sums) } else { self.mean(sums) }
    }

    pub(super) fn total_or_mean_unit(&self) -> &str {
        self.total_unit.as_ref().unwrap_or(&self.unit)
    }
}
