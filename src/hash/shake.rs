//! SHAKE128 and SHAKE256 (FIPS 202 §6.2), over the permutation of the `keccak` crate, or over
//! our own where the processor has Thumb-2.

use super::kernel::Cpu;
use super::sponge::{Padding, State};
use super::vectors::{Function, InRegisters};
use super::{Batch, Hash, HashFunction, IS_64_BIT};
use crate::error::HashError;

/// SHAKE128.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shake128;

/// SHAKE256.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shake256;

/// The bytes in the state.
const STATE_LEN: usize = 200;

/// Keccak-f\[1600\] (§3.4). It is out of line so that the program holds one copy of it.
#[cfg(not(winterleaf_thumb2))]
#[inline(never)]
fn f1600(words: &mut [u64; 25]) {
    keccak::Keccak::new().with_f1600(|permute| permute(words));
}

/// Permutes the state, of which no more than the first `wanted` bytes will be used again.
#[inline(always)]
fn permute(words: &mut [u64; 25], wanted: usize) {
    #[cfg(winterleaf_thumb2)]
    super::kernel::thumb::keccak::f1600(words, wanted);
    #[cfg(not(winterleaf_thumb2))]
    {
        let _ = wanted;
        f1600(words);
    }
}

/// Implements [`Hash`] for the SHAKE that absorbs `$rate` bytes with each permutation.
macro_rules! impl_hash {
    ($name:ident, rate: $rate:literal) => {
        impl Hash for $name {
            type State = State<u64, 25>;
            const BATCHED: bool = IS_64_BIT;

            fn function(&self) -> HashFunction {
                HashFunction::$name
            }

            fn start(&self) -> Result<Self::State, HashError> {
                Ok(State::new())
            }

            fn update(&self, state: &mut Self::State, bytes: &[u8]) -> Result<(), HashError> {
                state.absorb($rate, bytes, |words| permute(words, STATE_LEN));
                Ok(())
            }

            fn finish(&self, state: &mut Self::State, digest: &mut [u8]) -> Result<(), HashError> {
                // A digest that fits one block is all that is read from the last permutation.
                let wanted = if digest.len() <= $rate { digest.len() } else { STATE_LEN };
                state.squeeze($rate, Padding::shake($rate), digest, |words| permute(words, wanted));
                Ok(())
            }

            fn lanes(&self) -> usize {
                16
            }

            #[inline]
            fn in_registers(&self, first_block: Option<&Self::State>) -> Option<InRegisters> {
                if first_block.is_some() {
                    return None;
                }
                InRegisters::detect(Function::Shake { rate: $rate })
            }

            fn batch(
                &self,
                start: Option<&Self::State>,
                mut batch: Batch<'_>,
            ) -> Result<(), HashError> {
                // No standard prefix fills a block, so the kernels have no use for a start state.
                if start.is_none() {
                    Cpu::detect().shake($rate, &mut batch);
                }
                // Whatever rows the kernels have left are hashed one by one.
                batch.stream(self, start)
            }
        }
    };
}

// The rate is the 200 bytes of the state, less a capacity of 256 or 512 bits.
impl_hash!(Shake128, rate: 168);
impl_hash!(Shake256, rate: 136);
