//! Which rows of a table are listed, and in what order. A table with parents is a tree that folds.

use crate::analysis::calls::call_tree::PARENT;
use crate::analysis::{Table, Unit};
use crate::model::Value;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::hash::BuildHasher;

#[derive(Clone, Copy)]
pub(super) struct Sort {
    pub column: usize,
    pub is_descending: bool,
}

/// The hash of the regions from a root of the tree to a row. Unlike the row's number, it stays the
/// same when the time range changes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct PathHash(u64);

#[derive(Clone, Copy)]
pub(super) struct ListedRow {
    /// Its index in the table.
    pub row: usize,
    /// Only a row with children has one.
    pub path: Option<PathHash>,
}

/// What the user has sorted by and folded.
#[derive(Clone, Default)]
pub(super) struct RowOrder {
    sort: Option<Sort>,
    folded: FxHashSet<PathHash>,
}

impl RowOrder {
    pub fn sort(&self) -> Option<Sort> {
        self.sort
    }

    /// Sorts by a column, or reverses the order if it is sorted by that already.
    pub fn sort_by(&mut self, table: &Table, column: usize) {
        let is_descending = match self.sort {
            Some(sort) if sort.column == column => !sort.is_descending,
            // Quantities start in descending order, since the largest matters most.
            _ => !matches!(
                table.columns[column].unit,
                Unit::Text | Unit::Code | Unit::Id | Unit::Instant
            ),
        };
        self.sort = Some(Sort { column, is_descending });
    }

    pub fn is_folded(&self, path: PathHash) -> bool {
        self.folded.contains(&path)
    }

    pub fn toggle_fold(&mut self, path: PathHash) {
        let was_folded = self.folded.remove(&path);
        if !was_folded {
            self.folded.insert(path);
        }
    }

    /// Lists the rows depth first, without those under a folded one. Siblings are sorted.
    pub fn list(&self, table: &Table) -> Vec<ListedRow> {
        let mut roots = Vec::new();
        let parent_count = if table.has(PARENT) { table.rows.len() } else { 0 };
        let mut children = vec![Vec::new(); parent_count];
        for (index, row) in table.rows.iter().enumerate() {
            match table.get(row, PARENT).and_then(|parent| children.get_mut(parent as usize)) {
                Some(siblings) => siblings.push(index),
                None => roots.push(index),
            }
        }
        for siblings in children.iter_mut().chain([&mut roots]) {
            self.sort_rows(table, siblings);
        }

        let mut listed = Vec::with_capacity(table.rows.len());
        let mut stack: Vec<_> = roots.iter().rev().map(|&row| (row, PathHash::default())).collect();
        while let Some((row, parent_path)) = stack.pop() {
            let own_children = children.get(row).map_or(&[][..], Vec::as_slice);
            if own_children.is_empty() {
                listed.push(ListedRow { row, path: None });
                continue;
            }
            let region = table.rows[row].target.region();
            let path = PathHash(FxBuildHasher.hash_one((parent_path, region)));
            listed.push(ListedRow { row, path: Some(path) });
            if !self.is_folded(path) {
                stack.extend(own_children.iter().rev().map(|&child| (child, path)));
            }
        }
        listed
    }

    fn sort_rows(&self, table: &Table, rows: &mut [usize]) {
        let Some(sort) = self.sort else { return };
        let value = |row: usize| table.rows[row].values.get(sort.column).unwrap_or(&Value::Missing);
        if sort.is_descending {
            rows.sort_by(|&a, &b| value(b).order(value(a)));
        } else {
            rows.sort_by(|&a, &b| value(a).order(value(b)));
        }
    }
}
