//! Verification. [`walk`] has the one loop from a message to the root, and the rest leads to it.
//!
//! | file | its job |
//! | --- | --- |
//! | `any` | the public key of any scheme, chosen at run time |
//! | `lms`, `xmss`, `sphincs` | the public key of one scheme, over a hash that is a type |
//! | `walk` | the loop |
//! | `digest`, `streaming` | the digest of a message, and a verification that takes one in parts |
//! | `prepared` | the verifier that remembers its last signatures, and so can stop early |
//! | `bulk` | the verifier that takes many signatures at once |
//! | `upper` | telling whether two signatures have the same upper layers |
//! | `audit` | finding one-time keys that signed twice |

mod any;
#[cfg(feature = "alloc")]
mod any_prepared;
#[cfg(feature = "alloc")]
mod audit;
#[cfg(feature = "std")]
pub(crate) mod bulk;
mod digest;
pub(crate) mod lms;
#[cfg(feature = "alloc")]
pub(crate) mod prepared;
#[cfg(feature = "sphincs")]
pub(crate) mod sphincs;
pub(crate) mod streaming;
#[cfg(feature = "alloc")]
mod upper;
mod walk;
pub(crate) mod xmss;

pub use self::any::{SignatureInfo, Verification, VerifyingKey};
#[cfg(feature = "alloc")]
pub use self::any_prepared::PreparedVerifier;
#[cfg(feature = "alloc")]
pub use self::audit::{Audit, Reuse};
#[cfg(feature = "std")]
pub use self::bulk::BulkVerifier;
#[cfg(feature = "alloc")]
pub(crate) use self::digest::{MessageDigest, digest_child_key};
#[cfg(feature = "alloc")]
pub(crate) use self::walk::PublicKeyRef;
