//! Sorts a table's rows: by words first, and then the rows that tie by further words.

use std::ops::Range;

mod ties;
mod words;

use ties::lane_to_share;
use words::{Builder, Coverage, Depth, Rows};

use super::cell::rank_of;
use super::neighbours::Checker;
use super::table::Table;
use crate::kernel::field::{self, Field, WORD_BITS};
use crate::kernel::pivot::PivotSorter;
use crate::kernel::sort::WordSorter;
use crate::kernel::{flags, scratch};
use crate::memory::{Reusable, context};

/// Up to this many rows are compared directly, as building their words would cost more.
const INSERTION_SORT_MAX: usize = 5;

/// Rows still to be sorted, each group of tied ones on its own.
struct Task {
    rows: Range<usize>,
    /// How far the rows of a group are equal.
    depth: Depth,
    /// Whether they are all tied. Their flags are then clear, which hides them from other checks.
    is_one_group: bool,
}

/// The buffers of a sort.
#[derive(Default)]
pub(super) struct Sorter {
    /// For each row of the table, 1 if it equals the row before as far as is known.
    tied: Vec<u8>,
    words: Vec<u64>,
    indices: Field,
    builder: Builder,
    word_sorter: WordSorter,
    pivot_sorter: PivotSorter,
    checker: Checker,
    tasks: Vec<Task>,
}

impl Reusable for Sorter {
    fn heap_bytes(&self) -> usize {
        self.tied.capacity()
            + 8 * self.words.capacity()
            + self.builder.heap_bytes()
            + self.word_sorter.heap_bytes()
            + self.pivot_sorter.heap_bytes()
            + self.checker.heap_bytes()
            + self.tasks.capacity() * size_of::<Task>()
    }
}

impl Sorter {
    /// Sorts the rows from `first` on, sums those that are equal, and drops zero sums. If they look
    /// sorted already, checking so can spare building any words.
    pub fn consolidate(&mut self, table: &mut Table, first: usize, look_sorted: bool) {
        self.sort_and_sum(table, first, look_sorted);
        table.note_canonical(first);
    }

    fn sort_and_sum(&mut self, table: &mut Table, first: usize, look_sorted: bool) {
        let (schema, rows) = (table.schema, first..table.len());
        let all_lanes = schema.lanes.len();
        self.tasks.clear();
        scratch(&mut self.tied, rows.end)[first..].fill(1);
        self.tied[first] = 0;

        // The lanes before this one are moved last, so that rows summed away are never moved.
        let mut unmoved = 0;
        if rows.len() <= INSERTION_SORT_MAX {
            self.insertion_sort(table, rows.clone(), 0);
        } else if look_sorted {
            self.break_ties(table, rows.clone(), 0);
        } else {
            let coverage = self.sort_words(table, rows.clone(), Depth::default(), true);
            if !self.any_tied(&rows) {
                self.permute(table, rows.clone(), 0..all_lanes);
                return self.share_whole_strings(table, rows);
            }
            if coverage.cut.is_none() && coverage.whole.depth.lanes == schema.first_diff {
                unmoved = schema.first_diff;
            }
            self.permute(table, rows.clone(), unmoved..all_lanes);
            if unmoved == 0 {
                self.settle(table, rows.clone(), &coverage);
            }
        }
        while let Some(task) = self.tasks.pop() {
            self.run(table, task);
        }

        if self.any_tied(&rows) {
            self.sum_tied(table, first, unmoved);
        }
    }

    /// Sums the tied rows from `first` on, and then moves the `unmoved` leading lanes of those left.
    fn sum_tied(&mut self, table: &mut Table, first: usize, unmoved: usize) {
        let (schema, kept) = (table.schema, &mut self.tied[first..table.len()]);
        (schema.sum)(table, first, kept, &mut self.checker.places);
        let end = first + flags::count(kept);
        for lane in unmoved..schema.lanes.len() {
            if !table.is_constant(lane, first..table.len()) {
                flags::retain(&mut table.lane_and_heap(lane).0[first..], kept);
            }
        }
        if unmoved > 0 {
            flags::retain(&mut self.words, kept);
            self.permute_some(table, first..table.len(), end - first, 0..unmoved);
            self.share_whole_strings(table, first..end);
        }
        table.truncate(end);
    }

    fn run(&mut self, table: &mut Table, Task { rows, depth, is_one_group }: Task) {
        let (schema, lane) = (table.schema, table.schema.sort_lane(depth.lanes));
        let later_lanes =
            (depth.lanes..schema.first_diff).map(|position| schema.sort_lane(position));
        let unequal_lanes = later_lanes.chain(schema.first_diff..schema.lanes.len());
        let kind = &schema.lanes[lane];

        if is_one_group && rows.len() <= INSERTION_SORT_MAX {
            self.insertion_sort(table, rows, depth.lanes);
        } else if is_one_group && !kind.is_int() && !kind.descending && rank_of(kind).is_none() {
            self.sort_strings(table, lane, rows.clone(), depth.bytes);
            self.permute(table, rows.clone(), unequal_lanes);
            self.share_tied_strings(table, rows.clone(), depth.lanes);
            self.break_ties(table, rows, depth.lanes + 1);
        } else {
            if is_one_group {
                self.tied[rows.start + 1..rows.end].fill(1);
            }
            let coverage = self.sort_words(table, rows.clone(), depth, false);
            self.permute(table, rows.clone(), unequal_lanes);
            self.settle(table, rows, &coverage);
        }
    }

    /// Like [`Self::sort_words`], by all of one lane of strings that agree for `offset` bytes.
    fn sort_strings(&mut self, table: &Table, lane: usize, rows: Range<usize>, offset: usize) {
        context::count_rows(rows.len());
        self.indices = Field::of_indices(rows.len(), 0);
        self.builder.fields.clear();
        let (order, cells) =
            (scratch(&mut self.words, rows.len()), &table.lane(lane)[rows.clone()]);
        let (sorter, tied) = (&mut self.word_sorter, &mut self.tied[rows]);
        self.pivot_sorter.sort(&table.heap, cells, offset, sorter, order, tied);
    }

    fn any_tied(&self, rows: &Range<usize>) -> bool {
        flags::position_of(1, &self.tied[rows.clone()]).is_some()
    }

    /// Builds and sorts words for some rows, and leaves flagged the places where those tie.
    fn sort_words(
        &mut self,
        table: &Table,
        range: Range<usize>,
        depth: Depth,
        is_first: bool,
    ) -> Coverage {
        let (len, tied) = (range.len(), &mut self.tied[range.clone()]);
        context::count_rows(len);
        let has_groups = !is_first && flags::position_of(0, &tied[1..]).is_some();
        let rows = Rows { table, range, tied: has_groups.then_some(tied), depth, is_first };
        let coverage = self.builder.build(&rows, scratch(&mut self.words, len));
        match coverage.groups {
            WORD_BITS => self.word_sorter.sort(&mut self.words, len, coverage.whole.lowest),
            shift => {
                self.word_sorter.sort_buckets(&mut self.words, len, shift, coverage.whole.lowest)
            }
        }
        self.indices = coverage.indices;
        flags::keep_ties(&self.words[..len], coverage.cut.unwrap_or(coverage.whole).lowest, tied);
        coverage
    }

    /// Puts some rows of `lanes` in the order of their words.
    fn permute(
        &mut self,
        table: &mut Table,
        rows: Range<usize>,
        lanes: impl Iterator<Item = usize>,
    ) {
        self.permute_some(table, rows.clone(), rows.len(), lanes);
    }

    /// The same where only `count` of the rows still have words. Those come to the front.
    fn permute_some(
        &mut self,
        table: &mut Table,
        rows: Range<usize>,
        count: usize,
        lanes: impl Iterator<Item = usize>,
    ) {
        let words = &self.words[..count];
        if field::is_unmoved(words, self.indices) {
            return;
        }
        for lane in lanes {
            match self.builder.fields.get(lane).copied().flatten() {
                Some(field) if field.mask == 0 => {}
                Some(field) => {
                    field::read(words, &mut table.lane_and_heap(lane).0[rows.clone()], field)
                }
                None if table.is_constant(lane, rows.clone()) => {}
                None => {
                    let (cells, spare) = (
                        &mut table.lane_and_heap(lane).0[rows.clone()],
                        self.word_sorter.spare(words.len()),
                    );
                    field::gather(cells, words, self.indices, spare);
                    cells[..words.len()].copy_from_slice(spare);
                }
            }
        }
    }

    /// Sorts a few rows that are equal in `equal_lanes` by comparing them.
    fn insertion_sort(&mut self, table: &mut Table, rows: Range<usize>, equal_lanes: usize) {
        for next in rows.start + 1..rows.end {
            let (mut row, mut is_tied) = (next, false);
            while row > rows.start {
                let ordering = table.compare_rows(equal_lanes, row - 1, row);
                if ordering.is_le() {
                    is_tied = ordering.is_eq();
                    break;
                }
                table.swap(row - 1, row);
                self.tied[row] = self.tied[row - 1];
                row -= 1;
            }
            self.tied[row] = is_tied.into();
        }
        if (equal_lanes..table.schema.first_diff)
            .any(|position| lane_to_share(table, position, &rows).is_some())
        {
            (rows.start + 1..rows.end).for_each(|row| table.share_strings(equal_lanes, row));
        }
    }
}
