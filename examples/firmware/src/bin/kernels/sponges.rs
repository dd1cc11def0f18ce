//! Keccak and Gimli: each permutation against the portable one, and each hash against a plain sponge.

use winterleaf::hash::{Gimli, Hash, Keccak800, Shake128, Shake256};

use crate::kernel::thumb;
use crate::noise::Noise;
use crate::{digest, gimli};

/// Room for two of the longest blocks, a few bytes more, and an offset.
const TEXT_LEN: usize = 2 * 168 + 16;

pub fn check() {
    check_permutation("Keccak-f[1600]", |state| thumb::keccak::f1600(state, 200), f1600);
    check_permutation("Keccak-p[800, 12]", thumb::keccak::p800::<12>, p800::<12>);
    check_permutation("Keccak-p[800, 22]", thumb::keccak::p800::<22>, p800::<22>);
    check_permutation("Gimli", |state| thumb::gimli::permute(state), portable_gimli);

    check_hash(Shake128, &Sponge::padded_as_shake(168, f1600));
    check_hash(Shake256, &Sponge::padded_as_shake(136, f1600));
    check_hash(Keccak800::<12, 68>, &Sponge::padded_as_shake(68, p800::<12>));
    check_hash(Keccak800::<22, 68>, &Sponge::padded_as_shake(68, p800::<22>));
    check_hash(Keccak800::<12, 64>, &Sponge::padded_as_shake(64, p800::<12>));
    check_hash(Keccak800::<22, 64>, &Sponge::padded_as_shake(64, p800::<22>));
    check_hash(Gimli, &Sponge { rate: 16, first: 1, last: (47, 1), permute: portable_gimli });
}

fn f1600(state: &mut [u64; 25]) {
    keccak::Keccak::new().with_f1600(|permute| permute(state));
}

fn p800<const ROUNDS: usize>(state: &mut [u32; 25]) {
    keccak::Keccak::new().with_p800::<ROUNDS>(|permute| permute(state));
}

fn portable_gimli(state: &mut [u32; 12]) {
    gimli::permute(gimli::Scalar, state);
}

/// Compares the two on states of all zeros and all ones, and then on seeded ones.
fn check_permutation<W: Word, const WORDS: usize>(
    name: &str,
    assembly: fn(&mut [W; WORDS]),
    portable: fn(&mut [W; WORDS]),
) {
    let mut noise = Noise(1);
    for case in 0..100 {
        let mut expected = core::array::from_fn(|_| match case {
            0 => W::truncated(0),
            1 => W::truncated(u64::MAX),
            _ => W::truncated(noise.next()),
        });
        let mut actual = expected;
        portable(&mut expected);
        assembly(&mut actual);
        assert!(actual == expected, "{name} is wrong on state {case}");
    }
}

/// Compares the two on every length of message up to a little over two blocks, which takes in each
/// boundary of the padding. The seed chooses where the message is cut in two, the digest's length,
/// and how the message and the digest are aligned.
fn check_hash<H: Hash, W: Word, const WORDS: usize>(hash: H, plain: &Sponge<W, WORDS>) {
    let mut noise = Noise(2);
    let text: [u8; TEXT_LEN] = core::array::from_fn(|_| noise.next() as u8);
    for len in 0..=2 * plain.rate + 8 {
        let message = &text[noise.below(8)..][..len];
        let (head, tail) = message.split_at(noise.below(len + 1));
        let start = noise.below(4);
        let end = start + 1 + noise.below(H::MAX_LEN);

        // Whole buffers are compared, so that a write outside the digest is seen.
        let mut expected = [0xa5; 72];
        let mut actual = expected;
        plain.hash(message, &mut expected[start..end]);
        digest(&hash, [head, tail], &mut actual[start..end]);
        assert!(actual == expected, "{:?} is wrong on {len} bytes", hash.function());
    }
}

/// A sponge (FIPS 202, Algorithm 8) that takes one byte at a time.
struct Sponge<W, const WORDS: usize> {
    rate: usize,
    /// The byte that follows the message.
    first: u8,
    /// The offset and the value of the byte that marks the last block.
    last: (usize, u8),
    permute: fn(&mut [W; WORDS]),
}

impl<W: Word, const WORDS: usize> Sponge<W, WORDS> {
    fn padded_as_shake(rate: usize, permute: fn(&mut [W; WORDS])) -> Self {
        Self { rate, first: 0x1f, last: (rate - 1, 0x80), permute }
    }

    fn hash(&self, message: &[u8], digest: &mut [u8]) {
        let mut state = [W::truncated(0); WORDS];
        for (i, &byte) in message.iter().enumerate() {
            Self::xor_byte(&mut state, i % self.rate, byte);
            if (i + 1) % self.rate == 0 {
                (self.permute)(&mut state);
            }
        }
        Self::xor_byte(&mut state, message.len() % self.rate, self.first);
        Self::xor_byte(&mut state, self.last.0, self.last.1);

        for block in digest.chunks_mut(self.rate) {
            (self.permute)(&mut state);
            for (i, byte) in block.iter_mut().enumerate() {
                let word: u64 = state[i / size_of::<W>()].into();
                *byte = word.to_le_bytes()[i % size_of::<W>()];
            }
        }
    }

    fn xor_byte(state: &mut [W; WORDS], offset: usize, byte: u8) {
        let word = &mut state[offset / size_of::<W>()];
        let shifted = u64::from(byte) << (8 * (offset % size_of::<W>()));
        *word = W::truncated((*word).into() ^ shifted);
    }
}

trait Word: Copy + Eq + Into<u64> {
    fn truncated(value: u64) -> Self;
}

impl Word for u32 {
    fn truncated(value: u64) -> Self {
        value as u32
    }
}

impl Word for u64 {
    fn truncated(value: u64) -> Self {
        value
    }
}
