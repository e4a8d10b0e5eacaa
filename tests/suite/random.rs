//! Seeded values that collide often and hit each type's edges.

use std::num::Wrapping;
use std::time::Duration;

use colmerge::{Datum, Desc, F32, F64, Row};
use differential_dataflow::difference::Present;
use differential_dataflow::dynamic::pointstamp::PointStamp;
use timely::order::Product;

/// A generator whose `spread`, fixed by its seed, decides how much values vary.
pub struct Gen {
    pub rng: fastrand::Rng,
    spread: u32,
}

impl Gen {
    pub fn new(seed: u64) -> Self {
        Self {
            rng: fastrand::Rng::with_seed(seed),
            spread: [2, 5, 12, 64, 128, 30][seed as usize % 6],
        }
    }

    pub fn any<T: Random>(&mut self) -> T {
        T::random(self)
    }

    pub fn list<T: Random>(&mut self, most: usize) -> Vec<T> {
        (0..self.rng.usize(..=most)).map(|_| self.any()).collect()
    }
}

pub trait Random {
    fn random(g: &mut Gen) -> Self;
}

macro_rules! random {
    ($([$($params:tt)*] $type:ty, |$g:pat_param| $value:expr;)*) => {$(
        impl<$($params)*> Random for $type {
            fn random($g: &mut Gen) -> Self {
                $value
            }
        }
    )*};
}
pub(crate) use random;

macro_rules! integers {
    ($($int:ty)*) => {$(
        random! {
            [] $int, |g| match g.rng.u8(..if g.spread == 5 { 250 } else { 24 }) {
                0 if g.spread > 2 => [<$int>::MIN, <$int>::MAX][g.rng.usize(..2)],
                _ => (g.rng.u128(..) >> (128 - g.spread)).wrapping_sub(u128::from(<$int>::MIN != 0) * 2) as $int,
            };
        }
    )*};
}
integers!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

random! {
    [] (), |_| ();
    [] Present, |_| Present;
    [] bool, |g| g.rng.bool();
    [] char, |g| ['\0', '\u{1}', '\u{2}', 'a', 'b', 'é', char::MAX][g.rng.usize(..7)];
    [] String, |g| {
        let prefix = ["", "", "\0\0\0\0\0\0\0\0\0", "shared/", "a much longer prefix, shared by many/"];
        let prefix = prefix[if g.spread == 12 { 4 } else { g.rng.usize(..g.spread.min(5) as usize) }];
        prefix.chars().chain(g.list::<char>(g.spread.min(12) as usize)).collect()
    };
    [] Box<str>, |g| g.any::<String>().into();
    [] Duration, |g| Duration::new(g.any(), g.any::<u32>() % 1_000_000_000);
    [] F64, |g| {
        let special = [0.0, -0.0, f64::NAN, -f64::NAN, f64::INFINITY, f64::MIN, 1.5, -1.5];
        F64(if g.rng.bool() { special[g.rng.usize(..8)] } else { f64::from_bits(g.any()) })
    };
    [] F32, |g| F32(if g.rng.bool() { g.any::<F64>().0 as f32 } else { f32::from_bits(g.any()) });
    [] Datum<'static>, |g| match g.rng.u8(..8) {
        0 => Datum::Null,
        1 => Datum::Bool(g.any()),
        2 => Datum::Int64(g.any::<i64>() >> g.rng.u32(..64)),
        3 => Datum::Float64(g.any()),
        4 => g.any::<String>().into(),
        5 => g.any::<Vec<u8>>().into(),
        6 => Datum::Date(g.any()),
        _ => Datum::Timestamp(g.any()),
    };
    [] Row, |g| Row::pack(g.list::<Datum>(3));
    [] PointStamp<u64>, |g| PointStamp::new(g.list::<u64>(3).into());
    [T: Random] Wrapping<T>, |g| Wrapping(g.any());
    [T: Random] Desc<T>, |g| Desc(g.any());
    [T: Random] Option<T>, |g| g.rng.bool().then(|| g.any());
    [T: Random, E: Random] Result<T, E>, |g| if g.rng.bool() { Ok(g.any()) } else { Err(g.any()) };
    [T: Random] Vec<T>, |g| g.list(g.spread.min(if size_of::<T>() > 8 { 3 } else { 10 }) as usize);
    [T: Random, const N: usize] [T; N], |g| std::array::from_fn(|_| g.any());
    [A: Random, B: Random] Product<A, B>, |g| Product::new(g.any(), g.any());
    [A: Random, B: Random] (A, B), |g| (g.any(), g.any());
    [A: Random, B: Random, C: Random] (A, B, C), |g| (g.any(), g.any(), g.any());
}
