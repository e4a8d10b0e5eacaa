//! What the untyped code needs to know about one type of update.

use std::marker::PhantomData;
use std::ops::Range;

use super::table::Table;
use super::{sum, verify};
use crate::order::shape::{Kind, Lane, Shape};
use crate::order::view::View;
use crate::order::{ColumnData, ColumnDiff};

/// The most lanes that an update can have.
const LANES_MAX: usize = 256;

/// The lanes of `((key, val), time, diff)`, in that order.
pub(crate) struct Schema {
    pub lanes: &'static [Lane],
    pub first_val: usize,
    pub first_time: usize,
    pub first_diff: usize,
    /// The lane that updates sort by first. The rest of those before the diff follow, wrapping.
    rotation: usize,
    /// Sums the diffs of equal rows; see [`sum::sum`].
    pub sum: fn(&mut Table, usize, &mut [u8], &mut Vec<u32>),
    /// Checks a batch's chunk of so many keys, where users' code decides their order.
    pub verify: Option<fn(View<'_>, usize)>,
}

impl Schema {
    /// Updates in order of key, value and time.
    pub const fn by_key<K: ColumnData, V: ColumnData, T: ColumnData, R: ColumnDiff>()
    -> &'static Self {
        Of::<K, V, T, R>::BY_KEY
    }

    /// Updates in order of time, key and value.
    pub const fn by_time<K: ColumnData, V: ColumnData, T: ColumnData, R: ColumnDiff>()
    -> &'static Self {
        Of::<K, V, T, R>::BY_TIME
    }

    /// The lane that decides the order once `position` others have tied.
    #[inline(always)]
    pub fn sort_lane(&self, position: usize) -> usize {
        let lane = position + self.rotation;
        if lane < self.first_diff { lane } else { lane - self.first_diff }
    }

    pub fn is_by_key(&self) -> bool {
        self.rotation == 0
    }

    /// Whether any of these lanes holds strings or lists.
    #[inline]
    pub fn has_text(&self, lanes: Range<usize>) -> bool {
        !self.lanes[lanes].iter().all(Lane::is_int)
    }

    /// The lanes of the key, of the value, and of the time and diff.
    #[inline]
    pub fn levels(&self) -> [Range<usize>; 3] {
        [0..self.first_val, self.first_val..self.first_time, self.first_time..self.lanes.len()]
    }

    /// Which of the [`Self::levels`] a lane is in.
    #[inline(always)]
    pub fn level_of(&self, lane: usize) -> usize {
        usize::from(lane >= self.first_val) + usize::from(lane >= self.first_time)
    }

    /// The bytes of a row's cells in a [`Table`]. A type with no lanes still costs sort words.
    #[inline]
    pub fn row_bytes(&self) -> usize {
        8 * self.lanes.len().max(1)
    }
}

struct Of<K, V, T, R>(PhantomData<(K, V, T, R)>);

impl<K: ColumnData, V: ColumnData, T: ColumnData, R: ColumnDiff> Of<K, V, T, R> {
    const SHAPE: Shape = <(K, V, T, R)>::SHAPE;

    const LANES: &'static [Lane; LANES_MAX] = &{
        assert!(
            Self::SHAPE.lanes() <= LANES_MAX,
            "colmerge supports at most 256 fields in an update, counting those of every variant"
        );
        let mut lanes = [Lane::new(Kind::Int, false); LANES_MAX];
        Self::SHAPE.flatten(false, &mut lanes, &mut Shape::Fields(&[]).survey());
        lanes
    };

    const BY_KEY: &'static Schema = &Schema {
        lanes: Self::LANES.split_at(Self::SHAPE.lanes()).0,
        first_val: K::LANES,
        first_time: <(K, V)>::LANES,
        first_diff: <(K, V, T)>::LANES,
        rotation: 0,
        sum: sum::sum::<R>,
        verify: match <(K, V)>::SHAPE.survey().unproven {
            true => Some(verify::verify::<K, V>),
            false => None,
        },
    };

    const BY_TIME: &'static Schema = &Schema { rotation: <(K, V)>::LANES, ..*Self::BY_KEY };
}
