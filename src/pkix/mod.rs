//! Public keys and certificates (RFC 9802), and [`cms`] (RFC 9708).
//!
//! ```
//! use winterleaf::{Signer, pkix};
//!
//! let mut signer = Signer::ephemeral("HSS_SHA256_M32_H5_W4".parse()?)?;
//! let pem = pkix::public_key_to_pem(&signer.verifying_key())?;
//! let der = pkix::SelfSigned::new("CN=Release root,O=Example")?.ca(true).sign(&mut signer)?;
//!
//! let key = pkix::public_key_from_pem(&pem)?;
//! let certificate = pkix::verify_certificate(&der, &key)?;
//! assert_eq!(pkix::public_key_from_certificate(&certificate)?, key);
//! # Ok::<(), winterleaf::Error>(())
//! ```
//!
//! A root certifies other keys, of any algorithm, with a `Certification`.
//!
//! Each signature made here spends an index, as any other does. The signer is a
//! [`Signer`](crate::Signer) or a [`SharedSigner`](crate::SharedSigner): see [`AsSigner`].
//! Signing needs `std`, and verifying only `alloc`.
//! The RFCs have no bare LMS, so such a key and its signatures are written as HSS with one level.
//! Non-standard sets are refused. The parsers are strict, and take no encoding from before the RFCs,
//! unless [asked to](cms::SignedData::accept_legacy_forms).
//!
//! **This is no path validator**: [`verify_certificate`] and [`cms`] say what they check.
//!
//! # The traits of `x509-cert`
//!
//! Verifying keys implement `EncodePublicKey` and `DecodePublicKey`. So `x509-cert`'s builders take
//! every signer that signs through `&self`: a shared one, typed or not, and an SLH-DSA key.
//!
//! ```
//! use winterleaf::pkix::x509_cert::builder::{Builder, RequestBuilder};
//! use winterleaf::{SharedSigner, Signature, Signer};
//!
//! let shared = SharedSigner::new(Signer::ephemeral("HSS_SHA256_M32_H5_W4".parse()?)?)?;
//! let builder = RequestBuilder::new("CN=Release key".parse()?)?;
//! let request = builder.build::<_, Signature>(&shared)?;
//! assert_eq!(request.info.subject.to_string(), "CN=Release key");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! `build_async` works too, but like `build` it blocks while no index is ready. A non-standard set
//! gives `spki::Error::KeyMalformed`, before an index is spent.
//!
//! A `Signature` that was made from bytes does not know its scheme, and `to_bitstring` writes it as
//! it is: if it is of bare LMS, put four zero bytes before it.
//!
//! # Bouncy Castle
//!
//! CI exchanges fresh keys, signatures and certificates with Bouncy Castle 1.87 in both directions,
//! for the four LMS hash families and five of the seven XMSS ones, and CMS for the LMS ones.
//!
//! - Its path validator and that of JDK 25 accept chains from `Certification` to keys of RSA, EC,
//!   Ed25519, ML-DSA and HSS. The JDK verifies no XMSS, and reads an HSS key only with SHA-256 and
//!   n = 32.
//! - For the two XMSS families with n = 24, only keys are exchanged. It refuses their signatures,
//!   those of the XMSS reference code and of Botan too, and its own do not verify here.
//! - To follow RFC 9708, its CMS signer needs `setContentDigest` with the key's hash: `id_sha256`
//!   or `id_shake256`.

mod algorithm;
mod certificate;
#[cfg(feature = "std")]
mod certification;
pub mod cms;
#[cfg(feature = "std")]
mod issue;
mod key;
#[cfg(feature = "std")]
mod signer;
#[cfg(feature = "std")]
mod template;
mod traits;

/// The certificate types that this module takes and gives, with their `der` and `spki`.
pub use x509_cert;

pub use self::algorithm::supports_algorithm;
pub use self::certificate::verify_certificate;
#[cfg(feature = "std")]
pub use self::certification::{Certification, Issuer};
#[cfg(feature = "std")]
pub use self::issue::{SelfSigned, sign_certificate};
pub use self::key::{
    non_standard_key_from_bytes, non_standard_key_from_pem, non_standard_key_to_pem,
    public_key_from_certificate, public_key_from_der, public_key_from_pem, public_key_to_der,
    public_key_to_pem,
};
#[cfg(feature = "std")]
pub use self::signer::AsSigner;
