//! What every new certificate has, whether it is self-signed or for another key.

use alloc::{vec, vec::Vec};
use std::time::{Duration, SystemTime};

use der::Encode;
use der::asn1::OctetString;
use der::flagset::FlagSet;
use der::referenced::OwnedToRef;
use spki::SubjectPublicKeyInfoRef;
use x509_cert::builder::{self, CertificateBuilder, profile::BuilderProfile};
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BasicConstraints, KeyUsage, KeyUsages, SubjectKeyIdentifier,
};
use x509_cert::ext::{Extension, ToExtension};
use x509_cert::name::Name;
use x509_cert::serial_number::SerialNumber;
use x509_cert::time::{Time, Validity};
use x509_cert::{SubjectPublicKeyInfo, TbsCertificate};

use super::AsSigner;
use super::issue::{sign_certificate, unencodable};
use crate::error::{Error, Result, Rule};

/// A certificate that lacks only its serial number and its signature.
pub(super) struct Template<'a> {
    pub(super) issuer: &'a Name,
    pub(super) issuer_key_id: OctetString,
    pub(super) subject: &'a Name,
    pub(super) key: &'a SubjectPublicKeyInfo,
    pub(super) validity: Validity,
    pub(super) constraints: BasicConstraints,
    pub(super) other_extensions: Vec<Extension>,
}

impl Template<'_> {
    /// Spends an index, and returns the certificate as DER.
    pub(super) fn sign(self, signer: &mut impl AsSigner) -> Result<Vec<u8>> {
        let mut serial = [0; 16];
        getrandom::fill(&mut serial).map_err(|_| Error::Random)?;
        let serial = SerialNumber::new(&serial).map_err(unencodable)?;
        let validity = self.validity;
        let key = self.key.clone();
        let builder = CertificateBuilder::new(self, serial, validity, key).map_err(unencodable)?;
        let certificate = sign_certificate(builder, signer)?;
        certificate.to_der().map_err(unencodable)
    }
}

impl BuilderProfile for Template<'_> {
    fn get_issuer(&self, _: &Name) -> Name {
        self.issuer.clone()
    }

    fn get_subject(&self) -> Name {
        self.subject.clone()
    }

    fn build_extensions(
        &self,
        key: SubjectPublicKeyInfoRef<'_>,
        _: SubjectPublicKeyInfoRef<'_>,
        _: &TbsCertificate,
    ) -> builder::Result<Vec<Extension>> {
        // RFC 9802 §6 allows a hash-based key these usages, and they suit any key that signs.
        let mut usages = FlagSet::from(KeyUsages::DigitalSignature);
        if self.constraints.ca {
            usages |= KeyUsages::KeyCertSign | KeyUsages::CRLSign;
        }
        let key_identifier = Some(self.issuer_key_id.clone());
        let authority = AuthorityKeyIdentifier { key_identifier, ..Default::default() };
        let mut extensions = vec![
            SubjectKeyIdentifier::try_from(key)?.to_extension(self.subject, &[])?,
            authority.to_extension(self.subject, &[])?,
            self.constraints.to_extension(self.subject, &[])?,
            KeyUsage(usages).to_extension(self.subject, &[])?,
        ];
        extensions.extend_from_slice(&self.other_extensions);
        Ok(extensions)
    }
}

/// The identifier that a certificate gives `key`: the first method of RFC 5280 §4.2.1.2.
pub(super) fn key_id(key: &SubjectPublicKeyInfo) -> Result<OctetString> {
    Ok(SubjectKeyIdentifier::try_from(key.owned_to_ref()).map_err(unencodable)?.0)
}

/// From now on for `lifetime`. Past the year 9999 there is no expiry (RFC 5280 §4.1.2.5).
pub(super) fn validity_from_now(lifetime: Duration) -> Result<Validity> {
    let now = SystemTime::now();
    let start = certificate_time(now).ok_or(Rule::Clock)?;
    let end = now.checked_add(lifetime).and_then(certificate_time).unwrap_or(Time::INFINITY);
    Ok(Validity::new(start, end))
}

/// `time` as a certificate holds it, if it is in the years 1970 to 9999.
fn certificate_time(time: SystemTime) -> Option<Time> {
    let since_1970 = time.duration_since(std::time::UNIX_EPOCH).ok()?;
    der::DateTime::from_unix_duration(since_1970).ok().map(Time::from)
}
