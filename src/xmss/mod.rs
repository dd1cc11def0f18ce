//! XMSS and XMSS^MT: RFC 8391, with the parameter sets and key derivation of NIST SP 800-208.
//!
//! Use these types to name one hash, so that only that one is linked, or to plug in your own.
//! [`Signer`](crate::Signer) and [`VerifyingKey`](crate::VerifyingKey) take any scheme.
//!
//! ```
//! use winterleaf::hash::{HashFunction, Sha256};
//! use winterleaf::store::MemoryLedger;
//! use winterleaf::tweak::Masked;
//! use winterleaf::{Options, Scheme, xmss};
//!
//! let params = xmss::Params::new(HashFunction::Sha256, 32, 20, 4)?;
//! let tweak = Masked::new(Sha256, 32);
//! let mut key = xmss::SigningKey::generate(params, tweak, &mut getrandom::SysRng, Options::new(), |new| {
//!     Ok(MemoryLedger::new(new))
//! })?;
//! let signature = key.sign(b"firmware")?;
//!
//! // This part needs neither `std` nor `alloc`.
//! let public = key.verifying_key().to_bytes();
//! let key = xmss::VerifyingKey::from_bytes_with(tweak, Scheme::XmssMt, &public)?;
//! key.verify(b"firmware", &signature)?;
//! # Ok::<(), winterleaf::Error>(())
//! ```

pub(crate) mod params;
mod signature;

pub use self::params::Params;
pub use self::signature::ParsedSignature;
use crate::generic;
pub use crate::tweak::any::Tweak;
pub use crate::verify::xmss::VerifyingKey;

/// An XMSS or XMSS^MT signing key over the ledger `L`.
#[cfg(feature = "alloc")]
pub type SigningKey<L, T = Tweak> = generic::SigningKey<Params, T, L>;

/// An XMSS or XMSS^MT signing key for many threads and tasks.
#[cfg(feature = "std")]
pub type SharedSigner<T = Tweak> = crate::SharedSigner<Params, T>;

/// An XMSS or XMSS^MT verification that takes its message in parts.
pub type Verification<'a, T = Tweak> = generic::Verification<'a, ParsedSignature<'a>, T>;

/// An XMSS or XMSS^MT verifier for a stream of signatures.
#[cfg(feature = "alloc")]
pub type PreparedVerifier<T = Tweak> = generic::PreparedVerifier<VerifyingKey<T>>;
