//! The OIDs of the schemes, and the HSS framing that a bare LMS key needs under them.

use alloc::vec::Vec;

use spki::{AlgorithmIdentifierOwned, ObjectIdentifier};

use crate::error::{KeyError, Result, SignatureError};
use crate::{Params, Scheme, Signature, VerifyingKey};

// RFC 9802 §4.
pub(super) const HSS: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.2.840.113549.1.9.16.3.17");
const XMSS: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.6.34");
const XMSS_MT: ObjectIdentifier = ObjectIdentifier::new_unwrap("1.3.6.1.5.5.7.6.35");

/// `L` of a public key with one level (RFC 8554 §6.1).
const ONE_LEVEL: [u8; 4] = 1u32.to_be_bytes();

/// `Nspk` of a signature with one level (RFC 8554 §6.2).
const NO_SUBTREES: [u8; 4] = [0; 4];

/// The identifier of `key` and of its signatures. Its parameters must be absent.
pub(super) fn identifier(key: &VerifyingKey) -> Result<AlgorithmIdentifierOwned> {
    let no_oid = KeyError::Encoding(
        "a non-standard key has no OID, so no DER form, certificate or CMS; \
         use a standard set, or PEM and plain signatures",
    );
    if non_standard(key).is_some() {
        return Err(no_oid.into());
    }
    let oid = match key.scheme() {
        Scheme::Lms | Scheme::Hss => HSS,
        Scheme::Xmss => XMSS,
        Scheme::XmssMt => XMSS_MT,
        #[cfg(feature = "sphincs")]
        Scheme::SlhDsa => slh_dsa_sets().find(|set| key.fits(&set.params)).ok_or(no_oid)?.oid,
    };
    Ok(without_parameters(oid))
}

#[cfg(feature = "sphincs")]
struct SlhDsaSet {
    oid: ObjectIdentifier,
    params: Params,
}

/// Each standard set with its OID (RFC 9909). The OIDs are in the order of `sphincs::Params::all`.
#[cfg(feature = "sphincs")]
fn slh_dsa_sets() -> impl Iterator<Item = SlhDsaSet> {
    const SIGNATURES: ObjectIdentifier = ObjectIdentifier::new_unwrap("2.16.840.1.101.3.4.3");
    let oids = (20..32).filter_map(|arc| SIGNATURES.push_arc(arc).ok());
    let sets = crate::sphincs::Params::all().map(Params::Sphincs);
    oids.zip(sets).map(|(oid, params)| SlhDsaSet { oid, params })
}

/// Whether this build can verify a certificate that is signed with the algorithm `oid`.
pub fn supports_algorithm(oid: ObjectIdentifier) -> bool {
    #[cfg(feature = "sphincs")]
    if slh_dsa_sets().any(|set| set.oid == oid) {
        return true;
    }
    [HSS, XMSS, XMSS_MT].contains(&oid)
}

pub(super) const fn without_parameters(oid: ObjectIdentifier) -> AlgorithmIdentifierOwned {
    AlgorithmIdentifierOwned { oid, parameters: None }
}

/// The parameter set of `key`, if no standard has it.
pub(super) fn non_standard(key: &VerifyingKey) -> Option<Params> {
    key.params().filter(|params| !params.is_standard())
}

pub(super) fn decode_key(oid: ObjectIdentifier, bytes: &[u8]) -> Result<VerifyingKey> {
    #[cfg(feature = "sphincs")]
    if let Some(set) = slh_dsa_sets().find(|set| set.oid == oid) {
        return VerifyingKey::pinned(set.params, bytes);
    }
    let scheme = match oid {
        HSS => Scheme::Hss,
        XMSS => Scheme::Xmss,
        XMSS_MT => Scheme::XmssMt,
        _ => return Err(KeyError::Algorithm(oid).into()),
    };
    VerifyingKey::from_bytes(scheme, bytes)
}

pub(super) fn encode_key(key: &VerifyingKey) -> Vec<u8> {
    let levels: &[u8] = if key.scheme() == Scheme::Lms { &ONE_LEVEL } else { &[] };
    [levels, &key.to_bytes()].concat()
}

/// [`framed`], by the scheme of the signer that made `signature`. One made from bytes stays as it is.
pub(super) fn encode_signature(signature: &Signature) -> Vec<u8> {
    match signature.scheme() {
        Some(scheme) => framed(scheme, signature),
        None => signature.to_vec(),
    }
}

/// A signature of `scheme` as a certificate or CMS holds it. A bare LMS signature becomes one of HSS.
pub(super) fn framed(scheme: Scheme, signature: &[u8]) -> Vec<u8> {
    let nspk: &[u8] = if scheme == Scheme::Lms { &NO_SUBTREES } else { &[] };
    [nspk, signature].concat()
}

/// Undoes [`framed`].
pub(super) fn unframed(scheme: Scheme, signature: &[u8]) -> Result<&[u8]> {
    if scheme != Scheme::Lms {
        return Ok(signature);
    }
    match signature.split_first_chunk() {
        Some((&NO_SUBTREES, rest)) => Ok(rest),
        Some((&nspk, _)) => Err(SignatureError::Levels { nspk: u32::from_be_bytes(nspk) }.into()),
        None => Err(SignatureError::Truncated.into()),
    }
}
