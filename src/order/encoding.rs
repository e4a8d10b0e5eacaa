//! Writes values as bytes that compare as the values do, for the items of lists and rows.
//!
//! ```text
//! integer   big-endian at its own width, with the sign bit flipped
//! string    its bytes, with 00 as 01 01 and 01 as 01 02, then 00
//! list      01 before each item, then 00 (left off when the list ends its lane)
//!           a list of integers that is a whole lane has neither, as its items have one width
//! reversed  the complement of the above
//! ```

use std::borrow::Cow;

use super::{Sink, Source};

const END: u8 = 0;
const ESCAPE: u8 = 1;
const ITEM: u8 = 1;

/// Appends a string in a form that no other string's is a prefix of.
pub(crate) fn escape(bytes: &[u8], into: &mut Vec<u8>) {
    for piece in bytes.split_inclusive(|&byte| byte <= ESCAPE) {
        match piece {
            [plain @ .., special @ ..=ESCAPE] => {
                into.extend_from_slice(plain);
                into.extend_from_slice(&[ESCAPE, special + 1]);
            }
            plain => into.extend_from_slice(plain),
        }
    }
    into.push(END);
}

/// Takes an escaped string, its bytes exclusive-ored with `mask`, off the front of `bytes`.
pub(crate) fn unescape<'a>(bytes: &mut &'a [u8], mask: u8) -> Option<Cow<'a, [u8]>> {
    let end = bytes.iter().position(|&byte| byte ^ mask == END)?;
    let escaped = &bytes[..end];
    *bytes = &bytes[end + 1..];
    if mask == 0 && !escaped.contains(&ESCAPE) {
        return Some(Cow::Borrowed(escaped));
    }
    let mut plain = Vec::with_capacity(end);
    let mut escaped = escaped.iter().map(|byte| byte ^ mask);
    while let Some(byte) = escaped.next() {
        plain.push(match byte {
            ESCAPE => escaped.next().filter(|&special| special <= ESCAPE + 1)? - 1,
            byte => byte,
        });
    }
    Some(Cow::Owned(plain))
}

#[inline(always)]
fn sign_bit(width: usize, signed: bool) -> u64 {
    u64::from(signed) << (8 * width - 1)
}

/// A [`Sink`] that appends order-preserving bytes.
pub struct Encoder<'a>(pub(crate) &'a mut Vec<u8>);

impl Encoder<'_> {
    /// Writes a list that nothing follows.
    #[inline]
    pub(crate) fn items<I: Iterator>(&mut self, items: I, write: impl Fn(I::Item, &mut Encoder)) {
        for item in items {
            self.0.push(ITEM);
            write(item, self);
        }
    }

    /// Writes a list of words that nothing follows.
    #[inline(always)]
    pub(crate) fn words(&mut self, words: impl ExactSizeIterator<Item = u64>, width: usize) {
        let start = self.0.len();
        self.0.resize(start + words.len() * width, 0);
        for (bytes, word) in self.0[start..].chunks_exact_mut(width).zip(words) {
            bytes.copy_from_slice(&word.to_be_bytes()[8 - width..]);
        }
    }
}

/// Reads the items of a list that is a whole lane, which are words if they have a `width`.
#[inline(always)]
pub(crate) fn read_lane<T>(
    bytes: &[u8],
    width: Option<usize>,
    read: impl Fn(&mut Decoder) -> T,
    into: &mut Vec<T>,
) {
    match width {
        Some(width) => {
            into.extend(bytes.chunks_exact(width).map(|item| read(&mut Decoder::new(item))))
        }
        None => Decoder::new(bytes).read_items(read, into),
    }
}

impl Sink for Encoder<'_> {
    #[inline(always)]
    fn int(&mut self, cell: u64, width: usize, signed: bool) {
        self.0.extend_from_slice(&(cell ^ sign_bit(width, signed)).to_be_bytes()[8 - width..]);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        escape(bytes, self.0);
    }

    fn list<I: Iterator>(&mut self, items: I, write: impl Fn(I::Item, &mut Encoder)) {
        self.items(items, write);
        self.0.push(END);
    }

    fn absent(&mut self, _lanes: usize) {}

    fn reversed(&mut self, write: impl FnOnce(&mut Self)) {
        let start = self.0.len();
        write(self);
        self.0[start..].iter_mut().for_each(|byte| *byte = !*byte);
    }
}

/// A [`Source`] that reads what an [`Encoder`] wrote.
pub struct Decoder<'a> {
    bytes: &'a [u8],
    mask: u8,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, mask: 0 }
    }

    #[inline]
    fn read_items<T>(&mut self, read: impl Fn(&mut Decoder) -> T, into: &mut Vec<T>) {
        while self.bytes.split_off_first().is_some_and(|&marker| marker ^ self.mask == ITEM) {
            into.push(read(self));
        }
    }
}

impl Source for Decoder<'_> {
    #[inline(always)]
    fn int(&mut self, width: usize, signed: bool) -> u64 {
        let (bytes, rest) = self.bytes.split_at(width);
        self.bytes = rest;
        let mut word = [self.mask; 8];
        word[8 - width..].copy_from_slice(bytes);
        let biased = u64::from_be_bytes(word) ^ u64::from_ne_bytes([self.mask; 8]);
        biased.wrapping_sub(sign_bit(width, signed))
    }

    fn bytes(&mut self) -> Cow<'_, [u8]> {
        unescape(&mut self.bytes, self.mask).expect("an encoder wrote this string")
    }

    fn list<T>(&mut self, _width: Option<usize>, read: impl Fn(&mut Decoder) -> T) -> Vec<T> {
        let mut items = Vec::new();
        self.read_items(read, &mut items);
        items
    }

    fn absent(&mut self, _lanes: usize) {}

    fn reversed<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.mask = !self.mask;
        let value = read(self);
        self.mask = !self.mask;
        value
    }
}
