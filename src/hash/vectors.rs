//! Hashing in vector registers, for work that feeds each digest into the next message.
//!
//! A [`Batch`](super::Batch) lies in memory as bytes, so each hash of a chain begins by transposing
//! rows into vectors, and ends by transposing them back. With AVX-512 that takes a third of the time.
//! Here a construction writes its messages as vectors of words, with one message in each lane, and a
//! node stays in that form from step to step.
//!
//! Everything that takes a [`VectorHash`] is `#[inline(always)]` and has no closure, for the reason
//! that `kernel/simd.rs` gives. Every offset and length is then a constant, so the compiler keeps the
//! words in registers, and moves the rounds of a message's constant words out of the caller's loop.

#![allow(dead_code)] // Only x86-64 has such a kernel.

use super::kernel::VectorUnit;

/// The most messages that are hashed side by side.
pub(crate) const MOST_LANES: usize = 32;

/// The fewest lanes of SHA-256 that are worth a vector. The SHA instructions are faster for up to
/// four lanes on an Ice Lake, and up to seven on a Zen 5.
pub(crate) const FEWEST_SHA256_LANES: usize = 6;

/// The most words in a message with its padding, which are two blocks of SHA-256.
pub(super) const MESSAGE_WORDS: usize = 32;

/// A number for each lane.
pub(crate) type Numbers = [u32; MOST_LANES];

/// A node in each lane. Vector i holds word i of every node, and those past the node's end are unused.
pub(crate) type Nodes<H> = [<H as VectorHash>::V; 8];

/// A built-in hash on a processor that can keep it in registers.
#[derive(Clone, Copy, Debug)]
pub struct InRegisters {
    pub(super) unit: VectorUnit,
    pub(super) function: Function,
}

/// The functions that have such a kernel.
#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    /// `start` is the chaining value for [`Start::AfterFirstBlock`].
    Sha256 {
        start: [u32; 8],
    },
    Shake {
        rate: usize,
    },
}

impl InRegisters {
    pub(super) fn detect(function: Function) -> Option<Self> {
        Some(Self { unit: VectorUnit::detect()?, function })
    }

    /// Whether there are kernels for nodes of `n` bytes.
    pub(crate) fn takes_nodes_of(&self, n: usize) -> bool {
        n == 24 || n == 32
    }

    /// The lanes of one vector.
    pub(crate) fn lanes(&self) -> usize {
        match self.function {
            Function::Sha256 { .. } => 16,
            Function::Shake { .. } => 8,
        }
    }

    /// The most lanes that [`run`](Self::run) takes. Each round of SHA-256 waits for the last, so on
    /// a Zen 5 two vectors take only half as long again as one. An Ice Lake is busy with one.
    pub(crate) fn most_lanes(&self) -> usize {
        match self.function {
            Function::Sha256 { .. } => 2 * self.lanes(),
            Function::Shake { .. } => self.lanes(),
        }
    }

    /// The fewest lanes that are worth a vector.
    pub(crate) fn fewest_lanes(&self) -> usize {
        match self.function {
            Function::Sha256 { .. } => FEWEST_SHA256_LANES,
            Function::Shake { .. } => 1,
        }
    }

    /// Runs `work` with at least `lanes` lanes, and nodes of `n` bytes.
    #[inline(always)]
    pub(crate) fn run(&self, lanes: usize, n: usize, work: impl VectorWork) {
        assert!(lanes <= self.most_lanes() && self.takes_nodes_of(n));
        let has_two_ways = lanes > self.lanes();
        if n == 24 {
            self.unit.run::<24>(self.function, has_two_ways, work);
        } else {
            self.unit.run::<32>(self.function, has_two_ways, work);
        }
    }
}

/// Work that is written once for every [`VectorHash`], and for nodes of any `N` bytes.
pub(crate) trait VectorWork {
    fn run<H: VectorHash, const N: usize>(self, hash: H);
}

/// Where the hash of a message starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Start {
    Afresh,
    /// From the state that [`Hash::in_registers`](super::Hash::in_registers) was given. The message's
    /// first block is not read.
    AfterFirstBlock,
}

/// A hash with one message in each lane.
///
/// A lane of a vector holds either a number, or a word of a message in the hash's own byte order.
pub(crate) trait VectorHash: Copy {
    type V: Copy;
    const WORD_LEN: usize;
    const IS_SHA256: bool;

    /// Puts each lane's number in it.
    fn numbers(self, numbers: &Numbers) -> Self::V;
    /// Adds `amount` to each number.
    fn add(self, numbers: Self::V, amount: u32) -> Self::V;
    /// Takes each lane from `above` if its number is above `limit`, and else from `otherwise`.
    fn choose(self, numbers: Self::V, limit: u32, above: Self::V, otherwise: Self::V) -> Self::V;
    /// Makes the word that has each number in big-endian order.
    fn encode(self, numbers: Self::V) -> Self::V;

    /// Puts the word that starts with `bytes`, and ends with zeros, in every lane.
    fn splat(self, bytes: &[u8]) -> Self::V;
    fn xor(self, a: Self::V, b: Self::V) -> Self::V;
    /// Moves the bytes of each word `places` towards its end. Zeros take their place.
    fn move_later(self, word: Self::V, places: usize) -> Self::V;
    /// Moves the bytes of each word `places` towards its start. Zeros take their place.
    fn move_earlier(self, word: Self::V, places: usize) -> Self::V;

    /// Gives each lane the `n` bytes at its offset in `bytes`.
    fn load(self, bytes: &[u8], offsets: &Numbers, n: usize) -> Nodes<Self>;
    /// Undoes [`load`](Self::load).
    fn store(self, nodes: &Nodes<Self>, bytes: &mut [u8], offsets: &Numbers, n: usize);

    /// Pads and hashes a message of `len` bytes, at most 96. Its `words` are zero from there on.
    fn digest(self, start: Start, words: &[Self::V; MESSAGE_WORDS], len: usize) -> Nodes<Self>;
}

/// A message in each lane. It starts as zeros, and each of its parts is put in once.
#[derive(Clone, Copy)]
pub(crate) struct Message<H: VectorHash> {
    hash: H,
    words: [H::V; MESSAGE_WORDS],
}

impl<H: VectorHash> Message<H> {
    #[inline(always)]
    pub(crate) fn new(hash: H) -> Self {
        Self { hash, words: [hash.splat(&[]); MESSAGE_WORDS] }
    }

    /// Puts the same `bytes`, at most 32, in every lane.
    #[inline(always)]
    pub(crate) fn put_shared(&mut self, at: usize, bytes: &[u8]) {
        unroll!(i in ..8 {
            let offset = i * H::WORD_LEN;
            if offset < bytes.len() {
                let end = bytes.len().min(offset + H::WORD_LEN);
                self.put_word(at + offset, self.hash.splat(&bytes[offset..end]));
            }
        });
    }

    /// Puts each lane's number in `len` big-endian bytes, at most 4. It must fit them.
    #[inline(always)]
    pub(crate) fn put_number(&mut self, at: usize, len: usize, numbers: H::V) {
        let word = self.hash.encode(numbers);
        self.put_word(at, self.hash.move_earlier(word, H::WORD_LEN - len));
    }

    /// Puts each lane's node of `n` bytes, which are whole words.
    #[inline(always)]
    pub(crate) fn put_node(&mut self, at: usize, n: usize, nodes: &Nodes<H>) {
        unroll!(i in ..8 {
            if i * H::WORD_LEN < n {
                self.put_word(at + i * H::WORD_LEN, nodes[i]);
            }
        });
    }

    /// Hashes the first `len` bytes, within which every part lies.
    #[inline(always)]
    pub(crate) fn digest(&self, start: Start, len: usize) -> Nodes<H> {
        self.hash.digest(start, &self.words, len)
    }

    /// Puts a word at any offset. Unless that is a word's own, it is split over two.
    #[inline(always)]
    fn put_word(&mut self, at: usize, word: H::V) {
        let hash = self.hash;
        let i = at / H::WORD_LEN;
        let skew = at % H::WORD_LEN;
        self.words[i] = hash.xor(self.words[i], hash.move_later(word, skew));
        if skew > 0 {
            let overhang = hash.move_earlier(word, H::WORD_LEN - skew);
            self.words[i + 1] = hash.xor(self.words[i + 1], overhang);
        }
    }
}
