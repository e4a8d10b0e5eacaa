//! Sorts, consolidates, merges and indexes differential dataflow's (DD's) updates in columns.
//!
//! | To | Start at |
//! |---|---|
//! | run a stretch of a program in columns | [`ColumnCollection`], through the [`prelude`] |
//! | make one arrangement | [`ValBatcher`] and [`ValSpine`] |
//! | keep DD's trace, and swap only the batcher | [`StockValBatcher`] |
//! | use your own types, or a schema known at run time | [`data`], [`Row`] |
//! | hold more than fits in memory | [`context::set_process_budget`] |
//!
//! The manual is in the `docs` folder of the source.

#[cfg(not(target_pointer_width = "64"))]
compile_error!("colmerge needs a 64-bit target");

mod kernel;

mod batcher;
mod chunk;
mod column;
mod dataflow;
mod memory;
mod order;
mod row;
mod trace;

pub use batcher::{
    ColumnChunk, ColumnChunker, ColumnMerger, KeyBatcher, StockBatcher, StockKeyBatcher,
    StockValBatcher, ValBatcher,
};
pub use chunk::Updates;
pub use colmerge_derive::data;
pub use column::{Column, ColumnBuilder, DecodeError};
pub use columnar::{self, Columnar, Ref};
pub use dataflow::{
    AsColumns, ByKey, ColumnArranged, ColumnCollection, ColumnInput, ColumnKey, ColumnSession,
    ColumnTrace, IntoArranged, IntoArrangedKeys, KeyOperators, PairOperators, ToColumnar, Writer,
    exchange_by_key,
};
pub use memory::{Budget, Footprint, Usage, context};
pub use order::{AsStr, ColumnData, ColumnDiff, ColumnTime, Desc, DescRef, F32, F64};
pub use row::{Datum, Datums, Row, RowError, RowPacker, RowRef};
pub use trace::{
    BatchMerger, KeyBuilder, KeySpine, ValBatch, ValBuilder, ValCursor, ValSpine, footprint,
};

/// What a program needs in scope to call `.columnar()` and everything after it.
pub mod prelude {
    pub use crate::{
        AsColumns, AsStr, ColumnCollection, ColumnInput, ColumnSession, Columnar, KeyOperators,
        PairOperators, ToColumnar, Writer,
    };
}

/// What the macros expand to, and the benchmarks reach for. It may change in any release.
#[doc(hidden)]
pub mod __private {
    pub use crate::kernel::sort::WordSorter;
    pub use crate::order::check::Checked;
    pub use crate::order::compared::Compared;
    pub use crate::order::compound::write_option;
    pub use crate::order::record::{
        PushRecord, Record, assert_supported, compare_refs, push_owned, push_ref, rank_among,
    };
    pub use crate::order::records::{Records, check_records, write_records};
    pub use crate::order::shape::Shape;
    pub use crate::order::view::View;
    pub use crate::order::{ColumnSink, Sink, Source};
    pub use colmerge_derive::ColumnData;
}

/// Makes a test of every sample in the manual.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/architecture.md")]
#[doc = include_str!("../docs/memory.md")]
#[doc = include_str!("../docs/migrating.md")]
#[doc = include_str!("../docs/processes.md")]
#[doc = include_str!("../docs/types.md")]
struct Manual;
