//! The worker's settings, spare memory and spill files.
//!
//! DD makes mergers, builders and traces with no argument to pass these in, so they are
//! thread-local: each timely worker has its own.

mod budget;
mod buffer;
pub mod context;
mod footprint;
mod heap;
mod pool;
mod spill;

pub use budget::{Budget, Usage};
pub(crate) use buffer::{Buffer, Placement};
pub use footprint::Footprint;
pub(crate) use pool::{Pooled, Reusable};
