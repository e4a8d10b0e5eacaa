//! Seeded inputs, and the plain model that outputs are checked against.

use colmerge::{ColumnData, Datum, Row};
use fastrand::Rng;

pub type Update<K, V> = ((K, V), u64, i64);

/// An input that varies with the generator: update number `index` of `len`.
pub trait Maker<K, V>: Fn(&mut Rng, u64, u64) -> Update<K, V> {}
impl<K, V, F: Fn(&mut Rng, u64, u64) -> Update<K, V>> Maker<K, V> for F {}

pub fn make<K, V>(seed: usize, len: usize, maker: impl Maker<K, V>) -> Vec<Update<K, V>> {
    let mut rng = Rng::with_seed(seed as u64);
    (0..len as u64).map(|index| maker(&mut rng, index, len as u64)).collect()
}

/// Enough different inputs of `len` updates that the branch predictor cannot learn them.
pub fn rotation<T>(len: usize, input: impl FnMut(usize) -> T) -> Vec<T> {
    (0..((1 << 18) / len).max(1)).map(input).collect()
}

/// The model: sorts, sums and drops zeros.
pub fn consolidated<K: ColumnData, V: ColumnData>(
    mut updates: Vec<Update<K, V>>,
) -> Vec<Update<K, V>> {
    updates.sort_unstable();
    updates.dedup_by(|later, earlier| {
        let is_same = (&later.0, later.1) == (&earlier.0, earlier.1);
        earlier.2 += if is_same { later.2 } else { 0 };
        is_same
    });
    updates.retain(|update| update.2 != 0);
    updates
}

/// An update at a time below `times`, with a diff in -3..=3.
pub fn churn<K, V>(rng: &mut Rng, data: (K, V), times: u64) -> Update<K, V> {
    (data, rng.u64(..times), rng.i64(-3..=3))
}

/// An insertion at time zero.
pub fn insert<K, V>(key: K, val: V) -> Update<K, V> {
    ((key, val), 0, 1)
}

/// A number below `range`, where the chance of `n` falls as `1 / n`.
pub fn skewed(rng: &mut Rng, range: u64) -> u64 {
    (range as f64).powf(rng.f64()) as u64 - 1
}

/// A word of 2 to 11 letters, fixed by `id`.
pub fn word(id: u64) -> String {
    let mut rng = Rng::with_seed(id);
    (0..rng.usize(2..12)).map(|_| rng.lowercase()).collect()
}

/// 25 random-looking characters, fixed by `id`.
pub fn random_id(id: u64) -> String {
    let mut rng = Rng::with_seed(id);
    (0..25).map(|_| rng.alphanumeric()).collect()
}

pub fn url(id: u64) -> String {
    format!("https://www.example.com/catalogue/products/department-{}/item/{id}", id % 7)
}

/// The prior art's row for a key.
pub fn row(key: u64) -> Row {
    Row::pack([Datum::Int64(key as i64), format!("k{key:024x}").into()])
}

/// A count with a binary suffix.
pub fn count_label(count: usize) -> String {
    match count.trailing_zeros() {
        20.. => format!("{}Mi", count >> 20),
        10.. => format!("{}Ki", count >> 10),
        _ => count.to_string(),
    }
}

/// The prior art names a size by its bytes, at 32 an update.
pub fn size_label(updates: usize) -> String {
    count_label(32 * updates).replace('K', " K").replace('M', " M") + "B"
}
