//! The worker's settings and spare memory.
//!
//! DD makes mergers, builders and traces with no argument to pass these in, so they are
//! thread-local: each timely worker has its own.

mod buffer;
pub mod context;
mod footprint;
mod pool;

pub(crate) use buffer::Buffer;
pub use footprint::Footprint;
pub(crate) use pool::{Pooled, Reusable};
