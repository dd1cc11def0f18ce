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

// Only a 64-bit host runs the other form, to compare with.
#[cfg(all(test, target_pointer_width = "64", target_endian = "little"))]
mod tests {
    use super::{Padding, State, absorb, squeeze};
    use crate::hash::kernel::tests::noise;

    fn permute(words: &mut [u64; 25]) {
        keccak::Keccak::new().with_f1600(|permute| permute(words));
    }

    #[test]
    fn bytes_and_words_give_the_same_digests() {
        // The rate is short, so that the digest takes several blocks too.
        const RATE: usize = 24;
        for len in 0..=2 * RATE + 1 {
            let message = noise(len, 1);
            let mut expected = [0; 61];
            let mut state = State::new();
            state.absorb(RATE, &message, permute);
            state.squeeze(RATE, Padding::shake(RATE), &mut expected, permute);

            for cut in 0..=len {
                let mut digest = [0xa5; 61];
                let mut state = State::new();
                absorb(&mut state, RATE, &message[..cut], permute);
                absorb(&mut state, RATE, &message[cut..], permute);
                squeeze(&mut state, RATE, Padding::shake(RATE), &mut digest, permute);
                assert_eq!(digest, expected, "{len} bytes, cut after {cut}");
            }
        }
    }
}
