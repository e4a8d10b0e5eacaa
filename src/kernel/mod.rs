//! Loops over words, bytes and indices. Nothing here knows a user's type, so each is compiled once.

/// Compiles each function for every level of vector instructions, and picks one at run time. A
/// function that uses vectors itself names the level's token: `fn name[simd](..)`.
macro_rules! vectorized {
    ($(
        $(#[$doc:meta])* $vis:vis fn $name:ident $(<$life:lifetime>)? $([$simd:ident])?
        ($($argument:ident: $type:ty),* $(,)?) $(-> $output:ty)? $body:block
    )*) => {$(
        $(#[$doc])*
        #[inline(never)]
        $vis fn $name $(<$life>)? ($($argument: $type),*) $(-> $output)? {
            #[inline(always)]
            fn $name<$($life,)? S: fearless_simd::Simd>(_level: S, $($argument: $type),*) $(-> $output)? {
                $(let $simd = _level;)?
                $body
            }
            fearless_simd::dispatch!(fearless_simd::Level::new(), level => $name(level, $($argument),*))
        }
    )*};
}

pub(crate) mod bytes;
pub(crate) mod field;
pub(crate) mod flags;
pub(crate) mod gallop;
mod interpolate;
pub(crate) mod lanes;
mod network;
pub(crate) mod packed;
pub(crate) mod pivot;
pub(crate) mod sort;
pub(crate) mod strings;

/// Up to this many cells, a plain loop is done before a vectorized function has started.
pub(crate) const FEW: usize = 4;

/// The first `len` items of a scratch buffer, which keep whatever an earlier use left in them.
#[inline]
pub(crate) fn scratch<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) -> &mut [T] {
    if buffer.len() < len {
        grow(buffer, len);
    }
    &mut buffer[..len]
}

#[cold]
fn grow<T: Copy + Default>(buffer: &mut Vec<T>, len: usize) {
    // An eighth more is enough that a slowly rising demand reallocates rarely.
    let len = len + len / 8;
    buffer.reserve_exact(len - buffer.len());
    buffer.resize(len, T::default());
}

/// The number of bits that `value` needs.
#[inline]
pub(crate) fn bit_width(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}
