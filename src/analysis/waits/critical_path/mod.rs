//! The critical path: the chain of activities, free of waiting, on which the length of the run
//! depends (Yang and Miller 1988).

mod layer;
mod profile;
mod read;
mod walk;
