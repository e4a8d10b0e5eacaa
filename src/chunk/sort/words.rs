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

use crate::chunk::cell::rank_of;
use crate::chunk::table::Table;
use crate::kernel::field::{self, FUSED_MAX, Field, WORD_BITS};
use crate::kernel::lanes::{self, Bounds};
use crate::kernel::strings::{self, string_span};
use crate::kernel::{bit_width, flags, scratch};
use crate::memory::context;

/// A diff this narrow rides in the word, which is quicker than gathering it afterwards.
const DIFF_BITS_MAX: u32 = 4;

/// A cut lane gives up this many bits if that makes room for all the later lanes.
const TAIL_BITS_MAX: u32 = 10;

/// Sampling fewer rows costs more than the pass that it might save.
const SAMPLED_ROWS_MIN: usize = 256;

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
    /// Numbers the rows from zero.
    pub indices: Field,
    /// The lowest bit of the number of a row's group.
    pub groups: u32,
    /// Where a lane was cut short. `whole` holds only among rows that are equal in that lane.
    pub cut: Option<Reach>,
    pub whole: Reach,
}

/// The rows to build words for.
pub(super) struct Rows<'a> {
    pub table: &'a Table,
    pub range: Range<usize>,
    /// If they are several groups to sort each on its own, 0 where each starts.
    pub tied: Option<&'a [u8]>,
    /// How far the rows of a group are equal.
    pub depth: Depth,
    /// Whether no words have sorted them yet.
    pub is_first: bool,
}

impl<'a> Rows<'a> {
    fn cells(&self, lane: usize) -> &'a [u64] {
        &self.table.lane(lane)[self.range.clone()]
    }

    /// The bounds of `cell ^ flip`, if a lane is of integers.
    fn bounds(&self, lane: usize) -> Option<Bounds> {
        let kind = Some(&self.table.schema.lanes[lane]).filter(|kind| kind.is_int())?;
        // The table's own may be known already, and are kept. But those of a group can be far
        // closer, and those of a few last rows far quicker to find.
        let is_most = 2 * self.range.len() > self.table.len();
        let bounds = if self.is_first && (is_most || self.table.known_bounds(lane).is_some()) {
            self.table.bounds(lane)
        } else {
            lanes::bounds(self.cells(lane), kind.sign())
        };
        debug_assert_eq!(bounds.union(lanes::bounds(self.cells(lane), kind.sign())), bounds);
        Some(if kind.descending { Bounds { low: !bounds.high, high: !bounds.low } } else { bounds })
    }

    /// The bits that the lanes from the `first` most significant on need, if they are few.
    fn tail_bits(&self, first: usize) -> Option<u32> {
        let schema = self.table.schema;
        (first..schema.first_diff).try_fold(0, |bits, position| {
            Some(bits + self.bounds(schema.sort_lane(position))?.bits())
                .filter(|&bits| bits <= TAIL_BITS_MAX)
        })
    }
}

/// The buffers for building words.
#[derive(Default)]
pub(super) struct Builder {
    derived: Vec<u64>,
    /// For each lane, its field if it can be read back from the last words.
    pub fields: Vec<Option<Field>>,
    /// The lanes of strings that the last words hold whole: each one's position and lowest bit.
    pub whole_strings: Vec<(usize, u32)>,
}

/// Words being filled from the top.
struct Words<'a> {
    words: &'a mut [u64],
    indices: Field,
    /// Whole fields that the first pass over the words will write, until that has been made.
    waiting: Option<([(&'a [u64], Field); FUSED_MAX], usize)>,
    /// The lowest bit taken so far.
    lowest: u32,
    /// The bits to leave if the current lane is cut.
    reserved: u32,
    depth: Depth,
}

impl Builder {
    pub fn heap_bytes(&self) -> usize {
        8 * self.derived.capacity() + self.fields.capacity() * size_of::<Option<Field>>()
    }

    /// Fills `words`, one for each row.
    pub fn build(&mut self, rows: &Rows<'_>, words: &mut [u64]) -> Coverage {
        let (table, schema, len) = (rows.table, rows.table.schema, words.len());
        self.whole_strings.clear();
        self.fields.clear();
        self.fields.resize(schema.lanes.len(), None);
        let diff = (schema.first_diff < schema.lanes.len())
            .then(|| rows.bounds(schema.first_diff))
            .flatten()
            .filter(|bounds| bounds.bits() <= DIFF_BITS_MAX);
        let indices = Field::of_indices(len, diff.map_or(0, Bounds::bits));
        let mut words = Words {
            words,
            indices,
            waiting: Some(Default::default()),
            lowest: WORD_BITS,
            reserved: 0,
            depth: rows.depth,
        };
        if let Some(bounds) = diff {
            let field = Field {
                flip: schema.lanes[schema.first_diff].flip(),
                low: bounds.low,
                mask: (1 << bounds.bits()) - 1,
                ..Field::default()
            };
            words.add_whole(rows.cells(schema.first_diff), field);
            self.fields[schema.first_diff] = Some(field);
        }
        if let Some(tied) = rows.tied {
            words.add_groups(tied);
        }
        let (groups, mut cut) = (words.lowest, None);

        while words.depth.lanes < schema.first_diff {
            let number = schema.sort_lane(words.depth.lanes);
            let (lane, cells, bounds) =
                (&schema.lanes[number], rows.cells(number), rows.bounds(number));
            if let Some(bounds) = bounds.filter(|bounds| bounds.bits() <= words.room()) {
                let field = words.take(lane.flip(), bounds);
                words.add_whole(cells, field);
                self.fields[number] = Some(field);
            } else if cut.is_some() {
                break;
            } else {
                words.reserved = rows
                    .tail_bits(words.depth.lanes + 1)
                    .filter(|&bits| 3 * bits < words.room())
                    .unwrap_or(0);
                let is_whole = if let Some(bounds) = bounds {
                    // Sampling a group of outliers again and again might part only a few each time.
                    let may_clamp = rows.is_first || rows.tied.is_some();
                    words.add_wide_ints(cells, lane.flip(), bounds, may_clamp);
                    false
                } else if let Some(rank) = rank_of(lane) {
                    let ranks = scratch(&mut self.derived, len);
                    rank(&cells.iter().map(|&cell| table.string(cell)).collect::<Vec<_>>(), ranks);
                    words.add_measured(ranks, lane.flip())
                } else {
                    words.add_strings(table, cells, lane.flip(), scratch(&mut self.derived, len))
                };
                match is_whole {
                    true => self.whole_strings.push((words.depth.lanes, words.lowest)),
                    false => cut = Some(words.reach()),
                }
                words.reserved = 0;
            }
            words.depth = Depth::whole(words.depth.lanes + 1);
        }
        words.started();
        Coverage { indices, groups, cut, whole: words.reach() }
    }
}

impl<'a> Words<'a> {
    fn room(&self) -> u32 {
        self.lowest - self.indices.end() - self.reserved
    }

    /// The words, with every field so far in them.
    fn started(&mut self) -> &mut [u64] {
        if let Some((columns, count)) = self.waiting.take() {
            field::start(self.words, self.indices.place, &columns[..count]);
        }
        self.words
    }

    fn add_whole(&mut self, cells: &'a [u64], field: Field) {
        match &mut self.waiting {
            _ if field.mask == 0 => {}
            Some((columns, count @ ..FUSED_MAX)) => {
                columns[*count] = (cells, field);
                *count += 1;
            }
            _ => field::add(self.started(), cells, field),
        }
    }

    fn add_groups(&mut self, tied: &[u8]) {
        self.lowest -= bit_width((tied.len() - flags::count(tied) - 1) as u64);
        let (lowest, mut group) = (self.lowest, 0);
        for (word, &tied) in self.started()[1..].iter_mut().zip(&tied[1..]) {
            group += u64::from(1 - tied);
            *word |= group << lowest;
        }
    }

    fn reach(&self) -> Reach {
        Reach { lowest: self.lowest, depth: self.depth }
    }

    /// Takes as many of the leading bits of values within `bounds` as there is room for.
    fn take(&mut self, flip: u64, bounds: Bounds) -> Field {
        let bits = bounds.bits().min(self.room());
        self.lowest -= bits;
        if bits == 0 {
            return Field { drop: bounds.bits().min(1), ..Field::default() };
        }
        Field {
            flip,
            low: bounds.low,
            drop: bounds.bits() - bits,
            mask: (1 << bits) - 1,
            place: self.lowest,
        }
    }

    /// Returns whether the values fitted whole.
    fn add_measured(&mut self, values: &[u64], flip: u64) -> bool {
        let field = self.take(flip, lanes::bounds(values, flip));
        field::add(self.started(), values, field);
        field.drop == 0
    }

    /// Adds integers too wide to fit. If a few outliers make them so, clamping ties only those.
    fn add_wide_ints(&mut self, values: &[u64], flip: u64, bounds: Bounds, may_clamp: bool) {
        const SAMPLES: usize = 16;
        if may_clamp && values.len() >= SAMPLED_ROWS_MIN {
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
                return field::add_clamped(self.started(), values, field);
            }
        }
        let field = self.take(flip, bounds);
        field::add(self.started(), values, field);
    }

    /// Returns whether the strings fitted whole.
    fn add_strings(&mut self, table: &Table, cells: &[u64], flip: u64, values: &mut [u64]) -> bool {
        let (heap, longest, top) = (&table.heap[..], strings::lengths(cells).longest, self.lowest);
        while self.depth.bytes < longest {
            // Another window costs a pass, which is wasted once the words part all that differ.
            if self.room() == 0
                || (self.lowest < top && !self.confuses_strings(table, cells, top - self.lowest))
            {
                return false;
            }
            self.depth.bytes +=
                strings::shared_length(heap, cells.iter().copied(), self.depth.bytes);
            if self.depth.bytes >= longest {
                break;
            }
            context::count_rows(cells.len());
            let varying = strings::windows(heap, cells, self.depth.bytes, values);
            if varying | values[0] == 0 {
                // Most may have ended, so a long run of zeros must not cost a pass for each window.
                self.depth.bytes = strings::first_nonzero(heap, cells, self.depth.bytes..longest);
                continue;
            }
            let mut chosen = varying;
            while chosen.count_ones() > self.room() {
                chosen &= chosen - 1;
            }
            if chosen != 0 {
                self.lowest -= chosen.count_ones();
                let place = self.lowest;
                field::add_chosen(self.started(), values, chosen, flip, place);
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

    /// Whether rows whose strings differ are likely to tie in the `bits` taken from those so far.
    fn confuses_strings(&self, table: &Table, cells: &[u64], bits: u32) -> bool {
        // Pairs grow as the square of the sample, so about eight turn up if each row has a twin.
        const SLOT_BITS: u32 = 10;
        if cells.len() < SAMPLED_ROWS_MIN {
            return bits < 2 * bit_width(cells.len() as u64);
        }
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
