//! SHAKE128 and SHAKE256 (FIPS 202 §6.2), over the permutation of the `keccak` crate, or over
//! our own where the processor has Thumb-2.

use super::kernel::Cpu;
use super::sponge::{Padding, State};
use super::{Batch, Hash, HashFunction, IS_64_BIT};
use crate::error::HashError;

/// SHAKE128.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shake128;

/// SHAKE256.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shake256;

/// Keccak-f\[1600\] (§3.4). It is out of line so that the program holds one copy of it.
#[inline(never)]
fn permute(words: &mut [u64; 25]) {
    #[cfg(winterleaf_thumb2)]
    super::kernel::thumb::keccak::f1600(words);
    #[cfg(not(winterleaf_thumb2))]
    keccak::Keccak::new().with_f1600(|permute| permute(words));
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
                state.absorb($rate, bytes, permute);
                Ok(())
            }

            fn finish(&self, state: &mut Self::State, digest: &mut [u8]) -> Result<(), HashError> {
                state.squeeze($rate, Padding::shake($rate), digest, permute);
                Ok(())
            }

            fn lanes(&self) -> usize {
                16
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
