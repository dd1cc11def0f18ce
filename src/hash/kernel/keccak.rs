//! SHAKE (FIPS 202) with one sponge in each lane of a vector.
//!
//! The standard calls each of the state's 25 words a lane. Here that name is kept for the parts of
//! a vector, and they are called words. Word (x, y) is at index `x + 5 * y`.

use super::keccak_constants::IOTA;
use super::rows::{Group, SHAKE_PADDING};
use super::simd::Lanes;
use crate::hash::Batch;

/// The words in a block of SHAKE128.
const SHAKE128_WORDS: usize = 21;

/// The words in a block of SHAKE256.
const SHAKE256_WORDS: usize = 17;

/// How far ρ rotates each word to the left (§3.2.2, Algorithm 2).
const RHO: [u32; 25] = {
    let mut offsets = [0; 25];
    let mut x = 1;
    let mut y = 0;
    let mut t = 0;
    while t < 24 {
        offsets[x + 5 * y] = (t + 1) * (t + 2) / 2 % 64;
        let next_y = (2 * x + 3 * y) % 5;
        x = y;
        y = next_y;
        t += 1;
    }
    offsets
};

/// What Keccak needs beyond rotations and XOR.
pub(crate) trait KeccakOps<W = u64>: Lanes<W> {
    /// Whether there are registers for all 25 words.
    const HOLDS_STATE: bool = true;

    /// χ for one word (§3.2.4), which is `a ^ (!b & c)`.
    fn chi(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V;
}

/// Hashes rows `LANES` at a time, with a sponge of `rate` bytes, which is 136 or 168.
#[inline(always)]
pub(super) fn hash<S: KeccakOps>(simd: S, rate: usize, batch: &mut Batch<'_>) {
    let mut group = batch.take(S::LANES);
    loop {
        hash_group(simd, rate, &mut group);
        if !group.advance() {
            return;
        }
    }
}

#[inline(always)]
fn hash_group<S: KeccakOps>(simd: S, rate: usize, group: &mut Group<'_>) {
    let mut a = [simd.zero(); 25];
    let mut offset = 0;
    absorb(simd, &mut a, group, rate, 0);
    let a = 'sponge: loop {
        offset += rate;
        // Keccak-f[1600] has 24 rounds, which are run in 12 pairs.
        for (pair, constants) in IOTA.as_chunks::<2>().0.iter().enumerate() {
            a = round(simd, &a, constants[0]);
            // The very last round gets a copy of its own. From that copy, the compiler drops all
            // the work on words that are not in the digest.
            if pair == 11 && offset > group.input_len() {
                break 'sponge round(simd, &a, constants[1]);
            }
            a = round(simd, &a, constants[1]);
        }
        absorb(simd, &mut a, group, rate, offset);
    };
    // A digest has at most 64 bytes, which is less than a block, so one squeeze is enough.
    group.scatter(simd, 0, &[a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7]]);
}

/// XORs the padded block at `offset` into the state.
///
/// It never indexes the state by a variable, as that would force it out of the registers. So it
/// runs over the words of the longer block, and asks of each whether it is within the rate.
#[inline(always)]
fn absorb<S: KeccakOps>(
    simd: S,
    a: &mut [S::V; 25],
    group: &Group<'_>,
    rate: usize,
    offset: usize,
) {
    // One `gather` gives `LANES` words. With only two lanes, a block takes eleven.
    unroll!(part in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10] {
        let first = part * S::LANES;
        if first < SHAKE128_WORDS && 8 * first < rate && offset + 8 * first <= group.input_len() {
            let square = group.gather(simd, 0, offset + 8 * first, &SHAKE_PADDING);
            for (word, &message) in (first..SHAKE128_WORDS).zip(&square[..S::LANES]) {
                if word < SHAKE256_WORDS || rate == 8 * SHAKE128_WORDS {
                    a[word] = simd.xor(a[word], message);
                }
            }
        }
    });

    let is_last_block = offset + rate > group.input_len();
    end_padding(simd, a, rate, if is_last_block { LAST_BIT } else { 0 });
}

/// The last bit of pad10*1 (§5.1) is the highest bit of the last block's last word.
pub(super) const LAST_BIT: u64 = 1 << 63;

/// XORs `last_bit` into the last word of a block.
#[inline(always)]
pub(super) fn end_padding<S: KeccakOps>(simd: S, a: &mut [S::V; 25], rate: usize, last_bit: u64) {
    let for_shake256 = if rate == 8 * SHAKE256_WORDS { last_bit } else { 0 };
    a[SHAKE256_WORDS - 1] = simd.xor(a[SHAKE256_WORDS - 1], simd.splat(for_shake256));
    let for_shake128 = if rate == 8 * SHAKE128_WORDS { last_bit } else { 0 };
    a[SHAKE128_WORDS - 1] = simd.xor(a[SHAKE128_WORDS - 1], simd.splat(for_shake128));
}

/// Keccak-f\[1600\] (§3.4), for a message of one block.
///
/// The first and the last round have copies of their own. From those, the compiler drops the work on
/// words that start as zero, and on words that are not in the digest.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn permute<S: KeccakOps>(simd: S, a: &[S::V; 25]) -> [S::V; 25] {
    let [first, between @ .., last] = &IOTA;
    let mut a = round(simd, a, *first);
    for constants in between.as_chunks::<2>().0 {
        a = round(simd, &a, constants[0]);
        a = round(simd, &a, constants[1]);
    }
    round(simd, &a, *last)
}

/// Rnd of §3.3, which is θ, ρ, π, χ and ι, for words of any size.
///
/// The standard applies each step to the whole state. Here the new state is made a plane at a time:
/// ρ and π fetch just the five words that χ needs for it, which keeps few values alive at once.
#[inline(always)]
pub(crate) fn round<W, S: KeccakOps<W>>(simd: S, a: &[S::V; 25], constant: W) -> [S::V; 25] {
    // The bits in a word. A rotation to the left by r is one to the right by w - r.
    let w = 8 * size_of::<W>() as u32;
    let mut a = *a;

    // θ (Algorithm 1), step 1: the parity C of each column.
    let mut parity = [simd.zero(); 5];
    unroll!(x in ..5 {
        parity[x] = simd.xor3(simd.xor3(a[x], a[x + 5], a[x + 10]), a[x + 15], a[x + 20]);
    });

    // θ, steps 2 and 3. If the state fits the registers, D is added to it at once. If the state is
    // in memory, that would cost a pass over it, so each word gets D only when its plane loads it.
    let mut d = parity;
    unroll!(x in ..5 {
        let left = parity[(x + 4) % 5];
        let right = simd.rotate_right(parity[(x + 1) % 5], w - 1);
        d[x] = simd.xor(left, right);
        if S::HOLDS_STATE {
            unroll!(y in ..5 { a[x + 5 * y] = simd.xor3(a[x + 5 * y], left, right) });
        }
    });

    let mut next = a;
    unroll!(y in ..5 {
        let mut plane = [simd.zero(); 5];
        unroll!(x in ..5 {
            // π (Algorithm 3) takes word (x, y) from (x + 3y, x).
            let from = (x + 3 * y) % 5 + 5 * x;
            let word = if S::HOLDS_STATE { a[from] } else { simd.xor(a[from], d[from % 5]) };
            // ρ (Algorithm 2) rotates every word but (0, 0).
            plane[x] = if from == 0 { word } else { simd.rotate_right(word, w - RHO[from] % w) };
        });
        // χ (Algorithm 4).
        unroll!(x in ..5 {
            next[x + 5 * y] = simd.chi(plane[x], plane[(x + 1) % 5], plane[(x + 2) % 5]);
        });
    });

    // ι (Algorithm 6).
    next[0] = simd.xor(next[0], simd.splat(constant));
    next
}
