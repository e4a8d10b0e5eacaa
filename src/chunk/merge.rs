//! Merges any number of chains in one pass.
//!
//! Each step does the cheapest of three things: pass on a chunk that precedes all else, copy a long
//! run of one chain, or cut the next key range out of every chain for the caller to sort.

use std::ops::Range;

use super::block::Block;
use super::schema::Schema;
use super::search::Bound;
use super::writer::{Writer, is_small};
use super::{Chunk, Layout, RowAt, block_bytes, bytes};

/// A shorter run costs more to find and copy on its own than to merge with the rest.
const RUN_ROWS_MIN: usize = 128;

/// What is left of one chain. Chunks are dropped as they are used up.
struct Source {
    /// In reverse order.
    chunks: Vec<Chunk>,
    /// The rows of the head chunk that are gone.
    taken: usize,
    rows: usize,
    /// The rows that the last key range took.
    recent: usize,
}

impl Source {
    fn head(&self) -> &Chunk {
        self.chunks.last().expect("a source is dropped once empty")
    }

    /// The row that follows `skipped` more.
    fn row(&self, skipped: usize) -> RowAt<'_> {
        let mut row = self.taken + skipped;
        for chunk in self.chunks.iter().rev() {
            if row < chunk.len() {
                return chunk.row(row);
            }
            row -= chunk.len();
        }
        unreachable!("the source has so many rows")
    }

    /// The most rows that weigh about `bytes`, but at least one.
    fn rows_within(&self, mut bytes: usize) -> usize {
        let mut rows = 0;
        for (index, chunk) in self.chunks.iter().rev().enumerate() {
            let len = chunk.len() - if index == 0 { self.taken } else { 0 };
            let fitting = len.min(bytes / chunk.row_weight as usize);
            rows += fitting;
            bytes -= fitting * chunk.row_weight as usize;
            if fitting < len {
                break;
            }
        }
        rows.max(1)
    }

    /// How many of the next `most` rows are below a bound.
    fn rows_below(&self, bound: &Bound<'_>, most: usize) -> usize {
        let (mut rows, mut start) = (0, self.taken);
        for chunk in self.chunks.iter().rev() {
            let end = chunk.len().min(start + most - rows);
            // The ends of a spilled chunk are in memory, so trying those first can spare a read.
            if !bound.is_above(chunk.row(start)) {
                break;
            } else if end < chunk.len() || !bound.is_above(chunk.last()) {
                return rows + bound.place_in(chunk, start..end) - start;
            }
            (rows, start) = (rows + end - start, 0);
        }
        rows
    }

    fn take(&mut self, mut rows: usize, mut visit: impl FnMut(&Chunk, Range<usize>)) {
        self.rows -= rows;
        while rows > 0 {
            let end = self.head().len().min(self.taken + rows);
            visit(self.head(), self.taken..end);
            rows -= end - self.taken;
            self.taken = end;
            if end == self.head().len() {
                self.chunks.pop();
                self.taken = 0;
            }
        }
    }
}

/// What one step of a merge yields.
pub(crate) enum Piece {
    /// A chunk, untouched.
    Chunk(Chunk),
    /// Rows added to the table from `first` on, `sorted` if they came from one chain.
    Rows { first: usize, sorted: bool },
}

pub(crate) struct Merge {
    schema: &'static Schema,
    sources: Vec<Source>,
    /// Rows equal in this many lanes stay in one piece, unless they are too many for one.
    group_lanes: usize,
    /// Whether the last piece ended inside such a group.
    mid_group: bool,
}

impl Merge {
    pub fn new(schema: &'static Schema, chains: impl IntoIterator<Item = Vec<Chunk>>) -> Self {
        let chains = chains.into_iter();
        let mut sources = Vec::with_capacity(chains.size_hint().0);
        for mut chunks in chains {
            chunks.retain(|chunk| chunk.len() > 0);
            chunks.reverse();
            let rows = chunks.iter().map(Chunk::len).sum();
            if rows > 0 {
                sources.push(Source { chunks, taken: 0, rows, recent: rows });
            }
        }
        Self { schema, sources, group_lanes: schema.first_diff, mid_group: false }
    }

    /// Keeps the updates of one key and value together, for a caller that will change their times.
    pub fn grouped_by_val(self) -> Self {
        Self { group_lanes: self.schema.first_time, ..self }
    }

    /// The rows not yet taken.
    pub fn rows(&self) -> usize {
        self.sources.iter().map(|source| source.rows).sum()
    }

    /// Whether the last piece ended among the updates of one key and value.
    pub fn is_mid_group(&self) -> bool {
        self.mid_group
    }

    /// A writer for this merge's output.
    pub fn writer(&self, layout: Layout) -> Writer {
        Writer::new(
            self.schema,
            layout,
            self.sources.iter().map(|source| bytes(&source.chunks)).sum(),
        )
    }

    /// Merges everything into one chain.
    pub fn finish(mut self, layout: Layout) -> Vec<Chunk> {
        let mut writer = self.writer(layout);
        while !self.sources.is_empty() {
            match self.step(block_bytes(), writer.block()) {
                Piece::Chunk(chunk) => writer.push(chunk),
                Piece::Rows { sorted: true, .. } => {}
                Piece::Rows { first, .. } => writer.block().consolidate_from(first),
            }
            writer.settle();
        }
        writer.finish()
    }

    /// Takes the next chunk, or about `bytes` of rows. Some rows must be left.
    pub fn step(&mut self, bytes: usize, block: &mut Block) -> Piece {
        let piece = self.take_run(bytes, block).unwrap_or_else(|| self.take_range(bytes, block));
        self.sources.retain(|source| source.rows > 0);
        piece
    }

    fn compare(&self, left: RowAt<'_>, right: RowAt<'_>) -> std::cmp::Ordering {
        left.compare(right, self.schema, self.group_lanes)
    }

    /// Takes from the source with the least head, if a chunk or a long run of it precedes all else.
    fn take_run(&mut self, bytes: usize, block: &mut Block) -> Option<Piece> {
        let is_long = |source: &Source| source.rows >= RUN_ROWS_MIN || !is_small(source.head(), 0);
        if self.mid_group || !self.sources.iter().any(is_long) {
            return None;
        }
        let (mut least, mut bound) = (0, None);
        for (index, source) in self.sources.iter().enumerate().skip(1) {
            let (head, least_head) = (source.row(0), self.sources[least].row(0));
            if self.compare(head, least_head).is_lt() {
                (least, bound) = (index, Some(least_head));
            } else if bound.is_none_or(|bound| self.compare(head, bound).is_lt()) {
                bound = Some(head);
            }
        }
        let source = &self.sources[least];
        // A tie must be merged, so only what is strictly below the bound can go alone.
        let is_below = |row, bound: Option<RowAt<'_>>| {
            bound.is_none_or(|bound| self.compare(source.row(row), bound).is_lt())
        };
        let after = |rows: usize| (rows < source.rows).then(|| source.row(rows));

        let rest = source.head().len() - source.taken;
        if source.taken == 0 && is_below(rest - 1, bound) && is_below(rest - 1, after(rest)) {
            let mut whole = None;
            self.sources[least].take(rest, |chunk, _| whole = Some(chunk.clone()));
            return whole.map(Piece::Chunk);
        }
        // Stops at the chunk's end, so that the next one can pass through whole.
        let most = rest.min(source.rows_within(bytes));
        let least_worthwhile = most.min(RUN_ROWS_MIN);
        if !is_below(least_worthwhile - 1, bound) {
            return None;
        }
        let rows_below = |bound, most| {
            source.rows_below(&Bound::new(bound, self.schema, self.group_lanes), most)
        };
        let mut rows = bound.map_or(most, |bound| rows_below(bound, most));
        if let Some(next) = after(rows).filter(|_| rows == most && !is_below(rows - 1, after(rows)))
        {
            rows = rows_below(next, rows);
        }
        let first = block.len();
        self.sources[least].take(rows, |chunk, rows| block.push_in_order(chunk, rows));
        (rows > 0).then_some(Piece::Rows { first, sorted: true })
    }

    fn take_all(&mut self, block: &mut Block) -> Piece {
        let piece = Piece::Rows { first: block.len(), sorted: self.sources.len() == 1 };
        for Source { chunks, taken, .. } in &mut self.sources {
            for chunk in chunks.iter().rev() {
                block.push(chunk, std::mem::take(taken)..chunk.len());
            }
        }
        self.sources.clear();
        piece
    }

    /// Takes from every source the rows below a pivot chosen to make them weigh about `bytes`.
    fn take_range(&mut self, bytes: usize, block: &mut Block) -> Piece {
        let (schema, first, total) = (self.schema, block.len(), self.rows());
        if total < RUN_ROWS_MIN
            && self
                .sources
                .iter()
                .flat_map(|source| &source.chunks)
                .map(Chunk::weight)
                .sum::<usize>()
                <= bytes
        {
            return self.take_all(block);
        }
        // The first source to reach its quota ends the range, so quotas should match how dense each
        // source is here. The last range is the best guess, and the sources' sizes the safest.
        let recent: usize = self.sources.iter().map(|source| source.recent).sum();
        let [per_row, per_recent] =
            [total, recent].map(|rows| bytes as f64 / 2.0 / rows.max(1) as f64);
        let share = |source: &Source| {
            (per_row * source.rows as f64 + per_recent * source.recent as f64) as usize
        };
        let quota = |source: &Source| source.rows_within(share(source));
        let pivot = (self.sources.iter())
            .filter_map(|source| {
                Some(quota(source)).filter(|&n| n < source.rows).map(|n| source.row(n))
            })
            .min_by(|left, right| left.compare(*right, schema, schema.first_diff));

        let Some(RowAt(pivot_chunk, pivot_row)) = pivot else {
            return self.take_all(block);
        };
        let pivot_chunk = pivot_chunk.clone();
        let pivot = RowAt(&pivot_chunk, pivot_row);
        let is_below = |source: &Source| self.compare(source.row(0), pivot).is_lt();
        self.mid_group = self.group_lanes < schema.first_diff && !self.sources.iter().any(is_below);
        let lanes = if self.mid_group { schema.first_diff } else { self.group_lanes };

        let (mut contributors, pivot) = (0, Bound::new(pivot, schema, lanes));
        for source in &mut self.sources {
            let rows = source.rows_below(&pivot, quota(source));
            source.take(rows, |chunk, rows| block.push(chunk, rows));
            source.recent = rows;
            contributors += usize::from(rows > 0);
        }
        Piece::Rows { first, sorted: contributors == 1 }
    }
}
