//! Stateful hash-based signatures: LMS/HSS (RFC 8554) and XMSS/XMSS^MT (RFC 8391).
//!
//! ```
//! use winterleaf::{Params, Scheme, Signer, VerifyingKey};
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! # let dir = scratch.path().join("keys/release");
//! let params: Params = "XMSS-SHA2_10_256".parse()?;
//! let mut signer = Signer::create(&dir, params)?; // Later: Signer::open(&dir)
//! let signature = signer.sign(b"firmware")?;
//!
//! let public = signer.verifying_key().to_bytes();
//! let key = VerifyingKey::from_bytes(Scheme::Xmss, &public)?;
//! key.verify(b"firmware", &signature)?;
//! # Ok::<(), winterleaf::Error>(())
//! ```
//!
//! A key can make a fixed number of signatures, each with its own index. Using an index twice lets
//! anyone forge signatures, so a [`Signer`] records each one on disk before it signs, and refuses
//! a directory that was copied or restored. **Back a key up by [splitting](store::KeyDir) it.**
//!
//! | to | see |
//! | --- | --- |
//! | sign and verify with any scheme | [`Signer`], [`VerifyingKey`], [`Params`] |
//! | sign and verify at the lowest latency | [`Signer::prepare`], [`PreparedVerifier`] |
//! | verify many signatures of one key, on all cores | [`BulkVerifier`] |
//! | make a signature that any verifier checks sooner | [`Search`] |
//! | choose a parameter set | [`latency`] |
//! | sign from many threads or tasks, or many uploads at once | [`SharedSigner`] |
//! | sign in little memory | [`Strategy`] |
//! | link one scheme and one hash, as in a boot ROM | [`lms`], [`xmss`] |
//! | plug in a hash engine | [`hash`], [`tweak`] |
//! | back up, move or replicate a key | [`store`] |
//! | take over another signer's key | [`import`] |
//! | find reuse among signatures | [`Audit`] |
//! | keep the state somewhere else | [`ledger`] |
//!
//! | feature | adds |
//! | --- | --- |
//! | none | verification, without `std` or `alloc` |
//! | `alloc` | signing, with a ledger of your own; the prepared verifier |
//! | `std` (default) | [`Signer`], key directories and threads |
//! | `encryption` | a secret under a passphrase |
//! | `postgres` | a ledger that replicas share |
//! | `flash` | a key on NOR flash, without `std` |
//! | `sphincs` | SLH-DSA (FIPS 205), which needs no state |
//! | `research` | non-standard hashes, XMSS variants and heights; a bounded-leakage scheme |
//! | `pkix` | public keys as DER and PEM, certificates and CMS |
//! | `serde` | `Serialize` and `Deserialize` for [`VerifyingKey`], [`Params`] and, with `alloc`, [`Signature`] |
//! | `cli` | the `winterleaf` binary |
//!
//! `std` needs an operating system's randomness, so turn it off for `wasm32-unknown-unknown`.
//!
//! # Values for `serde`
//!
//! With the feature `serde`, each of these is one string. None needs `std`, and only `Signature`
//! and `KeyId` need `alloc`. The types of the same names in `lms`, `xmss` and `sphincs` have the
//! same forms, with their default hashes.
//!
//! | type | in a human-readable format, such as JSON | in a binary format, such as CBOR | limit |
//! | --- | --- | --- | --- |
//! | `Params`, `Scheme` | the name | the name, as text | 128 bytes |
//! | `VerifyingKey` | a name, `:`, and the RFC encoding in hex | bytes: a name, `:`, and the RFC encoding | 128 bytes of name, and 132 of key |
//! | `Signature` | the RFC encoding in hex | bytes: the RFC encoding | 512 KiB, or 1 MiB of hex |
//! | `KeyId` | hex | bytes | exactly 32 bytes, or 64 of hex |
//!
//! ```json
//! {
//!   "params": "HSS_SHA256_M32_H5_W8+H5_W8",
//!   "key": "HSS:00000002000000050000000461a5d57d37f5e46bfb7520806b07a1b850650e3b31fe4a773ea29a07f09cf2ea30e579f0df58ef8e298da0434cb2b878"
//! }
//! ```
//!
//! Hex is written in lower case, and read in either. A value over its limit is refused before it is
//! decoded or copied, and a sequence is refused unread. The format's own reader may have buffered
//! the value by then, so limit the whole input too.
//!
//! - **A key's name** is that of its set, and the key is read as by `VerifyingKey::pinned`. An HSS
//!   key that leaves its lower levels to each signature has `HSS` instead. Any stateful scheme's
//!   name is read as by `VerifyingKey::from_bytes`. So a key reads back equal.
//! - **A key of a non-standard set** is read if the build has that set, unless its hash is
//!   `Custom`. With the feature `research` or `sphincs`, check `Params::is_standard` on a
//!   stranger's key.
//! - **`Params`** is read as by `FromStr`. A non-standard set whose name says so, such as
//!   `LMS_GIMLI_M32_H7_W4`, is read if the build has it. One that looks standard, such as
//!   `XMSS-SHA2_12_256`, is written but refused on reading: take a `String`, and call
//!   `Params::parse_non_standard`.
//! - **A signature** is not parsed until it is verified, and reads back without its `index`.

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(any(feature = "std", test))]
extern crate std;

// Each module uses only those above it. There are two exceptions: re-exports that give a type its
// public path, and the choice at run time of a hash or a name from `research`.
#[macro_use]
mod macros;

mod error;

mod bytes;

mod wipe;

#[cfg(feature = "alloc")]
mod record;

#[cfg(feature = "alloc")]
pub mod ledger;

pub mod hash;

pub mod tweak;

mod wots;

#[cfg(feature = "alloc")]
mod tree;

mod layer;
mod scheme;
#[cfg(feature = "alloc")]
mod signature_bytes;

// These three hold parameters and wire formats. Their keys are re-exported from `verify` and `sign`.
pub mod lms;
#[cfg(feature = "sphincs")]
pub mod sphincs;
pub mod xmss;

mod params;

mod verify;

#[cfg(feature = "alloc")]
pub mod store;

#[cfg(feature = "alloc")]
mod sign;

#[cfg(feature = "std")]
pub mod import;

#[cfg(feature = "research")]
mod research;

#[cfg(feature = "std")]
pub mod hazmat;
#[cfg(feature = "pkix")]
pub mod pkix;
#[cfg(feature = "serde")]
mod serialization;

#[cfg(feature = "std")]
pub mod latency;

#[cfg(all(test, feature = "std"))]
mod simulation;

/// The traits that the keys implement, and through it the `rand_core` that key generation takes.
pub use signature;
/// For the `Zeroizing` in which secret bytes are passed.
#[cfg(all(feature = "alloc", any(feature = "research", feature = "sphincs")))]
pub use zeroize;

pub use self::bytes::KeyBytes;
#[cfg(feature = "std")]
pub use self::error::ImportError;
pub use self::error::{Error, HashError, KeyError, ParamsError, Result, Rule, SignatureError};
#[cfg(feature = "alloc")]
pub use self::error::{StoreError, StoreErrorKind};
pub use self::params::Params;
#[cfg(feature = "research")]
pub use self::research::mss;
pub use self::scheme::Scheme;
#[cfg(feature = "alloc")]
pub use self::sign::{EarlyAuth, Options};
#[cfg(feature = "std")]
pub use self::sign::{LastError, Search, SharedSigner, SharedSigning, Signer, Signing, Status};
#[cfg(feature = "alloc")]
pub use self::signature_bytes::Signature;
#[cfg(feature = "alloc")]
pub use self::tree::{Progress, Strategy};
#[cfg(feature = "std")]
pub use self::verify::BulkVerifier;
#[cfg(feature = "alloc")]
pub use self::verify::{Audit, PreparedVerifier, Reuse};
pub use self::verify::{SignatureInfo, Verification, VerifyingKey};

/// The generic types behind the aliases in [`lms`] and [`xmss`], and the traits in their bounds.
/// Their methods are documented here.
pub mod generic {
    pub use crate::layer::Layers;
    #[cfg(feature = "std")]
    pub use crate::sign::KeyParams;
    #[cfg(feature = "alloc")]
    pub use crate::sign::{Signing, SigningKey};
    #[cfg(feature = "std")]
    pub use crate::verify::bulk::BulkKey;
    #[cfg(feature = "alloc")]
    pub use crate::verify::prepared::{PreparedVerifier, PublicKey};
    pub use crate::verify::streaming::Verification;
}

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/embedded.md")]
#[doc = include_str!("../docs/latency.md")]
#[cfg_attr(feature = "pkix", doc = include_str!("../docs/services.md"))]
struct Readme;
