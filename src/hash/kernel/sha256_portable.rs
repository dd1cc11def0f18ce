//! The compression function of SHA-256 (FIPS 180-4 §6.2.2), in plain 32-bit words.
//!
//! Round t takes in word t of the block. So blocks that start with the same words share their first
//! rounds, and the function comes in two parts, of which the first can be run once for all of them.

use super::sha2_constants::Word;

/// A hash value, or the working variables a to h.
pub(crate) type Words = [u32; 8];
/// A block of a message, read as big-endian words.
pub(crate) type Block = [u32; 16];

/// How many rounds the first part has. Rounds are run four at a time.
#[derive(Clone, Copy, Debug)]
pub(crate) enum SharedRounds {
    Zero = 0,
    Four = 4,
    Eight = 8,
    Twelve = 12,
}

/// The round constants (§4.2.2).
pub(super) static K: [u32; 64] = *u32::K.as_flattened().first_chunk().unwrap();

/// Compresses `block` into `hash_value`.
pub(crate) fn compress(hash_value: &mut Words, block: &Block) {
    let before = *hash_value;
    last_rounds(&before, &before, block, SharedRounds::Zero, hash_value);
}

/// Compresses a block of bytes into `hash_value`.
pub(crate) fn compress_bytes(hash_value: &mut Words, bytes: &[u8; 64]) {
    let (bytes, _) = bytes.as_chunks();
    let mut block = [0; 16];
    for (word, bytes) in block.iter_mut().zip(bytes) {
        *word = u32::from_be_bytes(*bytes);
    }
    compress(hash_value, &block);
}

/// Runs the first `shared` rounds of compressing `block`, and writes the working variables to `out`.
pub(crate) const fn first_rounds(
    hash_value: &Words,
    block: &Block,
    shared: SharedRounds,
    out: &mut Words,
) {
    *out = rounds(hash_value, block, 0, shared as usize);
}

/// Goes on from the `variables` of [`first_rounds`], and writes the next hash value to `out`.
pub(crate) fn last_rounds(
    hash_value: &Words,
    variables: &Words,
    block: &Block,
    shared: SharedRounds,
    out: &mut Words,
) {
    // Step 1 prepares the message schedule.
    let mut w = [0; 64];
    let mut t = 0;
    while t < 16 {
        w[t] = block[t];
        t += 1;
    }
    while t < 64 {
        schedule_word(&mut w, t);
        schedule_word(&mut w, t + 1);
        schedule_word(&mut w, t + 2);
        schedule_word(&mut w, t + 3);
        t += 4;
    }

    let variables = rounds(variables, &w, shared as usize, 64);

    // Step 4 computes the next hash value.
    for i in 0..8 {
        out[i] = hash_value[i].wrapping_add(variables[i]);
    }
}

/// `W[t] = σ1(W[t-2]) + W[t-7] + σ0(W[t-15]) + W[t-16]`.
#[inline(always)]
fn schedule_word(w: &mut [u32; 64], t: usize) {
    w[t] = small_sigma(w[t - 2], u32::SMALL_SIGMA_1)
        .wrapping_add(w[t - 7])
        .wrapping_add(small_sigma(w[t - 15], u32::SMALL_SIGMA_0))
        .wrapping_add(w[t - 16]);
}

/// Steps 2 and 3, for t from `first` up to `end`, which are multiples of 4 within `w`.
///
/// The standard moves every variable along in each round. Here the new a takes the place of d, and
/// the new e that of h. So the names move instead, and are back in place after four rounds.
#[inline(never)]
const fn rounds(variables: &Words, w: &[u32], first: usize, end: usize) -> Words {
    let [mut a, mut b, mut c, mut d, mut e, mut f, mut g, mut h] = *variables;
    let (w, _) = w.as_chunks::<4>();
    let (k, _) = K.as_chunks::<4>();
    let mut group = first / 4;
    // The last two conditions always hold, and spare a boot ROM the panic of an index.
    while group < end / 4 && group < w.len() && group < k.len() {
        let w = &w[group];
        let k = &k[group];
        (d, h) = round([a, b, c, d, e, f, g, h], k[0], w[0]);
        (c, g) = round([d, a, b, c, h, e, f, g], k[1], w[1]);
        (b, f) = round([c, d, a, b, g, h, e, f], k[2], w[2]);
        (a, e) = round([b, c, d, a, f, g, h, e], k[3], w[3]);
        group += 1;
    }
    [a, b, c, d, e, f, g, h]
}

/// One round of step 3. It returns the new a and the new e.
#[inline(always)]
const fn round([a, b, c, d, e, f, g, h]: Words, k: u32, w: u32) -> (u32, u32) {
    // These equal Ch and Maj of §4.1.2, in fewer operations. The next round's b ^ c is this a ^ b.
    let choice = g ^ (e & (f ^ g));
    let majority = b ^ ((a ^ b) & (b ^ c));
    let t1 = h
        .wrapping_add(big_sigma(e, u32::BIG_SIGMA_1))
        .wrapping_add(choice)
        .wrapping_add(k)
        .wrapping_add(w);
    let t2 = big_sigma(a, u32::BIG_SIGMA_0).wrapping_add(majority);
    (t1.wrapping_add(t2), d.wrapping_add(t1))
}

#[inline(always)]
const fn big_sigma(x: u32, [first, second, third]: [u32; 3]) -> u32 {
    x.rotate_right(first) ^ x.rotate_right(second) ^ x.rotate_right(third)
}

#[inline(always)]
const fn small_sigma(x: u32, [first, second, shift]: [u32; 3]) -> u32 {
    x.rotate_right(first) ^ x.rotate_right(second) ^ (x >> shift)
}
