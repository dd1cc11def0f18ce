//! SHA-256 on words, which is how a small processor runs it.
//!
//! Without SHA instructions or vectors, moving bytes through a hash's buffer costs a good part of
//! what compressing them does. So the constructions have forms that write each block as words,
//! straight from the last digest, and that run the rounds of a block's constant words only once.

pub(crate) use self::back_end::compress;
use super::Sha256;
use super::kernel::sha256_portable;
#[cfg(not(winterleaf_thumb2))]
use super::kernel::sha256_portable as back_end;
pub(crate) use super::kernel::sha256_portable::{Block, SharedRounds, Words};
#[cfg(winterleaf_thumb2)]
use super::kernel::thumb::sha256 as back_end;
use crate::bytes::{IS_64_BIT, expect_len, wrong_length};

/// Whether the built-in SHA-256 runs this way. On x86 and WebAssembly the `sha2` crate has back ends
/// for SHA instructions and vectors, so they keep that crate.
pub(super) const IS_USED: bool =
    !IS_64_BIT && !cfg!(any(target_arch = "x86", target_arch = "wasm32"));

/// The initial hash value (FIPS 180-4 §5.3.3).
pub(crate) const IV: &Words = &Sha256::IV;

/// The 1 bit with which the padding starts (§5.1.1), as the first byte of a word.
pub(crate) const PADDING: u32 = 0x8000_0000;

/// The built-in SHA-256, where a construction may pass it by and use this module in its place.
pub trait InWords<State> {
    /// The hash value of `state`, which has absorbed whole blocks. It is `None` for the state of
    /// another function.
    fn hash_value<'a>(&self, state: &'a State) -> Option<&'a Words>;
}

/// A compression that has been run as far as the words that several blocks start with.
///
/// It only borrows its variables, which lets the compiler treat its other fields as constants.
#[derive(Clone, Copy)]
pub(crate) struct Begun<'a> {
    hash_value: &'a Words,
    variables: &'a Words,
    shared: SharedRounds,
}

impl<'a> Begun<'a> {
    /// Runs the first `shared` rounds of compressing `block` into `hash_value`, and keeps the working
    /// variables in `room`.
    #[inline(always)]
    pub(crate) fn new(
        hash_value: &'a Words,
        block: &Block,
        shared: SharedRounds,
        room: &'a mut Words,
    ) -> Self {
        back_end::first_rounds(hash_value, block, shared, room);
        Self { hash_value, variables: room, shared }
    }

    /// A message's first block, whose `shared` rounds have given `variables`.
    #[inline(always)]
    pub(crate) const fn first_block(variables: &'a Words, shared: SharedRounds) -> Self {
        Self { hash_value: IV, variables, shared }
    }

    /// Compresses `block`, which starts with the shared words, and writes the next hash value to `out`.
    #[inline(always)]
    pub(crate) fn finish(&self, block: &Block, out: &mut Words) {
        back_end::last_rounds(self.hash_value, self.variables, block, self.shared, out);
    }
}

/// The working variables after the `shared` rounds of a message's first block, for use in constants.
pub(crate) const fn constant_rounds(block: &Block, shared: SharedRounds) -> Words {
    let mut variables = [0; 8];
    sha256_portable::first_rounds(IV, block, shared, &mut variables);
    variables
}

/// Compresses `blocks` of bytes into `hash_value`.
///
/// It is never inlined, so that a block's words lie in a frame that is wiped with the stack.
#[inline(never)]
pub(super) fn compress_bytes(hash_value: &mut Words, blocks: &[[u8; 64]]) {
    for block in blocks {
        back_end::compress_bytes(hash_value, block);
    }
}

/// Fills `out` with the end of an input: the first `ODD_BYTES` bytes of the word `before`, then all
/// of `node`, and then the first byte of the padding. So `out` has one word more than `node`.
#[inline(always)]
pub(crate) fn end_input<const ODD_BYTES: usize>(out: &mut [u32], before: u32, node: &[u32]) {
    if out.len() != node.len() + 1 {
        wrong_length();
    }
    // Each word takes the bytes that were left over, and is filled up from the next word of the node.
    let mut left_over = before;
    for i in 0..node.len() {
        out[i] = left_over | (node[i] >> (8 * ODD_BYTES));
        left_over = node[i] << (32 - 8 * ODD_BYTES);
    }
    out[node.len()] = left_over | (PADDING >> (8 * ODD_BYTES));
}

/// Fills `words` from their big-endian `bytes`.
#[inline(always)]
pub(crate) fn read(words: &mut [u32], bytes: &[u8]) {
    expect_len(bytes, 4 * words.len());
    let (bytes, _) = bytes.as_chunks();
    for i in 0..words.len() {
        words[i] = u32::from_be_bytes(bytes[i]);
    }
}

/// Fills `bytes` with the big-endian `words`.
#[inline(always)]
pub(crate) fn write(bytes: &mut [u8], words: &[u32]) {
    expect_len(bytes, 4 * words.len());
    let (bytes, _) = bytes.as_chunks_mut();
    for i in 0..words.len() {
        bytes[i] = words[i].to_be_bytes();
    }
}

#[cfg(test)]
mod tests {
    use super::{Begun, SharedRounds, compress_bytes, read};
    use crate::hash::kernel::tests::noise;

    #[test]
    fn every_split_of_the_rounds_agrees_with_the_sha2_crate() {
        for seed in 0..50 {
            let bytes = noise(32 + 64, seed);
            let (start, message) = bytes.split_at(32);
            let (blocks, _) = message.as_chunks();
            let mut hash_value = [0; 8];
            read(&mut hash_value, start);
            let mut expected = hash_value;
            sha2::block_api::compress256(&mut expected, blocks);

            let mut actual = hash_value;
            compress_bytes(&mut actual, blocks);
            assert_eq!(actual, expected);

            let mut block = [0; 16];
            read(&mut block, message);
            for shared in [SharedRounds::Four, SharedRounds::Eight, SharedRounds::Twelve] {
                // The first rounds may not depend on the words after their own.
                let mut other_block = block;
                other_block[shared as usize..].fill(0);
                let mut room = [0; 8];
                let mut actual = [0; 8];
                Begun::new(&hash_value, &other_block, shared, &mut room)
                    .finish(&block, &mut actual);
                assert_eq!(actual, expected, "{shared:?}");
            }
        }
    }
}
