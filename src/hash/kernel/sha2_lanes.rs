//! SHA-256 and SHA-512 (FIPS 180-4) with one message in each lane of a vector.
//!
//! The code is that of the standard, with a vector wherever it has a word. Each round depends on
//! the last, so a kernel may interleave two sets of vectors to keep the processor busy. Each set is
//! called a *way*.

use super::rows::{Group, SHA2_PADDING};
use super::sha2_constants::Word;
use super::sha2_job::{Output, Sha2Job, Start};
use super::simd::Lanes;
use crate::hash::Batch;

/// What SHA-2 needs beyond rotations and XOR.
pub(super) trait Sha2Ops<W>: Lanes<W> {
    fn add(self, a: Self::V, b: Self::V) -> Self::V;
    fn shift_right(self, v: Self::V, bits: u32) -> Self::V;
    /// Maj of §4.1.
    fn majority(self, a: Self::V, b: Self::V, c: Self::V) -> Self::V;
    /// Reverses the bytes of each word.
    fn swap_bytes(self, v: Self::V) -> Self::V;
}

/// Hashes rows `WAYS * LANES` at a time. `WAYS` is 1 or 2.
#[inline(always)]
pub(super) fn hash<W: Word, S: Sha2Ops<W>, const WAYS: usize>(
    simd: S,
    job: Sha2Job<'_, W>,
    batch: &mut Batch<'_>,
) {
    let mut group = batch.take(WAYS * S::LANES);
    loop {
        hash_group::<W, S, WAYS>(simd, job, &mut group);
        if !group.advance() {
            return;
        }
    }
}

#[inline(always)]
fn hash_group<W: Word, S: Sha2Ops<W>, const WAYS: usize>(
    simd: S,
    job: Sha2Job<'_, W>,
    group: &mut Group<'_>,
) {
    // The loops over ways are unrolled for two. With one, `get_mut` drops the second copy.
    let mut state = [[simd.zero(); 8]; WAYS];
    unroll!(way in [0, 1] {
        if let Some(state) = state.get_mut(way) {
            match job.start {
                Start::Shared(chaining_value) => {
                    unroll!(i in ..8 { state[i] = simd.splat(chaining_value[i]) });
                }
                Start::InEachRow => {
                    let words = load_block(simd, group, way * S::LANES, 0);
                    state.copy_from_slice(&words[..8]);
                }
            }
        }
    });

    let layout = job.layout(group.input_len());
    for block in 0..layout.blocks {
        let offset = layout.message_offset + block * 16 * size_of::<W>();
        let mut w = [[simd.zero(); 16]; WAYS];
        unroll!(way in [0, 1] {
            if let Some(w) = w.get_mut(way) {
                *w = load_block(simd, group, way * S::LANES, offset);
                if job.output == Output::Digest && block + 1 == layout.blocks {
                    // Rows are far shorter than 2^29 bytes, so the length fits the last word.
                    w[15] = simd.splat(W::truncate(layout.length_field));
                }
            }
        });
        compress(simd, &mut state, &mut w);
    }

    unroll!(way in [0, 1] {
        if let Some(state) = state.get_mut(way) {
            unroll!(i in ..8 { state[i] = simd.swap_bytes(state[i]) });
            group.scatter(simd, way * S::LANES, state);
        }
    });
}

/// Loads sixteen big-endian words (§5.2) from `offset`, for the lanes from `first_lane` on.
#[inline(always)]
fn load_block<W, S: Sha2Ops<W>>(
    simd: S,
    group: &Group<'_>,
    first_lane: usize,
    offset: usize,
) -> [S::V; 16] {
    let mut w = [simd.zero(); 16];
    // One `gather` gives `LANES` words, so a block takes several.
    unroll!(part in ..8 {
        if part * S::LANES < 16 {
            let square = group.gather(simd, first_lane, offset + part * S::BYTES, &SHA2_PADDING);
            unroll!(i in ..16 {
                if i < S::LANES {
                    // `% 16` changes no index. It keeps the copies that never run within bounds.
                    w[(part * S::LANES + i) % 16] = simd.swap_bytes(square[i]);
                }
            });
        }
    });
    w
}

/// Compresses one block of each way (§6.2.2 and §6.4.2).
///
/// The standard prepares the whole schedule first. Here each word is computed in its round, and `w`
/// is a ring of the last sixteen: W(t) overwrites W(t-16).
#[inline(always)]
pub(super) fn compress<W: Word, S: Sha2Ops<W>, const WAYS: usize>(
    simd: S,
    state: &mut [[S::V; 8]; WAYS],
    w: &mut [[S::V; 16]; WAYS],
) {
    // Step 2.
    let mut working = *state;

    // Steps 1 and 3. The first sixteen rounds use the message itself.
    unroll!(t in ..16 {
        for way in 0..WAYS {
            let w_plus_k = simd.add(w[way][t], simd.splat(W::K[0][t]));
            round(simd, &mut working[way], t, w_plus_k);
        }
    });
    for k in &W::K[1..] {
        unroll!(t in ..16 {
            for way in 0..WAYS {
                // W(t) = W(t-16) + W(t-7) + σ0(W(t-15)) + σ1(W(t-2))
                let w = &mut w[way];
                let sigma0 = small_sigma(simd, w[(t + 16 - 15) % 16], W::SMALL_SIGMA_0);
                let sigma1 = small_sigma(simd, w[(t + 16 - 2) % 16], W::SMALL_SIGMA_1);
                let sum = simd.add(w[t], w[(t + 16 - 7) % 16]);
                w[t] = simd.add(simd.add(sum, sigma0), sigma1);

                let w_plus_k = simd.add(w[t], simd.splat(k[t]));
                round(simd, &mut working[way], t, w_plus_k);
            }
        });
    }

    // Step 4.
    for way in 0..WAYS {
        unroll!(i in ..8 { state[way][i] = simd.add(state[way][i], working[way][i]) });
    }
}

/// One round of step 3, where `t` is its number modulo 16.
///
/// The standard moves every working variable one place along in each round. Here the values stay
/// and the names move: `a` to `h` are indices into `v`, so only two values are written.
#[inline(always)]
fn round<W: Word, S: Sha2Ops<W>>(simd: S, v: &mut [S::V; 8], t: usize, w_plus_k: S::V) {
    let a = (16 - t) % 8;
    let b = (a + 1) % 8;
    let c = (a + 2) % 8;
    let d = (a + 3) % 8;
    let e = (a + 4) % 8;
    let f = (a + 5) % 8;
    let g = (a + 6) % 8;
    let h = (a + 7) % 8;

    // T1 = h + K(t) + W(t) + Ch(e, f, g) + Σ1(e)
    let t1 = simd.add(simd.add(v[h], w_plus_k), simd.select(v[e], v[f], v[g]));
    let t1 = simd.add(t1, big_sigma(simd, v[e], W::BIG_SIGMA_1));
    // T2 = Maj(a, b, c) + Σ0(a)
    let t2 = simd.add(simd.majority(v[a], v[b], v[c]), big_sigma(simd, v[a], W::BIG_SIGMA_0));

    // These two are e and a of the next round.
    v[d] = simd.add(v[d], t1);
    v[h] = simd.add(t1, t2);
}

/// Σ0 or Σ1 (§4.1.2 and §4.1.3).
#[inline(always)]
fn big_sigma<W, S: Sha2Ops<W>>(simd: S, x: S::V, rotations: [u32; 3]) -> S::V {
    let [first, second, third] = rotations;
    simd.xor3(
        simd.rotate_right(x, first),
        simd.rotate_right(x, second),
        simd.rotate_right(x, third),
    )
}

/// σ0 or σ1 (§4.1.2 and §4.1.3).
#[inline(always)]
fn small_sigma<W, S: Sha2Ops<W>>(simd: S, x: S::V, amounts: [u32; 3]) -> S::V {
    let [first, second, shift] = amounts;
    simd.xor3(simd.rotate_right(x, first), simd.rotate_right(x, second), simd.shift_right(x, shift))
}
