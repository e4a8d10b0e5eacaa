//! Batches of updates, and what DD's `Spine` needs to keep, merge and read them.

use std::rc::Rc;

use differential_dataflow::trace::implementations::spine_fueled::Spine;

mod batch;
mod builder;
mod cursor;
mod merge;

pub use batch::{ValBatch, footprint};
pub use builder::ValBuilder;
pub use cursor::ValCursor;
pub use merge::BatchMerger;

/// A trace of `((K, V), T, R)` updates in columns. Its cursors give `Ref<K>` and `Ref<V>`.
pub type ValSpine<K, V, T, R> = Spine<Rc<ValBatch<K, V, T, R>>>;

/// A [`ValSpine`] with no values.
pub type KeySpine<K, T, R> = ValSpine<K, (), T, R>;

/// A [`ValBuilder`] with no values.
pub type KeyBuilder<K, T, R> = ValBuilder<K, (), T, R>;
