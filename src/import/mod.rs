//! Taking over a key that another signer made, so that devices can keep its public key.
//!
//! **The old signer must never sign with the key again**, and nor may any copy of its file.
//!
//! ```
//! use winterleaf::import::{ForeignKey, Source, Used};
//! use winterleaf::{Options, store::Witness};
//!
//! # let scratch = tempfile::tempdir().unwrap();
//! # let (dir, witnesses) = (scratch.path().join("release"), scratch.path().join("witnesses"));
//! # let params = "HSS_SHA256_M32_H5_W8+H5_W8".parse()?;
//! # let mut old = winterleaf::hazmat::signer_from_seed(params, &[7; 48], 36, Options::new())?;
//! # let (public_key, last_signature) = (old.verifying_key(), old.sign(b"old")?);
//! # let private_file = [&37u64.to_be_bytes()[..], &[0x54; 2], &[0xff; 6], &[7; 48]].concat();
//! let key = ForeignKey::parse(Source::HashSigs, &private_file, &public_key)?;
//! let plan = key.plan(Used::LastSignature(&last_signature))?;
//! // Index 36 went through the second top leaf, so the third is the first that is safe.
//! assert_eq!((plan.unused(), plan.given_up()), (64..1024, 27));
//!
//! let mut signer = plan.run(&dir, Options::new().witness(Witness::At(witnesses)))?;
//! public_key.verify(b"firmware", &signer.sign(b"firmware")?)?;
//! # Ok::<(), winterleaf::Error>(())
//! ```
//!
//! # Signers
//!
//! | signer | reads | refuses |
//! | --- | --- | --- |
//! | `hash-sigs` | the 64-byte form, with one or two bytes for each level's type | the 48-byte form |
//! | `wolfssl` | LMS, HSS, XMSS and XMSS^MT, also as wolfBoot saves them | |
//! | `pyhsslms` | LMS and HSS, also of SPSDK and TF-M | |
//! | `bouncy-castle` | LMS and HSS and their shards, raw or as unencrypted PKCS #8 in DER or PEM | XMSS |
//! | `xmss-reference` | XMSS and XMSS^MT, also of liboqs | keys from before April 2020 |
//!
//! What is refused derives its one-time keys in another way.
//!
//! # Which indices it takes
//!
//! | rule | why |
//! | --- | --- |
//! | It starts above both the file's index and yours. | The file may be a backup, and SPSDK never advances it. |
//! | With several levels, it starts at a top leaf that has never signed, and prints how many indices that gave up. | The old signer's lower trees may be random, so a top leaf would sign two different ones. |
//! | A shard ends at its limit, or with several levels at the last whole top leaf below that. | The rest belongs to other shards. Never import a copy of the parent from before they were made: it still claims their indices. |
//! | A key with no such index left is refused. | |

mod bouncy_castle;
mod hash_sigs;
mod plan;
mod pyhsslms;
mod stored;
mod xmss_reference;

use core::fmt;

pub use self::plan::{Plan, Used};
use self::stored::StoredKey;
use crate::error::{ImportError, Result};
use crate::lms::KeyHeader;
use crate::params::Params;
use crate::verify::VerifyingKey;

/// The signer that saved a private key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Source {
    /// Cisco's hash-sigs, in the form that holds `SEED` and `I`.
    HashSigs,
    /// wolfSSL and wolfBoot: LMS, HSS, XMSS and XMSS^MT.
    WolfSsl,
    /// pyhsslms, and so NXP's SPSDK and Trusted Firmware-M.
    Pyhsslms,
    /// Bouncy Castle's LMS and HSS: what `getEncoded` gives, which with the feature `pkix` may be
    /// PKCS #8.
    BouncyCastle,
    /// The XMSS reference code since April 2020, and liboqs.
    XmssReference,
}

/// Another signer's private key, with its public key. The seed is wiped when this is dropped.
pub struct ForeignKey {
    source: Source,
    stored: StoredKey,
    /// It is pinned to the set of `stored`.
    public_key: VerifyingKey,
}

impl ForeignKey {
    /// Reads `private`, as `source` saved it, and checks that it names `public_key`. Whether its
    /// seed gives that key shows only in [`Plan::run`].
    ///
    /// A key of one LMS tree gets the framing of `public_key`. Wiping `private` is up to the caller.
    pub fn parse(source: Source, private: &[u8], public_key: &VerifyingKey) -> Result<Self> {
        let public_bytes = public_key.to_bytes();
        let stored = match public_key {
            VerifyingKey::Lms(_) => {
                let header = KeyHeader::read(public_key.scheme(), &public_bytes)?;
                let stored = parse_lms(source, private, &header)?;
                let id = &public_bytes[header.len()..];
                if !public_key.fits(&stored.params.any()) || !id.starts_with(&stored.seeds.public) {
                    return Err(ImportError::OtherKey.into());
                }
                stored
            }
            VerifyingKey::Xmss(key) => parse_xmss(source, private, key.params(), &public_bytes)?,
            #[cfg(feature = "sphincs")]
            VerifyingKey::Sphincs(_) => return Err(crate::Rule::Stateless.into()),
        };
        let public_key = VerifyingKey::pinned(stored.params.any(), &public_bytes)?;
        Ok(Self { source, stored, public_key })
    }

    /// The parameters of every level.
    pub fn params(&self) -> Params {
        self.stored.params.any()
    }

    /// The public key, pinned to those parameters.
    pub fn verifying_key(&self) -> &VerifyingKey {
        &self.public_key
    }

    /// The next index, as the file has it. A file that is out of date has too low a one.
    pub fn stored_index(&self) -> u64 {
        self.stored.next_index
    }
}

fn parse_lms(source: Source, private: &[u8], header: &KeyHeader) -> Result<StoredKey, ImportError> {
    match source {
        Source::HashSigs => hash_sigs::parse(private, header),
        Source::WolfSsl => hash_sigs::parse_wolfssl(private, header),
        Source::Pyhsslms => pyhsslms::parse(private, header),
        Source::BouncyCastle => bouncy_castle::parse(private, header),
        Source::XmssReference => Err(ImportError::Layout),
    }
}

fn parse_xmss(
    source: Source,
    private: &[u8],
    params: crate::xmss::Params,
    public_key: &[u8],
) -> Result<StoredKey, ImportError> {
    match source {
        Source::XmssReference => xmss_reference::parse(private, params, public_key),
        Source::WolfSsl => xmss_reference::parse_without_oid(private, params, public_key),
        Source::BouncyCastle => Err(ImportError::Derivation(
            "Bouncy Castle derives the one-time keys of XMSS in its own way, and not as \
             SP 800-208 does",
        )),
        Source::HashSigs | Source::Pyhsslms => Err(ImportError::Layout),
    }
}

impl fmt::Debug for ForeignKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ForeignKey")
            .field("source", &self.source)
            .field("params", &self.params())
            .finish_non_exhaustive()
    }
}
