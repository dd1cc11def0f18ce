//! Signing X.509 certificates (RFC 9802 §7).

use alloc::{string::String, vec::Vec};
use std::time::Duration;

use const_oid::db::rfc4519::COUNTRY_NAME;
use der::asn1::{Ia5StringRef, PrintableStringRef, Utf8StringRef};
use der::{Tag, Tagged};
use signature::Keypair;
use spki::SignatureBitStringEncoding;
use x509_cert::attr::AttributeTypeAndValue;
use x509_cert::builder::{self, Builder};
use x509_cert::ext::pkix::BasicConstraints;
use x509_cert::name::Name;

use super::template::{Template, key_id, validity_from_now};
use super::{AsSigner, algorithm, key};
use crate::error::{Error, Result, Rule};

/// Signs what `builder` holds: a certificate for a key of any algorithm, a CRL or a request.
///
/// No index is spent if the builder refuses. RFC 9802 §6 allows a hash-based subject key no usage
/// but signing, which is for the builder's profile to keep.
///
/// ```
/// use winterleaf::pkix::x509_cert::builder::CrlBuilder;
/// use winterleaf::pkix::x509_cert::{certificate::Rfc5280, der::asn1::Uint, ext::pkix::CrlNumber};
/// use winterleaf::{Signer, pkix};
///
/// let mut signer = Signer::ephemeral("HSS_SHA256_M32_H5_W4".parse()?)?;
/// let root = pkix::SelfSigned::new("CN=Root")?.ca(true).sign(&mut signer)?;
/// let root = pkix::verify_certificate(&root, &signer.verifying_key())?;
///
/// let (number, now) = (CrlNumber(Uint::new(&[1])?), "2030-01-01T00:00:00Z".parse()?);
/// let builder = CrlBuilder::<Rfc5280>::new_with_this_update(&root, number, now)?;
/// let crl = pkix::sign_certificate(builder, &mut signer)?;
/// assert_eq!(crl.tbs_cert_list.issuer.to_string(), "CN=Root");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn sign_certificate<B: Builder>(
    mut builder: B,
    signer: &mut impl AsSigner,
) -> Result<B::Output> {
    let mut signer = signer.as_signer();
    // The builder would refuse a non-standard set too, but its error cannot say why.
    algorithm::identifier(&signer.verifying_key())?;

    // The builder's own `build` signs through `&self`, which a `Signer` cannot do.
    let to_be_signed = builder.finalize(&signer).map_err(unencodable)?;
    let signature = signer.sign(&to_be_signed)?;
    let signature = signature.to_bitstring().map_err(unencodable)?;
    builder.assemble(signature, &signer).map_err(unencodable)
}

pub(super) fn unencodable(_: impl Into<builder::Error>) -> Error {
    Rule::CertificateEncoding.into()
}

/// A self-signed certificate that is yet to be signed.
///
/// It gets a random serial number, key identifiers, basic constraints, and the key usage
/// `digitalSignature`.
#[derive(Clone, Debug)]
#[must_use]
pub struct SelfSigned {
    subject: Name,
    lifetime: Duration,
    ca: bool,
}

impl SelfSigned {
    /// For `subject`, a name of RFC 4514 such as `CN=Release key,O=Example`.
    pub fn new(subject: &str) -> Result<Self> {
        Ok(Self { subject: parse_subject(subject)?, lifetime: Duration::MAX, ca: false })
    }

    /// How long it is valid from when it is signed. By default, or if that is past the year 9999, it
    /// has no expiry (RFC 5280 §4.1.2.5).
    pub fn valid_for(self, lifetime: Duration) -> Self {
        Self { lifetime, ..self }
    }

    /// Whether the key may also sign certificates and CRLs. By default it may not.
    pub fn ca(self, ca: bool) -> Self {
        Self { ca, ..self }
    }

    /// Spends an index, and returns the certificate as DER.
    pub fn sign(&self, signer: &mut impl AsSigner) -> Result<Vec<u8>> {
        let key = key::info(&signer.as_signer().verifying_key())?;
        let template = Template {
            issuer: &self.subject,
            issuer_key_id: key_id(&key)?,
            subject: &self.subject,
            key: &key,
            validity: validity_from_now(self.lifetime)?,
            constraints: BasicConstraints { ca: self.ca, path_len_constraint: None },
            other_extensions: Vec::new(),
        };
        template.sign(signer)
    }
}

/// Reads a name of RFC 4514, as people type it.
pub(super) fn parse_subject(text: &str) -> Result<Name> {
    let parsed = tidy(text).parse().ok();
    let subject = parsed.filter(|it: &Name| !it.is_empty()).ok_or(Rule::SubjectSyntax)?;
    if !subject.iter().all(is_well_formed) {
        return Err(Rule::SubjectPart.into());
    }
    Ok(subject)
}

/// `name` without the spaces that people put around its commas. An escaped space stays.
fn tidy(name: &str) -> String {
    let mut tidy = String::new();
    let mut len_before_trailing_spaces = 0;
    let mut is_escaped = false;
    let mut is_at_start_of_part = true;
    for character in name.chars() {
        let is_space = character == ' ' && !is_escaped;
        let is_comma = character == ',' && !is_escaped;
        if is_comma {
            tidy.truncate(len_before_trailing_spaces);
        }
        if !(is_space && is_at_start_of_part) {
            tidy.push(character);
        }
        if !is_space {
            len_before_trailing_spaces = tidy.len();
            is_at_start_of_part = is_comma;
        }
        is_escaped = character == '\\' && !is_escaped;
    }
    tidy.truncate(len_before_trailing_spaces);
    tidy
}

/// Whether a part of a name has text that fits its tag and its type. The parser gives each value
/// its tag, and does not check that.
fn is_well_formed(AttributeTypeAndValue { oid, value }: &AttributeTypeAndValue) -> bool {
    let text = match value.tag() {
        Tag::PrintableString => PrintableStringRef::try_from(value).map(|it| it.as_str()),
        Tag::Ia5String => Ia5StringRef::try_from(value).map(|it| it.as_str()),
        Tag::Utf8String => Utf8StringRef::try_from(value).map(|it| it.as_str()),
        // It was given in hex, with its tag.
        _ => return *oid != COUNTRY_NAME && !value.value().is_empty(),
    };
    let country = |text: &str| text.len() == 2 && text.bytes().all(|it| it.is_ascii_alphabetic());
    text.is_ok_and(|text| !text.is_empty() && (*oid != COUNTRY_NAME || country(text)))
}
