//! SHA-256 and SHA-512 (FIPS 180-4), over the compression functions of the `sha2` crate. On most
//! 32-bit processors SHA-256 has that of `words` instead.
//!
//! Why not that crate's own hashers? They hide the chaining value, and the kernels need it to go on
//! from a first block that was hashed once.

use core::slice;

use sha2::block_api::{compress256, compress512};

use super::kernel::{Cpu, Sha2Job};
use super::vectors::{Function, InRegisters};
use super::words::{self, InWords, Words};
use super::{Batch, Hash, HashFunction, IS_64_BIT, Resumable};
use crate::bytes::{copy, part, part_mut, put, wrong_length};
use crate::error::HashError;
use crate::wipe::SecretBytes;

/// SHA-256. Cut to 24 bytes, it is the SHA-256/192 of RFC 9858 and SP 800-208.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sha256;

/// SHA-512.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sha512;

/// The initial hash value of SHA-256 (§5.3.3).
const SHA256_IV: [u32; 8] = [
    0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19,
];

/// The initial hash value of SHA-512 (§5.3.5).
const SHA512_IV: [u64; 8] = [
    0x6a09e667f3bcc908,
    0xbb67ae8584caa73b,
    0x3c6ef372fe94f82b,
    0xa54ff53a5f1d36f1,
    0x510e527fade682d1,
    0x9b05688c2b3e6c1f,
    0x1f83d9abfb41bd6b,
    0x5be0cd19137e2179,
];

/// A SHA-2 hash in progress, with words of type `W` and blocks of `BLOCK` bytes.
pub struct State<W: Copy + Default, const BLOCK: usize> {
    /// The chaining value, which the standard calls the intermediate hash value.
    words: [W; 8],
    /// The start of a block that is not yet full.
    block: [u8; BLOCK],
    /// How many bytes have been absorbed.
    len: u64,
}

// A boot ROM links this code, so it slices only through functions that cannot panic there.
impl<W: Copy + Default, const BLOCK: usize> State<W, BLOCK> {
    /// The padding ends with the message's length, in two of a block's sixteen words (§5.1).
    const LENGTH_FIELD: usize = BLOCK / 8;

    /// How many bytes of `block` are in use.
    fn buffered(&self) -> usize {
        (self.len % BLOCK as u64) as usize
    }

    #[inline]
    fn update(&mut self, mut bytes: &[u8], compress: impl Fn(&mut [W; 8], &[[u8; BLOCK]])) {
        let buffered = self.buffered();
        self.len = self.len.wrapping_add(bytes.len() as u64);

        // A block that has been started is filled first.
        if buffered > 0 {
            let Some((head, rest)) = bytes.split_at_checked(BLOCK - buffered) else {
                return put(&mut self.block, buffered, bytes);
            };
            put(&mut self.block, buffered, head);
            compress(&mut self.words, slice::from_ref(&self.block));
            bytes = rest;
        }

        // Whole blocks are compressed where they lie.
        let (blocks, rest) = bytes.as_chunks();
        if !blocks.is_empty() {
            compress(&mut self.words, blocks);
        }
        put(&mut self.block, 0, rest);
    }

    /// Appends a 1 bit, zeros and the length in bits (§5.1), and compresses the last blocks.
    #[inline]
    fn pad(&mut self, compress: impl Fn(&mut [W; 8], &[[u8; BLOCK]])) {
        let buffered = self.buffered();
        let free = part_mut(&mut self.block, buffered, BLOCK - buffered);
        free.fill(0);
        let Some(first) = free.first_mut() else { wrong_length() };
        *first = 0x80;
        if buffered >= BLOCK - Self::LENGTH_FIELD {
            // The length does not fit in this block, so it gets one of its own.
            compress(&mut self.words, slice::from_ref(&self.block));
            self.block.fill(0);
        }
        // The field of SHA-512 has 16 bytes, but no message is long enough to need the upper 8.
        let bits = self.len << 3;
        let Some(length) = self.block.last_chunk_mut() else { wrong_length() };
        *length = bits.to_be_bytes();
        compress(&mut self.words, slice::from_ref(&self.block));
    }
}

impl<W: Copy + Default, const BLOCK: usize> Clone for State<W, BLOCK> {
    fn clone(&self) -> Self {
        Self { ..*self }
    }

    /// Copies field by field, because the default would put a third state on the stack.
    fn clone_from(&mut self, source: &Self) {
        self.words = source.words;
        self.len = source.len;
        self.block = source.block;
    }
}

/// Wipes the state, which may have absorbed a secret.
impl<W: Copy + Default, const BLOCK: usize> Drop for State<W, BLOCK> {
    fn drop(&mut self) {
        self.words = [W::default(); 8];
        zeroize::optimization_barrier(&self.words);
        drop(SecretBytes::new(&mut self.block));
    }
}

opaque_debug!([W: Copy + Default, const BLOCK: usize] State<W, BLOCK>);

#[inline]
fn sha256_in_registers(first_block: Option<&State<u32, 64>>) -> Option<InRegisters> {
    let start = first_block.map_or(SHA256_IV, |state| state.words);
    InRegisters::detect(Function::Sha256 { start })
}

/// Implements [`Hash`] and [`Resumable`] for one of the two. A digest is half as long as a block.
macro_rules! impl_hash {
    (
        $name:ident,
        word: $word:ty,
        block_len: $block:literal,
        iv: $iv:ident,
        compress: $compress:ident,
        kernel: $kernel:ident,
        in_registers: $in_registers:expr,
        lanes: $lanes:literal,
        in_words: $in_words:expr,
    ) => {
        impl $name {
            pub(super) const IV: [$word; 8] = $iv;

            // On a host this stays out of line: next to 256-bit code, SHA-NI can run a hundred times
            // slower. A boot ROM has no stack for the frame.
            #[cfg_attr(not(target_os = "none"), inline(never))]
            #[cfg_attr(target_os = "none", inline(always))]
            fn compress(words: &mut [$word; 8], blocks: &[[u8; $block]]) {
                $compress(words, blocks);
            }
        }

        impl Hash for $name {
            type State = State<$word, $block>;
            const BATCHED: bool = IS_64_BIT;
            const MAX_LEN: usize = $block / 2;

            fn function(&self) -> HashFunction {
                HashFunction::$name
            }

            #[inline]
            fn start(&self) -> Result<Self::State, HashError> {
                const { Ok(State { words: Self::IV, block: [0; $block], len: 0 }) }
            }

            fn update(&self, state: &mut Self::State, bytes: &[u8]) -> Result<(), HashError> {
                state.update(bytes, Self::compress);
                Ok(())
            }

            fn finish(&self, state: &mut Self::State, digest: &mut [u8]) -> Result<(), HashError> {
                state.pad(Self::compress);
                // The digest is put together in the block, which is wiped when the state is dropped.
                let (slots, _) = state.block.as_chunks_mut();
                for (bytes, word) in slots.iter_mut().zip(&state.words) {
                    *bytes = word.to_be_bytes();
                }
                let whole = part(&state.block, 0, $block / 2);
                copy(digest, part(whole, 0, digest.len()));
                Ok(())
            }

            fn lanes(&self) -> usize {
                $lanes
            }

            #[inline]
            fn batch(
                &self,
                start: Option<&Self::State>,
                mut batch: Batch<'_>,
            ) -> Result<(), HashError> {
                let job = match start {
                    Some(state) => Sha2Job::finish_from(&state.words, state.len),
                    None => Sha2Job::finish_from(&Self::IV, 0),
                };
                // A kernel cannot start in the middle of a block.
                if job.absorbed % $block == 0 {
                    Cpu::detect().$kernel(job, &mut batch);
                }
                // Whatever rows the kernels have left are hashed one by one.
                batch.stream(self, start)
            }

            #[inline]
            fn in_registers(&self, first_block: Option<&Self::State>) -> Option<InRegisters> {
                $in_registers(first_block)
            }

            fn resumable(&self) -> Option<&dyn Resumable> {
                Some(self)
            }

            #[inline(always)]
            fn in_words(&self) -> Option<&dyn InWords<Self::State>> {
                $in_words
            }
        }

        impl Resumable for $name {
            fn suspend(&self, mut batch: Batch<'_>) -> Result<(), HashError> {
                Cpu::detect().$kernel(Sha2Job::suspend(&Self::IV), &mut batch);
                for row in 0..batch.rows() {
                    let (blocks, _) = batch.input(row).as_chunks();
                    let mut words = Self::IV;
                    Self::compress(&mut words, blocks);
                    let chaining_value = words.map(<$word>::to_be_bytes);
                    batch.output(row).copy_from_slice(chaining_value.as_flattened());
                }
                Ok(())
            }

            fn resume(&self, mut batch: Batch<'_>) -> Result<(), HashError> {
                Cpu::detect().$kernel(Sha2Job::resume($block), &mut batch);
                for row in 0..batch.rows() {
                    let (chaining_value, rest) = batch.input(row).split_at($block / 2);
                    let (word_bytes, _) = chaining_value.as_chunks();
                    let words = core::array::from_fn(|i| <$word>::from_be_bytes(word_bytes[i]));
                    let mut state = State { words, block: [0; $block], len: $block };
                    self.update(&mut state, rest)?;
                    self.finish(&mut state, batch.output(row))?;
                }
                Ok(())
            }
        }
    };
}

#[inline(always)]
fn compress_sha256(hash_value: &mut Words, blocks: &[[u8; 64]]) {
    if words::IS_USED {
        words::compress_bytes(hash_value, blocks);
    } else {
        compress256(hash_value, blocks);
    }
}

impl InWords<State<u32, 64>> for Sha256 {
    #[inline(always)]
    fn hash_value<'a>(&self, state: &'a State<u32, 64>) -> Option<&'a Words> {
        Some(&state.words)
    }
}

impl_hash! {
    Sha256,
    word: u32,
    block_len: 64,
    iv: SHA256_IV,
    compress: compress_sha256,
    kernel: sha256,
    in_registers: sha256_in_registers,
    lanes: 32,
    in_words: if words::IS_USED { Some(&Sha256) } else { None },
}

impl_hash! {
    Sha512,
    word: u64,
    block_len: 128,
    iv: SHA512_IV,
    compress: compress512,
    kernel: sha512,
    in_registers: |_| None,
    lanes: 16,
    in_words: None,
}
