//! Verification with any scheme, chosen at run time.

use crate::bytes::KeyBytes;
use crate::error::Result;
use crate::layer::Layer;
use crate::params::Params;
use crate::scheme::Scheme;
#[cfg(feature = "sphincs")]
use crate::sphincs;
use crate::{lms, xmss};

/// A public key of any scheme. It needs neither `std` nor `alloc`.
///
/// Keys are equal if they accept the same signatures. So a [pinned](Self::pinned) HSS key of
/// several levels differs from the same bytes read plainly: compare [`to_bytes`](Self::to_bytes).
///
/// ```
/// use winterleaf::{Scheme, Signer, VerifyingKey};
///
/// # let mut signer = Signer::ephemeral("HSS_SHA256_M32_H5_W4".parse()?)?;
/// # let (public, signature) = (signer.verifying_key().to_bytes(), signer.sign(b"firmware")?);
/// let key = VerifyingKey::from_bytes(Scheme::Hss, &public)?;
/// key.verify(b"firmware", &signature)?;
///
/// let mut verification = key.start(&signature)?;
/// verification.update(b"firm");
/// verification.update(b"ware");
/// verification.finish()?;
/// # Ok::<(), winterleaf::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum VerifyingKey {
    /// LMS or HSS.
    Lms(lms::VerifyingKey),
    /// XMSS or XMSS^MT.
    Xmss(xmss::VerifyingKey),
    /// SLH-DSA or a reduced SPHINCS+ set, with the empty context.
    #[cfg(feature = "sphincs")]
    Sphincs(sphincs::VerifyingKey),
}

/// What a well-formed signature says of itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SignatureInfo {
    /// The parameters of every level.
    pub params: Params,
    /// The index in the whole key. `None` if it exceeds a `u64`, as it can in HSS, or if the
    /// scheme has none.
    pub index: Option<u64>,
}

impl SignatureInfo {
    /// Each standard or stateless set that `signature` is well formed for, when its key is not at hand.
    ///
    /// An LMS or HSS signature names its set. Of the others only the length tells, so several fit.
    pub fn candidates(signature: &[u8]) -> impl Iterator<Item = Self> {
        let lms = [Scheme::Lms, Scheme::Hss].into_iter().filter_map(|scheme| {
            let parsed = lms::ParsedSignature::for_any_key(scheme, signature)?;
            Some(Self { params: parsed.params().into(), index: parsed.index() })
        });
        let xmss = xmss::Params::all().filter_map(|params| {
            let parsed = xmss::ParsedSignature::parse(params, signature).ok()?;
            Some(Self { params: params.into(), index: Some(parsed.index()) })
        });
        #[cfg(feature = "sphincs")]
        let stateless = sphincs::Params::all().filter_map(|params| {
            sphincs::ParsedSignature::parse(params, signature).ok()?;
            Some(Self { params: params.into(), index: None })
        });
        #[cfg(not(feature = "sphincs"))]
        let stateless = core::iter::empty();
        lms.chain(stateless).chain(xmss)
    }
}

impl VerifyingKey {
    /// Reads a key in its RFC encoding. Trailing bytes are an error.
    pub fn from_bytes(scheme: Scheme, bytes: &[u8]) -> Result<Self> {
        match scheme {
            Scheme::Lms | Scheme::Hss => {
                lms::VerifyingKey::from_bytes(scheme, bytes).map(Self::Lms)
            }
            Scheme::Xmss | Scheme::XmssMt => {
                xmss::VerifyingKey::from_bytes(scheme, bytes).map(Self::Xmss)
            }
            #[cfg(feature = "sphincs")]
            Scheme::SlhDsa => {
                let cause = "a raw SLH-DSA key does not name its parameter set; give that set";
                Err(crate::KeyError::Encoding(cause).into())
            }
        }
    }

    /// Reads a key that must be of `params`, and that accepts only signatures of `params`, at every
    /// level. Unlike [`from_bytes`](Self::from_bytes), it reads keys of non-standard and stateless sets.
    pub fn pinned(params: Params, bytes: &[u8]) -> Result<Self> {
        match params {
            Params::Lms(set) => lms::VerifyingKey::pinned(set.tweak(), set, bytes).map(Self::Lms),
            Params::Xmss(set) => {
                xmss::VerifyingKey::pinned(set.tweak(), set, bytes).map(Self::Xmss)
            }
            #[cfg(feature = "sphincs")]
            Params::Sphincs(set) => {
                sphincs::VerifyingKey::from_bytes(set, bytes).map(Self::Sphincs)
            }
        }
    }

    /// The parameter set, unless this is an HSS key that leaves its lower levels to each signature.
    pub fn params(&self) -> Option<Params> {
        match self {
            Self::Lms(key) => key.params().map(Params::Lms),
            Self::Xmss(key) => Some(key.params().into()),
            #[cfg(feature = "sphincs")]
            Self::Sphincs(key) => Some(key.params().into()),
        }
    }

    /// The RFC encoding.
    pub fn to_bytes(&self) -> KeyBytes {
        each_scheme!(Self: self, key => key.to_bytes())
    }

    /// The wire format of the key and its signatures.
    pub fn scheme(&self) -> Scheme {
        match self {
            Self::Lms(key) => key.scheme(),
            Self::Xmss(key) => key.scheme(),
            #[cfg(feature = "sphincs")]
            Self::Sphincs(_) => Scheme::SlhDsa,
        }
    }

    /// The same tree under the other framing, if this is one LMS tree: bare LMS for one-level HSS,
    /// and the reverse. The signatures of the two differ by four bytes at the start.
    pub fn reframed(&self) -> Option<Self> {
        let Self::Lms(key) = self else { return None };
        key.reframed().map(Self::Lms)
    }

    /// Whether this could be a key of `params`. The lower levels of HSS show only in a signature.
    pub fn fits(&self, params: &Params) -> bool {
        match (self, params) {
            (Self::Lms(key), Params::Lms(params)) => key.fits(params),
            _ => self.params() == Some(*params),
        }
    }

    /// Returns `Ok` only if `signature` is this key's, for `message`.
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> Result<()> {
        each_scheme!(Self: self, key => key.verify(message, signature))
    }

    /// Starts to verify `signature`, for a message that will come in parts.
    pub fn start<'a>(&'a self, signature: &'a [u8]) -> Result<Verification<'a>> {
        Ok(Verification(match self {
            Self::Lms(key) => AnyVerification::Lms(key.start(signature)?),
            Self::Xmss(key) => AnyVerification::Xmss(key.start(signature)?),
            #[cfg(feature = "sphincs")]
            Self::Sphincs(key) => AnyVerification::Sphincs(key.start(signature)?),
        }))
    }

    /// Checks that `signature` is well formed for this key, without verifying it.
    pub fn parse(&self, signature: &[u8]) -> Result<SignatureInfo> {
        match self {
            Self::Lms(key) => {
                let parsed = key.parse(signature)?;
                Ok(SignatureInfo { params: parsed.params().into(), index: parsed.index() })
            }
            Self::Xmss(key) => {
                let parsed = key.parse(signature)?;
                Ok(SignatureInfo { params: key.params().into(), index: Some(parsed.index()) })
            }
            #[cfg(feature = "sphincs")]
            Self::Sphincs(key) => {
                sphincs::ParsedSignature::parse(key.params(), signature)?;
                Ok(SignatureInfo { params: key.params().into(), index: None })
            }
        }
    }
}

impl From<lms::VerifyingKey> for VerifyingKey {
    fn from(key: lms::VerifyingKey) -> Self {
        Self::Lms(key)
    }
}

impl From<xmss::VerifyingKey> for VerifyingKey {
    fn from(key: xmss::VerifyingKey) -> Self {
        Self::Xmss(key)
    }
}

#[cfg(feature = "sphincs")]
impl From<sphincs::VerifyingKey> for VerifyingKey {
    fn from(key: sphincs::VerifyingKey) -> Self {
        Self::Sphincs(key)
    }
}

verifier_by_start!([] VerifyingKey);

/// A verification that takes its message in parts, in constant memory. It is also an `io::Write`.
#[derive(Debug)]
#[must_use = "nothing is verified until `finish` returns `Ok`"]
pub struct Verification<'a>(AnyVerification<'a>);

#[derive(Debug)]
#[allow(clippy::large_enum_variant)] // There may be no heap.
enum AnyVerification<'a> {
    Lms(lms::Verification<'a>),
    Xmss(xmss::Verification<'a>),
    #[cfg(feature = "sphincs")]
    Sphincs(sphincs::Verification<'a>),
}

impl Verification<'_> {
    /// Takes the next part of the message.
    pub fn update(&mut self, bytes: &[u8]) {
        each_scheme!(AnyVerification: &mut self.0, inner => inner.update(bytes));
    }

    /// Returns `Ok` only if the signature is this key's, for the whole message.
    pub fn finish(self) -> Result<()> {
        self.finish_observed(|_, _, _| {})
    }

    /// Finishes, and shows `observe` each level, its layer, and the value that it signed.
    pub(super) fn finish_observed(
        self,
        observe: impl FnMut(usize, &Layer<'_>, &[u8]),
    ) -> Result<()> {
        each_scheme!(AnyVerification: self.0, inner => inner.finish_observed(observe))
    }
}

write_by_update!([] Verification<'_>);
