//! Reaching an array of words as the bytes in which it lies, and moving such bytes quickly.

use crate::bytes::expect_len;

/// An integer of a permutation's state.
///
/// # Safety
///
/// The type must have no padding, and any bytes must make a valid value of it.
pub unsafe trait Integer {}

// SAFETY: it is a primitive integer.
unsafe impl Integer for u32 {}
// SAFETY: it is a primitive integer.
unsafe impl Integer for u64 {}

/// The bytes of `words`, in the processor's own order.
#[inline(always)]
pub(crate) fn as_bytes_mut<W: Integer>(words: &mut [W]) -> &mut [u8] {
    // SAFETY: these are exactly the bytes of `words`, which stays borrowed. `Integer` promises that
    // all are initialised and may take any value, and bytes need no alignment.
    unsafe { core::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), size_of_val(words)) }
}

/// XORs `from` into `to`, which must be as long.
#[inline(always)]
pub(crate) fn xor_bytes(to: &mut [u8], from: &[u8]) {
    combine(to, from, |old, new| old ^ new);
}

/// Copies `from` to `to`, which must be as long.
#[inline(always)]
pub(crate) fn copy_bytes(to: &mut [u8], from: &[u8]) {
    combine(to, from, |_, new| new);
}

/// Replaces the bytes of `to` with what the bitwise `operation` makes of them and those of `from`.
///
/// Why pointers? Optimised for size, the compiler leaves slices' iterators out of line, and a
/// byte then costs several times as much.
#[inline(always)]
fn combine(to: &mut [u8], from: &[u8], operation: impl Fn(u32, u32) -> u32) {
    expect_len(to, from.len());
    let mut left = from.len();
    let mut to = to.as_mut_ptr();
    let mut from = from.as_ptr();

    while left > 0 {
        // Thumb-2 loads and stores a word at any address. Other processors piece an unaligned one
        // together, which is worth it for `from` alone.
        let takes_words = cfg!(winterleaf_thumb2) || to.cast::<u32>().is_aligned();
        if takes_words {
            while left >= 4 {
                // SAFETY: each pointer has `left` bytes of its slice ahead, which is at least a word.
                // `to` is read and written as aligned only where the check above found it so.
                unsafe {
                    let word = to.cast::<u32>();
                    let new = from.cast::<u32>().read_unaligned();
                    if cfg!(winterleaf_thumb2) {
                        word.write_unaligned(operation(word.read_unaligned(), new));
                    } else {
                        *word = operation(*word, new);
                    }
                    to = to.add(4);
                    from = from.add(4);
                }
                left -= 4;
            }
        }
        if left > 0 {
            // SAFETY: each pointer has `left` bytes of its slice ahead, which is at least one.
            unsafe {
                *to = operation(u32::from(*to), u32::from(*from)) as u8;
                to = to.add(1);
                from = from.add(1);
            }
            left -= 1;
        }
    }
}
