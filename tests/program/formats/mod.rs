//! How the records of each format are read, and what becomes of the faults of their writers.

mod dumpi_handles;
mod dumpi_long_runs;
mod dumpi_recorded;
mod dumpi_records;
mod dumpi_requests;
mod otf2_contents;
mod otf2_faults;
mod otf2_records;
mod otf2_sion;
mod otf2_tracers;
mod trace_events;
mod trace_events_clocks;
mod trace_events_ranks;
