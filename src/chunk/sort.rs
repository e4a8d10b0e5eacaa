//! Sorts a table's row numbers: by words first, and then the rows that tie by further words.

use std::cmp::Ordering;
use std::ops::Range;

use super::table::Table;
use super::words::{self, Coverage, Depth, Rows, Source};
use crate::kernel::lanes::{self, Field};
use crate::kernel::radix::Radix;
use crate::kernel::{bit_width, scratch};
use crate::memory::{Reusable, context};

/// Up to this many rows are compared directly, as building their words would cost more.
const INSERTION_SORT_MAX: usize = 5;

/// Groups of tied rows that are of these sizes get their next words all together. A pair is quicker
/// to compare, and a larger group pays for words of its own.
const BATCHED_GROUPS: Range<usize> = 3..48;

/// Row numbers, and for each a 1 if it equals the one before.
#[derive(Default)]
pub(super) struct Order {
    pub rows: Vec<u32>,
    pub tied: Vec<u8>,
}

impl Order {
    fn heap_bytes(&self) -> usize {
        4 * self.rows.capacity() + self.tied.capacity()
    }
}

/// What a sort found.
#[derive(Default)]
pub(super) struct Sorted {
    pub order: Order,
    /// A word for each place in the order, and the lanes that can be read back from those.
    pub words: Vec<u64>,
    pub fields: Vec<(usize, Field)>,
}

/// Small groups of tied rows, taken out of an order to be sorted together.
#[derive(Default)]
struct Batch {
    order: Order,
    places: Vec<u32>,
}

/// The buffers of a sort.
#[derive(Default)]
pub(super) struct Sorter {
    pub sorted: Sorted,
    /// Free for other uses between sorts.
    pub spare: Vec<u64>,
    pub places: Vec<u32>,
    cells: [Vec<u64>; 2],
    radix: Radix,
    /// Ranges of an order that are still to be sorted, and how far their rows are equal.
    groups: Vec<(Range<usize>, Depth)>,
    batches: Vec<Batch>,
    /// The first row being sorted, and how many lanes it takes to reach the last that varies.
    first: usize,
    deciding_lanes: Option<usize>,
}

impl Reusable for Sorter {
    fn heap_bytes(&self) -> usize {
        let words = [&self.sorted.words, &self.spare, &self.cells[0], &self.cells[1]];
        let batches =
            self.batches.iter().map(|batch| batch.order.heap_bytes() + 4 * batch.places.capacity());
        8 * words.into_iter().map(Vec::capacity).sum::<usize>()
            + batches.sum::<usize>()
            + self.sorted.order.heap_bytes()
            + 4 * self.places.capacity()
            + self.radix.heap_bytes()
            + self.groups.capacity() * size_of::<(Range<usize>, Depth)>()
    }
}

impl Sorter {
    /// Finds the order of the rows from `first` on.
    pub fn sort(&mut self, table: &mut Table, first: usize) {
        let mut order = std::mem::take(&mut self.sorted.order);
        order.rows.clear();
        order.rows.extend(first as u32..table.len() as u32);
        order.tied.clear();
        order.tied.resize(order.rows.len(), 0);
        self.groups.clear();
        self.sorted.fields.clear();
        (self.first, self.deciding_lanes) = (first, None);
        match order.rows.len() {
            len @ ..=INSERTION_SORT_MAX => insertion_sort(table, &mut order, 0..len, 0),
            _ => self.sort_all(table, &mut order, Depth::default(), Source::Table),
        }
        self.sorted.order = order;
    }

    fn sort_all(&mut self, table: &mut Table, order: &mut Order, depth: Depth, source: Source) {
        let outer_groups = self.groups.len();
        self.sort_group(table, order, 0..order.rows.len(), depth, source);
        while self.groups.len() > outer_groups
            && let Some((group, depth)) = self.groups.pop()
        {
            self.sort_group(table, order, group, depth, Source::Group);
        }
    }

    fn sort_group(
        &mut self,
        table: &mut Table,
        order: &mut Order,
        group: Range<usize>,
        depth: Depth,
        source: Source,
    ) {
        let len = group.len();
        context::count_rows(len);
        let (numbers, tied) = (&mut order.rows[group.clone()], &mut order.tied[group.clone()]);
        let is_first = source == Source::Table;
        let mut buffer =
            std::mem::take(if is_first { &mut self.sorted.words } else { &mut self.spare });
        let rows = Rows { table, numbers, tied, source };
        let built = words::build(
            rows,
            depth,
            scratch(&mut buffer, len),
            &mut self.cells,
            &mut self.sorted.fields,
        );

        let mut undecided = None;
        if let Some(coverage) = built {
            self.sort_words(&mut buffer, group.clone(), &coverage, source);
            let row_mask = (1 << bit_width(table.len() as u64)) - 1;
            if write_order(&buffer[..len], coverage.lowest, row_mask, numbers, tied) {
                undecided = coverage.tied;
            }
        } else if source != Source::Groups {
            tied[1..].fill(1);
        }
        *(if is_first { &mut self.sorted.words } else { &mut self.spare }) = buffer;
        if let Some(depth) = undecided {
            self.break_ties(table, order, group, depth);
        }
    }

    fn sort_words(
        &mut self,
        words: &mut Vec<u64>,
        group: Range<usize>,
        coverage: &Coverage,
        source: Source,
    ) {
        let lowest = coverage.lowest;
        self.radix.sort(words, group.len(), lowest, |start, crowd| {
            if source == Source::Groups {
                return crowd.sort_unstable();
            }
            // New words for these will have more bits to spend on what tells them apart. Until
            // then, make neighbours differ so that they are not taken for ties.
            let start = group.start + start;
            self.groups.push((start..start + crowd.len(), coverage.shared));
            for (word, index) in crowd.iter_mut().zip(0u64..) {
                *word = *word & !(1 << lowest) | (index & 1) << lowest;
            }
            if source == Source::Table {
                self.sorted.fields.clear();
            }
        });
    }

    /// Orders the rows of `range` whose words tied partway through the lane at `depth`.
    ///
    /// Such rows are nearly always equal in the rest of that lane too, as when a key repeats, and
    /// checking so is quicker than sorting by it.
    fn break_ties(
        &mut self,
        table: &mut Table,
        order: &mut Order,
        range: Range<usize>,
        depth: Depth,
    ) {
        let schema = table.schema;
        let varies = |&position: &usize| {
            !lanes::is_constant(&table.lane(schema.sort_lane(position))[self.first..])
        };
        let deciding_lanes = *self
            .deciding_lanes
            .get_or_insert_with(|| (0..schema.first_diff).rfind(varies).map_or(0, |last| last + 1));
        let (mut batch, mut batch_lanes) = (self.batches.pop().unwrap_or_default(), deciding_lanes);
        batch.places.clear();

        let mut end = range.start;
        while let Some(skipped) = lanes::position_of(1, &order.tied[end..range.end]) {
            let start = end + skipped - 1;
            let rest = &order.tied[start + 1..range.end];
            end = start + 1 + lanes::position_of(0, rest).unwrap_or(rest.len());
            let mut equal = depth;
            while equal.lanes < deciding_lanes
                && table.unify(schema.sort_lane(equal.lanes), equal.bytes, &order.rows[start..end])
            {
                equal = Depth::whole(equal.lanes + 1);
            }
            if equal.lanes >= deciding_lanes {
                continue;
            } else if equal.lanes > depth.lanes && BATCHED_GROUPS.contains(&(end - start)) {
                batch_lanes = batch_lanes.min(equal.lanes);
                batch.places.extend(start as u32..end as u32);
            } else if end - start <= INSERTION_SORT_MAX {
                insertion_sort(table, order, start..end, equal.lanes);
            } else {
                self.groups.push((start..end, equal));
            }
        }

        if !batch.places.is_empty() {
            let Batch { order: taken, places } = &mut batch;
            taken.rows.clear();
            taken.rows.extend(places.iter().map(|&place| order.rows[place as usize]));
            taken.tied.clear();
            taken.tied.extend(places.iter().map(|&place| order.tied[place as usize]));
            self.sort_all(table, taken, Depth::whole(batch_lanes), Source::Groups);
            for ((&place, &row), &tied) in places.iter().zip(&taken.rows).zip(&taken.tied) {
                (order.rows[place as usize], order.tied[place as usize]) = (row, tied);
            }
        }
        self.batches.push(batch);
    }
}

vectorized! {
    /// Copies the words' row numbers out, and flags those that tie with the one before. Returns
    /// whether any does.
    fn write_order(words: &[u64], shift: u32, row_mask: u64, rows: &mut [u32], tied: &mut [u8]) -> bool {
        for (row, word) in rows.iter_mut().zip(words) {
            *row = (word & row_mask) as u32;
        }
        let mut any = 0;
        for ((tied, later), earlier) in tied[1..].iter_mut().zip(&words[1..]).zip(words) {
            *tied = u8::from((earlier ^ later) >> shift == 0);
            any |= *tied;
        }
        any != 0
    }
}

/// Sorts a few rows that are equal in `equal_lanes` by comparing them.
#[inline]
fn insertion_sort(table: &Table, order: &mut Order, group: Range<usize>, equal_lanes: usize) {
    let (rows, tied) = (&mut order.rows[group.clone()], &mut order.tied[group]);
    for next in 1..rows.len() {
        let (row, mut place, mut ordering) = (rows[next], next, Ordering::Less);
        while place > 0 {
            ordering = table.compare_rows(equal_lanes, rows[place - 1] as usize, row as usize);
            if ordering.is_le() {
                break;
            }
            (rows[place], tied[place]) = (rows[place - 1], tied[place - 1]);
            place -= 1;
        }
        (rows[place], tied[place]) = (row, u8::from(ordering.is_eq()));
    }
}
