//! Loops over words and indices. Nothing here knows a user's type, so each is compiled once.

/// Compiles each function a second time for AVX2, and picks between the two at run time.
macro_rules! vectorized {
    ($($function:item)*) => {$(
        #[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
        $function
    )*};
}

pub(crate) mod bytes;
pub(crate) mod gallop;
pub(crate) mod lanes;
pub(crate) mod merge;
pub(crate) mod packed;
pub(crate) mod radix;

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
