//! The Gimli permutation (Bernstein et al., 2017), with the whole state in registers.

use core::arch::naked_asm;

/// Runs rounds 24 down to 1. Word j of row i is at index `4 * i + j`.
// SAFETY: the assembly reaches only the twelve words and its own frame, and keeps the AAPCS. It
// restores r4 to r11, and keeps nothing below the stack pointer, where an interrupt would overwrite it.
#[unsafe(naked)]
pub(crate) extern "aapcs" fn permute(state: &mut [u32; 12]) {
    naked_asm!(include_str!("gimli.s"), options(raw))
}
