//! MJH (Lee and Stam, 2011) over AES-128, with the letters, constants and padding of the module `mss`.
//!
//! It hashes only public data, so nothing here is wiped.

use aes::cipher::{BlockCipherEncrypt, KeyInit};
use aes::{Aes128Enc, Block};

use crate::bytes::put;

const BLOCK_LEN: usize = 16;

/// The padding ends with the message's length in bits, in this many bytes.
const LENGTH_FIELD: usize = 8;

/// A hash in progress. A block is held as a number, with its first byte highest.
pub struct Mjh {
    /// The first half of the chaining value.
    u: u128,
    /// The second half of the chaining value.
    v: u128,
    /// The bytes of a block that is not yet full.
    pending: [u8; BLOCK_LEN],
    /// How many bytes have been absorbed.
    len: u64,
}

impl Mjh {
    pub(crate) fn new() -> Self {
        Self {
            u: u128::from_be_bytes(*b"winterleaf MJH/1"),
            v: u128::from_be_bytes(*b"winterleaf MJH/2"),
            pending: [0; BLOCK_LEN],
            len: 0,
        }
    }

    pub(crate) fn update(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let filled = self.filled();
            let (head, rest) = bytes.split_at(bytes.len().min(BLOCK_LEN - filled));
            put(&mut self.pending, filled, head);
            self.len += head.len() as u64;
            bytes = rest;
            if self.filled() == 0 {
                self.compress(u128::from_be_bytes(self.pending));
            }
        }
    }

    /// Fills `digest`, of at most 32 bytes, with the start of the output.
    pub(crate) fn finish(&mut self, digest: &mut [u8]) {
        // The padding is 0x80, the fewest zeros that let it end with a block, and the length.
        let without_zeros = self.filled() + 1 + LENGTH_FIELD;
        let zeros = without_zeros.next_multiple_of(BLOCK_LEN) - without_zeros;
        let bits = self.len << 3;
        let mut padding = [0; BLOCK_LEN + LENGTH_FIELD];
        padding[0] = 0x80;
        put(&mut padding, 1 + zeros, &bits.to_be_bytes());
        self.update(&padding[..1 + zeros + LENGTH_FIELD]);

        let output = [self.u.to_be_bytes(), self.v.to_be_bytes()];
        digest.copy_from_slice(&output.as_flattened()[..digest.len()]);
    }

    /// How many bytes of `pending` are in use.
    fn filled(&self) -> usize {
        self.len as usize % BLOCK_LEN
    }

    /// Absorbs the block `m`, with two encryptions under one key schedule.
    #[inline]
    fn compress(&mut self, m: u128) {
        let u = self.u;
        let key = self.v ^ m;
        let mut blocks = [u, sigma(u)].map(|block| Block::from(block.to_be_bytes()));
        Aes128Enc::new(&key.to_be_bytes().into()).encrypt_blocks(&mut blocks);
        let [of_u, of_sigma_u] = blocks.map(|block| u128::from_be_bytes(block.into()));
        self.u = of_u ^ u ^ m;
        self.v = theta(of_sigma_u ^ sigma(u)) ^ u;
    }
}

/// σ flips the lowest bit.
fn sigma(block: u128) -> u128 {
    block ^ 1
}

/// θ doubles, modulo x^128 + x^7 + x^2 + x + 1.
fn theta(element: u128) -> u128 {
    (element << 1) ^ ((element >> 127) * 0x87)
}
