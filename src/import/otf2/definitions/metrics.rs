//! Turns metrics into counters and counter instances.
//!
//! A metric member becomes a counter. That counter, applied to the scope of a metric, is a counter
//! instance.

use super::registry::Registry;
use super::scopes::{Scope, ScopeLanes, metric_scope_space};
use crate::import::otf2::format::id_space::IdSpace;
use crate::import::otf2::format::layout::DecodedRecord;
use crate::import::otf2::format::value::FieldValue;
use crate::model::{
    Counter, CounterId, CounterInstance, CounterInstanceId, CounterMode, Definitions, Lanes,
};
use rustc_hash::FxHashMap;

/// Keeps the scale of a counter finite and above zero.
const MAX_EXPONENT: i64 = 300;

/// For each global metric id, the counter instance of each of its values. `None` is an undefined
/// member.
pub(crate) type MetricCounters = FxHashMap<u64, Vec<Option<CounterInstanceId>>>;

/// Adds the counters and counter instances to `definitions`.
pub(crate) fn resolve(
    registry: &Registry,
    scopes: &ScopeLanes,
    definitions: &mut Definitions,
) -> MetricCounters {
    let mut builder = InstanceBuilder {
        registry,
        scopes,
        definitions,
        counters: FxHashMap::default(),
        instances: FxHashMap::default(),
    };
    let metrics = registry.in_space(IdSpace::Metric);
    metrics.map(|(id, metric)| (id, builder.instances_of(metric))).collect()
}

/// Members that agree in all of these are one counter. Some writers define a member again for each
/// process or core.
#[derive(PartialEq, Eq, Hash)]
struct CounterKey {
    name: String,
    unit: String,
    mode: u8,
    scale_bits: u64,
}

/// Values that agree in all of these are one counter instance.
#[derive(PartialEq, Eq, Hash)]
struct InstanceKey {
    name: String,
    mode: u8,
    scope: Option<Scope>,
}

struct InstanceBuilder<'a> {
    registry: &'a Registry,
    scopes: &'a ScopeLanes,
    definitions: &'a mut Definitions,
    counters: FxHashMap<CounterKey, CounterId>,
    instances: FxHashMap<InstanceKey, CounterInstanceId>,
}

impl InstanceBuilder<'_> {
    /// Returns the counter instance of each value of a MetricClass or MetricInstance.
    fn instances_of(&mut self, metric: DecodedRecord) -> Vec<Option<CounterInstanceId>> {
        let scope = scope_of(&metric);
        let class = self.registry.follow(&metric, "metric_class").unwrap_or(metric);
        let members = class.numbers("metric_members");

        let mut instances = Vec::with_capacity(members.len());
        for &id in &members {
            let Some(member) = self.registry.get(IdSpace::MetricMember, id) else {
                instances.push(None);
                continue;
            };
            let mut counter = counter_of(self.registry, id, &member);
            if counter.is_rate() && writes_running_totals(&self.definitions.creator, &counter) {
                counter.mode = CounterMode::Total;
            }
            let key = InstanceKey { name: counter.name.clone(), mode: counter.mode as u8, scope };
            if let Some(&instance) = self.instances.get(&key) {
                instances.push(Some(instance));
                continue;
            }
            // `power[3]` of one core is the counter `power`, so that all cores make one heat map.
            if scope.is_some() && members.len() == 1 {
                counter.name = without_index(&counter.name).to_owned();
            }
            let instance = self.add_instance_with_fallback(counter, scope);
            self.instances.insert(key, instance);
            instances.push(Some(instance));
        }
        instances
    }

    /// Adds a counter instance. A running total gets a second one, for the case that it turns out
    /// to be a level.
    fn add_instance_with_fallback(
        &mut self,
        counter: Counter,
        scope: Option<Scope>,
    ) -> CounterInstanceId {
        let scope = scope.map(|scope| self.name_and_lanes(scope));
        let mut as_level = None;
        if counter.mode == CounterMode::Total {
            let level = self.counter_id(Counter { mode: CounterMode::Level, ..counter.clone() });
            let fallback = CounterInstance { counter: level, as_level: None, scope: scope.clone() };
            as_level = Some(self.add_instance(fallback));
        }
        let counter = self.counter_id(counter);
        self.add_instance(CounterInstance { counter, as_level, scope })
    }

    fn add_instance(&mut self, instance: CounterInstance) -> CounterInstanceId {
        let id = CounterInstanceId(self.definitions.counter_instances.len() as u32);
        self.definitions.counter_instances.push(instance);
        id
    }

    /// Returns the id of a counter, adding it unless there is one like it.
    fn counter_id(&mut self, counter: Counter) -> CounterId {
        let key = CounterKey {
            name: counter.name.clone(),
            unit: counter.unit.clone(),
            mode: counter.mode as u8,
            scale_bits: counter.scale.to_bits(),
        };
        *self.counters.entry(key).or_insert_with(|| {
            let id = CounterId(self.definitions.counters.len() as u32);
            self.definitions.counters.push(counter);
            id
        })
    }

    fn name_and_lanes(&self, scope: Scope) -> (String, Lanes) {
        let name = self.registry.describe(&FieldValue::Reference(scope.space, scope.id));
        (name.to_string(), self.scopes.get(self.registry, scope))
    }
}

/// Returns the scope of a MetricInstance, or `None` for a MetricClass. A scope of an unknown kind
/// is taken for a group.
fn scope_of(metric: &DecodedRecord) -> Option<Scope> {
    let id = metric.number("scope")?;
    let space = metric_scope_space(metric).unwrap_or(IdSpace::Group);
    Some(Scope { space, id })
}

/// Strips a trailing index, such as `[3]`, from a name.
fn without_index(name: &str) -> &str {
    if let Some(unclosed) = name.strip_suffix(']')
        && let Some((stem, index)) = unclosed.rsplit_once('[')
        && !stem.is_empty()
        && index.parse::<u32>().is_ok()
    {
        return stem;
    }
    name
}

fn counter_of(registry: &Registry, id: u64, member: &DecodedRecord) -> Counter {
    let mut description = registry.text(member, "description");
    if description == registry.name(member) {
        description.clear();
    }
    Counter {
        name: registry.name_or(member, || format!("Metric {id}")),
        unit: registry.text(member, "unit"),
        description,
        mode: mode_of(member),
        scale: scale_of(member),
    }
}

/// lo2s and Score-P's plug-in for energy declare their running totals as increases.
fn writes_running_totals(creator: &str, counter: &Counter) -> bool {
    creator.starts_with("lo2s") || counter.name.starts_with("x86_energy")
}

fn mode_of(member: &DecodedRecord) -> CounterMode {
    // The low four bits say whether the value is accumulated, absolute or relative.
    const VALUE_MASK: u64 = 0x0F;
    const ACCUMULATED: u64 = 0x00;
    // The high four bits give its timing: start, point, last or next.
    const TIMING_MASK: u64 = 0xF0;
    const TIMING_LAST: u64 = 0x20;
    const TIMING_NEXT: u64 = 0x30;

    let mode = member.number("metric_mode").unwrap_or_default();
    match (mode & VALUE_MASK, mode & TIMING_MASK) {
        (ACCUMULATED, TIMING_LAST) => CounterMode::IncreaseSince,
        (ACCUMULATED, TIMING_NEXT) => CounterMode::IncreaseUntil,
        (ACCUMULATED, _) => CounterMode::Total,
        (_, TIMING_LAST) => CounterMode::LevelSince,
        _ => CounterMode::Level,
    }
}

/// Returns the factor that turns a recorded value into the member's unit.
fn scale_of(member: &DecodedRecord) -> f64 {
    let base: f64 = if member.enum_name("base") == Some("binary") { 2.0 } else { 10.0 };
    let exponent = match member.get("exponent") {
        Some(&FieldValue::Signed(exponent)) => exponent,
        _ => 0,
    };
    base.powi(exponent.clamp(-MAX_EXPONENT, MAX_EXPONENT) as i32)
}
