//! Zeroing a sponge's state. Optimised for size, `memset` takes eight times the instructions.

use core::arch::asm;

use crate::hash::kernel::word_bytes::Integer;

/// Sets all of `words` to zero.
#[inline(never)]
pub(crate) fn zero<W: Integer, const WORDS: usize>(words: &mut [W; WORDS]) {
    const { assert!(align_of::<W>() >= 4) };
    // SAFETY: it writes exactly the bytes of `words`, which are aligned to 4 and a multiple of 4 in
    // number. `Integer` promises that zeros are valid.
    unsafe {
        asm!(
            ".rept {len} / 8",
            "strd {zero}, {zero}, [{next}], #8",
            ".endr",
            ".if {len} % 8",
            "str {zero}, [{next}]",
            ".endif",
            len = const size_of::<[W; WORDS]>(),
            zero = in(reg) 0,
            next = inout(reg) words.as_mut_ptr() => _,
            options(nostack, preserves_flags),
        );
    }
}
