//! Encoding a SignedData (RFC 5652 §5.1), with no copy of its content but the one in the result.

use alloc::{vec, vec::Vec};

use cms::cert::CertificateChoices;
use cms::content_info::CmsVersion;
use cms::signed_data::{
    CertificateSet, DigestAlgorithmIdentifiers, SignedAttributes, SignerIdentifier, SignerInfo,
    SignerInfos,
};
use const_oid::db::rfc5911::{ID_DATA, ID_SIGNED_DATA};
use der::asn1::{OctetString, OctetStringRef};
use der::{Encode, EncodeValue, Sequence};
use spki::ObjectIdentifier;

use super::content::digest_algorithm;
use crate::error::{Error, Result};
use crate::pkix::algorithm;
use crate::{Params, Signature};

/// All of an object that is known before the content.
pub(super) struct Envelope {
    pub(super) params: Params,
    pub(super) sid: SignerIdentifier,
    pub(super) certificates: Vec<CertificateChoices>,
}

impl Envelope {
    pub(super) fn digest_algorithm(&self) -> ObjectIdentifier {
        digest_algorithm(self.params.suite().function).oid
    }

    /// Writes the object over `buffer`, which grows if it is too short.
    pub(super) fn encode(
        self,
        content: Option<&[u8]>,
        signed_attrs: Option<SignedAttributes>,
        signature: &Signature,
        mut buffer: Vec<u8>,
    ) -> der::Result<Vec<u8>> {
        // RFC 5652 §5.1 and §5.3.
        let version = match self.sid {
            SignerIdentifier::IssuerAndSerialNumber(_) => CmsVersion::V1,
            SignerIdentifier::SubjectKeyIdentifier(_) => CmsVersion::V3,
        };
        let digest_alg = algorithm::without_parameters(self.digest_algorithm());
        let signer = SignerInfo {
            version,
            sid: self.sid,
            digest_alg: digest_alg.clone(),
            signed_attrs,
            signature_algorithm: algorithm::without_parameters(algorithm::HSS),
            signature: OctetString::new(algorithm::encode_signature(signature))?,
            unsigned_attrs: None,
        };
        let content = content.map(OctetStringRef::new).transpose()?;
        let certificates =
            if self.certificates.is_empty() { None } else { Some(self.certificates.try_into()?) };
        let fields = Fields {
            version,
            digest_algorithms: vec![digest_alg].try_into()?,
            encapsulated: Encapsulated { content_type: ID_DATA, content },
            certificates,
            signer_infos: vec![signer].try_into()?,
        };
        let object = ContentInfo { content_type: ID_SIGNED_DATA, content: fields };
        buffer.resize(object.encoded_len()?.try_into()?, 0);
        object.encode_to_slice(&mut buffer)?;
        Ok(buffer)
    }
}

/// Takes the memory for an object of up to `len` bytes, so that a lack of it shows before an index
/// is spent.
pub(super) fn reserve(len: usize) -> Result<Vec<u8>> {
    /// What signing may still want afterwards, for a lower tree and the small parts of the object.
    const HEADROOM: usize = 8 << 20;

    let mut buffer = Vec::new();
    buffer.try_reserve_exact(len + len.min(HEADROOM)).map_err(|_| Error::OutOfMemory)?;
    // A system that overcommits gives the pages only when they are written.
    buffer.resize(len, 0xff);
    buffer.shrink_to_fit();
    Ok(buffer)
}

// The types of `cms` own their content, and each level of them would copy it.
#[derive(EncodeValue)]
struct ContentInfo<'a> {
    content_type: ObjectIdentifier,
    #[asn1(context_specific = "0")]
    content: Fields<'a>,
}

#[derive(EncodeValue)]
struct Fields<'a> {
    version: CmsVersion,
    digest_algorithms: DigestAlgorithmIdentifiers,
    encapsulated: Encapsulated<'a>,
    #[asn1(context_specific = "0", tag_mode = "IMPLICIT", optional = "true")]
    certificates: Option<CertificateSet>,
    signer_infos: SignerInfos,
}

#[derive(EncodeValue)]
struct Encapsulated<'a> {
    content_type: ObjectIdentifier,
    #[asn1(context_specific = "0", optional = "true")]
    content: Option<&'a OctetStringRef>,
}

impl<'a> Sequence<'a> for ContentInfo<'a> {}
impl<'a> Sequence<'a> for Fields<'a> {}
impl<'a> Sequence<'a> for Encapsulated<'a> {}
