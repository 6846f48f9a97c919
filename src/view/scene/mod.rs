//! Draws a view as a plain list of shapes, which the window and the files both show, and hit-tests
//! it.

mod arrows;
mod async_slices;
mod bookmarks;
mod boxes;
mod calls;
mod captions;
mod collectives;
mod counters;
mod critical_path;
mod draw;
mod emphasis;
mod endpoints;
mod footer;
mod gutter;
mod hit;
mod lanes;
mod link_keys;
mod outside_mpi;
mod overview;
mod pen;
mod ruler;
mod search_marks;
mod shapes;
mod ticks;
mod tile_painter;
mod wait_chain;
mod waits;

#[cfg(test)]
pub(super) use collectives::marker_points;
pub(super) use draw::draw;
pub(crate) use hit::{Hit, HitTester};
pub(crate) use shapes::{OPAQUE, Point, Scene, Shape};
