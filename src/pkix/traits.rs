//! The traits of the `spki` crate, which `x509-cert`'s builders ask of keys, signers and signatures.

use der::Document;
use der::asn1::BitString;
use signature::Keypair;
use spki::{
    AlgorithmIdentifierOwned, DynSignatureAlgorithmIdentifier, EncodePublicKey,
    SignatureBitStringEncoding, SubjectPublicKeyInfoOwned, SubjectPublicKeyInfoRef,
};

use super::{algorithm, key};
use crate::error::{Error, KeyError};
use crate::generic::SigningKey;
#[cfg(feature = "sphincs")]
use crate::sphincs;
use crate::tweak::TweakableHash;
use crate::{Signature, VerifyingKey, lms, xmss};

/// An error of `spki` cannot carry a cause, so this picks the nearest.
fn spki_error(error: Error) -> spki::Error {
    match error {
        Error::Key(KeyError::Algorithm(oid)) => spki::Error::OidUnknown { oid },
        _ => spki::Error::KeyMalformed,
    }
}

/// It writes what [`public_key_to_der`](super::public_key_to_der) does.
impl EncodePublicKey for VerifyingKey {
    fn to_public_key_der(&self) -> spki::Result<Document> {
        let info = key::info(self).map_err(spki_error)?;
        Ok(Document::encode_msg(&info)?)
    }
}

// A key's encoding does not depend on what computes its hash, so a typed key is read again as one
// with the built-in hash. `from_bytes` reads only standard sets, and those are the ones with an OID.

impl<T> EncodePublicKey for lms::VerifyingKey<T> {
    fn to_public_key_der(&self) -> spki::Result<Document> {
        let key = VerifyingKey::from_bytes(self.scheme(), &self.to_bytes());
        key.map_err(spki_error)?.to_public_key_der()
    }
}

impl<T> EncodePublicKey for xmss::VerifyingKey<T> {
    fn to_public_key_der(&self) -> spki::Result<Document> {
        let key = VerifyingKey::from_bytes(self.scheme(), &self.to_bytes());
        key.map_err(spki_error)?.to_public_key_der()
    }
}

#[cfg(feature = "sphincs")]
impl<F, H> EncodePublicKey for sphincs::VerifyingKey<F, H> {
    fn to_public_key_der(&self) -> spki::Result<Document> {
        let key = VerifyingKey::pinned(self.params().into(), &self.to_bytes());
        key.map_err(spki_error)?.to_public_key_der()
    }
}

/// It reads what [`public_key_from_der`](super::public_key_from_der) does, and gives `DecodePublicKey`.
impl TryFrom<SubjectPublicKeyInfoRef<'_>> for VerifyingKey {
    type Error = spki::Error;

    fn try_from(info: SubjectPublicKeyInfoRef<'_>) -> spki::Result<Self> {
        key::from_info(&info).map_err(spki_error)
    }
}

macro_rules! decode_typed_key {
    ($scheme:ident, $variant:ident) => {
        /// A key of another scheme gives `OidUnknown`.
        impl TryFrom<SubjectPublicKeyInfoRef<'_>> for $scheme::VerifyingKey {
            type Error = spki::Error;

            fn try_from(info: SubjectPublicKeyInfoRef<'_>) -> spki::Result<Self> {
                let oid = info.algorithm.oid;
                match VerifyingKey::try_from(info)? {
                    VerifyingKey::$variant(key) => Ok(key),
                    _ => Err(spki::Error::OidUnknown { oid }),
                }
            }
        }
    };
}

decode_typed_key!(lms, Lms);
decode_typed_key!(xmss, Xmss);
#[cfg(feature = "sphincs")]
decode_typed_key!(sphincs, Sphincs);

/// A signature has the identifier of its key (RFC 9802 §4).
macro_rules! algorithm_by_key {
    ([$($generics:tt)*] $signer:ty) => {
        impl<$($generics)*> DynSignatureAlgorithmIdentifier for $signer
        where
            Self: Keypair<VerifyingKey: EncodePublicKey>,
        {
            fn signature_algorithm_identifier(&self) -> spki::Result<AlgorithmIdentifierOwned> {
                let key = Keypair::verifying_key(self);
                Ok(SubjectPublicKeyInfoOwned::from_key(&key)?.algorithm)
            }
        }
    };
}

algorithm_by_key!([P, T: TweakableHash, L] SigningKey<P, T, L>);
#[cfg(feature = "std")]
algorithm_by_key!([] crate::Signer);
#[cfg(feature = "std")]
algorithm_by_key!([P, T: TweakableHash] crate::SharedSigner<P, T>);
#[cfg(feature = "std")]
algorithm_by_key!([] super::signer::SignerRef<'_>);
#[cfg(feature = "sphincs")]
algorithm_by_key!([F, H] sphincs::SigningKey<F, H>);

/// A certificate has no bare LMS, so a signature that such a signer returned gets the framing of HSS.
///
/// One that was made from bytes, or deserialized, does not know its scheme and is written as it is.
/// If those bytes are of bare LMS, put four zero bytes before them first.
impl SignatureBitStringEncoding for Signature {
    fn to_bitstring(&self) -> der::Result<BitString> {
        BitString::new(0, algorithm::encode_signature(self))
    }
}
