//! Sorts a table's rows: by words first, and then the rows that tie by further words.

use std::ops::Range;

use super::neighbours::Checker;
use super::table::Table;
use super::words::{Builder, Coverage, Depth, Reach, Rows};
use crate::kernel::field::{self, Field, WORD_BITS};
use crate::kernel::sort::WordSorter;
use crate::kernel::{flags, scratch};
use crate::memory::{Reusable, context};

/// Up to this many rows are compared directly, as building their words would cost more.
const INSERTION_SORT_MAX: usize = 5;

/// Once one row in so many is out of order, sorting all groups again beats finding those rows.
const DISORDER_SHARE: usize = 12;

/// About this many rows are then sorted together. They stay in the first-level cache, and leave
/// their words more bits.
const TOGETHER_ROWS: usize = 2048;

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
    checker: Checker,
    tasks: Vec<Task>,
}

impl Reusable for Sorter {
    fn heap_bytes(&self) -> usize {
        self.tied.capacity()
            + 8 * self.words.capacity()
            + self.builder.heap_bytes()
            + self.word_sorter.heap_bytes()
            + self.checker.heap_bytes()
            + self.tasks.capacity() * size_of::<Task>()
    }
}

impl Sorter {
    /// Sorts the rows from `first` on, sums those that are equal, and drops zero sums. If they look
    /// sorted already, checking so can spare building any words.
    pub fn consolidate(&mut self, table: &mut Table, first: usize, look_sorted: bool) {
        self.sort_and_sum(table, first, look_sorted);
        let is_apart = |table: &Table| {
            table.schema.first_diff > 0
                && table.compare_lane(table.schema.sort_lane(0), first - 1, first).is_ne()
        };
        if first == 0 || (table.canonical_rows == first && first < table.len() && is_apart(table)) {
            table.canonical_rows = table.len();
        }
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
        while let Some(Task { rows, depth, is_one_group }) = self.tasks.pop() {
            if is_one_group && rows.len() <= INSERTION_SORT_MAX {
                self.insertion_sort(table, rows, depth.lanes);
                continue;
            } else if is_one_group {
                self.tied[rows.start + 1..rows.end].fill(1);
            }
            let coverage = self.sort_words(table, rows.clone(), depth, false);
            let later_lanes =
                (depth.lanes..schema.first_diff).map(|position| schema.sort_lane(position));
            self.permute(table, rows.clone(), later_lanes.chain(schema.first_diff..all_lanes));
            self.settle(table, rows, &coverage);
        }

        if self.any_tied(&rows) {
            let kept = &mut self.tied[rows];
            let ties = flags::select(kept, &mut self.checker.places);
            kept.fill(1);
            (schema.sum)(table, first, ties, kept);
            let end = first + flags::count(kept);
            for lane in unmoved..all_lanes {
                if !table.is_constant(lane) {
                    flags::retain(&mut table.lane_and_heap(lane).0[first..], kept);
                }
            }
            if unmoved > 0 {
                flags::retain(&mut self.words, kept);
                self.permute(table, first..end, 0..unmoved);
                self.share_whole_strings(table, first..end);
            }
            table.truncate(end);
        }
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

    /// Fills some rows of `lanes` in the order of the words.
    fn permute(
        &mut self,
        table: &mut Table,
        rows: Range<usize>,
        lanes: impl Iterator<Item = usize>,
    ) {
        let words = &self.words[..rows.len()];
        if field::is_unmoved(words, self.indices) {
            return;
        }
        for lane in lanes {
            match self.builder.fields[lane] {
                Some(field) if field.mask == 0 => {}
                Some(field) => {
                    field::read(words, &mut table.lane_and_heap(lane).0[rows.clone()], field)
                }
                None if table.is_constant(lane) => {}
                None => {
                    let (cells, spare) = (
                        &mut table.lane_and_heap(lane).0[rows.start..],
                        self.word_sorter.spare(words.len()),
                    );
                    field::gather(cells, words, self.indices, spare);
                    cells[..words.len()].copy_from_slice(spare);
                }
            }
        }
    }

    /// Gives one cell to the strings that the words of some rows, now in their order, show equal.
    fn share_whole_strings(&mut self, table: &mut Table, rows: Range<usize>) {
        for &(position, lowest) in &self.builder.whole_strings {
            if let Some(lane) = lane_to_share(table, position).filter(|_| !rows.is_empty()) {
                let tied = scratch(&mut self.checker.changes, rows.len());
                tied.fill(1);
                flags::keep_ties(&self.words[..rows.len()], lowest, tied);
                flags::repeat(&mut table.lane_and_heap(lane).0[rows.clone()], tied);
            }
        }
    }

    /// Sees to what the words of some rows, which are now in their order, left out.
    fn settle(&mut self, table: &mut Table, rows: Range<usize>, coverage: &Coverage) {
        self.share_whole_strings(table, rows.clone());
        if let Some(Reach { lowest, depth }) = coverage.cut.filter(|_| self.any_tied(&rows)) {
            let lane = table.schema.sort_lane(depth.lanes);
            self.checker.check(table, lane, depth.bytes, rows.clone(), &self.tied[rows.clone()]);
            self.untie(table, rows.clone(), depth);
            if coverage.whole.lowest < lowest {
                flags::keep_ties(
                    &self.words[..rows.len()],
                    coverage.whole.lowest,
                    &mut self.tied[rows.clone()],
                );
            }
        }
        self.break_ties(table, rows, coverage.whole.depth.lanes);
    }

    /// Orders those of some rows that are tied, which are equal in their `equal_lanes` leading lanes.
    fn break_ties(&mut self, table: &mut Table, rows: Range<usize>, equal_lanes: usize) {
        for position in equal_lanes..table.schema.first_diff {
            let (lane, depth) = (table.schema.sort_lane(position), Depth::whole(position));
            if !self.any_tied(&rows) {
                return;
            }
            if table.is_constant(lane) {
                continue;
            }
            self.checker.check(table, lane, 0, rows.clone(), &self.tied[rows.clone()]);
            if flags::count(&self.checker.descents[..rows.len()]) * DISORDER_SHARE > rows.len() {
                return self.sort_together(rows, depth);
            }
            self.untie(table, rows.clone(), depth);
        }
    }

    /// Applies the last check, of the lane at `depth`: sets aside each group that was out of order,
    /// and unties the other rows that differed.
    fn untie(&mut self, table: &mut Table, rows: Range<usize>, depth: Depth) {
        let (tied, Checker { descents, changes, .. }) =
            (&mut self.tied[rows.clone()], &mut self.checker);
        let mut end = 0;
        while let Some(skipped) = flags::position_of(1, &descents[end..rows.len()]) {
            let place = end + skipped;
            let start = tied[..place].iter().rposition(|&tied| tied == 0).unwrap_or(0);
            end = flags::position_of(0, &tied[place..]).map_or(rows.len(), |after| place + after);
            changes[start..end].fill(1);
            self.tasks.push(Task {
                rows: rows.start + start..rows.start + end,
                depth,
                is_one_group: true,
            });
        }
        tied.iter_mut().zip(changes).for_each(|(tied, changed)| *tied &= !*changed);

        if let Some(lane) = lane_to_share(table, depth.lanes) {
            flags::repeat(&mut table.lane_and_heap(lane).0[rows], tied);
        }
    }

    fn sort_together(&mut self, mut rows: Range<usize>, depth: Depth) {
        while !rows.is_empty() {
            let least = rows.end.min(rows.start + TOGETHER_ROWS);
            let end = flags::position_of(0, &self.tied[least..rows.end])
                .map_or(rows.end, |more| least + more);
            // These come off the stack before the groups set aside among them, whose rows are
            // untied and so stay where they are.
            self.tasks.push(Task { rows: rows.start..end, depth, is_one_group: false });
            rows.start = end;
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
            .any(|position| lane_to_share(table, position).is_some())
        {
            (rows.start + 1..rows.end).for_each(|row| table.share_strings(equal_lanes, row));
        }
    }
}

/// The lane at `position`, if it is of strings that rows could repeat and yet not be summed.
fn lane_to_share(table: &Table, position: usize) -> Option<usize> {
    let (schema, lane) = (table.schema, table.schema.sort_lane(position));
    let mut later_lanes = (position + 1..schema.first_diff).map(|later| schema.sort_lane(later));
    (!schema.lanes[lane].is_int() && !later_lanes.all(|lane| table.is_constant(lane)))
        .then_some(lane)
}
