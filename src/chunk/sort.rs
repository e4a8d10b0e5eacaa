//! Sorts a table's rows: by words first, and then the rows that tie by further words.

use std::cmp::Ordering;
use std::ops::Range;

use super::neighbours::{self, Outcomes, Pairs};
use super::table::Table;
use super::words::{Builder, Coverage, Depth, Reach, Rows};
use crate::kernel::field::{self, Field};
use crate::kernel::sort::WordSorter;
use crate::kernel::{flags, lanes, scratch};
use crate::memory::{Reusable, context};

/// Up to this many rows are compared directly, as building their words would cost more.
const INSERTION_SORT_MAX: usize = 5;

/// Once one tied pair in so many is out of order, sorting all groups at once beats finding those.
const DISORDER_SHARE: usize = 16;

/// A word for each row, and a flag for each that equals the row before as far as is known.
#[derive(Default)]
pub(super) struct Order {
    pub words: Vec<u64>,
    pub tied: Vec<u8>,
}

impl Order {
    fn heap_bytes(&self) -> usize {
        8 * self.words.capacity() + self.tied.capacity()
    }
}

/// Groups of tied rows, taken out of an order to be sorted together.
#[derive(Default)]
struct Batch {
    order: Order,
    places: Vec<u32>,
}

/// The buffers of a sort.
#[derive(Default)]
pub(super) struct Sorter {
    /// What the sort found. Both lists may be longer than the rows sorted.
    pub order: Order,
    /// The field of the order's words that numbers the rows.
    pub rows: Field,
    pub builder: Builder,
    /// These two are free for other uses between sorts.
    pub word_sorter: WordSorter,
    pub places: Vec<u32>,
    /// The words of a group that is sorted again.
    spare: Vec<u64>,
    equal: Vec<u8>,
    descends: Vec<u8>,
    /// Ranges of an order that are still to be sorted, and how far their rows are equal.
    groups: Vec<(Range<usize>, Depth)>,
    batches: Vec<Batch>,
}

impl Reusable for Sorter {
    fn heap_bytes(&self) -> usize {
        let batches =
            self.batches.iter().map(|batch| batch.order.heap_bytes() + 4 * batch.places.capacity());
        batches.sum::<usize>()
            + self.order.heap_bytes()
            + self.builder.heap_bytes()
            + 8 * self.spare.capacity()
            + 4 * self.places.capacity()
            + self.word_sorter.heap_bytes()
            + self.equal.capacity()
            + self.descends.capacity()
            + self.groups.capacity() * size_of::<(Range<usize>, Depth)>()
    }
}

impl Sorter {
    /// Finds the order of the rows from `first` on. If they look sorted already, checking so can
    /// spare building any words.
    pub fn sort(&mut self, table: &mut Table, first: usize, look_sorted: bool) {
        let (mut order, len) = (std::mem::take(&mut self.order), table.len() - first);
        scratch(&mut order.tied, len);
        if len <= INSERTION_SORT_MAX || look_sorted {
            self.builder.fields.clear();
            self.rows = Field::of_rows(first, len, 0);
            field::number(scratch(&mut order.words, len), 0);
            order.tied[..len].fill(1);
            order.tied[0] = 0;
            match look_sorted {
                true => self.break_ties(table, &mut order, 0..len, 0),
                false => self.groups.push((0..len, Depth::default())),
            }
        } else {
            context::count_rows(len);
            let words = scratch(&mut order.words, len);
            let coverage = self.builder.build(table, Rows::Table(first), Depth::default(), words);
            self.word_sorter.sort(&mut order.words, len, coverage.whole.lowest);
            self.rows = coverage.index;
            self.settle(table, &mut order, 0..len, &coverage, None);
        }
        self.sort_groups(table, &mut order, 0);
        self.order = order;
    }

    /// Sorts the waiting groups, but for the first `outer`, which are of another order.
    fn sort_groups(&mut self, table: &mut Table, order: &mut Order, outer: usize) {
        while self.groups.len() > outer
            && let Some((group, depth)) = self.groups.pop()
        {
            if group.len() <= INSERTION_SORT_MAX {
                insertion_sort(table, order, self.rows, group, depth.lanes);
            } else {
                order.tied[group.start + 1..group.end].fill(1);
                self.sort_again(table, order, group, depth);
            }
        }
    }

    /// Sorts each group of tied rows in `range` by new words. The order keeps its first words, so
    /// that lanes can still be read back from them.
    fn sort_again(
        &mut self,
        table: &mut Table,
        order: &mut Order,
        range: Range<usize>,
        depth: Depth,
    ) {
        let (len, mut words) = (range.len(), std::mem::take(&mut self.spare));
        context::count_rows(len);
        let (earlier, tied) = (&mut order.words[range.clone()], &order.tied[range.clone()]);
        let rows = Rows::Groups { words: earlier, rows: self.rows, tied };
        let coverage = self.builder.build(table, rows, depth, scratch(&mut words, len));
        match coverage.groups {
            field::WORD_BITS => self.word_sorter.sort(&mut words, len, coverage.whole.lowest),
            shift => self.word_sorter.sort_buckets(&mut words, len, shift, coverage.whole.lowest),
        }
        let moved = self.word_sorter.spare(len);
        field::gather(earlier, &words[..len], coverage.index, moved);
        earlier.copy_from_slice(moved);
        self.settle(table, order, range, &coverage, Some(words));
    }

    /// Flags the ties in `range`, which its words have just sorted, and sees to what those left out.
    /// `new_words` are the words, if they are not the order's own.
    fn settle(
        &mut self,
        table: &mut Table,
        order: &mut Order,
        range: Range<usize>,
        coverage: &Coverage,
        new_words: Option<Vec<u64>>,
    ) {
        let Reach { lowest, depth } = coverage.cut.unwrap_or(coverage.whole);
        let words =
            new_words.as_ref().map_or(&order.words[range.clone()], |words| &words[..range.len()]);
        let any_tied = flags::mark_ties(words, lowest, &mut order.tied[range.clone()]);
        if any_tied && coverage.cut.is_some() {
            self.check_ties(table, order, range.clone(), depth, usize::MAX);
            if coverage.whole.lowest < lowest {
                let words = new_words
                    .as_ref()
                    .map_or(&order.words[range.clone()], |words| &words[..range.len()]);
                flags::keep_ties(words, coverage.whole.lowest, &mut order.tied[range.clone()]);
            }
        }
        if let Some(words) = new_words {
            self.spare = words;
        }
        if any_tied {
            self.break_ties(table, order, range, coverage.whole.depth.lanes);
        }
    }

    /// Orders the tied rows of `range`, which are equal in their `equal_lanes` leading lanes.
    fn break_ties(
        &mut self,
        table: &mut Table,
        order: &mut Order,
        range: Range<usize>,
        equal_lanes: usize,
    ) {
        for position in equal_lanes..table.schema.first_diff {
            if flags::position_of(1, &order.tied[range.clone()]).is_none() {
                return;
            }
            let depth = Depth::whole(position);
            if !table.is_constant(table.schema.sort_lane(position))
                && !self.check_ties(table, order, range.clone(), depth, DISORDER_SHARE)
            {
                return self.sort_together(table, order, range, depth);
            }
        }
    }

    /// Compares tied rows in the lane at `depth`. It unties those that differ, and sets a group that
    /// is out of order aside. If one pair in `share` is out of order it does nothing, and says so.
    fn check_ties(
        &mut self,
        table: &mut Table,
        order: &mut Order,
        range: Range<usize>,
        depth: Depth,
        share: usize,
    ) -> bool {
        let (words, tied) = (&order.words[range.clone()], &mut order.tied[range.clone()]);
        let (lane, places) =
            (table.schema.sort_lane(depth.lanes), flags::select(tied, &mut self.places));
        let pairs = Pairs { words, rows: self.rows, places };
        let (equal, descends) =
            (scratch(&mut self.equal, places.len()), scratch(&mut self.descends, places.len()));
        // A first few pairs mostly show whether the rest are worth comparing.
        for count in [places.len().min(4 * DISORDER_SHARE), places.len()] {
            let mut outcomes = Outcomes { equal: &mut equal[..count], descends };
            neighbours::compare(table, lane, depth.bytes, pairs, &mut outcomes);
            let descents: u32 = descends[..count].iter().map(|&flag| u32::from(flag)).sum();
            if share != usize::MAX && descents as usize > (count / share).max(1) {
                return false;
            }
            if count == places.len() {
                break;
            }
        }

        let mut checked = 0;
        while let Some(skipped) = flags::position_of(1, &descends[checked..]) {
            let (pair, place) = (checked + skipped, places[checked + skipped] as usize);
            let before = tied[..place].iter().rev().take_while(|&&tied| tied == 1).count();
            let after = flags::position_of(0, &tied[place..]).unwrap_or(tied.len() - place);
            checked = pair + after;
            equal[pair - before..checked].fill(0);
            self.groups
                .push((range.start + place - before - 1..range.start + place + after, depth));
        }
        let mut ties = places.len();
        if flags::position_of(0, equal).is_some() {
            places.iter().zip(&*equal).for_each(|(&place, &equal)| tied[place as usize] = equal);
            ties = flags::select(tied, &mut self.places).len();
        }
        let later_lanes = || {
            (depth.lanes + 1..table.schema.first_diff)
                .map(|position| table.schema.sort_lane(position))
        };
        if !table.schema.lanes[lane].is_int() && !later_lanes().all(|lane| table.is_constant(lane))
        {
            neighbours::share(
                table.lane_and_heap(lane).0,
                Pairs { words, rows: self.rows, places: &self.places[..ties] },
            );
        }
        true
    }

    /// Sorts all groups of tied rows in `range` as one batch.
    fn sort_together(
        &mut self,
        table: &mut Table,
        order: &mut Order,
        range: Range<usize>,
        depth: Depth,
    ) {
        let (words, tied) = (&mut order.words[range.clone()], &mut order.tied[range]);
        let members = scratch(&mut self.equal, tied.len());
        members.copy_from_slice(tied);
        members.iter_mut().zip(&tied[1..]).for_each(|(member, next)| *member |= next);

        let mut batch = self.batches.pop().unwrap_or_default();
        let (places, taken) = (flags::select(members, &mut batch.places), &mut batch.order);
        lanes::gather(words, places, scratch(&mut taken.words, places.len()));
        for (taken, &place) in scratch(&mut taken.tied, places.len()).iter_mut().zip(places) {
            *taken = tied[place as usize];
        }
        let outer = self.groups.len();
        self.sort_again(table, taken, 0..places.len(), depth);
        self.sort_groups(table, taken, outer);
        for ((&place, &word), &is_tied) in places.iter().zip(&taken.words).zip(&taken.tied) {
            (words[place as usize], tied[place as usize]) = (word, is_tied);
        }
        self.batches.push(batch);
    }
}

/// Sorts a few rows that are equal in `equal_lanes` by comparing them.
#[inline]
fn insertion_sort(
    table: &Table,
    order: &mut Order,
    rows: Field,
    group: Range<usize>,
    equal_lanes: usize,
) {
    let (words, tied) = (&mut order.words[group.clone()], &mut order.tied[group]);
    for next in 1..words.len() {
        let (word, mut place, mut ordering) = (words[next], next, Ordering::Less);
        while place > 0 {
            ordering = table.compare_rows(equal_lanes, rows.row(words[place - 1]), rows.row(word));
            if ordering.is_le() {
                break;
            }
            (words[place], tied[place]) = (words[place - 1], tied[place - 1]);
            place -= 1;
        }
        (words[place], tied[place]) = (word, u8::from(ordering.is_eq()));
    }
}
