//! The sponge construction (FIPS 202 §4), streamed in place.
//!
//! The `sha3` crate has one too, but it links a panic, and its state is two thirds larger. This one
//! needs no buffer, as it XORs the message straight into the state.
//!
//! This file reaches the state a word at a time. A 32-bit processor runs `in_bytes` instead, if it
//! is little-endian.

mod in_bytes;

use core::ops::{BitXorAssign, Shl};

use super::kernel::word_bytes::Integer;
use crate::bytes::{IS_64_BIT, wrong_length};

/// Whether the sponge runs as in [`in_bytes`].
const IN_BYTES: bool = !IS_64_BIT && cfg!(target_endian = "little");

/// A little-endian word of a permutation's state.
pub trait Word: Integer + Copy + BitXorAssign + From<u8> + Shl<usize, Output = Self> {
    const ZERO: Self;

    /// Splits a word off the front of `bytes`, if they hold a whole one.
    fn split_first(bytes: &[u8]) -> Option<(Self, &[u8])>;

    /// The byte with this `number`, counting from the lowest.
    fn byte(self, number: usize) -> u8;
}

macro_rules! impl_word {
    ($word:ty) => {
        impl Word for $word {
            const ZERO: Self = 0;

            #[inline]
            fn split_first(bytes: &[u8]) -> Option<(Self, &[u8])> {
                let (word, rest) = bytes.split_first_chunk()?;
                Some((Self::from_le_bytes(*word), rest))
            }

            #[inline]
            fn byte(self, number: usize) -> u8 {
                (self >> (8 * number)) as u8
            }
        }
    };
}

impl_word!(u32);
impl_word!(u64);

/// The two bytes that are XORed into the state to end a message. They may fall in the same place.
#[derive(Clone, Copy)]
pub(crate) struct Padding {
    /// The byte that follows the message.
    pub(crate) first_byte: u8,
    /// The byte that marks the last block.
    pub(crate) last_byte: u8,
    /// The offset in the state of `last_byte`.
    pub(crate) last_position: usize,
}

impl Padding {
    /// The suffix 1111 of SHAKE (FIPS 202 §6.2) and then pad10*1 (§5.1), as the bytes of §B.2.
    pub(crate) const fn shake(rate: usize) -> Self {
        Self { first_byte: 0x1f, last_byte: 0x80, last_position: rate - 1 }
    }
}

/// A hash in progress, on a sponge of `WORDS` words.
#[derive(Clone)]
pub struct State<W: Word, const WORDS: usize> {
    pub(crate) words: [W; WORDS],
    /// The offset in the state at which the next byte is absorbed. It is less than the rate.
    pub(crate) position: usize,
}

// A boot ROM links this code, so it reaches words through `get`, which cannot panic.
impl<W: Word, const WORDS: usize> State<W, WORDS> {
    const WORD_LEN: usize = size_of::<W>();

    #[inline]
    pub(crate) fn new() -> Self {
        Self { words: [W::ZERO; WORDS], position: 0 }
    }

    fn xor_byte(&mut self, position: usize, byte: u8) {
        let Some(word) = self.words.get_mut(position / Self::WORD_LEN) else { wrong_length() };
        *word ^= W::from(byte) << (position % Self::WORD_LEN * 8);
    }

    /// Absorbs `bytes` (Algorithm 8, step 6). `rate` is in bytes, and a whole number of words.
    #[inline]
    pub(crate) fn absorb(
        &mut self,
        rate: usize,
        mut bytes: &[u8],
        permute: impl Fn(&mut [W; WORDS]),
    ) {
        if IN_BYTES {
            return in_bytes::absorb(self, rate, bytes, permute);
        }
        while let Some((&byte, after_byte)) = bytes.split_first() {
            // Take a whole word where the message and the state both allow it, and else one byte.
            if let Some((message_word, after_word)) = W::split_first(bytes)
                && let Some(word) = self.words.get_mut(self.position / Self::WORD_LEN)
                && self.position.is_multiple_of(Self::WORD_LEN)
            {
                *word ^= message_word;
                self.position += Self::WORD_LEN;
                bytes = after_word;
            } else {
                self.xor_byte(self.position, byte);
                self.position += 1;
                bytes = after_byte;
            }
            if self.position == rate {
                permute(&mut self.words);
                self.position = 0;
            }
        }
    }

    /// Pads the message, and fills `digest` with output (Algorithm 8, steps 7 to 10).
    #[inline]
    pub(crate) fn squeeze(
        &mut self,
        rate: usize,
        padding: Padding,
        digest: &mut [u8],
        permute: impl Fn(&mut [W; WORDS]),
    ) {
        if IN_BYTES {
            return in_bytes::squeeze(self, rate, padding, digest, permute);
        }
        self.xor_byte(self.position, padding.first_byte);
        self.xor_byte(padding.last_position, padding.last_byte);

        // Starting at the end of a block makes the loop permute the padded block first.
        let mut position = rate;
        for byte in digest {
            if position == rate {
                permute(&mut self.words);
                position = 0;
            }
            let Some(word) = self.words.get(position / Self::WORD_LEN) else { wrong_length() };
            *byte = word.byte(position % Self::WORD_LEN);
            position += 1;
        }
    }
}

/// Wipes the state, which may have absorbed a secret.
impl<W: Word, const WORDS: usize> Drop for State<W, WORDS> {
    fn drop(&mut self) {
        #[cfg(winterleaf_thumb2)]
        super::kernel::thumb::zero::zero(&mut self.words);
        #[cfg(not(winterleaf_thumb2))]
        {
            self.words = [W::ZERO; WORDS];
        }
        zeroize::optimization_barrier(&self.words);
    }
}

opaque_debug!([W: Word, const WORDS: usize] State<W, WORDS>);
