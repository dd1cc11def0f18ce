//! LMS and HSS: RFC 8554, with the parameter sets of RFC 9858.
//!
//! Use these types to name one hash, so that only that one is linked, or to plug in your own.
//! [`Signer`](crate::Signer) and [`VerifyingKey`](crate::VerifyingKey) take any scheme.
//!
//! ```
//! use winterleaf::hash::{HashFunction, Sha256};
//! use winterleaf::store::MemoryLedger;
//! use winterleaf::tweak::Prefix;
//! use winterleaf::{Options, Scheme, lms};
//!
//! let levels = [lms::Level::new(5, 8)?, lms::Level::new(5, 4)?];
//! let params = lms::Params::hss(HashFunction::Sha256, 24, &levels)?;
//! let tweak = Prefix::new(Sha256, 24);
//! let mut key = lms::SigningKey::generate(params, tweak, &mut getrandom::SysRng, Options::new(), |new| {
//!     Ok(MemoryLedger::new(new))
//! })?;
//! let signature = key.sign(b"firmware")?;
//!
//! // This part needs neither `std` nor `alloc`.
//! let public = key.verifying_key().to_bytes();
//! let key = lms::VerifyingKey::from_bytes_with(tweak, Scheme::Hss, &public)?;
//! key.verify(b"firmware", &signature)?;
//! # Ok::<(), winterleaf::Error>(())
//! ```

mod aliases;
mod key_header;
mod params;
mod signature;
pub(crate) mod types;

pub(crate) use self::aliases::ALIASES;
pub(crate) use self::key_header::KeyHeader;
pub(crate) use self::params::MAX_LEVELS;
pub use self::params::Params;
pub use self::signature::ParsedSignature;
pub(crate) use self::types::ID_LEN;
pub use self::types::Level;
use crate::generic;
use crate::tweak::Prefix;
pub use crate::verify::lms::VerifyingKey;

/// An LMS or HSS signing key over the ledger `L`.
#[cfg(feature = "alloc")]
pub type SigningKey<L, T = Prefix> = generic::SigningKey<Params, T, L>;

/// An LMS or HSS signing key for many threads and tasks.
#[cfg(feature = "std")]
pub type SharedSigner<T = Prefix> = crate::SharedSigner<Params, T>;

/// An LMS or HSS verification that takes its message in parts.
pub type Verification<'a, T = Prefix> = generic::Verification<'a, ParsedSignature<'a>, T>;

/// An LMS or HSS verifier for a stream of signatures.
#[cfg(feature = "alloc")]
pub type PreparedVerifier<T = Prefix> = generic::PreparedVerifier<VerifyingKey<T>>;
