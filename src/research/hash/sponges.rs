//! The lightweight sponges of Campos et al., over words of 32 bits: Keccak-p\[800\] and Gimli.

#[cfg(not(winterleaf_thumb2))]
use super::gimli;
use crate::bytes::IS_64_BIT;
use crate::error::HashError;
#[cfg(winterleaf_thumb2)]
use crate::hash::kernel::thumb;
use crate::hash::sponge::{Padding, State};
use crate::hash::{Batch, Hash, HashFunction};

/// A sponge over Keccak-p\[800, `ROUNDS`\] (FIPS 202), padded as SHAKE is. Not a standard hash.
///
/// `ROUNDS` is 12 or 22, and `RATE` is 68 or 64 bytes. A capacity of 256 bits gives at most 128
/// bits of security, and one of 288 bits at most 144.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Keccak800<const ROUNDS: usize, const RATE: usize = 68>;

/// Gimli-Hash: `gimli24v1` of the second round of NIST's lightweight cryptography process. Not a
/// standard hash. Its capacity of 256 bits gives at most 128 bits of security.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Gimli;

/// What tells the sponges apart.
#[derive(Clone, Copy)]
pub(super) struct Sponge {
    pub(super) permutation: Permutation,
    /// The bytes in a block.
    pub(super) rate: usize,
}

#[derive(Clone, Copy)]
pub(super) enum Permutation {
    Keccak800 {
        /// This must be even, as the kernel runs two rounds at a time.
        #[allow(dead_code)] // Some targets have no kernel.
        rounds: usize,
    },
    Gimli,
}

impl Sponge {
    #[inline(always)]
    pub(super) const fn padding(self) -> Padding {
        match self.permutation {
            Permutation::Keccak800 { .. } => Padding::shake(self.rate),
            // Gimli-Hash marks the last block in the last byte of its whole state, not of the rate.
            Permutation::Gimli => Padding { first_byte: 1, last_byte: 1, last_position: 47 },
        }
    }

    /// Hashes as many rows as a kernel can take, each from the state `start`.
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    #[inline]
    fn run_kernel(self, start: &[u32], batch: &mut Batch<'_>) {
        let job = super::lanes::SpongeJob { sponge: self, start };
        crate::hash::kernel::Cpu::detect().sponge(job, batch);
    }

    /// Leaves every row to be streamed, as only x86-64 has a kernel for these sponges.
    #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
    #[inline]
    fn run_kernel(self, _start: &[u32], _batch: &mut Batch<'_>) {}
}

impl<const ROUNDS: usize, const RATE: usize> Keccak800<ROUNDS, RATE> {
    const FUNCTION: HashFunction = match (ROUNDS, RATE) {
        (12, 68) => HashFunction::Keccak12,
        (22, 68) => HashFunction::Keccak22,
        (12, 64) => HashFunction::Keccak12Rate512,
        (22, 64) => HashFunction::Keccak22Rate512,
        _ => panic!("Keccak800 has 12 or 22 rounds, and a rate of 68 or 64"),
    };
    const SPONGE: Sponge =
        Sponge { permutation: Permutation::Keccak800 { rounds: ROUNDS }, rate: RATE };

    #[inline(never)]
    fn permute(words: &mut [u32; 25]) {
        #[cfg(winterleaf_thumb2)]
        thumb::keccak::p800::<ROUNDS>(words);
        #[cfg(not(winterleaf_thumb2))]
        keccak::Keccak::new().with_p800::<ROUNDS>(|permute| permute(words));
    }
}

impl Gimli {
    const FUNCTION: HashFunction = HashFunction::Gimli;
    const SPONGE: Sponge = Sponge { permutation: Permutation::Gimli, rate: 16 };

    #[inline(never)]
    fn permute(words: &mut [u32; 12]) {
        #[cfg(winterleaf_thumb2)]
        thumb::gimli::permute(words);
        #[cfg(not(winterleaf_thumb2))]
        gimli::permute(gimli::Scalar, words);
    }
}

/// Implements [`Hash`] for a type that has a `FUNCTION`, a `SPONGE` and a `permute` of `$words` words.
macro_rules! impl_hash {
    ([$($generics:tt)*] $type:ty, words: $words:literal) => {
        impl<$($generics)*> Hash for $type {
            type State = State<u32, $words>;
            const BATCHED: bool = IS_64_BIT;
            const MAX_LEN: usize = 32;

            fn function(&self) -> HashFunction {
                Self::FUNCTION
            }

            fn start(&self) -> Result<Self::State, HashError> {
                Ok(State::new())
            }

            fn update(&self, state: &mut Self::State, bytes: &[u8]) -> Result<(), HashError> {
                state.absorb(Self::SPONGE.rate, bytes, Self::permute);
                Ok(())
            }

            fn finish(&self, state: &mut Self::State, digest: &mut [u8]) -> Result<(), HashError> {
                state.squeeze(Self::SPONGE.rate, Self::SPONGE.padding(), digest, Self::permute);
                Ok(())
            }

            fn lanes(&self) -> usize {
                32
            }

            fn batch(&self, start: Option<&Self::State>, mut batch: Batch<'_>) -> Result<(), HashError> {
                match start {
                    None => Self::SPONGE.run_kernel(&[], &mut batch),
                    Some(state) if state.position == 0 => {
                        Self::SPONGE.run_kernel(&state.words, &mut batch);
                    }
                    // The kernel cannot start in the middle of a block.
                    Some(_) => {}
                }
                batch.stream(self, start)
            }
        }
    };
}

impl_hash!([const ROUNDS: usize, const RATE: usize] Keccak800<ROUNDS, RATE>, words: 25);
impl_hash!([] Gimli, words: 12);
