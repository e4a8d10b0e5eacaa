//! The workloads.

pub mod batch;
pub mod memory;
pub mod merge;
pub mod real;
pub mod trace;
pub mod window;
