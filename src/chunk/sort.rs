//! Sorts a table's row numbers: by words first, and then each group that ties by further words.

use std::cmp::Ordering;
use std::ops::Range;

use super::table::Table;
use super::words::{self, Depth, Rows};
use crate::kernel::radix::{COMPARISON_SORT_MAX, Radix};
use crate::kernel::{bit_width, lanes, scratch};
use crate::memory::{Reusable, context};

/// Set on a row number in sorted order whose key, value and time equal those of the one before.
pub(super) const TIED: u32 = 1 << 31;

/// Up to this many rows are compared directly, as building their words would cost more.
const INSERTION_SORT_MAX: usize = 5;

/// The buffers of a sort.
#[derive(Default)]
pub(super) struct Sorter {
    words: Vec<u64>,
    cells: [Vec<u64>; 2],
    order: Vec<u32>,
    radix: Radix,
    /// Ranges of the order that are still to be sorted, and how far their rows are equal.
    groups: Vec<(Range<usize>, Depth)>,
    any_tied: bool,
}

impl Reusable for Sorter {
    fn heap_bytes(&self) -> usize {
        let groups = self.groups.capacity() * size_of::<(Range<usize>, Depth)>();
        let words = self.words.capacity() + self.cells[0].capacity() + self.cells[1].capacity();
        8 * words + 4 * self.order.capacity() + self.radix.heap_bytes() + groups
    }
}

impl Sorter {
    /// Finds the order of the rows from `first` on, with its [`TIED`] rows marked. Returns whether
    /// there are any.
    pub fn sort(&mut self, table: &Table, first: usize) -> bool {
        let mut order = std::mem::take(&mut self.order);
        order.clear();
        order.extend(first as u32..table.len() as u32);
        self.any_tied = false;
        self.groups.clear();
        self.refine(table, &mut order, 0..table.len() - first, Depth::default());
        let mut consecutive = true;
        while let Some((group, depth)) = self.groups.pop() {
            self.sort_group(table, &mut order, group, depth, std::mem::take(&mut consecutive));
        }
        self.order = order;
        self.any_tied
    }

    /// The order last found, and a buffer that the sort is done with.
    pub fn order_and_spare(&mut self) -> (&mut [u32], &mut Vec<u64>) {
        (&mut self.order, &mut self.words)
    }

    /// Sorts a small group now, and queues a larger one.
    #[inline]
    fn refine(&mut self, table: &Table, order: &mut [u32], group: Range<usize>, depth: Depth) {
        if group.len() <= INSERTION_SORT_MAX {
            self.any_tied |= insertion_sort(table, &mut order[group], depth);
        } else {
            self.groups.push((group, depth));
        }
    }

    fn sort_group(
        &mut self,
        table: &Table,
        order: &mut [u32],
        group: Range<usize>,
        depth: Depth,
        consecutive: bool,
    ) {
        let (offset, len) = (group.start, group.len());
        context::count_rows(len);
        let rows = Rows { table, numbers: &order[group.clone()], consecutive };
        let built = words::build(rows, depth, scratch(&mut self.words, len), &mut self.cells);
        let Some(coverage) = built else {
            order[group][1..].iter_mut().for_each(|row| *row |= TIED);
            self.any_tied = true;
            return;
        };
        let lowest = coverage.lowest;
        let sorted_to = self.radix.sort_leading(&mut self.words, len, lowest);
        let mut buffer = std::mem::take(&mut self.words);
        let words = &mut buffer[..len];

        let mut done = if sorted_to > lowest { 0 } else { len };
        while let Some(descent) = lanes::first_descent(&words[done..]) {
            let at = done + descent;
            let is_tied = |word: &&u64| (*word ^ words[at]) >> sorted_to == 0;
            let start = at - words[..at].iter().rev().take_while(is_tied).count();
            done = at + words[at..].iter().take_while(is_tied).count();
            if done - start <= COMPARISON_SORT_MAX {
                words[start..done].sort_unstable();
                continue;
            }
            // New words for these will have more bits to spend on what tells them apart. Until
            // then, make neighbours differ so that the steps below leave them alone.
            self.groups.push((offset + start..offset + done, coverage.shared));
            for (word, index) in words[start..done].iter_mut().zip(0u64..) {
                *word = *word & !(1 << lowest) | (index & 1) << lowest;
            }
        }

        let row_mask = (1 << bit_width(table.len() as u64)) - 1;
        let tied_mark = if coverage.tied.is_none() { TIED } else { 0 };
        let any_tied = write_order(words, lowest, row_mask, tied_mark, &mut order[group]);
        match coverage.tied {
            None => self.any_tied |= any_tied,
            Some(depth) if any_tied => for_each_tie(words, lowest, |tie| {
                self.refine(table, order, offset + tie.start..offset + tie.end, depth);
            }),
            Some(_) => {}
        }
        self.words = buffer;
    }
}

/// Calls `visit` with each range of two or more words that are equal from bit `shift` up.
#[inline(always)]
fn for_each_tie(words: &[u64], shift: u32, mut visit: impl FnMut(Range<usize>)) {
    let ties = |pair: &[u64]| (pair[0] ^ pair[1]) >> shift == 0;
    let mut start = 0;
    while let Some(skipped) = words[start..].windows(2).position(ties) {
        start += skipped;
        let end = start + 2 + words[start + 1..].windows(2).take_while(|pair| ties(pair)).count();
        visit(start..end);
        start = end;
    }
}

vectorized! {
    /// Copies the words' row numbers out, adding `mark` to each that ties with the one before.
    /// Returns whether any does.
    fn write_order(words: &[u64], shift: u32, row_mask: u64, mark: u32, order: &mut [u32]) -> bool {
        order[0] = (words[0] & row_mask) as u32;
        let mut ties = 0;
        for ((row, later), earlier) in order[1..].iter_mut().zip(&words[1..]).zip(words) {
            let tie = u32::from((earlier ^ later) >> shift == 0).wrapping_neg();
            *row = (later & row_mask) as u32 | mark & tie;
            ties |= tie;
        }
        ties != 0
    }
}

/// Sorts a few rows by comparing them, and marks the [`TIED`] ones. Returns whether there are any.
fn insertion_sort(table: &Table, order: &mut [u32], depth: Depth) -> bool {
    let schema = table.schema;
    let compare = |left: u32, right: u32| {
        let (left, right) = ((left & !TIED) as usize, (right & !TIED) as usize);
        (depth.lanes..schema.first_diff)
            .map(|position| table.compare_lane(schema.sort_lane(position), left, right))
            .find(|ordering| ordering.is_ne())
            .unwrap_or(Ordering::Equal)
    };
    let mut any_tied = false;
    for next in 1..order.len() {
        let (mut row, mut place) = (order[next], next);
        while place > 0 {
            match compare(order[place - 1], row) {
                Ordering::Greater => order[place] = order[place - 1],
                Ordering::Less => break,
                Ordering::Equal => {
                    (row, any_tied) = (row | TIED, true);
                    break;
                }
            }
            place -= 1;
        }
        order[place] = row;
    }
    any_tied
}
