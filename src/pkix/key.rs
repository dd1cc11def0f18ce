//! Public keys as the SubjectPublicKeyInfo of RFC 9802 §5.

use alloc::{format, string::String, vec::Vec};

use der::asn1::BitString;
use der::pem::{self, LineEnding};
use der::referenced::OwnedToRef;
use der::{Decode, Encode};
use spki::SubjectPublicKeyInfoRef;
use x509_cert::{Certificate, SubjectPublicKeyInfo};

use super::algorithm::{self, non_standard};
use crate::error::{Error, KeyError::Encoding, Result};
use crate::{Params, VerifyingKey};

const LABEL: &str = "PUBLIC KEY";
const NON_STANDARD_LABEL: &str = "WINTERLEAF PUBLIC KEY";

/// The key as a SubjectPublicKeyInfo. A key of a non-standard set has none, and is refused.
///
/// A bare LMS key is written as HSS, and reads back as HSS. For its bare signatures, take
/// [`VerifyingKey::reframed`] of that.
pub fn public_key_to_der(key: &VerifyingKey) -> Result<Vec<u8>> {
    info(key)?.to_der().map_err(too_long)
}

pub(super) fn info(key: &VerifyingKey) -> Result<SubjectPublicKeyInfo> {
    Ok(SubjectPublicKeyInfo {
        algorithm: algorithm::identifier(key)?,
        subject_public_key: BitString::new(0, algorithm::encode_key(key)).map_err(too_long)?,
    })
}

fn too_long(_: der::Error) -> Error {
    Encoding("the key is too long for DER").into()
}

/// [`public_key_to_der`] as a `PUBLIC KEY` block.
pub fn public_key_to_pem(key: &VerifyingKey) -> Result<String> {
    to_pem(LABEL, &public_key_to_der(key)?)
}

/// A key of a non-standard set as a `WINTERLEAF PUBLIC KEY` block: the set's name, a zero byte, and
/// the key. A standard key is refused.
pub fn non_standard_key_to_pem(key: &VerifyingKey) -> Result<String> {
    let standard = Encoding("this key is of a standard set; write it as a PUBLIC KEY block");
    let params = non_standard(key).ok_or(standard)?;
    let mut bytes = format!("{params}\0").into_bytes();
    bytes.extend_from_slice(&key.to_bytes());
    to_pem(NON_STANDARD_LABEL, &bytes)
}

fn to_pem(label: &str, bytes: &[u8]) -> Result<String> {
    pem::encode_string(label, LineEnding::LF, bytes).map_err(|cause| too_long(cause.into()))
}

/// Reads a `WINTERLEAF PUBLIC KEY` block, strictly. Its set must be one that this build has.
pub fn non_standard_key_from_pem(text: &str) -> Result<VerifyingKey> {
    let Ok((NON_STANDARD_LABEL, bytes)) = pem::decode_vec(text.as_bytes()) else {
        return Err(
            Encoding("this is not one whole WINTERLEAF PUBLIC KEY block; check the file").into()
        );
    };
    non_standard_key_from_bytes(&bytes)
}

/// Reads what is inside a `WINTERLEAF PUBLIC KEY` block. Its set must be one that this build has.
pub fn non_standard_key_from_bytes(bytes: &[u8]) -> Result<VerifyingKey> {
    let mut parts = bytes.splitn(2, |&byte| byte == 0);
    let name = parts.next().and_then(|name| core::str::from_utf8(name).ok()).unwrap_or_default();
    let unknown =
        Encoding("this build lacks the key's non-standard set; turn on the feature that made it");
    let params = Params::parse_non_standard(name).map_err(|_| unknown)?;
    if params.is_standard() || format!("{params}") != name {
        let cause =
            "the block does not name a non-standard set as winterleaf does; export it again";
        return Err(Encoding(cause).into());
    }
    VerifyingKey::pinned(params, parts.next().unwrap_or_default())
}

/// Reads a SubjectPublicKeyInfo, strictly.
pub fn public_key_from_der(der: &[u8]) -> Result<VerifyingKey> {
    let cause = Encoding("this is not a whole DER SubjectPublicKeyInfo; check the file");
    let info = SubjectPublicKeyInfoRef::from_der(der).map_err(|_| cause)?;
    from_info(&info)
}

/// The key of a certificate's subject. Nothing of the certificate is checked.
pub fn public_key_from_certificate(certificate: &Certificate) -> Result<VerifyingKey> {
    let info = certificate.tbs_certificate().subject_public_key_info();
    from_info(&info.owned_to_ref())
}

pub(super) fn from_info(info: &SubjectPublicKeyInfoRef<'_>) -> Result<VerifyingKey> {
    let key = algorithm::decode_key(info.algorithm.oid, info.subject_public_key.raw_bytes())?;
    if info.algorithm.parameters.is_some() || info.subject_public_key.unused_bits() != 0 {
        let cause = "RFC 9802 allows no algorithm parameters or unused bits; export the key again";
        return Err(Encoding(cause).into());
    }
    Ok(key)
}

/// Reads a `PUBLIC KEY` block, strictly.
pub fn public_key_from_pem(text: &str) -> Result<VerifyingKey> {
    match pem::decode_vec(text.as_bytes()) {
        Ok((LABEL, der)) => public_key_from_der(&der),
        Ok((NON_STANDARD_LABEL, _)) => {
            Err(Encoding("this key is of a non-standard set; use a standard one").into())
        }
        Ok(_) => Err(Encoding("the PEM block is not a PUBLIC KEY; give the public key").into()),
        Err(_) => Err(Encoding("this is not one whole PEM block; check the file").into()),
    }
}
