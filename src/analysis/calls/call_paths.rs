//! Builds the calling context tree of a scope: a node for each path of nested calls.
//!
//! Calls are cut at the edges of the time range.

use super::parts::{Part, parts_of_scope};
use crate::analysis::query::{QueryContext, RowTarget};
use crate::model::{Definitions, RegionId, Result, StackEventKind};
use crate::store::IntervalProfile;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// Recursion can make as many paths as calls. Past this many nodes, the new paths below a node are
/// counted together in one overflow node.
const MAX_NODES: usize = 200_000;
const OVERFLOW_REGION: RegionId = RegionId::OUTSIDE;
const OVERFLOW_NAME: &str = "(further paths)";

/// A position in `CallPaths::nodes`.
type NodeId = u32;
const ROOT: NodeId = 0;

#[derive(Clone, Copy, Default)]
pub(super) struct Node {
    parent: NodeId,
    pub region: RegionId,
    pub calls: u64,
    pub exclusive_ns: i128,
    /// The child that was entered last.
    last_child: NodeId,
    /// The sibling that was entered after this node last time. Loops repeat, so this nearly always
    /// predicts the next call and spares a hash lookup.
    next_sibling: NodeId,
}

impl Node {
    pub fn parent(&self) -> usize {
        self.parent as usize
    }
}

/// A node that a depth-first walk has reached.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub node: usize,
    /// The depth is 0 for an outermost call.
    pub depth: usize,
}

pub(super) struct CallPaths {
    /// The first node is the root, which stands for no call. A parent comes before its children.
    pub nodes: Vec<Node>,
    children: FxHashMap<(NodeId, RegionId), NodeId>,
}

impl CallPaths {
    pub fn build(context: &QueryContext) -> Result<CallPaths> {
        let parts = parts_of_scope(context)?;
        let per_thread = context.fold_items(&parts, CallPaths::new, |paths, part| {
            match part.stored {
                Some(stored) => paths.add_stored(&stored.read(&context.index.segments)?),
                None => paths.add_events(context, part)?,
            }
            Ok(())
        })?;
        let mut merged = CallPaths::new();
        for paths in per_thread {
            merged.merge(&paths);
        }
        Ok(merged)
    }

    /// Returns the inclusive time of each node.
    pub fn inclusive_ns(&self) -> Vec<i128> {
        let mut inclusive: Vec<i128> = self.nodes.iter().map(|node| node.exclusive_ns).collect();
        for (position, node) in self.nodes.iter().enumerate().skip(1).rev() {
            inclusive[node.parent()] += inclusive[position];
        }
        inclusive
    }

    /// Lists the nodes that `is_wanted` accepts: parents first, and among siblings the costliest
    /// first. The root is left out, and so are the paths with neither calls nor time in the range.
    pub fn depth_first(
        &self,
        inclusive_ns: &[i128],
        is_wanted: impl Fn(usize) -> bool,
    ) -> Vec<Visit> {
        let mut children = vec![Vec::new(); self.nodes.len()];
        for (position, node) in self.nodes.iter().enumerate().skip(1).rev() {
            let is_used =
                node.calls > 0 || inclusive_ns[position] > 0 || !children[position].is_empty();
            if is_used && is_wanted(position) {
                children[node.parent()].push(position);
            }
        }
        // The costliest child is pushed last, so that it is popped first.
        for siblings in &mut children {
            siblings.sort_by_key(|&node| (inclusive_ns[node], Reverse(self.nodes[node].region)));
        }

        let outermost = &children[ROOT as usize];
        let mut stack: Vec<_> = outermost.iter().map(|&node| Visit { node, depth: 0 }).collect();
        let mut visits = Vec::new();
        while let Some(visit) = stack.pop() {
            visits.push(visit);
            for &node in &children[visit.node] {
                stack.push(Visit { node, depth: visit.depth + 1 });
            }
        }
        visits
    }

    fn new() -> CallPaths {
        CallPaths { nodes: vec![Node::default()], children: FxHashMap::default() }
    }

    fn add_stored(&mut self, profile: &IntervalProfile) {
        let mut own_ids = vec![ROOT];
        for path in &profile.paths[1..] {
            let parent = own_ids[path.parent as usize];
            own_ids.push(self.add(parent, path.region, path.calls, path.exclusive_ns.into()));
        }
    }

    fn add_events(&mut self, context: &QueryContext, part: &Part) -> Result<()> {
        let span = part.span;
        let mut replay = context.index.lane(part.lane).replay();
        let mut stack = vec![ROOT];
        for &region in replay.seek(span.start, &mut |_| {})? {
            stack.push(self.enter(innermost(&stack), region));
        }
        // A call that is open at the start counts once, unless it ends just as the range starts.
        let mut open_at_start = stack.clone();

        let mut now = span.start;
        replay.advance(span.end, &mut |_| {}, |events| {
            for event in events {
                let current = innermost(&stack);
                self.node_mut(current).exclusive_ns += i128::from(event.time - now);
                now = event.time;
                if event.enters() {
                    let child = self.enter(current, event.inner);
                    if event.kind() == StackEventKind::Enter {
                        self.node_mut(child).calls += 1;
                    }
                    stack.push(child);
                } else {
                    stack.pop();
                    if now == span.start {
                        open_at_start.truncate(stack.len());
                    }
                }
            }
        })?;

        if span.end > now {
            self.node_mut(innermost(&stack)).exclusive_ns += i128::from(span.end - now);
        }
        if part.is_first {
            for node in open_at_start {
                self.node_mut(node).calls += 1;
            }
        }
        Ok(())
    }

    fn merge(&mut self, other: &CallPaths) {
        // Maps the other tree's nodes to those of this one.
        let mut own_ids = vec![ROOT];
        for node in &other.nodes[1..] {
            let parent = own_ids[node.parent()];
            own_ids.push(self.add(parent, node.region, node.calls, node.exclusive_ns));
        }
    }

    /// Adds to the totals of a child, and returns it.
    fn add(&mut self, parent: NodeId, region: RegionId, calls: u64, exclusive_ns: i128) -> NodeId {
        let id = self.find_or_add_child(parent, region);
        let node = self.node_mut(id);
        node.calls += calls;
        node.exclusive_ns += exclusive_ns;
        id
    }

    /// Returns the node for a call of `region` from `parent`, trying the predicted one first.
    #[inline]
    fn enter(&mut self, parent: NodeId, region: RegionId) -> NodeId {
        let previous = self.node(parent).last_child;
        let predicted = self.node(previous).next_sibling;
        let is_hit = predicted != ROOT
            && self.node(predicted).region == region
            && self.node(predicted).parent == parent;
        let child = if is_hit { predicted } else { self.find_or_add_child(parent, region) };
        self.node_mut(previous).next_sibling = child;
        self.node_mut(parent).last_child = child;
        child
    }

    fn find_or_add_child(&mut self, parent: NodeId, region: RegionId) -> NodeId {
        if let Some(&child) = self.children.get(&(parent, region)) {
            return child;
        }
        // An overflow node takes all that is called below it.
        if parent != ROOT && self.node(parent).region == OVERFLOW_REGION {
            return parent;
        }
        if self.nodes.len() >= MAX_NODES && region != OVERFLOW_REGION {
            return self.find_or_add_child(parent, OVERFLOW_REGION);
        }
        let child = self.nodes.len() as NodeId;
        self.nodes.push(Node { parent, region, ..Node::default() });
        self.children.insert((parent, region), child);
        child
    }

    fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id as usize]
    }

    fn node_mut(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id as usize]
    }
}

fn innermost(stack: &[NodeId]) -> NodeId {
    stack.last().copied().unwrap_or(ROOT)
}

/// Returns the name that a node of this region is shown by.
pub(super) fn node_name(definitions: &Definitions, region: RegionId) -> &str {
    if region == OVERFLOW_REGION { OVERFLOW_NAME } else { &definitions.region(region).name }
}

/// Returns what a click on a node of this region selects.
pub(super) fn node_target(region: RegionId) -> RowTarget {
    if region == OVERFLOW_REGION { RowTarget::Nowhere } else { RowTarget::Region(region) }
}
