//! The key that is to be certified. A validator that cannot read it refuses the whole certificate.

use alloc::vec::Vec;

use const_oid::ObjectIdentifier;
use const_oid::db::{fips203, fips204, rfc5912, rfc8410};
use der::asn1::UintRef;
use der::referenced::OwnedToRef;
use der::{Any, Decode};
use x509_cert::SubjectPublicKeyInfo;

use crate::error::{KeyError::Encoding, Result};
use crate::pkix::{algorithm, key};

/// The algorithms that only encrypt, or agree on keys.
const CANNOT_SIGN: [ObjectIdentifier; 10] = [
    rfc8410::ID_X_25519,
    rfc8410::ID_X_448,
    fips203::ID_ALG_ML_KEM_512,
    fips203::ID_ALG_ML_KEM_768,
    fips203::ID_ALG_ML_KEM_1024,
    rfc5912::ID_RSAES_OAEP,
    rfc5912::ID_EC_DH,
    rfc5912::ID_EC_MQV,
    rfc5912::DHPUBLICNUMBER,
    // OpenSSL writes a Diffie-Hellman key with this OID, of PKCS #3.
    ObjectIdentifier::new_unwrap("1.2.840.113549.1.3.1"),
];

/// The algorithms without parameters whose keys have so many bytes (RFC 8032 §5, FIPS 204 Table 2).
const FIXED_LENGTHS: [(ObjectIdentifier, usize); 5] = [
    (rfc8410::ID_ED_25519, 32),
    (rfc8410::ID_ED_448, 57),
    (fips204::ID_ML_DSA_44, 1312),
    (fips204::ID_ML_DSA_65, 1952),
    (fips204::ID_ML_DSA_87, 2592),
];

/// The bytes in a coordinate of each common curve.
const CURVES: [(ObjectIdentifier, usize); 3] =
    [(rfc5912::SECP_256_R_1, 32), (rfc5912::SECP_384_R_1, 48), (rfc5912::SECP_521_R_1, 66)];

/// A longer key would give a certificate that is too long to be read back.
const MAX_LEN: usize = 256 << 10;

const MALFORMED: &str = "the key does not have the form that its algorithm needs; export it again";

pub(super) fn parse(der: &[u8]) -> Result<SubjectPublicKeyInfo> {
    if der.len() > MAX_LEN {
        return Err(Encoding("a key to certify has at most 256 KiB; check the file").into());
    }
    let info = SubjectPublicKeyInfo::from_der(der)
        .map_err(|_| Encoding("this is not a whole DER SubjectPublicKeyInfo; check the file"))?;
    let oid = info.algorithm.oid;
    if algorithm::supports_algorithm(oid) {
        key::from_info(&info.owned_to_ref())?;
        return Ok(info);
    }
    if CANNOT_SIGN.contains(&oid) {
        return Err(Encoding("this key's algorithm cannot sign; give a signing key").into());
    }
    let parameters = info.algorithm.parameters.as_ref();
    let bytes = info.subject_public_key.as_bytes().filter(|bytes| !bytes.is_empty());
    check_form(oid, parameters, bytes.ok_or(Encoding(MALFORMED))?).map_err(Encoding)?;
    Ok(info)
}

type Checked = core::result::Result<(), &'static str>;

fn check_form(oid: ObjectIdentifier, parameters: Option<&Any>, bytes: &[u8]) -> Checked {
    match (oid, length_in(&FIXED_LENGTHS, oid)) {
        // RFC 3279 §2.3.1 gives this NULL parameters.
        (rfc5912::RSA_ENCRYPTION, _) if parameters != Some(&Any::null()) => Err(MALFORMED),
        (rfc5912::RSA_ENCRYPTION | rfc5912::ID_RSASSA_PSS, _) => check_rsa(bytes),
        (rfc5912::ID_EC_PUBLIC_KEY, _) => check_ec(parameters, bytes),
        (_, Some(len)) if parameters.is_some() || bytes.len() != len => Err(MALFORMED),
        _ => Ok(()),
    }
}

fn length_in(table: &[(ObjectIdentifier, usize)], oid: ObjectIdentifier) -> Option<usize> {
    table.iter().find(|(known, _)| *known == oid).map(|&(_, len)| len)
}

/// The key is a modulus and an exponent (RFC 8017 Appendix A.1.1), and both are odd.
fn check_rsa(bytes: &[u8]) -> Checked {
    let numbers = Vec::<UintRef<'_>>::from_der(bytes).map_err(|_| MALFORMED)?;
    let [modulus, exponent] = numbers[..] else { return Err(MALFORMED) };
    let is_odd = |number: UintRef<'_>| number.as_bytes().last().is_some_and(|low| low % 2 == 1);
    if !is_odd(modulus) || !is_odd(exponent) || exponent.as_bytes() == [1] {
        return Err(MALFORMED);
    }
    let digits = modulus.as_bytes();
    let bits = 8 * digits.len() - digits[0].leading_zeros() as usize;
    if bits < 2048 {
        return Err("validators may refuse an RSA key of under 2,048 bits; make a longer one");
    }
    Ok(())
}

/// The curve must be named, and only the uncompressed form is one that all must read (RFC 5480
/// §2.1.1 and §2.2). Whether the point is on the curve is not checked.
fn check_ec(parameters: Option<&Any>, point: &[u8]) -> Checked {
    let curve = parameters.and_then(|it| it.decode_as::<ObjectIdentifier>().ok()).ok_or(
        "this EC key does not name its curve; convert it with \
         `openssl ec -pubin -pubout -param_enc named_curve`",
    )?;
    let coordinates = match point {
        [4, coordinates @ ..] if coordinates.len() % 2 == 0 => coordinates,
        [2 | 3 | 6 | 7, ..] => {
            return Err("not every validator reads an EC key in this form; convert it with \
                        `openssl ec -pubin -pubout -conv_form uncompressed`");
        }
        _ => return Err(MALFORMED),
    };
    let len = coordinates.len() / 2;
    if length_in(&CURVES, curve).is_some_and(|expected| len != expected) {
        return Err(MALFORMED);
    }
    if len < 224 / 8 {
        return Err("validators refuse an EC key of under 224 bits; make one on P-256 or P-384");
    }
    Ok(())
}
