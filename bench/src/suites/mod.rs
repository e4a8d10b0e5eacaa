//! The workloads.

pub mod assorted;
pub mod batch;
mod graph;
pub mod memory;
pub mod merge;
pub mod programs;
pub mod real;
pub mod sort;
pub mod spill;
pub mod trace;
pub mod window;
