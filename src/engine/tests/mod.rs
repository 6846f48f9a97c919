//! Tests of the whole engine on traces that are made in memory. Expected answers come from a brute
//! force count, from a simulation, or are worked out by hand.

mod calls;
mod causes;
mod clocks;
mod counters;
mod details;
mod findings;
mod fixture;
mod graph;
mod iterations;
mod losses;
mod matching;
mod overlay;
mod parallel_lane;
mod predictions;
mod profile;
mod repaired_index;
mod search;
mod tiles;
mod traffic;
mod waits;
mod waits_in_parts;
