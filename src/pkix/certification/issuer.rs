//! An authority's certificates, and what they allow below them (RFC 5280 §6.1.3 and §6.1.4).

use alloc::{vec, vec::Vec};

use const_oid::db::rfc5280 as oids;
use const_oid::{AssociatedOid, ObjectIdentifier};
use der::asn1::OctetString;
use der::{Decode, DecodeOwned, Encode};
use x509_cert::ext::pkix::{
    AuthorityKeyIdentifier, BasicConstraints, ExtendedKeyUsage, KeyUsage, NameConstraints,
    PolicyConstraints, SubjectKeyIdentifier,
};
use x509_cert::name::Name;
use x509_cert::time::Time;
use x509_cert::{Certificate, SubjectPublicKeyInfo, TbsCertificate};

use super::names;
use crate::VerifyingKey;
use crate::error::{Result, Rule};
use crate::pkix::{key, public_key_from_certificate, template, verify_certificate};

/// The extensions that may be critical in an authority's certificate. Every validator knows these,
/// and one that meets any other refuses the chain.
const KNOWN_EXTENSIONS: [ObjectIdentifier; 8] = [
    oids::ID_CE_BASIC_CONSTRAINTS,
    oids::ID_CE_KEY_USAGE,
    oids::ID_CE_NAME_CONSTRAINTS,
    oids::ID_CE_SUBJECT_ALT_NAME,
    oids::ID_CE_CERTIFICATE_POLICIES,
    oids::ID_CE_POLICY_MAPPINGS,
    oids::ID_CE_POLICY_CONSTRAINTS,
    oids::ID_CE_INHIBIT_ANY_POLICY,
];

/// The most certificates that an issuer may have.
const MAX_CHAIN_LEN: usize = 16;

/// A root or a subordinate authority, as its certificates describe it. It signs a
/// [`Certification`](super::Certification).
#[derive(Clone, Debug)]
pub struct Issuer {
    /// Its own certificate comes first, and each of the others issued the one before it.
    chain: Vec<Link>,
    /// How many levels of authorities may come below it, if there is a limit.
    levels_left: Option<u8>,
}

impl Issuer {
    /// For the authority with `key`. The `certificates` are in DER, in any order: its own, and up to
    /// 15 of the authorities above it. Only the limits of those that are given can be kept.
    ///
    /// Each must be an authority's, with no critical extension that validators need not know, and
    /// must not require a policy. Signatures are checked where the key is of one of this crate's schemes.
    pub fn new(
        key: &VerifyingKey,
        certificates: impl IntoIterator<Item = impl AsRef<[u8]>>,
    ) -> Result<Self> {
        let own_key = key::info(key)?;
        let mut links = Vec::new();
        for der in certificates {
            if links.len() == MAX_CHAIN_LEN {
                return Err(Rule::IssuerChain.into());
            }
            links.push(Link::parse(der.as_ref())?);
        }
        let chain = in_order(links, &own_key)?;
        for (position, link) in chain.iter().enumerate() {
            link.check_is_authority()?;
            match chain.get(position + 1) {
                Some(above) => link.check_signature(above)?,
                None if link.names_as_issuer(link)? => link.check_signature(link)?,
                None => {}
            }
        }
        let levels_left = levels_left(&chain)?;
        Ok(Self { chain, levels_left })
    }

    pub(super) fn name(&self) -> &Name {
        self.chain[0].fields().subject()
    }

    pub(super) fn key(&self) -> &SubjectPublicKeyInfo {
        self.chain[0].fields().subject_public_key_info()
    }

    /// Validators look for the identifier that its certificate has, however that was derived
    /// (RFC 5280 §4.2.1.2).
    pub(super) fn key_id(&self) -> Result<OctetString> {
        match self.chain[0].extension()? {
            Some(SubjectKeyIdentifier(id)) => Ok(id),
            None => template::key_id(self.key()),
        }
    }

    /// When the first of its certificates expires. All of them must be valid `now`.
    pub(super) fn expiry(&self, now: Time) -> Result<Time> {
        let mut earliest = Time::INFINITY.to_date_time();
        for link in &self.chain {
            let validity = link.fields().validity();
            if now.to_date_time() < validity.not_before.to_date_time() {
                return Err(Rule::IssuerNotYetValid.into());
            }
            earliest = earliest.min(validity.not_after.to_date_time());
        }
        if earliest <= now.to_date_time() {
            return Err(Rule::IssuerExpired.into());
        }
        Ok(earliest.into())
    }

    pub(super) fn check_subject(&self, subject: &Name, key: &SubjectPublicKeyInfo) -> Result<()> {
        for link in &self.chain {
            if link.fields().subject_public_key_info() == key {
                return Err(Rule::SubjectHasIssuerKey.into());
            }
            // Validators take such a certificate for the authority's own, or for a loop.
            let taken = [link.fields().subject(), link.fields().issuer()];
            if taken.iter().any(|name| names::are_same(name, subject)) {
                return Err(Rule::SubjectHasIssuerName.into());
            }
            if let Some(constraints) = link.extension::<NameConstraints>()? {
                names::check_constraints(subject, &constraints)?;
            }
        }
        Ok(())
    }

    pub(super) fn check_room_for_authority(&self, path_length: u8) -> Result<()> {
        match self.levels_left {
            Some(0) => Err(Rule::IssuerAllowsNoAuthority.into()),
            Some(left) if left <= path_length => Err(Rule::PathLength.into()),
            _ => Ok(()),
        }
    }

    /// Path validation ignores an authority's extended key usage, but many verifiers take it as a limit.
    pub(super) fn check_purpose(&self, purpose: ObjectIdentifier) -> Result<()> {
        for link in &self.chain {
            if let Some(ExtendedKeyUsage(allowed)) = link.extension()?
                && !allowed.contains(&purpose)
                && !allowed.contains(&oids::ANY_EXTENDED_KEY_USAGE)
            {
                return Err(Rule::IssuerPurpose.into());
            }
        }
        Ok(())
    }
}

/// Arranges all of `links` as a chain that starts with the certificate of `own_key`.
fn in_order(mut links: Vec<Link>, own_key: &SubjectPublicKeyInfo) -> Result<Vec<Link>> {
    let is_own = |link: &Link| link.fields().subject_public_key_info() == own_key;
    let own = links.iter().position(is_own).ok_or(Rule::IssuerKey)?;
    let mut chain = vec![links.remove(own)];
    loop {
        // A certificate that was given twice counts once.
        links.retain(|link| chain.iter().all(|placed| placed.der != link.der));
        if links.is_empty() {
            return Ok(chain);
        }
        let top = &chain[chain.len() - 1];
        let has_issued_top = |link: &Link| top.names_as_issuer(link).unwrap_or(false);
        let above = links.iter().position(has_issued_top).ok_or(Rule::IssuerChain)?;
        chain.push(links.remove(above));
    }
}

/// Applies the path length constraints from the top down, as RFC 5280 §6.1.4 (l) and (m) do.
fn levels_left(chain: &[Link]) -> Result<Option<u8>> {
    let mut left: Option<u8> = None;
    for link in chain.iter().rev() {
        let is_self_issued = names::are_same(link.fields().subject(), link.fields().issuer());
        if let Some(count) = left
            && !is_self_issued
        {
            left = Some(count.checked_sub(1).ok_or(Rule::IssuerTooDeep)?);
        }
        let own = link.extension::<BasicConstraints>()?.and_then(|it| it.path_len_constraint);
        left = left.into_iter().chain(own).min();
    }
    Ok(left)
}

/// One certificate of a chain.
#[derive(Clone, Debug)]
struct Link {
    der: Vec<u8>,
    certificate: Certificate,
}

impl Link {
    fn parse(der: &[u8]) -> Result<Self> {
        let certificate = Certificate::from_der(der).map_err(|_| Rule::IssuerEncoding)?;
        // Its subject is encoded again as the new certificate's issuer, and must not change by that.
        if !certificate.to_der().is_ok_and(|again| again == der) {
            return Err(Rule::IssuerEncoding.into());
        }
        Ok(Self { der: der.into(), certificate })
    }

    fn fields(&self) -> &TbsCertificate {
        self.certificate.tbs_certificate()
    }

    /// It fails if the extension is malformed, or is there twice.
    fn extension<T: DecodeOwned + AssociatedOid>(&self) -> Result<Option<T>> {
        let found = self.fields().get_extension::<T>().map_err(|_| Rule::IssuerEncoding)?;
        Ok(found.map(|(_is_critical, extension)| extension))
    }

    /// Whether this says that `other` issued it, by name and by any key identifier.
    fn names_as_issuer(&self, other: &Self) -> Result<bool> {
        let wanted = self.extension::<AuthorityKeyIdentifier>()?.and_then(|it| it.key_identifier);
        let found = other.extension::<SubjectKeyIdentifier>()?;
        let ids_agree = wanted.zip(found).is_none_or(|(wanted, found)| wanted == found.0);
        Ok(ids_agree && names::are_same(self.fields().issuer(), other.fields().subject()))
    }

    fn check_is_authority(&self) -> Result<()> {
        let is_ca = self.extension::<BasicConstraints>()?.is_some_and(|it| it.ca);
        let may_certify = self.extension::<KeyUsage>()?.is_none_or(|it| it.key_cert_sign());
        // An issuer needs a name (RFC 5280 §4.1.2.4).
        if !is_ca || !may_certify || self.fields().subject().is_empty() {
            return Err(Rule::IssuerIsNoAuthority.into());
        }
        let mut extensions = self.fields().extensions().into_iter().flatten();
        if extensions.any(|it| it.critical && !KNOWN_EXTENSIONS.contains(&it.extn_id)) {
            return Err(Rule::IssuerExtension.into());
        }
        let policy = self.extension::<PolicyConstraints>()?;
        if policy.is_some_and(|it| it.require_explicit_policy.is_some()) {
            return Err(Rule::IssuerPolicy.into());
        }
        Ok(())
    }

    fn check_signature(&self, issuer: &Self) -> Result<()> {
        // A key of another algorithm cannot be used here.
        let Ok(key) = public_key_from_certificate(&issuer.certificate) else { return Ok(()) };
        verify_certificate(&self.der, &key).map_err(|_| Rule::IssuerSignature)?;
        Ok(())
    }
}
