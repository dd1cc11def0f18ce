//! Hash functions: the [`Hash`] trait, and the four that the standards use.
//!
//! A hardware engine implements the three streaming methods, and gets batches for free: see
//! [`Hash`]. [`FromDigest`] takes a RustCrypto `Digest`. `examples/own_hash` signs with one in a
//! key directory.
//!
//! The hashes here answer a [`Batch`] with the fastest kernels that the processor has.
//!
//! ```
//! use winterleaf::hash::{Hash, Sha256};
//!
//! let mut state = Sha256.start()?;
//! Sha256.update(&mut state, b"abc")?;
//! let mut digest = [0; 32];
//! Sha256.finish(&mut state, &mut digest)?;
//! assert_eq!(digest[..4], [0xba, 0x78, 0x16, 0xbf]);
//! # Ok::<(), winterleaf::Error>(())
//! ```

mod batch;
#[cfg(target_has_atomic = "ptr")]
mod counting;
mod from_digest;
mod function;
#[allow(unsafe_code)]
pub(crate) mod kernel;
mod self_test;
mod sha2;
mod shake;
pub(crate) mod sponge;
pub(crate) mod vectors;
pub(crate) mod words;

pub(crate) use self::batch::Resumable;
/// The traits that [`FromDigest`] adapts.
pub use digest;

pub use self::batch::{Batch, Purpose};
#[cfg(target_has_atomic = "ptr")]
pub use self::counting::{Count, Counting};
pub use self::from_digest::FromDigest;
pub use self::function::HashFunction;
#[cfg(feature = "alloc")]
pub(crate) use self::self_test::expect_right;
pub use self::sha2::{Sha256, Sha512};
pub use self::shake::{Shake128, Shake256};
use self::vectors::InRegisters;
use self::words::InWords;
use crate::bytes::IS_64_BIT;
use crate::error::{HashError, Result};
#[cfg(feature = "research")]
pub use crate::research::hash::{Gimli, Keccak800};

/// A hash function, or an engine that computes one.
///
/// Any call may fail. After a failure the crate uses neither the state nor the output, and a
/// verification fails. Hashes interleave, so an engine must be able to save and load its context.
///
/// A signer [tests](Self::self_test) its hash before it makes or opens a key. A verifier does not.
///
/// ```
/// use winterleaf::HashError;
/// use winterleaf::hash::{Hash, HashFunction};
///
/// # use winterleaf::hash::Sha256;
/// # struct Peripheral;
/// # type Context = <Sha256 as Hash>::State;
/// # impl Peripheral {
/// #     fn init(&self) -> Result<Context, u32> { Sha256.start().map_err(|it| it.0) }
/// #     fn feed(&self, c: &mut Context, b: &[u8]) -> Result<(), u32> { Sha256.update(c, b).map_err(|it| it.0) }
/// #     fn read(&self, c: &mut Context, d: &mut [u8]) -> Result<(), u32> { Sha256.finish(c, d).map_err(|it| it.0) }
/// # }
/// struct Engine<'a>(&'a Peripheral);
///
/// impl Hash for Engine<'_> {
///     type State = Context;
///     const MAX_LEN: usize = 32;
///
///     fn function(&self) -> HashFunction { HashFunction::Sha256 }
///     fn start(&self) -> Result<Context, HashError> { self.0.init().map_err(HashError) }
///     fn update(&self, state: &mut Context, bytes: &[u8]) -> Result<(), HashError> {
///         self.0.feed(state, bytes).map_err(HashError)
///     }
///     fn finish(&self, state: &mut Context, digest: &mut [u8]) -> Result<(), HashError> {
///         self.0.read(state, digest).map_err(HashError)
///     }
/// }
///
/// # let mut signer = winterleaf::Signer::ephemeral("HSS_SHA256_M32_H5_W4".parse()?)?;
/// # let (public, signature) = (signer.verifying_key().to_bytes(), signer.sign(b"firmware")?);
/// let tweak = winterleaf::tweak::Prefix::new(Engine(&Peripheral), 32);
/// let key = winterleaf::lms::VerifyingKey::from_bytes_with(tweak, winterleaf::Scheme::Hss, &public)?;
/// key.verify(b"firmware", &signature)?;
/// # Ok::<(), winterleaf::Error>(())
/// ```
pub trait Hash {
    /// A hash in progress. Several are alive at once, and they absorb secrets: wipe it on drop.
    type State: Clone + Send + Sync;

    /// Whether the crate hands this hash whole one-time keys at once, in batches.
    ///
    /// That takes tens of kilobytes of stack. Without it, chains are taken one at a time, and
    /// verification links no panic.
    const BATCHED: bool = false;

    /// The most bytes that [`finish`](Self::finish) is asked for.
    ///
    /// Set it to 32 if that is enough, and the nodes on the stack take half the space.
    const MAX_LEN: usize = 64;

    /// Which function this computes. Keys of any other are refused.
    fn function(&self) -> HashFunction;

    /// Starts a hash.
    fn start(&self) -> Result<Self::State, HashError>;

    /// Absorbs `bytes`.
    fn update(&self, state: &mut Self::State, bytes: &[u8]) -> Result<(), HashError>;

    /// Fills `digest` with the start of the output. The state is not used again.
    ///
    /// `digest` is no longer than the function's output, and at most 64 bytes.
    fn finish(&self, state: &mut Self::State, digest: &mut [u8]) -> Result<(), HashError>;

    /// How many rows [`batch`](Self::batch) hashes most cheaply at once.
    fn lanes(&self) -> usize {
        1
    }

    /// Hashes every row of `batch`, each continuing from `start` if one is given.
    fn batch(&self, start: Option<&Self::State>, batch: Batch<'_>) -> Result<(), HashError> {
        batch.stream(self, start)
    }

    /// Says what the rest of this hash is for. [`Counting`] records it, and an engine can ignore it.
    fn label(&self, state: &mut Self::State, purpose: Purpose) {
        let _ = state;
        let _ = purpose;
    }

    /// Tests that this computes the function that it [names](Self::function), in digests of `len`
    /// bytes: against a known answer, and then in parts, interleaved, cloned and in batches.
    ///
    /// It takes some 60 blocks of hashing, or 300 if [`BATCHED`](Self::BATCHED). Every signer calls it
    /// before it makes or opens a key, and gives its [`WrongAnswer`](crate::ParamsError::WrongAnswer).
    /// It links a panic, so a verifier does not call it; your own code may.
    ///
    /// An engine keeps this method as it is. Replace it only in a wrapper that changes no digest,
    /// to test the hash within, or in a stand-in whose keys are never used.
    ///
    /// ```
    /// use winterleaf::hash::{FromDigest, Hash};
    ///
    /// FromDigest::<sha2::Sha256>::new()?.self_test(32)?;
    /// # Ok::<(), winterleaf::Error>(())
    /// ```
    fn self_test(&self, len: usize) -> Result<()> {
        self_test::run(self, len)
    }

    /// Offers a way to keep chains in vector registers. Only the built-in SHA-256 and SHAKE have one.
    /// `first_block` is a state after one block, from which some messages will go on.
    #[doc(hidden)]
    #[inline(always)]
    fn in_registers(&self, first_block: Option<&Self::State>) -> Option<InRegisters> {
        let _ = first_block;
        None
    }

    /// Offers a way to stop after one block and to go on later. Only the built-in SHA-2 has one.
    #[doc(hidden)]
    fn resumable(&self) -> Option<&dyn Resumable> {
        None
    }

    /// Lets a construction compute this hash itself, on words. Only the built-in SHA-256 of a 32-bit
    /// processor does.
    #[doc(hidden)]
    #[inline(always)]
    fn in_words(&self) -> Option<&dyn InWords<Self::State>> {
        None
    }
}

impl<H: Hash> Hash for &H {
    type State = H::State;
    const BATCHED: bool = H::BATCHED;
    const MAX_LEN: usize = H::MAX_LEN;

    fn function(&self) -> HashFunction {
        H::function(self)
    }

    fn start(&self) -> Result<Self::State, HashError> {
        H::start(self)
    }

    fn update(&self, state: &mut Self::State, bytes: &[u8]) -> Result<(), HashError> {
        H::update(self, state, bytes)
    }

    fn finish(&self, state: &mut Self::State, digest: &mut [u8]) -> Result<(), HashError> {
        H::finish(self, state, digest)
    }

    fn lanes(&self) -> usize {
        H::lanes(self)
    }

    fn batch(&self, start: Option<&Self::State>, batch: Batch<'_>) -> Result<(), HashError> {
        H::batch(self, start, batch)
    }

    fn label(&self, state: &mut Self::State, purpose: Purpose) {
        H::label(self, state, purpose);
    }

    fn self_test(&self, len: usize) -> Result<()> {
        H::self_test(self, len)
    }

    #[inline(always)]
    fn in_registers(&self, first_block: Option<&Self::State>) -> Option<InRegisters> {
        H::in_registers(self, first_block)
    }

    fn resumable(&self) -> Option<&dyn Resumable> {
        H::resumable(self)
    }

    #[inline(always)]
    fn in_words(&self) -> Option<&dyn InWords<Self::State>> {
        H::in_words(self)
    }
}
