//! One field of a row, and its bytes.
//!
//! ```text
//! datum            tag                       then
//! Null             01
//! Bool             02 false, 03 true
//! Int64            20 + n, or 1F - n if < 0  its n significant bytes, big-endian
//! Float64          30                        8 bytes, big-endian, in total order
//! String, Bytes    40, 41                    escaped bytes, ended by 00
//! Date, Timestamp  60, 80 as Int64's 20      the same as Int64
//! ```
//!
//! Each datum has exactly one encoding, and none is a prefix of another.

use std::borrow::Cow;

use crate::kernel::bit_width;
use crate::order::ColumnData;
use crate::order::F64;
use crate::order::encoding::{Decoder, Encoder, escape, unescape};

const NULL: u8 = 0x01;
const FALSE: u8 = 0x02;
const TRUE: u8 = 0x03;
const INT: u8 = 0x20;
const FLOAT: u8 = 0x30;
const STRING: u8 = 0x40;
const BYTES: u8 = 0x41;
const DATE: u8 = 0x60;
const TIMESTAMP: u8 = 0x80;

/// One field of a [`Row`](crate::Row). Datums of different kinds sort in the order listed here.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Datum<'a> {
    /// No value.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer.
    Int64(i64),
    /// A float, in a total order.
    Float64(F64),
    /// Text. It is borrowed from its row unless it has a byte 0 or 1, which a row escapes.
    String(Cow<'a, str>),
    /// Bytes, borrowed as text is.
    Bytes(Cow<'a, [u8]>),
    /// Days since 1970-01-01.
    Date(i32),
    /// Microseconds since 1970-01-01 00:00:00 UTC.
    Timestamp(i64),
}

/// The tag and the length of an integer of the kind whose zero has the tag `zero`.
fn int_header(zero: u8, value: i64) -> (u8, usize) {
    let len = bit_width((value ^ (value >> 63)) as u64).div_ceil(8) as u8;
    (if value < 0 { zero - 1 - len } else { zero + len }, len.into())
}

fn encode_int(zero: u8, value: i64, into: &mut Vec<u8>) {
    let (tag, len) = int_header(zero, value);
    into.push(tag);
    into.extend_from_slice(&value.to_be_bytes()[8 - len..]);
}

fn decode_int(zero: u8, tag: u8, bytes: &mut &[u8]) -> Option<i64> {
    let (len, fill) = if tag < zero { (zero - 1 - tag, -1) } else { (tag - zero, 0) };
    let digits = bytes.split_off(..usize::from(len))?;
    let value = digits.iter().fold(fill, |value, &digit| value << 8 | i64::from(digit));
    (int_header(zero, value).0 == tag).then_some(value)
}

impl<'a> Datum<'a> {
    #[inline]
    pub(super) fn encode(&self, into: &mut Vec<u8>) {
        match self {
            Self::Null => into.push(NULL),
            Self::Bool(value) => into.push(if *value { TRUE } else { FALSE }),
            Self::Int64(value) => encode_int(INT, *value, into),
            Self::Float64(value) => {
                into.push(FLOAT);
                value.write(&mut Encoder(into));
            }
            Self::String(text) => {
                into.push(STRING);
                escape(text.as_bytes(), into);
            }
            Self::Bytes(bytes) => {
                into.push(BYTES);
                escape(bytes, into);
            }
            Self::Date(days) => encode_int(DATE, (*days).into(), into),
            Self::Timestamp(micros) => encode_int(TIMESTAMP, *micros, into),
        }
    }

    /// Takes a datum off the front of `bytes`, unless they are not what `encode` writes.
    #[inline]
    pub(super) fn decode(bytes: &mut &'a [u8]) -> Option<Self> {
        let tag = *bytes.split_off_first()?;
        let is_near = |zero: u8| (zero - 9..=zero + 8).contains(&tag);
        Some(match tag {
            NULL => Self::Null,
            FALSE | TRUE => Self::Bool(tag == TRUE),
            FLOAT => Self::Float64(F64::read(&mut Decoder::new(bytes.split_off(..8)?))),
            STRING => Self::String(match unescape(bytes, 0)? {
                Cow::Borrowed(text) => str::from_utf8(text).ok()?.into(),
                Cow::Owned(text) => String::from_utf8(text).ok()?.into(),
            }),
            BYTES => Self::Bytes(unescape(bytes, 0)?),
            _ if is_near(INT) => Self::Int64(decode_int(INT, tag, bytes)?),
            _ if is_near(DATE) => Self::Date(decode_int(DATE, tag, bytes)?.try_into().ok()?),
            _ if is_near(TIMESTAMP) => Self::Timestamp(decode_int(TIMESTAMP, tag, bytes)?),
            _ => return None,
        })
    }
}

macro_rules! datum_from {
    ($($type:ty => $variant:ident),*) => {$(
        impl<'a> From<$type> for Datum<'a> {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

datum_from!(
    bool => Bool, i64 => Int64, i32 => Int64, u32 => Int64, f64 => Float64, F64 => Float64,
    &'a str => String, &'a String => String, String => String, &'a [u8] => Bytes, Vec<u8> => Bytes
);

impl<'a, T: Into<Datum<'a>>> From<Option<T>> for Datum<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
