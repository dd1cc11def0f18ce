//! Keccak-f\[1600\] and Keccak-p\[800\] (FIPS 202), around the rounds in `keccak.s`.
//!
//! A lane of 64 bits is *interleaved* for the rounds: one word has its even bits, and another its odd
//! bits. Rotating the lane is then rotating each word, which Thumb-2 does for free in an operand.

use core::arch::naked_asm;
use core::mem::MaybeUninit;

use super::super::keccak_constants::IOTA;

/// The round constants of Keccak-f\[1600\], interleaved.
static IOTA_1600: [[u32; 2]; 24] = {
    let mut constants = [[0; 2]; 24];
    let mut round = 0;
    while round < constants.len() {
        constants[round] = interleave(IOTA[round]);
        round += 1;
    }
    constants
};

/// The round constants of Keccak-f\[800\], which are the low halves of the first 22.
#[cfg(feature = "research")]
static IOTA_800: [u32; 22] = {
    let mut constants = [0; 22];
    let mut round = 0;
    while round < constants.len() {
        constants[round] = IOTA[round] as u32;
        round += 1;
    }
    constants
};

/// Keccak-f\[1600\] (§3.4). Only the lanes that hold the first `wanted` bytes get the result, and the
/// rest are left with junk. That spares the work of putting together lanes that are not in a digest.
#[inline(never)]
pub(crate) fn f1600(lanes: &mut [u64; 25], wanted: usize) {
    // Zeroing these first would cost a thirtieth of the permutation.
    let mut parts = [[MaybeUninit::uninit(); 25]; 2];
    for i in 0..25 {
        let [even, odd] = interleave(lanes[i]);
        parts[0][i].write(even);
        parts[1][i].write(odd);
    }

    let state = parts.as_mut_ptr().cast();
    // The lanes have been copied, so their memory can serve as the second state.
    let room = lanes.as_mut_ptr().cast();
    let constants = IOTA_1600.as_ptr_range();
    // SAFETY: each state is 50 aligned words that only this function can reach. The loop has
    // initialised the first, and any bits make valid lanes. The range has 24 constants.
    unsafe { rounds_1600(state, room, constants.start, constants.end) };

    // SAFETY: the state is initialised, and nothing else uses it any more.
    let [even, odd] = unsafe { &*state };
    for i in 0..wanted.div_ceil(8).min(25) {
        lanes[i] = deinterleave([even[i], odd[i]]);
    }
}

/// Keccak-p\[800, `ROUNDS`\], which is the last rounds of Keccak-f\[800\] (Algorithm 7).
#[cfg(feature = "research")]
#[inline]
pub(crate) fn p800<const ROUNDS: usize>(lanes: &mut [u32; 25]) {
    const { assert!(ROUNDS > 0 && ROUNDS.is_multiple_of(2)) };
    let constants = const { IOTA_800.last_chunk::<ROUNDS>().unwrap() }.as_ptr_range();
    let mut room = MaybeUninit::uninit();
    // SAFETY: `room` is a state of this function's own. The range has `ROUNDS` constants, which is
    // an even number and not zero.
    unsafe { rounds_800(lanes, room.as_mut_ptr(), constants.start, constants.end) };
}

/// Runs one round on `state` for each constant from `first` up to `end`.
///
/// # Safety
///
/// Those must be the bounds of a slice whose length is even and not zero. `state` and `room` must be
/// aligned and valid for writes, and may not overlap. Only `state` has to be initialised.
// SAFETY: the assembly keeps the AAPCS. It restores r4 to r11, and keeps nothing below the stack
// pointer, where an interrupt would overwrite it.
#[unsafe(naked)]
unsafe extern "aapcs" fn rounds_1600(
    state: *mut [[u32; 25]; 2],
    room: *mut [[u32; 25]; 2],
    first: *const [u32; 2],
    end: *const [u32; 2],
) {
    naked_asm!(".set .Lparts, 2", include_str!("keccak.s"), options(raw))
}

/// The same for lanes of 32 bits.
///
/// # Safety
///
/// As for [`rounds_1600`].
// SAFETY: as for `rounds_1600`.
#[cfg(feature = "research")]
#[unsafe(naked)]
unsafe extern "aapcs" fn rounds_800(
    state: *mut [u32; 25],
    room: *mut [u32; 25],
    first: *const u32,
    end: *const u32,
) {
    naked_asm!(".set .Lparts, 1", include_str!("keccak.s"), options(raw))
}

/// Splits a lane into its even bits and its odd bits.
///
/// A bit's place has six binary digits, of which the highest chooses the word. Each exchange swaps
/// that digit with another. The five together move every digit down by one, and the lowest to the top.
#[inline(always)]
const fn interleave(lane: u64) -> [u32; 2] {
    let mut words = [lane as u32, (lane >> 32) as u32];
    words = exchange::<16>(words);
    words = exchange::<8>(words);
    words = exchange::<4>(words);
    words = exchange::<2>(words);
    exchange::<1>(words)
}

/// Undoes [`interleave`].
#[inline(always)]
const fn deinterleave(mut words: [u32; 2]) -> u64 {
    words = exchange::<1>(words);
    words = exchange::<2>(words);
    words = exchange::<4>(words);
    words = exchange::<8>(words);
    let [low, high] = exchange::<16>(words);
    (high as u64) << 32 | low as u64
}

/// Cuts both words into groups of `BITS` bits, and exchanges the odd groups of the first with the even
/// groups of the second.
#[inline(always)]
const fn exchange<const BITS: u32>([first, second]: [u32; 2]) -> [u32; 2] {
    // This is 0x5555_5555 for single bits, 0x3333_3333 for pairs, and so on.
    let even_groups = u32::MAX / ((1 << BITS) + 1);
    let difference = ((first >> BITS) ^ second) & even_groups;
    [first ^ (difference << BITS), second ^ difference]
}
