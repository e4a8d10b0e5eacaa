//! The contestants, behind one trait.

use colmerge::ColumnData;
use differential_dataflow::batcher::merge::chunker::ContainerChunker;
use differential_dataflow::batcher::merge::vec::VecMerger;
use differential_dataflow::batcher::merge::{Merger, Sealer};
use differential_dataflow::batcher::{Batcher, Extract};
use differential_dataflow::columnar::trace::ColChunk;
use differential_dataflow::trace::chunk::vec::{self, VecChunk};
use differential_dataflow::trace::chunk::{ChunkBatcher, ChunkBuilder, ChunkMerger, ChunkSpine};
use differential_dataflow::trace::implementations::{self as dd, BatchContainer};
use differential_dataflow::trace::{Cursor, Navigable, Trace, TraceReader};
use timely::container::{ContainerBuilder, PushInto};

pub mod columnation;

use crate::harness::Role;
use crate::inputs::Update;

/// A way to arrange updates with keys `K` and values `V`.
pub trait System<K: ColumnData, V: ColumnData>: 'static {
    const NAME: &'static str;
    const ROLE: Role = Role::Peer;
    type Cursor: Cursor<
            Time = u64,
            Diff = i64,
            ValOwn = V,
            KeyContainer: BatchContainer<Owned = K>,
            Storage = Self::Batch,
        >;
    type Batch: Navigable<Cursor = Self::Cursor>;
    type Batcher: Batcher<Vec<Update<K, V>>> + Extract<Time = u64, Output = Self::Batch>;
    type Spine: Trace + TraceReader<Time = u64, Batch = std::rc::Rc<Self::Batch>>;
    type Chunker: ContainerBuilder<Container = <Self::Merger as Merger>::Chunk>
        + for<'a> PushInto<&'a mut Vec<Update<K, V>>>;
    type Merger: Merger;
    type Sealer: Sealer<<Self::Merger as Merger>::Chunk, Output = Self::Batch>;

    fn batcher() -> Self::Batcher;
}

macro_rules! system {
    ($name:ident, $label:literal, $role:ident: $batcher:ty, $spine:ty, $chunker:ty, $merger:ty, $sealer:ty) => {
        pub struct $name;

        impl<K: ColumnData, V: ColumnData> System<K, V> for $name {
            const NAME: &'static str = $label;
            const ROLE: Role = Role::$role;
            type Cursor = <Self::Batch as Navigable>::Cursor;
            type Batch = <$batcher as Extract>::Output;
            type Batcher = $batcher;
            type Spine = $spine;
            type Chunker = $chunker;
            type Merger = $merger;
            type Sealer = $sealer;

            fn batcher() -> Self::Batcher {
                <$batcher>::new(None, 0)
            }
        }
    };
}

type Rows<K, V> = VecChunk<K, V, u64, i64>;
type Columns<K, V> = ColChunk<(K, V, u64, i64)>;

system!(Colmerge, "colmerge", Ours:
    colmerge::ValBatcher<K, V, u64, i64>, colmerge::ValSpine<K, V, u64, i64>,
    colmerge::ColumnChunker<K, V, u64, i64>, colmerge::ColumnMerger<K, V, u64, i64>,
    colmerge::ValBuilder<K, V, u64, i64>);
system!(DdDefault, "DD default", Peer:
    dd::ValBatcher<K, V, u64, i64>, dd::ValSpine<K, V, u64, i64>,
    ContainerChunker<Vec<Update<K, V>>>, VecMerger<(K, V), u64, i64>, dd::ValBuilder<K, V, u64, i64>);
system!(DdChunkVec, "DD chunk::vec", Peer:
    vec::ChunkBatcher<K, V, u64, i64>, vec::ChunkSpine<K, V, u64, i64>,
    ContainerChunker<Rows<K, V>>, ChunkMerger<Rows<K, V>>, ChunkBuilder<Rows<K, V>>);
system!(DdColumnar, "DD columnar", Peer:
    ChunkBatcher<ContainerChunker<Columns<K, V>>, Columns<K, V>>, ChunkSpine<Columns<K, V>>,
    ContainerChunker<Columns<K, V>>, ChunkMerger<Columns<K, V>>, ChunkBuilder<Columns<K, V>>);

/// A list of `function::<System, ..>(arguments)`, for colmerge and then each of DD's three.
macro_rules! each_system {
    ($function:ident $arguments:tt) => {
        vec![
            $function::<$crate::peers::Colmerge, _, _> $arguments,
            $function::<$crate::peers::DdDefault, _, _> $arguments,
            $function::<$crate::peers::DdChunkVec, _, _> $arguments,
            $function::<$crate::peers::DdColumnar, _, _> $arguments,
        ]
    };
}
pub(crate) use each_system;

/// The updates of a batch, through its cursor.
pub fn read<S: System<K, V>, K: ColumnData, V: ColumnData>(
    batch: Option<&S::Batch>,
) -> Vec<Update<K, V>> {
    let Some(batch) = batch else { return Vec::new() };
    let (mut cursor, mut updates) = (batch.cursor(), Vec::new());
    while let Some(key) = cursor.get_key(batch) {
        while let Some(val) = cursor.get_val(batch) {
            cursor.map_times(batch, |time, diff| {
                let key = <S::Cursor as Cursor>::KeyContainer::into_owned(key);
                let (time, diff) = (S::Cursor::owned_time(time), S::Cursor::owned_diff(diff));
                updates.push(((key, S::Cursor::owned_val(val)), time, diff));
            });
            cursor.step_val(batch);
        }
        cursor.step_key(batch);
    }
    updates
}
