//! The waits for tasks. A thread that is idle in a barrier or a task wait goes on because a task
//! has been created or has ended, so it has waited for the last such event of its process.

use super::sync_calls::TaskEvent;
use crate::analysis::waits::detect::dependency::{Blocked, Dependency};
use crate::analysis::waits::detect::detected::Detected;
use crate::model::WaitKind;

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

    pub fn explain(&self, idle: &Blocked, detected: &mut Detected) {
        let count = self.0.partition_point(|event| event.time <= idle.span.end);
        let Some(event) = self.0[..count].last().filter(|event| event.lane != idle.lane) else {
            return;
        };
        let kind = if event.is_creation { WaitKind::IdleBetweenTasks } else { WaitKind::TaskWait };
        detected.add(Dependency::new(kind, *idle, event.lane, event.time).inferred());
    }
}
