//! Making SignedData (RFC 5652 §5, RFC 9708 §5).

use alloc::vec::Vec;

use cms::cert::{CertificateChoices, IssuerAndSerialNumber};
use cms::signed_data::SignerIdentifier;
use der::referenced::OwnedToRef;
use der::{Decode, Encode};
use signature::Keypair;
use x509_cert::Certificate;
use x509_cert::ext::pkix::SubjectKeyIdentifier;

use super::content::{Digest, Outline};
use super::write::{self, Envelope};
use super::{MAX_ATTACHED_LEN, MAX_DETACHED_LEN, attributes};
use crate::error::{Error, KeyError, Result, Rule};
use crate::pkix::signer::{SignerRef, Stream};
use crate::pkix::{AsSigner, algorithm, key};

/// How to make a SignedData of plain data, with one signer.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    no_attributes: bool,
    certificates: Vec<Certificate>,
}

impl Builder {
    /// With signed attributes, and no certificate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether to sign `content-type`, `message-digest` and `CMSAlgorithmProtection`, or else the
    /// content itself. Only without them does a signature stay safe if collisions are found in the hash.
    pub fn signed_attributes(self, present: bool) -> Self {
        Self { no_attributes: !present, ..self }
    }

    /// Adds a DER certificate to the object: first the signer's, and then any of its issuers.
    ///
    /// The signer is named by that first one's issuer and serial number, or else by a key identifier.
    pub fn certificate(mut self, der: &[u8]) -> Result<Self> {
        let certificate = Certificate::from_der(der).ok();
        // The object holds it encoded again, and its issuer's signature would not survive a change.
        let kept = certificate.filter(|it| it.to_der().is_ok_and(|again| again == der));
        let cause =
            KeyError::Encoding("this is not one whole certificate in strict DER; check the file");
        self.certificates.push(kept.ok_or(cause)?);
        // Certificates may take half of a detached object. The other half is for the signature.
        if self.certificates_len()? > MAX_DETACHED_LEN / 2 {
            return Err(Rule::CmsCertificatesLength.into());
        }
        Ok(self)
    }

    fn certificates_len(&self) -> Result<usize> {
        self.certificates.encoded_len().and_then(usize::try_from).map_err(unencodable)
    }

    /// Spends an index, and returns DER that holds `content`, of at most [`MAX_ATTACHED_LEN`] bytes.
    /// If there is no memory for that, it gives [`Error::OutOfMemory`] and spends nothing.
    pub fn sign_attached(&self, signer: &mut impl AsSigner, content: &[u8]) -> Result<Vec<u8>> {
        if content.len() > MAX_ATTACHED_LEN {
            return Err(Rule::CmsContentLength.into());
        }
        self.check(content, content.len() as u64)?;
        let signature_len = signer.as_signer().params().signature_len();
        // The signer's identifier repeats a part of its certificate. The rest takes under 1 KiB.
        let envelope_len = 2 * self.certificates_len()? + signature_len + 1024;
        let buffer = write::reserve(content.len() + envelope_len)?;
        let mut signing = self.start_detached(signer)?;
        signing.update(content);
        signing.finish_with(Some(content), buffer)
    }

    /// Fails if content of `len` bytes that begins with `start` would be [refused](super#what-is-checked)
    /// by [`Signing::finish`], after all of it has been read. 18 bytes of it are enough.
    pub fn check(&self, start: &[u8], len: u64) -> Result<()> {
        if self.no_attributes { refuse_attributes(&Outline::new(start, len)) } else { Ok(()) }
    }

    /// Starts to sign content that will come in parts, and stays outside the object.
    ///
    /// A plain signer without signed attributes spends the index now. Otherwise [`Signing::finish`]
    /// spends it, and a stream that is dropped unfinished costs none.
    ///
    /// A shared signer blocks once, until it has an index ready: in `finish` with signed attributes,
    /// and here without them.
    pub fn start_detached<'a>(&self, signer: &'a mut impl AsSigner) -> Result<Signing<'a>> {
        let signer = signer.as_signer();
        let params = signer.params();
        let subject = key::info(&signer.verifying_key())?;
        if subject.algorithm.oid != algorithm::HSS {
            return Err(Rule::CmsScheme.into());
        }
        let sid = match self.certificates.first().map(Certificate::tbs_certificate) {
            None => SignerIdentifier::SubjectKeyIdentifier(
                SubjectKeyIdentifier::try_from(subject.owned_to_ref()).map_err(unencodable)?,
            ),
            Some(own) if *own.subject_public_key_info() == subject => {
                SignerIdentifier::IssuerAndSerialNumber(IssuerAndSerialNumber {
                    issuer: own.issuer().clone(),
                    serial_number: own.serial_number().clone(),
                })
            }
            Some(_) => {
                let cause = "the first certificate is for another key; give the signer's own first";
                return Err(KeyError::Encoding(cause).into());
            }
        };
        let mut certificates: Vec<CertificateChoices> = Vec::new();
        for choice in self.certificates.iter().cloned().map(CertificateChoices::Certificate) {
            if !certificates.contains(&choice) {
                certificates.push(choice);
            }
        }
        let signed = if self.no_attributes {
            Signed::Content { outline: Outline::default(), signing: signer.start()? }
        } else {
            Signed::Attributes { digest: Digest::new(params.suite().function), signer }
        };
        Ok(Signing { envelope: Envelope { params, sid, certificates }, signed })
    }
}

/// A detached SignedData that takes its content in parts. It is also an `io::Write`, and may
/// move between threads.
#[must_use = "call `finish` for the object"]
pub struct Signing<'a> {
    envelope: Envelope,
    signed: Signed<'a>,
}

/// What the signature will be over.
#[allow(clippy::large_enum_variant)] // There is only one, on the stack, so boxing would save nothing.
enum Signed<'a> {
    /// It is over attributes that hold the content's digest, so it starts only at the end.
    Attributes { digest: Digest, signer: SignerRef<'a> },
    /// It is over the content itself, and has started.
    Content { outline: Outline, signing: Stream<'a> },
}

impl Signing<'_> {
    /// Takes the next part of the content.
    pub fn update(&mut self, bytes: &[u8]) {
        match &mut self.signed {
            Signed::Attributes { digest, .. } => digest.update(bytes),
            Signed::Content { outline, signing } => {
                outline.update(bytes);
                signing.update(bytes);
            }
        }
    }

    /// Signs all that was given, and returns the object as DER.
    pub fn finish(self) -> Result<Vec<u8>> {
        self.finish_with(None, Vec::new())
    }

    fn finish_with(self, content: Option<&[u8]>, buffer: Vec<u8>) -> Result<Vec<u8>> {
        let object = match self.signed {
            Signed::Attributes { digest, mut signer } => {
                let digest = digest.finish()?;
                let attributes = attributes::for_data(self.envelope.digest_algorithm(), digest)
                    .map_err(unencodable)?;
                let to_be_signed = attributes.to_der().map_err(unencodable)?;
                let signature = signer.sign(&to_be_signed)?;
                self.envelope.encode(content, Some(attributes), &signature, buffer)
            }
            Signed::Content { outline, signing } => {
                refuse_attributes(&outline)?;
                let signature = signing.finish()?;
                self.envelope.encode(content, None, &signature, buffer)
            }
        };
        object.map_err(unencodable)
    }
}

opaque_debug!([] Signing<'_>);

write_by_update!([] Signing<'_>);

fn refuse_attributes(outline: &Outline) -> Result<()> {
    if outline.is_attributes() { Err(Rule::CmsContentIsAttributes.into()) } else { Ok(()) }
}

fn unencodable(_: der::Error) -> Error {
    Rule::CmsEncoding.into()
}
