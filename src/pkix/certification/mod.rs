//! Certifying another key, so that the chain passes the path validation of RFC 5280 §6.1.

mod issuer;
mod names;
mod subject_key;

use alloc::vec::Vec;
use std::time::Duration;

use const_oid::db::rfc3280::EMAIL_ADDRESS;
use const_oid::db::rfc5280::ID_KP_CODE_SIGNING;
use signature::Keypair;
use x509_cert::SubjectPublicKeyInfo;
use x509_cert::ext::pkix::name::GeneralName;
use x509_cert::ext::pkix::{BasicConstraints, ExtendedKeyUsage, SubjectAltName};
use x509_cert::ext::{Extension, ToExtension};
use x509_cert::name::Name;
use x509_cert::time::Validity;

pub use self::issuer::Issuer;
use super::issue::{parse_subject, unencodable};
use super::template::{Template, validity_from_now};
use super::{AsSigner, key};
use crate::error::{Result, Rule};

/// A certificate for another key, of any algorithm, that an [`Issuer`] is yet to sign.
///
/// By default it is for a signer: its key usage is `digitalSignature`, and it can certify nobody.
///
/// ```
/// use winterleaf::pkix::{self, Certification, Issuer, SelfSigned};
/// use winterleaf::Signer;
///
/// let mut root = Signer::ephemeral("HSS_SHA256_M32_H5_W4".parse()?)?;
/// let root_certificate = SelfSigned::new("CN=Root")?.ca(true).sign(&mut root)?;
/// let issuer = Issuer::new(&root.verifying_key(), [root_certificate])?;
///
/// let release = Signer::ephemeral("HSS_SHAKE_M24_H5_W4".parse()?)?;
/// let key = pkix::public_key_to_der(&release.verifying_key())?;
/// let der = Certification::new("CN=Release key", &key)?.sign(&issuer, &mut root)?;
///
/// let certificate = pkix::verify_certificate(&der, &root.verifying_key())?;
/// assert_eq!(certificate.tbs_certificate().issuer().to_string(), "CN=Root");
/// # Ok::<(), winterleaf::Error>(())
/// ```
///
/// These are refused before an index is spent:
///
/// | in | refused |
/// | --- | --- |
/// | the issuer's certificates | another key's; not an authority's; not valid now; not one chain; a wrong hash-based signature; a path length that is used up; a required policy; an unknown critical extension; constraints on names other than directory names |
/// | the request | a lifetime or a path length beyond the issuer's; code signing outside its extended key usage; a subject outside its name constraints, or with a part that is not printable text or is longer than RFC 5280 allows; an issuer's own name or key |
/// | the key | one that cannot sign, such as X25519 or ML-KEM; a malformed one of RSA, EC, EdDSA, ML-DSA or a hash-based scheme; RSA under 2,048 bits; EC under 224 bits, compressed, or without a named curve. An EC point is not checked against its curve, nor the size of any other algorithm's key |
#[derive(Clone, Debug)]
#[must_use]
pub struct Certification {
    subject: Name,
    key: SubjectPublicKeyInfo,
    role: Role,
    lifetime: Option<Duration>,
}

#[derive(Clone, Copy, Debug)]
enum Role {
    Signer,
    CodeSigner,
    Authority { path_length: u8 },
}

impl Certification {
    /// For `subject`, a name of RFC 4514, and its `public_key`, a SubjectPublicKeyInfo in DER.
    ///
    /// A key of RSA, EC, EdDSA, ML-DSA or one of this crate's schemes must have its standard's form,
    /// and one that cannot sign, such as of X25519 or ML-KEM, is refused. Any other is taken as it
    /// is. Nothing shows that the subject holds the private key.
    pub fn new(subject: &str, public_key: &[u8]) -> Result<Self> {
        let subject = parse_subject(subject)?;
        names::check_parts(&subject)?;
        let key = subject_key::parse(public_key)?;
        Ok(Self { subject, key, role: Role::Signer, lifetime: None })
    }

    /// Makes it a subordinate authority's, which also signs certificates and CRLs. Below it may come
    /// `path_length` further levels of authorities.
    pub fn authority(self, path_length: u8) -> Self {
        Self { role: Role::Authority { path_length }, ..self }
    }

    /// Makes it that of a signer of code alone, with the extended key usage `codeSigning`.
    pub fn code_signer(self) -> Self {
        Self { role: Role::CodeSigner, ..self }
    }

    /// How long it is valid from when it is signed, which must end no later than its issuer does. By
    /// default it ends just then.
    pub fn valid_for(self, lifetime: Duration) -> Self {
        Self { lifetime: Some(lifetime), ..self }
    }

    /// Fails if [`sign`](Self::sign) would refuse this now. It needs no signer.
    pub fn check(&self, issuer: &Issuer) -> Result<()> {
        self.template(issuer).map(drop)
    }

    /// Spends an index of `signer`, whose key is that of `issuer`, and returns the certificate as DER.
    ///
    /// It spends none, and gives the [`Rule`] that is broken, if the issuer's dates, path length, name
    /// constraints or extended key usage do not allow this, or if the subject has an issuer's name or key.
    pub fn sign(&self, issuer: &Issuer, signer: &mut impl AsSigner) -> Result<Vec<u8>> {
        if key::info(&signer.as_signer().verifying_key())? != *issuer.key() {
            return Err(Rule::IssuerKey.into());
        }
        self.template(issuer)?.sign(signer)
    }

    fn template<'a>(&'a self, issuer: &'a Issuer) -> Result<Template<'a>> {
        issuer.check_subject(&self.subject, &self.key)?;
        let path_length = match self.role {
            Role::Signer => None,
            Role::CodeSigner => {
                issuer.check_purpose(ID_KP_CODE_SIGNING)?;
                None
            }
            Role::Authority { path_length } => {
                issuer.check_room_for_authority(path_length)?;
                Some(path_length)
            }
        };
        Ok(Template {
            issuer: issuer.name(),
            issuer_key_id: issuer.key_id()?,
            subject: &self.subject,
            key: &self.key,
            validity: self.validity(issuer)?,
            constraints: BasicConstraints {
                ca: path_length.is_some(),
                path_len_constraint: path_length,
            },
            other_extensions: self.other_extensions().map_err(unencodable)?,
        })
    }

    fn validity(&self, issuer: &Issuer) -> Result<Validity> {
        let wanted = validity_from_now(self.lifetime.unwrap_or(Duration::MAX))?;
        let latest = issuer.expiry(wanted.not_before)?;
        if wanted.not_after.to_date_time() <= latest.to_date_time() {
            return Ok(wanted);
        }
        if self.lifetime.is_some() {
            return Err(Rule::OutlivesIssuer.into());
        }
        Ok(Validity::new(wanted.not_before, latest))
    }

    fn other_extensions(&self) -> der::Result<Vec<Extension>> {
        let mut extensions = Vec::new();
        if let Role::CodeSigner = self.role {
            let purposes = ExtendedKeyUsage([ID_KP_CODE_SIGNING].into());
            extensions.push(purposes.to_extension(&self.subject, &[])?);
        }
        // An e-mail address in the subject must be an alternative name too (RFC 5280 §4.1.2.6).
        let mut addresses = Vec::new();
        for part in self.subject.iter().filter(|part| part.oid == EMAIL_ADDRESS) {
            addresses.push(GeneralName::Rfc822Name(part.value.decode_as()?));
        }
        if !addresses.is_empty() {
            extensions.push(SubjectAltName(addresses).to_extension(&self.subject, &[])?);
        }
        Ok(extensions)
    }
}
