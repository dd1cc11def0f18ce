//! SLH-DSA (FIPS 205), for signers who cannot keep state, and the reduced SPHINCS+ sets of
//! Kampanakis et al.
//!
//! A key has no ledger, so it may be copied, restored and shared among threads. The price is a
//! signature that is several times as long as one of LMS, and takes thousands of times as long to make.
//!
//! ```
//! use winterleaf::sphincs::{Randomness, SigningKey, VerifyingKey};
//!
//! let params = "SLH-DSA-SHA2-128f".parse()?;
//! let key = SigningKey::generate(params, &mut getrandom::SysRng)?;
//! let signature = key.sign(b"firmware", b"boot", Randomness::System)?;
//!
//! // This part needs neither `std` nor `alloc`.
//! let public = VerifyingKey::from_bytes(params, &key.verifying_key().to_bytes())?;
//! public.verify_with_context(b"firmware", b"boot", &signature)?;
//! # Ok::<(), winterleaf::Error>(())
//! ```
//!
//! Signatures are pure (§10.2.1); HashSLH-DSA is not offered. [`KeyDir`](crate::store::KeyDir) stores
//! a key, and [`VerifyingKey::pinned`](crate::VerifyingKey::pinned) reads one beside the other schemes.
//!
//! # Sets
//!
//! | names | standard | signatures for each key | `public.pem` |
//! | --- | --- | --- | --- |
//! | `SLH-DSA-SHA2-128s` to `SLH-DSA-SHAKE-256f` | FIPS 205 | 2^64 | RFC 9909 |
//! | `SPX192H15w16` to `SPX256H35w256` | **none** | **2^H: 2^15, 2^20 or 2^35** | `WINTERLEAF PUBLIC KEY` |
//!
//! **Nothing counts a key's signatures**, and each one past the limit weakens it.
//!
//! The reduced sets have the n, H, d, k, a and w of Table 1 in Kampanakis et al., in the SHA-2
//! construction of FIPS 205, which at their n takes both SHA-256 and SHA-512. The paper used
//! round-2 SPHINCS+, so its code is not compatible. Their public keys start with four bytes for
//! private use: `e3`, n, H and lg w.
//!
//! # Glitches
//!
//! A one-time key of an upper layer signs the same root in every signature that passes through it.
//! One wrong hash in the tree below makes it sign another, and that signature still verifies. So
//! each lower tree and each FORS tree is computed twice, and the signature is checked against the
//! root. That about doubles the time to sign. `hazmat::sphincs::unguarded` computes them once, as
//! the `slh-dsa` crate does.

mod params;
mod signature;

pub use self::params::Params;
pub(crate) use self::signature::{Choice, Domain, ParsedSignature};
#[cfg(feature = "alloc")]
pub use crate::sign::stateless::{FirstPass, Randomness, SecondPass, SigningKey};
pub use crate::verify::sphincs::{Verification, VerifyingKey};
