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
        if !pkix::supports_algorithm(oid) && !legacy::knows(oid) {
            return match expected {
                None => Ok(der),
                Some(_) => {
                    Err(Failure::new("this key is of another algorithm; leave out --scheme"))
                }
            };
        }
        content = Content::binary(der);
    } else if content.label().is_empty() && could_be_pkcs1(&content.bytes) {
        // Diffie-Hellman parameters have the same form, so this is not taken on a guess.
        return Err(Failure::new(
            "this does not name its algorithm; if it is an RSA key, convert it with \
             `openssl rsa -RSAPublicKey_in -inform DER -pubout`",
        ));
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
    if content.label() == "RSA PUBLIC KEY" && could_be_pkcs1(bytes) {
        return Some(SubjectPublicKeyInfo {
            algorithm: AlgorithmIdentifier { oid: RSA_ENCRYPTION, parameters: Some(Any::null()) },
            subject_public_key: BitString::from_bytes(bytes).ok()?,
        });
    }
    SubjectPublicKeyInfo::from_der(bytes).ok()
}

/// Whether `bytes` are a long number and a shorter one, as an RSA public key is (RFC 8017 Appendix
/// A.1.1). A private key has more numbers, and those of an ECDSA signature have one size.
fn could_be_pkcs1(bytes: &[u8]) -> bool {
    let numbers = Vec::<UintRef<'_>>::from_der(bytes).unwrap_or_default();
    matches!(numbers[..], [modulus, exponent] if modulus.as_bytes().len() > 2 * exponent.as_bytes().len())
}
