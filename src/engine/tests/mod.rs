//! The engine against brute force, on traces made in memory.

mod calls;
mod causes;
mod clocks;
mod fixture;
mod graph;
mod inspect;
mod iterations;
mod layers;
mod links;
mod profile;
mod programs;
mod tiles;
mod traffic;
mod waits;
