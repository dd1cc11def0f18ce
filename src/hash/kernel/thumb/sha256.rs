//! The compression function of SHA-256. It has the functions of its twin, `sha256_portable`.

use core::arch::naked_asm;
use core::ptr;

use super::super::sha256_portable::{Block, K, SharedRounds, Words};

/// Compresses `block` into `hash_value`.
#[inline(always)]
pub(crate) fn compress(hash_value: &mut Words, block: &Block) {
    let hash_value = &raw mut *hash_value;
    // SAFETY: all pointers come from references, the output may be an input, and 0 is a valid count.
    unsafe { rounds(hash_value, hash_value, block, hash_value, &K, 0) }
}

/// Compresses a block of bytes into `hash_value`.
#[inline(always)]
pub(crate) fn compress_bytes(hash_value: &mut Words, block: &[u8; 64]) {
    let hash_value = &raw mut *hash_value;
    let block = ptr::from_ref(block).cast();
    // SAFETY: as in `compress`, but for the null pointer, which says that the block is bytes.
    unsafe { rounds(hash_value, ptr::null(), block, hash_value, &K, 0) }
}

/// Runs the first `shared` rounds of compressing `block`, and writes the working variables to `out`.
#[inline(always)]
pub(crate) fn first_rounds(
    hash_value: &Words,
    block: &Block,
    shared: SharedRounds,
    out: &mut Words,
) {
    let count = shared as usize;
    if count == 0 {
        *out = *hash_value;
        return;
    }
    // SAFETY: all pointers come from references, but for the null one that asks for the first rounds.
    // The count is 4, 8 or 12.
    unsafe { rounds(out, hash_value, block, ptr::null(), &K, count) }
}

/// Goes on from the `variables` of [`first_rounds`], and writes the next hash value to `out`.
#[inline(always)]
pub(crate) fn last_rounds(
    hash_value: &Words,
    variables: &Words,
    block: &Block,
    shared: SharedRounds,
    out: &mut Words,
) {
    // SAFETY: all pointers come from references, and the count is 0, 4, 8 or 12.
    unsafe { rounds(out, variables, block, hash_value, &K, shared as usize) }
}

/// Runs rounds of compressing `block`, and writes the result to `out`.
///
/// | null pointer | `block` is | the rounds | the result |
/// | --- | --- | --- | --- |
/// | `hash_value` | words | the first `count`, from `variables` | the working variables |
/// | none | words | all but the first `count`, from `variables` | the next hash value |
/// | `variables` | bytes, at any address | all, from `hash_value` | the next hash value |
///
/// # Safety
///
/// `out` must be valid for writing, and the other pointers, unless null as above, for reading. `out`
/// is written last, so it may equal one of them. `count` must be a multiple of 4 up to 16. It may not
/// be 0 in the first case, and must be 0 in the last.
// SAFETY: the assembly reaches only its arguments and its own frame of 296 bytes, and keeps the AAPCS:
// it restores r4 to r11 and the stack pointer, and needs nothing below that pointer.
#[unsafe(naked)]
unsafe extern "aapcs" fn rounds(
    out: *mut Words,
    variables: *const Words,
    block: *const Block,
    hash_value: *const Words,
    constants: &[u32; 64],
    count: usize,
) {
    naked_asm!(include_str!("sha256.s"), options(raw))
}
