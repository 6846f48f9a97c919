//! The engine against brute force, on traces made in memory.

mod calls;
mod clocks;
mod fixture;
mod inspect;
mod layers;
mod links;
mod profile;
mod tiles;
mod traffic;
mod waits;
