//! The batch kernel of the lightweight sponges, with one sponge in each of eight 32-bit lanes.
//!
//! It follows the rules of [`crate::hash::kernel::simd`]: everything is inlined, and has no closure.

use super::gimli::{self, GimliOps};
use super::sponges::{Permutation, Sponge};
use crate::hash::Batch;
use crate::hash::kernel::keccak::{self, KeccakOps};
use crate::hash::kernel::keccak_constants::IOTA;
use crate::hash::kernel::rows::{Group, Padding, SHAKE_PADDING};

const LANES: usize = 8;

/// A digest has at most 32 bytes.
const DIGEST_WORDS: usize = 8;

/// The rounds of Keccak-f\[800\] (FIPS 202 §3.4).
const KECCAK_F800_ROUNDS: usize = 22;

static GIMLI_PADDING: Padding = Padding::starting_with(1);

/// What the kernel is to compute for each row.
#[derive(Clone, Copy)]
pub(crate) struct SpongeJob<'a> {
    pub(super) sponge: Sponge,
    /// The state that every row starts from, after whole blocks. Words that it lacks are zero.
    pub(super) start: &'a [u32],
}

/// Hashes rows eight at a time.
#[inline(always)]
pub(crate) fn hash<S>(simd: S, job: SpongeJob<'_>, batch: &mut Batch<'_>)
where
    S: KeccakOps<u32> + GimliOps<Word = S::V>,
{
    const { assert!(S::LANES == LANES) };
    let sponge = job.sponge;
    let mut group = batch.take(LANES);
    loop {
        let mut state = [simd.zero(); 25];
        for (lanes, &word) in state.iter_mut().zip(job.start) {
            *lanes = simd.splat(word);
        }

        // One loop both absorbs and squeezes, so that the permutation is inlined only once.
        let mut digest = [simd.zero(); DIGEST_WORDS];
        let mut offset = 0;
        let mut squeezed = 0;
        while squeezed < DIGEST_WORDS {
            if offset <= group.input_len() {
                absorb(simd, sponge, &mut state, &group, offset);
            }
            permute(simd, sponge.permutation, &mut state);
            offset += sponge.rate;
            if offset > group.input_len() {
                let count = (sponge.rate / 4).min(DIGEST_WORDS);
                digest[squeezed..][..count].copy_from_slice(&state[..count]);
                squeezed += count;
            }
        }

        group.scatter::<u32, S>(simd, 0, &digest);
        if !group.advance() {
            return;
        }
    }
}

/// XORs the padded block at `offset` into the state.
#[inline(always)]
fn absorb<S: KeccakOps<u32>>(
    simd: S,
    sponge: Sponge,
    state: &mut [S::V; 25],
    group: &Group<'_>,
    offset: usize,
) {
    let after_message = match sponge.permutation {
        Permutation::Keccak800 { .. } => &SHAKE_PADDING,
        Permutation::Gimli => &GIMLI_PADDING,
    };
    let rate_words = &mut state[..sponge.rate / 4];
    for (words, offset) in rate_words.chunks_mut(LANES).zip((offset..).step_by(4 * LANES)) {
        let message = group.gather::<u32, S>(simd, 0, offset, after_message);
        for (word, &message_word) in words.iter_mut().zip(&message) {
            *word = simd.xor(*word, message_word);
        }
    }

    let is_last_block = offset + sponge.rate > group.input_len();
    if is_last_block {
        // In both sponges, the last byte of the padding is the highest of its word.
        let padding = sponge.padding();
        let word = padding.last_position / 4;
        state[word] = simd.xor(state[word], simd.splat(u32::from(padding.last_byte) << 24));
    }
}

#[inline(always)]
fn permute<S>(simd: S, permutation: Permutation, state: &mut [S::V; 25])
where
    S: KeccakOps<u32> + GimliOps<Word = S::V>,
{
    match permutation {
        Permutation::Keccak800 { rounds } => {
            // Keccak-p runs the last rounds of Keccak-f (FIPS 202 Algorithm 7).
            let constants = &IOTA[KECCAK_F800_ROUNDS - rounds..KECCAK_F800_ROUNDS];
            let mut a = *state;
            for pair in constants.as_chunks::<2>().0 {
                a = keccak::round(simd, &a, pair[0] as u32);
                a = keccak::round(simd, &a, pair[1] as u32);
            }
            *state = a;
        }
        Permutation::Gimli => {
            let state = state.first_chunk_mut().expect("25 words hold 12");
            gimli::permute(simd, state);
        }
    }
}
