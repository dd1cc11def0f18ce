//! Encodings from before RFC 9802, which are read and never written. The library refuses them.
//!
//! | where | encodings |
//! | --- | --- |
//! | keys; `export` converts them | an extra OCTET STRING; bare LMS under the HSS OID; the OIDs 0.4.0.127.0.15.1.1.13.0 (XMSS) and .14.0 (XMSS^MT); a PEM label such as `XMSS PUBLIC KEY` |
//! | certificates, with a warning | those OIDs; NULL parameters; a bare LMS signature |
//! | CMS, with a warning | NULL parameters; a bare LMS signature; SHA-256 as the digest for a SHAKE key, or the reverse |

use der::Decode;
use der::asn1::{ObjectIdentifier, OctetStringRef};
use winterleaf::{Scheme, VerifyingKey};
use x509_cert::{AlgorithmIdentifier, SubjectPublicKeyInfo};

use super::armor::Content;

/// Each OID, with the schemes that have been seen under it. The last two are from drafts.
const OIDS: [(&str, &[Scheme]); 5] = [
    ("1.2.840.113549.1.9.16.3.17", &[Scheme::Hss, Scheme::Lms]),
    ("1.3.6.1.5.5.7.6.34", &[Scheme::Xmss]),
    ("1.3.6.1.5.5.7.6.35", &[Scheme::XmssMt]),
    ("0.4.0.127.0.15.1.1.13.0", &[Scheme::Xmss]),
    ("0.4.0.127.0.15.1.1.14.0", &[Scheme::XmssMt]),
];

pub fn knows(oid: ObjectIdentifier) -> bool {
    !schemes_of(oid).is_empty()
}

fn schemes_of(oid: ObjectIdentifier) -> &'static [Scheme] {
    let dotted = oid.to_string();
    for (known, schemes) in OIDS {
        if known == dotted {
            return schemes;
        }
    }
    &[]
}

/// The schemes that `algorithm` may stand for. Bouncy Castle 1.78 and 1.79 gave it NULL parameters.
pub fn schemes(algorithm: &AlgorithmIdentifier) -> &'static [Scheme] {
    match &algorithm.parameters {
        Some(parameters) if !parameters.to_ref().is_null() => &[],
        _ => schemes_of(algorithm.oid),
    }
}

/// A key under any of these OIDs.
pub fn key(info: &SubjectPublicKeyInfo) -> Option<VerifyingKey> {
    let bytes = unwrapped(info.subject_public_key.as_bytes()?);
    schemes(&info.algorithm).iter().find_map(|&scheme| VerifyingKey::from_bytes(scheme, bytes).ok())
}

/// The scheme and the raw key of a block with a label such as `XMSS PUBLIC KEY`.
pub fn labelled_key(content: &Content) -> Option<(Scheme, &[u8])> {
    let scheme = content.label().strip_suffix(" PUBLIC KEY")?.parse().ok()?;
    Some((scheme, unwrapped(&content.bytes)))
}

/// `bytes` without the extra OCTET STRING around them, if they have one.
fn unwrapped(bytes: &[u8]) -> &[u8] {
    <&OctetStringRef>::from_der(bytes).map_or(bytes, OctetStringRef::as_bytes)
}
