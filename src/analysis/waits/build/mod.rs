//! Builds the layer of waits for a whole run. `driver` has the steps in order, and `part` goes
//! through the time slices.

mod driver;
mod page_writer;
mod part;

#[cfg(any(test, feature = "mpi"))]
pub(crate) use driver::WaitsBuilder;
