//! Builds the layer of waits for a whole run. `driver` has the steps in order.

mod driver;
mod page_writer;
