//! Divides a chain by a frontier.

use timely::progress::frontier::AntichainRef;

use crate::chunk::{self, Block, Chunk, Layout, Schema, Writer};
use crate::order::ColumnTime;

/// The updates of one chunk that are not ready.
pub(super) enum Kept<'a> {
    All,
    /// These rows of a block that holds the whole chunk.
    Some(&'a Block, &'a [u32]),
}

/// Returns the updates whose times `upper` has passed, and gives `keep` the others in order.
///
/// A chunk that is wholly on one side is not copied.
pub(super) fn split<T: ColumnTime>(
    chain: Vec<Chunk>,
    upper: AntichainRef<'_, T>,
    schema: &'static Schema,
    layout: Layout,
    mut keep: impl FnMut(&Chunk, Kept<'_>),
) -> Vec<Chunk> {
    let is_kept = |chunk: &Chunk, row| upper.less_equal(&chunk.time::<T>(schema, row));
    let any_kept = |chunk: &Chunk| {
        !upper.is_empty() && chunk.rows_with_distinct_times(schema).any(|row| is_kept(chunk, row))
    };
    let Some(first_kept) = chain.iter().position(any_kept) else { return chain };

    let mut ready = Writer::new(schema, layout, chunk::bytes(&chain));
    for (index, chunk) in chain.into_iter().enumerate() {
        if index < first_kept || !any_kept(&chunk) {
            ready.push(chunk);
        } else if chunk.rows_with_distinct_times(schema).all(|row| is_kept(&chunk, row)) {
            keep(&chunk, Kept::All);
        } else {
            let mut block = Block::new(schema);
            block.push(&chunk, 0..chunk.len());
            // Ready rows fill the list from the front and kept ones from the back. Storing each
            // in both places, and counting it in one, avoids a branch.
            let mut rows = vec![0; chunk.len()];
            let (mut front, mut back) = (0, chunk.len());
            for row in 0..chunk.len() {
                let is_kept = upper.less_equal(&block.get(schema.first_time, row));
                (rows[front], rows[back - 1]) = (row as u32, row as u32);
                front += usize::from(!is_kept);
                back -= usize::from(is_kept);
            }
            rows[back..].reverse();
            ready.push_rows(&block, &rows[..front]);
            keep(&chunk, Kept::Some(&block, &rows[back..]));
        }
    }
    ready.finish()
}
