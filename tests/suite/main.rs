//! The integration tests, as one program so that they share their helpers and link once.

mod batcher_cases;
mod budget;
mod column;
mod cost;
mod model;
mod properties;
mod random;
mod refusals;
mod row;
mod shapes;
mod types;
