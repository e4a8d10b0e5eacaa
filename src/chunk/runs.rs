//! Sorts any number of updates: a stage at a time into runs, which are merged as late as is safe.

use std::ops::Range;

use super::block::Block;
use super::input::Updates;
use super::merge::Merge;
use super::schema::Schema;
use super::search::Bound;
use super::stage::Stage;
use super::transfer::RowSink;
use super::{Chunk, Footprint, Layout, RowAt, precedes};
use crate::order::shape::Kind;

/// This many runs of one generation are merged into one of the next. More would save passes, but
/// leave each run too few rows of a merge step to pay for finding them.
const FAN_IN: usize = 64;

/// Rows looked up in every run to estimate what merging would save.
const SAMPLES: usize = 24;

/// Runs are merged early when that would leave less than this share of their bytes.
const WORTH_MERGING: f32 = 0.7;

struct Run {
    chain: Vec<Chunk>,
    footprint: Footprint,
    generation: u32,
}

impl Run {
    fn new(chain: Vec<Chunk>, generation: u32) -> Self {
        Self { footprint: chain.iter().map(Chunk::footprint).sum(), chain, generation }
    }

    /// The most leading lanes that `row` shares with a row of this run.
    fn closest_match(&self, row: RowAt<'_>, schema: &Schema) -> usize {
        let is_before = |chunk: &Chunk| chunk.last().precedes(row, schema);
        let chunk = &self.chain[self.chain.partition_point(is_before).min(self.chain.len() - 1)];
        let next = Bound::new(row, schema, schema.first_diff).place_in(chunk, 0..chunk.len() - 1);
        let shared =
            |index| match RowAt(chunk, index).first_difference(row, schema, schema.first_diff) {
                Some((lanes, _)) => lanes,
                None => schema.first_diff,
            };
        shared(next).max(shared(next.saturating_sub(1)))
    }
}

/// The sorted runs of a [`Runs`], oldest first.
struct Sorted {
    schema: &'static Schema,
    runs: Vec<Run>,
    /// The rows held when it was last decided whether to merge early.
    rows_at_check: usize,
    /// The layout of the next run. One that will overlap no other is best made in its final form.
    layout: Layout,
}

pub(crate) struct Runs {
    stage: Stage,
    sorted: Sorted,
}

impl Runs {
    pub fn new(schema: &'static Schema) -> Self {
        let sorted = Sorted { schema, runs: Vec::new(), rows_at_check: 0, layout: Layout::Packed };
        Self { stage: Stage::new(schema), sorted }
    }

    /// Returns the join of the updates' times.
    #[inline]
    pub fn insert<U, C: Updates<U>>(&mut self, updates: &mut C) -> C::Time {
        self.stage.insert(updates, |stage| self.sorted.push(stage))
    }

    /// Adds the update whose lanes `write` writes.
    #[inline]
    pub fn insert_one(&mut self, write: impl Fn(&mut RowSink)) {
        self.stage.block().push_row(write);
        self.sort_if_full();
    }

    /// Adds rows of a chunk that has the same lanes, sorted in any way.
    pub fn insert_range(&mut self, chunk: &Chunk, rows: Range<usize>) {
        self.stage.block().push(chunk, rows);
        self.sort_if_full();
    }

    /// Adds rows of a block that has the same lanes.
    pub fn insert_rows(&mut self, block: &Block, rows: &[u32]) {
        if !rows.is_empty() {
            self.stage.block().extend_from(block, rows);
            self.sort_if_full();
        }
    }

    #[inline]
    fn sort_if_full(&mut self) {
        if self.stage.is_full() {
            self.sorted.push(&mut self.stage);
        }
    }

    /// Takes all the updates, as one chain.
    pub fn finish(&mut self, layout: Layout) -> Vec<Chunk> {
        if self.sorted.runs.is_empty() {
            return self.stage.sort(layout, 0);
        }
        let last = self.stage.sort(self.sorted.layout, self.sorted.bytes());
        (self.sorted.rows_at_check, self.sorted.layout) = (0, Layout::Packed);
        let chains = std::mem::take(&mut self.sorted.runs).into_iter().map(|run| run.chain);
        Merge::new(self.sorted.schema, chains.chain([last])).finish(layout)
    }

    pub fn footprint(&self) -> Footprint {
        let runs = &self.sorted.runs;
        let chains = runs.iter().map(|run| run.footprint + Footprint::of_vec(&run.chain));
        self.stage.footprint() + Footprint::of_vec(runs) + chains.sum()
    }
}

impl Sorted {
    fn rows(&self) -> usize {
        self.runs.iter().map(|run| run.footprint.records).sum()
    }

    fn bytes(&self) -> usize {
        self.runs.iter().map(|run| run.footprint.stored()).sum()
    }

    fn push(&mut self, stage: &mut Stage) {
        let chain = stage.sort(self.layout, self.bytes());
        if chain.is_empty() {
            return;
        }
        if let Some(run) = self.runs.last_mut() {
            let (after, before) = (
                precedes(&run.chain, &chain, self.schema),
                precedes(&chain, &run.chain, self.schema),
            );
            // Input in order often overlaps by the few rows that share a key across two stages.
            let inner =
                chain.get(1..chain.len() - 1).filter(|inner| !inner.is_empty()).unwrap_or(&chain);
            let is_apart = precedes(&run.chain, inner, self.schema)
                || precedes(inner, &run.chain, self.schema);
            self.layout =
                if is_apart && self.schema.is_by_key() { Layout::Indexed } else { Layout::Packed };
            if after || before {
                run.footprint = run.footprint + chain.iter().map(Chunk::footprint).sum();
                let place = if after { run.chain.len() } else { 0 };
                run.chain.splice(place..place, chain);
                return;
            }
        }
        self.runs.push(Run::new(chain, 0));

        while let Some(start) = self.runs.len().checked_sub(FAN_IN)
            && let [oldest, .., newest] = &self.runs[start..]
            && oldest.generation == newest.generation
        {
            self.merge_from(start, oldest.generation + 1);
        }
        if self.runs.len() > 1 && self.rows() >= self.rows_at_check + self.rows_at_check / 2 {
            if self.share_left_by_merging() < WORTH_MERGING {
                self.merge_from(0, self.runs[0].generation.max(1));
            }
            self.rows_at_check = self.rows();
        }
    }

    fn merge_from(&mut self, start: usize, generation: u32) {
        let chains = self.runs.drain(start..).map(|run| run.chain);
        let merged = Merge::new(self.schema, chains).finish(Layout::Packed);
        if !merged.is_empty() {
            self.runs.push(Run::new(merged, generation));
        }
    }

    /// Estimates the bytes of all runs merged, as a share of their bytes apart.
    ///
    /// A row that is in `n` runs will take an `n`th of its space, and so will a text key.
    fn share_left_by_merging(&self) -> f32 {
        let (schema, rows) = (self.schema, self.rows());
        let mut chunks = self.runs.iter().flat_map(|run| &run.chain).peekable();
        let (mut skipped, mut left) = (0, 0.0);
        for sample in 0..SAMPLES {
            let row = (2 * sample + 1) * rows / (2 * SAMPLES);
            while let Some(chunk) = chunks.next_if(|chunk| skipped + chunk.len() <= row) {
                skipped += chunk.len();
            }
            let row = RowAt(chunks.peek().expect("a sample is one of the rows"), row - skipped);
            let (mut with_key, mut with_row) = (0.0f32, 0.0f32);
            for shared in self.runs.iter().map(|run| run.closest_match(row, schema)) {
                with_key += f32::from(shared >= schema.first_val);
                with_row += f32::from(shared == schema.first_diff);
            }
            let key_share = row.0.text_key_share(schema);
            left += key_share / with_key.max(1.0) + (1.0 - key_share) / with_row.max(1.0);
        }
        left / SAMPLES as f32
    }
}

impl Chunk {
    /// The share of a chunk's bytes that are the text of its keys.
    fn text_key_share(&self, schema: &Schema) -> f32 {
        let is_text =
            |&lane: &usize| matches!(Self::stored_kind(self.layout, schema, lane), Kind::Bytes);
        let lanes = (0..schema.first_val).filter(is_text);
        let offset = |lane, key| self.view().offset(super::FIRST_LANE + lane, key);
        let text: usize =
            lanes.map(|lane| offset(lane, self.keys as usize) - offset(lane, 0)).sum();
        if schema.is_by_key() { text as f32 / self.bytes() as f32 } else { 0.0 }
    }
}
