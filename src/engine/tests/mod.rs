//! The engine against brute force, on traces made in memory.

mod fixture;
mod inspect;
mod links;
mod profile;
mod tiles;
