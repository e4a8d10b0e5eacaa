//! Checks columns that came from outside, so that reading any record of them then succeeds.

use columnar::RankSelect;
use columnar::primitive::Bools;

/// The number of records in some columns, or what is wrong with them.
pub type Checked = Result<usize, &'static str>;

pub(crate) fn require(holds: bool, fault: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(fault) }
}

/// The length that the fields of a product share.
pub(super) fn same_length(lengths: &[usize]) -> Checked {
    require(lengths.iter().all(|&len| len == lengths[0]), "fields have different lengths")?;
    Ok(lengths[0])
}

/// The ends of lists that divide `items` among them.
pub(super) fn bounds(ends: &[u64], items: usize) -> Checked {
    let is_whole = ends.is_sorted() && ends.last().map_or(0, |&end| end) == items as u64;
    require(is_whole, "bounds are out of order or range")?;
    Ok(ends.len())
}

pub(super) fn text(ends: &[u64], bytes: &[u8]) -> Checked {
    let len = bounds(ends, bytes.len())?;
    let is_cut_whole = |text: &str| ends.iter().all(|&end| text.is_char_boundary(end as usize));
    require(
        bytes.is_ascii() || str::from_utf8(bytes).is_ok_and(is_cut_whole),
        "text is not UTF-8",
    )?;
    Ok(len)
}

pub(super) fn bits(bits: Bools<&[u64], &[u64]>) -> Checked {
    match *bits.tail {
        [word, used @ 0..64] if word >> used == 0 => Ok(64 * bits.values.len() + used as usize),
        _ => Err("a list of bits ends wrongly"),
    }
}

/// The tags of a sum, of which `present` must be set.
pub(super) fn tags(tags: RankSelect<&[u64], &[u64], &[u64]>, present: usize) -> Checked {
    // `columnar` keeps a running count after each group of this many words.
    const GROUP: usize = 16;
    let len = bits(tags.values)?;
    let ones = |words: &[u64]| words.iter().map(|word| u64::from(word.count_ones())).sum::<u64>();
    let counts = tags.values.values.chunks_exact(GROUP).scan(0, |count, group| {
        *count += ones(group);
        Some(*count)
    });
    let total = ones(tags.values.values) + ones(&tags.values.tail[..1]);
    require(counts.eq(tags.counts.iter().copied()) && total == present as u64, UNMATCHED)?;
    Ok(len)
}

pub(super) const UNMATCHED: &str = "variants do not match their tags";
