//! Any of the built-in hashes, chosen at run time.

use super::vectors::InRegisters;
use super::words::{InWords, Words};
use super::{Batch, Hash, IS_64_BIT, Resumable, Sha256, Sha512, Shake128, Shake256};
#[cfg(feature = "research")]
use super::{Gimli, Keccak800};
use crate::error::HashError;

/// A hash function by name. It is also a [`Hash`], and the default one.
///
/// Naming one hash type instead, such as [`Sha256`], links only that one.
// The numbers are part of the private-use type codes, so they must never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum HashFunction {
    /// SHA-256.
    Sha256 = 0,
    /// SHA-512.
    Sha512 = 1,
    /// SHAKE128.
    Shake128 = 2,
    /// SHAKE256.
    Shake256 = 3,
    /// The sponge over Keccak-p\[800, 12\], with a capacity of 256 bits.
    #[cfg(feature = "research")]
    Keccak12 = 4,
    /// The sponge over Keccak-p\[800, 22\], with a capacity of 256 bits.
    #[cfg(feature = "research")]
    Keccak22 = 5,
    /// Gimli-Hash.
    #[cfg(feature = "research")]
    Gimli = 6,
    /// [`Keccak12`](Self::Keccak12) with a rate of 512 bits, so that a first block can be cached.
    #[cfg(feature = "research")]
    Keccak12Rate512 = 7,
    /// [`Keccak22`](Self::Keccak22) with a rate of 512 bits.
    #[cfg(feature = "research")]
    Keccak22Rate512 = 8,
    /// A function of your own, with 32 bytes of output or more. As a [`Hash`], this name only fails.
    #[cfg(feature = "research")]
    Custom = 15,
}

impl HashFunction {
    /// The name for a function of the user's own, if this build accepts one.
    #[cfg(feature = "research")]
    pub(super) const CUSTOM: Option<Self> = Some(Self::Custom);
    #[cfg(not(feature = "research"))]
    pub(super) const CUSTOM: Option<Self> = None;

    /// The bytes that one compression or permutation absorbs.
    pub(crate) const fn block_len(self) -> usize {
        match self {
            Self::Sha256 => 64,
            Self::Sha512 => 128,
            Self::Shake128 => 168,
            Self::Shake256 => 136,
            #[cfg(feature = "research")]
            Self::Keccak12 | Self::Keccak22 => 68,
            #[cfg(feature = "research")]
            Self::Gimli => 16,
            #[cfg(feature = "research")]
            Self::Keccak12Rate512 | Self::Keccak22Rate512 | Self::Custom => 64,
        }
    }

    /// How many compressions or permutations hash a message of `len` bytes to a digest of `n`.
    #[cfg_attr(not(target_has_atomic = "ptr"), allow(dead_code))]
    pub(crate) const fn blocks(self, len: u64, n: usize) -> u64 {
        let block = self.block_len() as u64;
        // Padding takes at least a byte. SHA-2 adds the length, in an eighth of a block.
        let is_sha2 = matches!(self, Self::Sha256 | Self::Sha512);
        let padding = if is_sha2 { 1 + block / 8 } else { 1 };
        let to_absorb = (len + padding).div_ceil(block);
        // A sponge permutes again for each block of output after the first.
        let to_squeeze = (n as u64).saturating_sub(1) / block;
        to_absorb + to_squeeze
    }

    /// What the name of a parameter set calls this function, or `None` if it is a standard one.
    #[cfg(feature = "research")]
    pub(crate) const fn research_name(self) -> Option<&'static str> {
        match self {
            Self::Keccak12 | Self::Keccak12Rate512 => Some("KECCAK12"),
            Self::Keccak22 | Self::Keccak22Rate512 => Some("KECCAK22"),
            Self::Gimli => Some("GIMLI"),
            Self::Custom => Some("CUSTOM"),
            _ => None,
        }
    }
}

/// Implements [`Hash`] for [`HashFunction`] by passing each call on to the hash that it names.
///
/// An entry reads `Variant: Type = value`. `Custom` has none, as there is no code behind that name.
macro_rules! dispatch {
    ($($(#[$cfg:meta])? $name:ident: $type:ty = $hash:expr,)*) => {
        /// A hash in progress.
        #[derive(Clone, Debug)]
        #[non_exhaustive]
        pub enum State {
            $($(#[$cfg])? $name(<$type as Hash>::State),)*
        }

        impl Hash for HashFunction {
            type State = State;
            const BATCHED: bool = IS_64_BIT;

            fn function(&self) -> HashFunction {
                *self
            }

            #[inline]
            fn start(&self) -> Result<State, HashError> {
                match self {
                    $($(#[$cfg])? Self::$name => $hash.start().map(State::$name),)*
                    #[cfg(feature = "research")]
                    Self::Custom => Err(HashError::MISUSE),
                }
            }

            #[inline]
            fn update(&self, state: &mut State, bytes: &[u8]) -> Result<(), HashError> {
                match state {
                    $($(#[$cfg])? State::$name(state) => $hash.update(state, bytes),)*
                }
            }

            #[inline]
            fn finish(&self, state: &mut State, digest: &mut [u8]) -> Result<(), HashError> {
                match state {
                    $($(#[$cfg])? State::$name(state) => $hash.finish(state, digest),)*
                }
            }

            #[inline]
            fn in_registers(&self, first_block: Option<&State>) -> Option<InRegisters> {
                match (self, first_block) {
                    $($(#[$cfg])? (Self::$name, None) => $hash.in_registers(None),)*
                    $($(#[$cfg])? (_, Some(State::$name(state))) => $hash.in_registers(Some(state)),)*
                    #[cfg(feature = "research")]
                    (Self::Custom, None) => None,
                }
            }

            fn resumable(&self) -> Option<&dyn Resumable> {
                match self {
                    $($(#[$cfg])? Self::$name => $hash.resumable(),)*
                    #[cfg(feature = "research")]
                    Self::Custom => None,
                }
            }

            #[inline(always)]
            fn in_words(&self) -> Option<&dyn InWords<State>> {
                if *self == Self::Sha256 && Sha256.in_words().is_some() { Some(self) } else { None }
            }

            fn lanes(&self) -> usize {
                match self {
                    $($(#[$cfg])? Self::$name => $hash.lanes(),)*
                    #[cfg(feature = "research")]
                    Self::Custom => 1,
                }
            }

            #[inline]
            fn batch(&self, start: Option<&State>, batch: Batch<'_>) -> Result<(), HashError> {
                match (self, start) {
                    $($(#[$cfg])? (Self::$name, None) => $hash.batch(None, batch),)*
                    $($(#[$cfg])? (_, Some(State::$name(state))) => $hash.batch(Some(state), batch),)*
                    #[cfg(feature = "research")]
                    (Self::Custom, None) => Err(HashError::MISUSE),
                }
            }
        }
    };
}

dispatch! {
    Sha256: Sha256 = Sha256,
    Sha512: Sha512 = Sha512,
    Shake128: Shake128 = Shake128,
    Shake256: Shake256 = Shake256,
    #[cfg(feature = "research")] Keccak12: Keccak800<12> = Keccak800::<12>,
    #[cfg(feature = "research")] Keccak22: Keccak800<22> = Keccak800::<22>,
    #[cfg(feature = "research")] Gimli: Gimli = Gimli,
    #[cfg(feature = "research")] Keccak12Rate512: Keccak800<12, 64> = Keccak800::<12, 64>,
    #[cfg(feature = "research")] Keccak22Rate512: Keccak800<22, 64> = Keccak800::<22, 64>,
}

impl InWords<State> for HashFunction {
    fn hash_value<'a>(&self, state: &'a State) -> Option<&'a Words> {
        let State::Sha256(state) = state else { return None };
        Sha256.hash_value(state)
    }
}
