//! Links the host threads and the streams of one process, in any format. `docs/gpu.md` has the
//! rules.
//!
//! - `points`: the starts and ends of the calls that matter, in the order of time
//! - `sweep`: goes through them, and finds launches and waits
//! - `backward`: the thread on which PyTorch runs the backward pass
//! - `process`: runs those for one process

mod backward;
mod points;
mod process;
mod sweep;

pub(crate) use points::DeferredCorrelations;
pub(crate) use process::{GpuLinker, uses_gpu};
