//! [`VectorHash`] for SHA-256 and SHAKE, over the rounds that the batch kernels have.

use super::keccak::{self, KeccakOps};
use super::sha2_lanes::{self, Sha2Ops};
use crate::hash::Sha256;
use crate::hash::vectors::{MESSAGE_WORDS, Nodes, Numbers, Start, VectorHash};

/// What writing messages needs beyond the arithmetic of SHA-2, for words of type `W`.
pub(super) trait MessageOps<W>: Sha2Ops<W> {
    /// Loads `bytes`, at most `BYTES` of them, and zeros after them.
    fn load_part(self, bytes: &[u8]) -> Self::V;
    /// Puts each of the first `LANES` numbers in a lane.
    fn load_numbers(self, numbers: &[u32]) -> Self::V;
    fn shift_left(self, v: Self::V, bits: u32) -> Self::V;
    /// Takes each lane from `greater` if `a > b` there, and else from `otherwise`.
    fn choose(self, a: Self::V, b: Self::V, greater: Self::V, otherwise: Self::V) -> Self::V;
}

/// A hash function on the vectors of `S`.
pub(super) trait Rounds<S: MessageOps<Self::Word>>: Copy {
    type Word: From<u32>;
    const IS_SHA256: bool;

    /// Reads a word in the function's byte order, from the start of `bytes`.
    fn read_word(bytes: [u8; 8]) -> Self::Word;

    /// [`VectorHash::digest`], for a message in each way.
    fn digest<const WAYS: usize>(
        self,
        simd: S,
        start: Start,
        messages: &[[S::V; MESSAGE_WORDS]; WAYS],
        len: usize,
    ) -> [[S::V; 8]; WAYS];
}

/// SHA-256, whose words are big-endian.
#[derive(Clone, Copy)]
pub(super) struct Sha256Rounds {
    /// The chaining value for [`Start::AfterFirstBlock`].
    pub(super) start: [u32; 8],
}

impl<S: MessageOps<u32>> Rounds<S> for Sha256Rounds {
    type Word = u32;
    const IS_SHA256: bool = true;

    #[inline(always)]
    fn read_word(bytes: [u8; 8]) -> u32 {
        (u64::from_be_bytes(bytes) >> 32) as u32
    }

    #[inline(always)]
    fn digest<const WAYS: usize>(
        self,
        simd: S,
        start: Start,
        messages: &[[S::V; MESSAGE_WORDS]; WAYS],
        len: usize,
    ) -> [[S::V; 8]; WAYS] {
        // The padding is a 1 bit, zeros, and the length in bits (FIPS 180-4 §5.1.1).
        let blocks = (len + 8) / 64 + 1;
        let one_bit = simd.splat(0x8000_0000 >> (8 * (len % 4)));
        let mut padded = *messages;
        for words in &mut padded {
            words[len / 4] = simd.xor(words[len / 4], one_bit);
            words[16 * blocks - 1] = simd.splat(8 * len as u32);
        }

        let (first_block, chaining_value) = match start {
            Start::Afresh => (0, Sha256::IV),
            Start::AfterFirstBlock => (1, self.start),
        };
        let mut state = [simd.zero(); 8];
        unroll!(i in ..8 { state[i] = simd.splat(chaining_value[i]) });
        let mut state = [state; WAYS];

        unroll!(block in [0, 1] {
            if first_block <= block && block < blocks {
                let mut w = [[simd.zero(); 16]; WAYS];
                for way in 0..WAYS {
                    unroll!(t in ..16 { w[way][t] = padded[way][16 * block + t] });
                }
                sha2_lanes::compress(simd, &mut state, &mut w);
            }
        });
        state
    }
}

/// SHAKE, whose words are little-endian. Every message fits one block.
#[derive(Clone, Copy)]
pub(super) struct ShakeRounds {
    pub(super) rate: usize,
}

impl<S: MessageOps<u64> + KeccakOps> Rounds<S> for ShakeRounds {
    type Word = u64;
    const IS_SHA256: bool = false;

    #[inline(always)]
    fn read_word(bytes: [u8; 8]) -> u64 {
        u64::from_le_bytes(bytes)
    }

    #[inline(always)]
    fn digest<const WAYS: usize>(
        self,
        simd: S,
        start: Start,
        messages: &[[S::V; MESSAGE_WORDS]; WAYS],
        len: usize,
    ) -> [[S::V; 8]; WAYS] {
        assert!(start == Start::Afresh);
        let mut digests = [[simd.zero(); 8]; WAYS];
        for way in 0..WAYS {
            let mut a = [simd.zero(); 25];
            unroll!(i in ..16 { a[i] = messages[way][i] });
            // The suffix 1111, and the first bit of pad10*1 (FIPS 202 §6.2 and §B.2).
            let suffix = simd.splat(0x1f << (8 * (len % 8)));
            a[len / 8] = simd.xor(a[len / 8], suffix);
            keccak::end_padding(simd, &mut a, self.rate, keccak::LAST_BIT);

            let a = keccak::permute(simd, &a);
            unroll!(i in ..8 { digests[way][i] = a[i] });
        }
        digests
    }
}

/// The hash of `rounds` on `WAYS` vectors of `S` side by side.
#[derive(Clone, Copy)]
pub(super) struct OnVectors<S, R, const WAYS: usize> {
    pub(super) simd: S,
    pub(super) rounds: R,
}

/// Evaluates `$vector` for each way, and gives the array of the results.
macro_rules! each_way {
    ($simd:expr, $way:ident => $vector:expr) => {{
        let mut vectors = [$simd.zero(); WAYS];
        for $way in 0..WAYS {
            vectors[$way] = $vector;
        }
        vectors
    }};
}

impl<S: MessageOps<R::Word>, R: Rounds<S>, const WAYS: usize> OnVectors<S, R, WAYS> {
    /// Turns words as they lie in memory into the function's byte order, and back.
    #[inline(always)]
    fn reorder(self, v: S::V) -> S::V {
        if R::IS_SHA256 { self.simd.swap_bytes(v) } else { v }
    }
}

impl<S: MessageOps<R::Word>, R: Rounds<S>, const WAYS: usize> VectorHash for OnVectors<S, R, WAYS> {
    type V = [S::V; WAYS];
    const WORD_LEN: usize = size_of::<R::Word>();
    const IS_SHA256: bool = R::IS_SHA256;

    #[inline(always)]
    fn numbers(self, numbers: &Numbers) -> Self::V {
        each_way!(self.simd, way => self.simd.load_numbers(&numbers[way * S::LANES..]))
    }

    #[inline(always)]
    fn add(self, numbers: Self::V, amount: u32) -> Self::V {
        let amount = self.simd.splat(amount.into());
        each_way!(self.simd, way => self.simd.add(numbers[way], amount))
    }

    #[inline(always)]
    fn choose(self, numbers: Self::V, limit: u32, above: Self::V, otherwise: Self::V) -> Self::V {
        let limit = self.simd.splat(limit.into());
        each_way!(self.simd, way => self.simd.choose(numbers[way], limit, above[way], otherwise[way]))
    }

    #[inline(always)]
    fn encode(self, numbers: Self::V) -> Self::V {
        if R::IS_SHA256 {
            return numbers;
        }
        each_way!(self.simd, way => self.simd.swap_bytes(numbers[way]))
    }

    #[inline(always)]
    fn splat(self, bytes: &[u8]) -> Self::V {
        let mut word = [0; 8];
        word[..bytes.len()].copy_from_slice(bytes);
        [self.simd.splat(R::read_word(word)); WAYS]
    }

    #[inline(always)]
    fn xor(self, a: Self::V, b: Self::V) -> Self::V {
        each_way!(self.simd, way => self.simd.xor(a[way], b[way]))
    }

    #[inline(always)]
    fn move_later(self, word: Self::V, places: usize) -> Self::V {
        let bits = 8 * places as u32;
        if R::IS_SHA256 {
            each_way!(self.simd, way => self.simd.shift_right(word[way], bits))
        } else {
            each_way!(self.simd, way => self.simd.shift_left(word[way], bits))
        }
    }

    #[inline(always)]
    fn move_earlier(self, word: Self::V, places: usize) -> Self::V {
        let bits = 8 * places as u32;
        if R::IS_SHA256 {
            each_way!(self.simd, way => self.simd.shift_left(word[way], bits))
        } else {
            each_way!(self.simd, way => self.simd.shift_right(word[way], bits))
        }
    }

    #[inline(always)]
    fn load(self, bytes: &[u8], offsets: &Numbers, n: usize) -> Nodes<Self> {
        let simd = self.simd;
        let mut nodes = [[simd.zero(); WAYS]; 8];
        // Here and in `store`, `way % WAYS` is `way`. The compiler also checks the bounds in the copy
        // of the body that never runs.
        unroll!(way in [0, 1] {
            if way < WAYS {
                let mut square = [simd.zero(); 16];
                unroll!(lane in ..16 {
                    if lane < S::LANES {
                        let offset = offsets[way * S::LANES + lane] as usize;
                        square[lane] = simd.load_part(&bytes[offset..offset + n]);
                    }
                });
                simd.transpose(&mut square);
                unroll!(i in ..8 { nodes[i][way % WAYS] = self.reorder(square[i]) });
            }
        });
        nodes
    }

    #[inline(always)]
    fn store(self, nodes: &Nodes<Self>, bytes: &mut [u8], offsets: &Numbers, n: usize) {
        let simd = self.simd;
        unroll!(way in [0, 1] {
            if way < WAYS {
                let mut square = [simd.zero(); 16];
                unroll!(i in ..8 {
                    if i * Self::WORD_LEN < n {
                        square[i] = self.reorder(nodes[i][way % WAYS]);
                    }
                });
                simd.transpose(&mut square);
                unroll!(lane in ..16 {
                    if lane < S::LANES {
                        let offset = offsets[way * S::LANES + lane] as usize;
                        simd.store(square[lane], &mut bytes[offset..offset + n]);
                    }
                });
            }
        });
    }

    #[inline(always)]
    fn digest(self, start: Start, words: &[Self::V; MESSAGE_WORDS], len: usize) -> Nodes<Self> {
        let simd = self.simd;
        let mut messages = [[simd.zero(); MESSAGE_WORDS]; WAYS];
        for way in 0..WAYS {
            unroll!(i in ..16 {
                messages[way][i] = words[i][way];
                messages[way][16 + i] = words[16 + i][way];
            });
        }
        let digests = self.rounds.digest(simd, start, &messages, len);
        let mut nodes = [[simd.zero(); WAYS]; 8];
        unroll!(i in ..8 { nodes[i] = each_way!(simd, way => digests[way][i]) });
        nodes
    }
}
