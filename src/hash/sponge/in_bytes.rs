//! Absorbing and squeezing on a little-endian processor, where the state lies in memory as the very
//! string of bytes that FIPS 202 describes.
//!
//! A 32-bit processor takes many instructions to shift a byte into its place in a word, above all in
//! one of 64 bits. Most bytes would need that, as LMS puts its nodes at an odd offset.

use super::{Padding, State, Word};
use crate::bytes::{part_mut, wrong_length};
use crate::hash::kernel::word_bytes::{as_bytes_mut, copy_bytes, xor_bytes};

/// Does what [`State::absorb`] says.
#[inline(always)]
pub(super) fn absorb<W: Word, const WORDS: usize>(
    state: &mut State<W, WORDS>,
    rate: usize,
    mut bytes: &[u8],
    permute: impl Fn(&mut [W; WORDS]),
) {
    while !bytes.is_empty() {
        let position = state.position;
        if position >= rate {
            wrong_length();
        }
        let len = bytes.len().min(rate - position);
        let Some((head, rest)) = bytes.split_at_checked(len) else { wrong_length() };
        xor_bytes(part_mut(as_bytes_mut(&mut state.words), position, len), head);
        bytes = rest;
        state.position = position + len;
        if state.position == rate {
            permute(&mut state.words);
            state.position = 0;
        }
    }
}

/// Does what [`State::squeeze`] says.
#[inline(always)]
pub(super) fn squeeze<W: Word, const WORDS: usize>(
    state: &mut State<W, WORDS>,
    rate: usize,
    padding: Padding,
    mut digest: &mut [u8],
    permute: impl Fn(&mut [W; WORDS]),
) {
    let bytes = as_bytes_mut(&mut state.words);
    let Some(first) = bytes.get_mut(state.position) else { wrong_length() };
    *first ^= padding.first_byte;
    let Some(last) = bytes.get_mut(padding.last_position) else { wrong_length() };
    *last ^= padding.last_byte;

    while !digest.is_empty() {
        permute(&mut state.words);
        let len = rate.min(digest.len());
        let Some((head, rest)) = digest.split_at_mut_checked(len) else { wrong_length() };
        copy_bytes(head, part_mut(as_bytes_mut(&mut state.words), 0, len));
        digest = rest;
    }
}
