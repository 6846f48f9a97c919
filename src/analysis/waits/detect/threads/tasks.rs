//! The waits for tasks. A thread that is idle in a barrier or a task wait goes on because a task
//! has been created or has ended, so it has waited for the last such event of its process.

use super::sync_calls::TaskEvent;
use crate::analysis::waits::detect::collector::Collector;
use crate::analysis::waits::detect::dependency::{Arrival, Blocked, Dependency};
use crate::model::WaitKind;

/// For a replay, at most this many events before the end of an idle stretch are examined.
const MAX_EVENTS_EXAMINED: usize = 64;

/// The task events of one process in a slice, and the last one before it, in time order.
#[derive(Default)]
pub(super) struct TaskEvents(Vec<TaskEvent>);

impl TaskEvents {
    /// Moves on to the events of the next slice.
    pub fn advance<'a>(&mut self, events: impl Iterator<Item = &'a TaskEvent>) {
        self.0.drain(..self.0.len().saturating_sub(1));
        self.0.extend(events);
        self.0.sort();
    }

    pub fn explain<C: Collector>(&self, idle: &Blocked, collector: &mut C) {
        let count = self.0.partition_point(|event| event.time <= idle.span.end);
        let earlier = &self.0[..count];
        if let Some(last) = earlier.last().filter(|event| event.time > idle.span.start) {
            add(idle, last, collector);
        }
        if C::WANTS_ALL {
            add_those_in_time(
                idle,
                &earlier[count.saturating_sub(MAX_EVENTS_EXAMINED)..],
                collector,
            );
        }
    }
}

/// A task wait also needs the tasks that have ended during it, and a task needs to be created.
fn add_those_in_time(idle: &Blocked, recent: &[TaskEvent], collector: &mut impl Collector) {
    if let Some(task_wait) = idle.call.filter(|call| call.end == idle.span.end) {
        for event in recent {
            if !event.is_creation && event.time > task_wait.start {
                add(idle, event, collector);
            }
        }
    } else if let Some(creation) = recent.iter().rfind(|event| event.is_creation) {
        add(idle, creation, collector);
    }
}

fn add(idle: &Blocked, event: &TaskEvent, collector: &mut impl Collector) {
    if event.lane != idle.lane {
        let kind = if event.is_creation { WaitKind::IdleBetweenTasks } else { WaitKind::TaskWait };
        collector.add(Dependency::new(kind, *idle, Arrival::at(event.lane, event.time)).inferred());
    }
}
