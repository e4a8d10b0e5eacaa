//! Dataflows in columns, beside the same ones on stock DD.

mod arrangements;
mod exchange;
mod input;
mod operators;
mod program;
mod run;
