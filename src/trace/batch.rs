//! An immutable, indexed chain.

use std::marker::PhantomData;
use std::rc::Rc;

use differential_dataflow::trace::TraceReader;
use timely::progress::frontier::AntichainRef;

use crate::chunk::{Chunk, FIRST_LANE, Footprint, Schema, verify_chain};
use crate::order::leading::Leading;
use crate::order::{ColumnData, ColumnDiff, ColumnTime};

/// How much of a chunk's first update is the same as the last of the chunk before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Continues {
    Nothing,
    Key,
    KeyAndVal,
}

pub(super) struct Part {
    pub chunk: Chunk,
    pub continues: Continues,
    /// The [`Leading`] word of the last key, if keys have one.
    pub last_word: u64,
}

/// Sorted, consolidated updates that a cursor can read. It is never empty.
pub struct ValBatch<K, V, T, R> {
    pub(super) parts: Box<[Part]>,
    pub(super) len: usize,
    /// The frontier that cursors advance times by, if a merge left that undone to share a chunk.
    pub(super) since: Box<[T]>,
    types: PhantomData<(K, V, R)>,
}

impl<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff> ValBatch<K, V, T, R> {
    pub(crate) const SCHEMA: &'static Schema = Schema::by_key::<K, V, T, R>();

    /// The batch of a chain of indexed chunks, unless that is empty.
    pub(crate) fn new(chain: Vec<Chunk>) -> Option<Self> {
        verify_chain::<K, V>(&chain);
        let len = chain.iter().map(Chunk::len).sum();
        let parts = link(chain, Self::SCHEMA, Leading::<K>::IS_INT.then_some(last_word::<K>));
        (len > 0).then(|| Self { parts, len, since: Box::default(), types: PhantomData })
    }

    /// The updates and heap memory of this batch.
    pub fn footprint(&self) -> Footprint {
        self.parts.iter().map(|part| part.chunk.footprint()).sum::<Footprint>() + self.overhead()
    }

    /// Shows `visit` every time that an update has, some perhaps more than once.
    pub(crate) fn for_each_time(&self, mut visit: impl FnMut(T)) {
        for Part { chunk, .. } in &self.parts {
            for row in chunk.rows_with_distinct_times(Self::SCHEMA) {
                let mut time: T = chunk.time(Self::SCHEMA, row);
                time.advance_by(AntichainRef::new(&self.since));
                visit(time);
            }
        }
    }

    fn overhead(&self) -> Footprint {
        let size = size_of_val(&*self.parts) + size_of_val(&*self.since);
        let allocations = 1 + usize::from(!self.since.is_empty());
        Footprint { size, capacity: size, allocations, ..Footprint::default() }
    }
}

fn last_word<K: ColumnData>(chunk: &Chunk) -> u64 {
    let last = chunk.last().0;
    Leading::<K>::at(last.view(), FIRST_LANE, last.keys as usize - 1)
}

fn link(chain: Vec<Chunk>, schema: &Schema, last_word: Option<fn(&Chunk) -> u64>) -> Box<[Part]> {
    let mut parts: Vec<Part> = Vec::with_capacity(chain.len());
    for chunk in chain {
        let continues = parts.last().map_or(Continues::Nothing, |earlier| {
            match earlier.chunk.last().first_difference(chunk.first(), schema, schema.first_time) {
                None => Continues::KeyAndVal,
                Some((lane, _)) if lane >= schema.first_val => Continues::Key,
                Some(_) => Continues::Nothing,
            }
        });
        parts.push(Part { last_word: last_word.map_or(0, |read| read(&chunk)), chunk, continues });
    }
    parts.into()
}

/// The updates and heap memory of an arrangement's batches, on this worker.
///
/// Pass an `Arranged`'s `trace`. Updates still in its batcher are reported through DD's log, and the
/// output of a merge is counted once the merge is done.
pub fn footprint<K: ColumnData, V: ColumnData, T: ColumnTime, R: ColumnDiff>(
    trace: &impl TraceReader<Batch = Rc<ValBatch<K, V, T, R>>>,
) -> Footprint {
    let mut total = Footprint::default();
    trace.map_spans(|span| total = total + span.inner.iter().map(|batch| batch.footprint()).sum());
    total
}
