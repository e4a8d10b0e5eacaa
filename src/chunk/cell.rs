//! One lane of one row, for the few steps that compare rows and not words.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::kernel;
use crate::order::list::{ListOps, Rank};
use crate::order::shape::{Kind, Lane};

pub(super) enum Cell<'a> {
    Int(u64),
    Bytes(Cow<'a, [u8]>),
}

/// How to order a lane whose bytes do not compare as its values do.
#[inline(always)]
pub(super) fn rank_of(lane: &Lane) -> Option<Rank> {
    match lane.kind {
        Kind::List(ListOps { rank, .. }) => *rank,
        _ => None,
    }
}

impl Cell<'_> {
    #[inline(always)]
    pub fn compare(&self, other: &Self, lane: &Lane) -> Ordering {
        match (self, other) {
            (Self::Int(left), Self::Int(right)) => (left ^ lane.flip()).cmp(&(right ^ lane.flip())),
            (Self::Bytes(left), Self::Bytes(right)) => {
                let ascending = match rank_of(lane) {
                    None => kernel::bytes::compare(left, right),
                    Some(rank) => compare_by_rank(rank, left, right),
                };
                if lane.descending { ascending.reverse() } else { ascending }
            }
            _ => unreachable!("cells of one lane are of one kind"),
        }
    }
}

#[cold]
fn compare_by_rank(rank: Rank, left: &[u8], right: &[u8]) -> Ordering {
    let mut ranks = [0; 2];
    if left != right {
        rank(&[left, right], &mut ranks);
    }
    ranks[0].cmp(&ranks[1])
}
