//! One sorted run of parked updates, indexed by time.
//!
//! The run is cut into *stretches*, in each of which every time is at or after the one before in the
//! partial order. A frontier therefore passes a prefix of a stretch, and its first time is its only
//! minimal one. With totally ordered times, a stretch is a whole chunk.
//!
//! A binary tree holds the meet of the first times below each node, so that a search can skip every
//! subtree that a frontier has not reached.

use std::ops::Range;

use timely::progress::Antichain;
use timely::progress::frontier::AntichainRef;

use crate::chunk::{Chunk, Footprint, Layout, RowAt, Schema, Writer};
use crate::kernel::gallop::gallop;
use crate::order::ColumnTime;

/// The rows of a stretch that are still parked.
struct Stretch {
    chunk: u32,
    rows: Range<u32>,
}

pub(super) struct Run<T> {
    schema: &'static Schema,
    /// Each chunk with the rows of it that are still parked. It is freed when they reach zero.
    chunks: Vec<(Chunk, usize)>,
    stretches: Vec<Stretch>,
    /// Node `n` has children `2n` and `2n + 1`. The second half are the stretches' first times.
    meets: Vec<Option<T>>,
    rows: usize,
    /// The memory of the chunks not yet freed, and all their rows.
    pinned: Footprint,
}

impl<T: ColumnTime> Run<T> {
    pub fn new(schema: &'static Schema, chain: Vec<Chunk>) -> Self {
        let mut stretches = Vec::with_capacity(chain.len());
        for (index, chunk) in (0..).zip(&chain) {
            let (mut start, mut earlier) = (0, chunk.time::<T>(schema, 0));
            for row in chunk.rows_with_distinct_times(schema).skip(1) {
                let time = chunk.time(schema, row);
                if !earlier.less_equal(&time) {
                    stretches.push(Stretch { chunk: index, rows: start..row as u32 });
                    start = row as u32;
                }
                earlier = time;
            }
            stretches.push(Stretch { chunk: index, rows: start..chunk.len() as u32 });
        }
        stretches.shrink_to_fit();
        let pinned: Footprint = chain.iter().map(Chunk::footprint).sum();
        let chunks =
            chain.into_iter().map(|chunk| (chunk.len(), chunk)).map(|(len, chunk)| (chunk, len));
        let meets = vec![None; 2 * stretches.len().next_power_of_two()];
        let mut run = Self {
            schema,
            chunks: chunks.collect(),
            stretches,
            meets,
            rows: pinned.records,
            pinned,
        };
        (1..run.leaves() + run.stretches.len()).rev().for_each(|node| run.refresh(node));
        run
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn footprint(&self) -> Footprint {
        let index = Footprint::of_vec(&self.stretches) + Footprint::of_vec(&self.meets);
        Footprint { records: self.rows, ..self.pinned } + Footprint::of_vec(&self.chunks) + index
    }

    fn leaves(&self) -> usize {
        self.meets.len() / 2
    }

    pub fn first_row(&self, stretch: usize) -> RowAt<'_> {
        let Stretch { chunk, rows } = &self.stretches[stretch];
        self.chunks[*chunk as usize].0.row(rows.start as usize)
    }

    fn refresh(&mut self, node: usize) {
        self.meets[node] = match node.checked_sub(self.leaves()) {
            Some(stretch) if self.stretches[stretch].rows.is_empty() => None,
            Some(stretch) => {
                let RowAt(chunk, row) = self.first_row(stretch);
                Some(chunk.time(self.schema, row))
            }
            None => match (&self.meets[2 * node], &self.meets[2 * node + 1]) {
                (Some(left), Some(right)) => Some(left.meet(right)),
                (left, right) => left.as_ref().or(right.as_ref()).cloned(),
            },
        };
    }

    /// The first stretch from `start` on whose first time is `wanted`.
    ///
    /// What is true of a time must be true of every earlier one, and so of a meet.
    fn find(&self, start: usize, wanted: impl Fn(&T) -> bool) -> Option<usize> {
        let mut node = if start == 0 { 1 } else { self.leaves() + start };
        if start >= self.stretches.len() {
            return None;
        }
        loop {
            if self.meets[node].as_ref().is_some_and(&wanted) {
                match node.checked_sub(self.leaves()) {
                    Some(stretch) => return Some(stretch),
                    None => node *= 2,
                }
            } else {
                // Climbs to the nearest subtree on the right.
                node = (node + 1) >> node.trailing_ones();
                if node == 1 {
                    return None;
                }
            }
        }
    }

    /// The first stretch that starts at `time`, which must be minimal.
    pub fn stretch_at(&self, time: &T) -> Option<usize> {
        self.find(0, |meet| meet.less_equal(time))
    }

    pub fn add_minimal_times(&self, frontier: &mut Antichain<T>) {
        let mut start = 0;
        while let Some(stretch) = self.find(start, |meet| !frontier.less_equal(meet)) {
            frontier.extend(self.meets[self.leaves() + stretch].clone());
            start = stretch + 1;
        }
    }

    /// Removes the updates whose times `upper` has passed.
    pub fn release(
        &mut self,
        upper: AntichainRef<'_, T>,
        visit: &mut impl FnMut(&Chunk, Range<usize>),
    ) {
        let mut start = 0;
        while let Some(stretch) = self.find(start, |meet| !upper.less_equal(meet)) {
            let Stretch { chunk, rows } = &self.stretches[stretch];
            let (chunk, first, end) =
                (&self.chunks[*chunk as usize].0, rows.start as usize, rows.end);
            let is_due = |row| !upper.less_equal(&chunk.time(self.schema, row));
            let due = gallop(first + 1..end as usize, is_due) - first;
            self.take(stretch, due, &mut *visit);
            start = stretch + 1;
        }
    }

    /// Removes up to `most` rows from the front of a stretch.
    pub fn take(&mut self, stretch: usize, most: usize, visit: impl FnOnce(&Chunk, Range<usize>)) {
        let Stretch { chunk, rows } = &mut self.stretches[stretch];
        let (chunk, parked) = &mut self.chunks[*chunk as usize];
        let (start, taken) = (rows.start as usize, most.min(rows.len()));
        visit(chunk, start..start + taken);
        rows.start += taken as u32;
        self.rows -= taken;
        *parked -= taken;
        if *parked == 0 {
            self.pinned = self.pinned - std::mem::take(chunk).footprint();
        }
        let mut node = self.leaves() + stretch;
        while node > 0 {
            self.refresh(node);
            node /= 2;
        }
    }

    /// The updates that are still parked.
    pub fn into_chain(self) -> Vec<Chunk> {
        let mut writer = Writer::new(self.schema, Layout::Packed, self.pinned.stored());
        if self.rows == self.pinned.records {
            return self
                .chunks
                .into_iter()
                .filter(|chunk| chunk.1 > 0)
                .map(|chunk| chunk.0)
                .collect();
        }
        let stretches = self.stretches.chunk_by(|earlier, later| earlier.chunk == later.chunk);
        for ((chunk, parked), stretches) in self.chunks.into_iter().zip(stretches) {
            if parked == chunk.len() && parked > 0 {
                writer.push(chunk);
                continue;
            }
            for Stretch { rows, .. } in stretches {
                writer.block().push(&chunk, rows.start as usize..rows.end as usize);
            }
            writer.settle();
        }
        writer.finish()
    }

    /// Rebuilds the run once three quarters of the rows that it pins are gone.
    pub fn compact_if_sparse(&mut self) {
        if 4 * self.rows < self.pinned.records {
            let sparse = std::mem::replace(self, Self::new(self.schema, Vec::new()));
            *self = Self::new(self.schema, sparse.into_chain());
        }
    }
}
