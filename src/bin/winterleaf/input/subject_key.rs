//! The public key that is to be certified, which may be of any algorithm.

use std::path::Path;

use const_oid::db::rfc5912::RSA_ENCRYPTION;
use der::asn1::{BitString, UintRef};
use der::{Any, Decode, Encode};
use winterleaf::pkix;
use x509_cert::request::CertReq;
use x509_cert::{AlgorithmIdentifier, Certificate, SubjectPublicKeyInfo};

use super::armor::{self, Content};
use super::legacy;
use super::public_key::{self, Expected, Given};
use crate::failure::{Failure, Result};
use crate::terminal::note;

/// The key at `path` as a SubjectPublicKeyInfo in DER.
pub fn read(path: &Path, expected: Option<Expected>) -> Result<Vec<u8>> {
    let der = if path.is_dir() {
        hash_based(public_key::read_given(path, expected)?)
    } else {
        parse(armor::read(path, "public key")?, expected)
    };
    der.map_err(|failure| failure.at(path))
}

fn parse(mut content: Content, expected: Option<Expected>) -> Result<Vec<u8>> {
    if let Some(info) = key_info(&content) {
        let der = info.to_der().map_err(Failure::new)?;
        let oid = info.algorithm.oid;
        if expected.is_none() && !pkix::supports_algorithm(oid) && !legacy::knows(oid) {
            return Ok(der);
        }
        content = Content::binary(der);
    }
    // This also converts a legacy encoding, and says what a wrong file is.
    hash_based(public_key::given(&content, expected)?)
}

fn hash_based(given: Given) -> Result<Vec<u8>> {
    if given.could_be_private {
        return Err(Failure::new(
            "a private key could have these very bytes, and a certificate would publish them; \
             if they are public, convert them with `winterleaf export --raw-is-public`",
        ));
    }
    Ok(pkix::public_key_to_der(&given.key)?)
}

/// The key in `content`, if that is of a kind that names the key's algorithm.
fn key_info(content: &Content) -> Option<SubjectPublicKeyInfo> {
    let bytes = &content.bytes;
    if let Ok(certificate) = <Certificate>::from_der(bytes) {
        return Some(certificate.tbs_certificate().subject_public_key_info().clone());
    }
    if let Ok(request) = CertReq::from_der(bytes) {
        note("Only the request's key is used. Its signature is not checked.");
        return Some(request.info.public_key);
    }
    // PKCS #1 has only the two numbers. Their count is checked, as a private key has more.
    let is_two_numbers = Vec::<UintRef<'_>>::from_der(bytes).is_ok_and(|it| it.len() == 2);
    if content.label() == "RSA PUBLIC KEY" && is_two_numbers {
        return Some(SubjectPublicKeyInfo {
            algorithm: AlgorithmIdentifier { oid: RSA_ENCRYPTION, parameters: Some(Any::null()) },
            subject_public_key: BitString::from_bytes(bytes).ok()?,
        });
    }
    SubjectPublicKeyInfo::from_der(bytes).ok()
}
