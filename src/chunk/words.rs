//! Turns the leading bits that vary among some rows into words that sort as the rows do.
//!
//! ```text
//! 60                                                                        0
//! | lane a - its least | lane b - its least | 0..0 | index | diff - its least |
//! ```
//!
//! A lane that is constant among the rows takes no bits. A lane of strings is read as zero-padded
//! windows of eight bytes, and then as their lengths. One lane may be *cut* short. Rows that tie in
//! what is left of it are nearly always equal in the rest, so narrow lanes can still follow it.

use std::ops::Range;

use super::cell::rank_of;
use super::table::{Table, string_span};
use crate::kernel::bytes::{shared_prefix, window};
use crate::kernel::field::{self, Field, WORD_BITS};
use crate::kernel::lanes::{self, Bounds};
use crate::kernel::{bit_width, scratch, vectorized};
use crate::memory::context;

/// A diff this narrow rides in the word, which is quicker than gathering it afterwards.
const DIFF_BITS_MAX: u32 = 4;

/// A cut lane gives up this many bits if that makes room for all the later lanes.
const TAIL_BITS_MAX: u32 = 10;

/// How far some rows are known to be equal: so many lanes, and so many bytes of the next.
#[derive(Clone, Copy, Default)]
pub(super) struct Depth {
    pub lanes: usize,
    pub bytes: usize,
}

impl Depth {
    pub fn whole(lanes: usize) -> Self {
        Self { lanes, bytes: 0 }
    }
}

/// Rows whose words are equal from bit `lowest` up are equal to `depth`.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub lowest: u32,
    pub depth: Depth,
}

/// What some words say about their rows.
pub(super) struct Coverage {
    /// Numbers the rows: as the table does for [`Rows::Table`], and otherwise from zero.
    pub index: Field,
    /// The lowest bit of the number of a row's group.
    pub groups: u32,
    /// Where a lane was cut short. `whole` holds only among rows that are equal in that lane.
    pub cut: Option<Reach>,
    pub whole: Reach,
}

/// The rows to build words for.
#[derive(Clone, Copy)]
pub(super) enum Rows<'a> {
    /// Those of the table from this one on.
    Table(usize),
    /// Those that earlier words number, in groups. Each group starts where `tied` is 0.
    Groups { words: &'a [u64], rows: Field, tied: &'a [u8] },
}

/// The buffers for building words.
#[derive(Default)]
pub(super) struct Builder {
    gathered: Vec<u64>,
    derived: Vec<u64>,
    /// For each lane of the last [`Rows::Table`], its field if it can be read back from the words.
    pub fields: Vec<Option<Field>>,
}

/// Words being filled from the top.
struct Words<'a> {
    words: &'a mut [u64],
    /// The lowest bit set so far, and the lowest that may be.
    lowest: u32,
    floor: u32,
    /// The bits to leave above `floor` if the current lane is cut.
    reserved: u32,
    depth: Depth,
}

impl Builder {
    pub fn heap_bytes(&self) -> usize {
        8 * (self.gathered.capacity() + self.derived.capacity())
    }

    /// Fills `words`, one for each row. The rows of each group are equal to `depth`.
    pub fn build(
        &mut self,
        table: &Table,
        rows: Rows<'_>,
        depth: Depth,
        words: &mut [u64],
    ) -> Coverage {
        let (schema, len) = (table.schema, words.len());
        let (index, groups) = self.start(table, rows, words);
        let mut words = Words { words, lowest: groups, floor: index.end(), reserved: 0, depth };
        let mut cut = None;

        while words.depth.lanes < schema.first_diff {
            let number = schema.sort_lane(words.depth.lanes);
            let lane = &schema.lanes[number];
            let cells = match rows {
                Rows::Table(first) => &table.lane(number)[first..],
                Rows::Groups { words, rows, .. } => {
                    field::gather(
                        table.lane(number),
                        words,
                        rows,
                        scratch(&mut self.gathered, len),
                    );
                    &self.gathered[..len]
                }
            };
            let bounds = lane.is_int().then(|| match rows {
                Rows::Table(_) => sort_bounds(table, number),
                Rows::Groups { .. } => lanes::bounds(cells, lane.flip()),
            });
            if let Some(bounds) = bounds.filter(|bounds| bounds.bits() <= words.room()) {
                let field = words.add_ints(cells, lane.flip(), bounds);
                if let Rows::Table(_) = rows {
                    self.fields[number] = Some(field);
                }
            } else if cut.is_some() {
                break;
            } else {
                if let Rows::Table(_) = rows {
                    words.reserved = tail_bits(table, words.depth.lanes + 1)
                        .filter(|&bits| 3 * bits < words.room())
                        .unwrap_or(0);
                }
                let is_whole = if let Some(bounds) = bounds {
                    words.add_wide_ints(cells, lane.flip(), bounds);
                    false
                } else if let Some(rank) = rank_of(lane) {
                    let ranks = scratch(&mut self.derived, len);
                    rank(&cells.iter().map(|&cell| table.string(cell)).collect::<Vec<_>>(), ranks);
                    words.add_measured(ranks, lane.flip())
                } else {
                    words.add_strings(table, cells, lane.flip(), scratch(&mut self.derived, len))
                };
                cut = (!is_whole).then(|| words.reach());
                words.reserved = 0;
            }
            words.depth = Depth::whole(words.depth.lanes + 1);
        }
        Coverage { index, groups, cut, whole: words.reach() }
    }

    /// Gives each word its index, and its diff or its group. Returns the index's field and the
    /// lowest bit of the group.
    fn start(&mut self, table: &Table, rows: Rows<'_>, words: &mut [u64]) -> (Field, u32) {
        match rows {
            Rows::Table(first) => {
                let (lanes, diff) = (table.schema.lanes, table.schema.first_diff);
                self.fields.clear();
                self.fields.resize(lanes.len(), None);
                let bounds =
                    lanes.get(diff).filter(|lane| lane.is_int()).map(|_| table.bounds(diff));
                let bounds = bounds.filter(|bounds| bounds.bits() <= DIFF_BITS_MAX);
                let bits = bounds.map_or(0, Bounds::bits);
                field::number(words, bits);
                if let Some(bounds) = bounds {
                    let mut low_bits = Words {
                        words,
                        lowest: bits,
                        floor: 0,
                        reserved: 0,
                        depth: Depth::default(),
                    };
                    self.fields[diff] = Some(low_bits.add_ints(
                        &table.lane(diff)[first..],
                        lanes[diff].sign(),
                        bounds,
                    ));
                }
                (Field::of_rows(first, words.len(), bits), WORD_BITS)
            }
            Rows::Groups { tied, .. } => {
                field::number(words, 0);
                let later_groups = tied[1..].iter().map(|&tied| u32::from(1 - tied)).sum::<u32>();
                let (lowest, mut group) = (WORD_BITS - bit_width(later_groups.into()), 0);
                for (word, &tied) in
                    words[1..].iter_mut().zip(&tied[1..]).filter(|_| later_groups > 0)
                {
                    group += u64::from(1 - tied);
                    *word |= group << lowest;
                }
                (Field::of_rows(0, words.len(), 0), lowest)
            }
        }
    }
}

/// The bounds of a lane of integers, as `cell ^ flip`.
fn sort_bounds(table: &Table, lane: usize) -> Bounds {
    let bounds = table.bounds(lane);
    match table.schema.lanes[lane].descending {
        true => Bounds { low: !bounds.high, high: !bounds.low },
        false => bounds,
    }
}

/// The bits that the lanes from the `first` most significant on need, if they are few.
fn tail_bits(table: &Table, first: usize) -> Option<u32> {
    (first..table.schema.first_diff).try_fold(0, |bits, position| {
        let lane = table.schema.sort_lane(position);
        let bits = bits + table.schema.lanes[lane].is_int().then(|| table.bounds(lane).bits())?;
        (bits <= TAIL_BITS_MAX).then_some(bits)
    })
}

impl Words<'_> {
    fn room(&self) -> u32 {
        self.lowest - self.floor - self.reserved
    }

    fn reach(&self) -> Reach {
        Reach { lowest: self.lowest, depth: self.depth }
    }

    /// Takes as many of the leading bits of values within `bounds` as there is room for.
    fn take(&mut self, flip: u64, bounds: Bounds) -> Field {
        let bits = bounds.bits().min(self.room());
        self.lowest -= bits;
        Field {
            flip,
            low: bounds.low,
            drop: bounds.bits() - bits,
            mask: (1 << bits) - 1,
            place: self.lowest,
        }
    }

    fn add_ints(&mut self, values: &[u64], flip: u64, bounds: Bounds) -> Field {
        debug_assert_eq!(bounds.union(lanes::bounds(values, flip)), bounds);
        let field = self.take(flip, bounds);
        if field.mask != 0 {
            field::add(self.words, values, field);
        }
        field
    }

    /// Returns whether the values fitted whole.
    fn add_measured(&mut self, values: &[u64], flip: u64) -> bool {
        self.add_ints(values, flip, lanes::bounds(values, flip)).drop == 0
    }

    /// Adds integers too wide to fit. If a few outliers make them so, only those are left tied.
    fn add_wide_ints(&mut self, values: &[u64], flip: u64, bounds: Bounds) {
        const SAMPLES: usize = 16;
        if values.len() >= SAMPLES * SAMPLES {
            let mut sample: [u64; SAMPLES] = std::array::from_fn(|index| {
                values[index * (values.len() - 1) / (SAMPLES - 1)] ^ flip
            });
            sample.sort_unstable();
            let [_, low, .., high, _] = sample;
            let margin = (high - low).max(1);
            let usual =
                Bounds { low: low.saturating_sub(margin), high: high.saturating_add(margin) };
            if usual.bits() <= self.room() {
                let field = self.take(flip, usual);
                return field::add_clamped(self.words, values, field);
            }
        }
        self.add_ints(values, flip, bounds);
    }

    /// Returns whether the strings fitted whole.
    fn add_strings(&mut self, table: &Table, cells: &[u64], flip: u64, values: &mut [u64]) -> bool {
        let (heap, longest, top) = (&table.heap[..], longest(cells), self.lowest);
        while self.depth.bytes < longest {
            // Another window costs a pass, which is wasted once the words part all that differ.
            if self.room() == 0 || (self.lowest < top && !self.confuses_strings(table, cells)) {
                return false;
            }
            self.depth.bytes += shared_length(heap, cells, self.depth.bytes);
            if self.depth.bytes >= longest {
                break;
            }
            context::count_rows(cells.len());
            let varying = read_windows(heap, cells, self.depth.bytes, values);
            if varying | values[0] == 0 {
                // Most may have ended, so a long run of zeros must not cost a pass for each window.
                self.depth.bytes = first_nonzero(heap, cells, self.depth.bytes..longest);
                continue;
            }
            let mut chosen = varying;
            while chosen.count_ones() > self.room() {
                chosen &= chosen - 1;
            }
            if chosen != 0 {
                self.lowest -= chosen.count_ones();
                field::add_chosen(self.words, values, chosen, flip, self.lowest);
            }
            if chosen != varying {
                self.depth.bytes += (chosen ^ varying).leading_zeros() as usize / 8;
                return false;
            }
            self.depth.bytes += 8;
        }
        // Strings that are equal when padded differ at most in their trailing zeros.
        let mut any_padded = false;
        for (value, &cell) in values.iter_mut().zip(cells) {
            let span = string_span(cell);
            *value = span.len() as u64;
            any_padded |= heap[span].last() == Some(&0);
        }
        !any_padded || self.add_measured(values, flip)
    }

    /// Whether a sample has two rows whose strings differ and whose words so far do not.
    fn confuses_strings(&self, table: &Table, cells: &[u64]) -> bool {
        // Pairs grow as the square of the sample, so about eight turn up if each row has a twin.
        const SLOT_BITS: u32 = 10;
        let mut seen = [0u16; 1 << SLOT_BITS];
        let sample = (4 * cells.len().isqrt()).min(cells.len()).min(1 << SLOT_BITS);
        let prefix = |row: usize| self.words[row] >> self.lowest;
        (0..sample).any(|row| {
            let slot = prefix(row).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (64 - SLOT_BITS);
            let twin = usize::from(std::mem::replace(&mut seen[slot as usize], row as u16));
            prefix(twin) == prefix(row)
                && cells[twin] != cells[row]
                && table.string(cells[twin]) != table.string(cells[row])
        })
    }
}

/// The least position in `range` at which one of these strings has a byte other than zero.
fn first_nonzero(heap: &[u8], cells: &[u64], range: Range<usize>) -> usize {
    cells.iter().fold(range.end, |least, &cell| {
        let mut bytes = heap[string_span(cell)].iter().take(least).skip(range.start);
        bytes.position(|&byte| byte != 0).map_or(least, |zeros| range.start + zeros)
    })
}

/// How many bytes from `offset` on are the same in all these strings.
fn shared_length(heap: &[u8], cells: &[u64], offset: usize) -> usize {
    let rest = |cell| heap[string_span(cell)].get(offset..).unwrap_or_default();
    let mut common = rest(cells[0]);
    for &cell in &cells[1..] {
        // One window skips a short prefix for less than this pass would cost.
        if common.len() < 8 {
            return 0;
        }
        if !rest(cell).starts_with(common) {
            common = &common[..shared_prefix(common, rest(cell))];
        }
    }
    common.len()
}

vectorized! {
    fn longest(cells: &[u64]) -> usize {
        cells.iter().fold(0, |longest, &cell| longest.max(string_span(cell).len() as u32)) as usize
    }

    /// Reads each string's window at `offset`, and returns the bits that vary among them.
    fn read_windows(heap: &[u8], cells: &[u64], offset: usize, windows: &mut [u64]) -> u64 {
        let (first, mut varying) = (window(heap, string_span(cells[0]), offset), 0);
        for (slot, &cell) in windows.iter_mut().zip(cells) {
            *slot = window(heap, string_span(cell), offset);
            varying |= *slot ^ first;
        }
        varying
    }
}
