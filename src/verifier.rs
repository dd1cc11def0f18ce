//! Verification with any scheme, chosen at run time.

use crate::bytes::KeyBytes;
use crate::error::Result;
use crate::hypertree::Scheme;
use crate::params::Params;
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
#[derive(Clone, Debug, PartialEq, Eq)]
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
        let lms = [false, true].into_iter().filter_map(|hss| {
            let parsed = lms::ParsedSignature::of_any_key(hss, signature)?;
            Some(Self { params: parsed.params().into(), index: parsed.index() })
        });
        #[cfg(feature = "sphincs")]
        let lms = lms.chain(sphincs::Params::all().filter_map(|params| {
            sphincs::ParsedSignature::parse(params, signature).ok()?;
            Some(Self { params: params.into(), index: None })
        }));
        lms.chain(xmss::Params::all().filter_map(|params| {
            let index = xmss::ParsedSignature::parse(params, signature).ok()?.index();
            Some(Self { params: params.into(), index: Some(index) })
        }))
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
            Self::Lms(key) => Stream::Lms(key.start(signature)?),
            Self::Xmss(key) => Stream::Xmss(key.start(signature)?),
            #[cfg(feature = "sphincs")]
            Self::Sphincs(key) => Stream::Sphincs(key.start(signature)?),
        }))
    }

    /// Checks that `signature` is well formed for this key, without verifying it.
    pub fn parse(&self, signature: &[u8]) -> Result<SignatureInfo> {
        let (params, index) = match self {
            Self::Lms(key) => key.parse(signature).map(|it| (it.params().into(), it.index()))?,
            Self::Xmss(key) => (key.params().into(), Some(key.parse(signature)?.index())),
            #[cfg(feature = "sphincs")]
            Self::Sphincs(key) => (
                sphincs::ParsedSignature::parse(key.params(), signature)
                    .map(|_| key.params().into())?,
                None,
            ),
        };
        Ok(SignatureInfo { params, index })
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
pub struct Verification<'a>(Stream<'a>);

#[derive(Debug)]
#[allow(clippy::large_enum_variant)] // There may be no heap.
enum Stream<'a> {
    Lms(lms::Verification<'a>),
    Xmss(xmss::Verification<'a>),
    #[cfg(feature = "sphincs")]
    Sphincs(sphincs::Verification<'a>),
}

impl Verification<'_> {
    /// Takes the next part of the message.
    pub fn update(&mut self, bytes: &[u8]) {
        each_scheme!(Stream: &mut self.0, stream => stream.update(bytes));
    }

    /// Returns `Ok` only if the signature is this key's, for the whole message.
    pub fn finish(self) -> Result<()> {
        self.of(&[])
    }

    #[cfg(feature = "alloc")]
    pub(crate) fn finish_showing(
        self,
        see: impl FnMut(usize, &crate::hypertree::Layer<'_>, &[u8]),
    ) -> Result<()> {
        each_scheme!(Stream: self.0, stream => stream.finish_showing(see))
    }

    fn of(self, parts: &[&[u8]]) -> Result<()> {
        each_scheme!(Stream: self.0, stream => stream.of(parts))
    }
}

write_by_update!([] Verification<'_>);

/// A verifier for a stream of signatures from one signer, at a lower latency.
///
/// It accepts exactly what [`VerifyingKey::verify`] accepts, in any order, so it accepts a replay
/// too. It remembers the last signature that it accepted, and hashes only up to where the next one
/// joins that one's path and upper layers. For XMSS, [`prepare`](Self::prepare) does two thirds of
/// the rest before the message is there.
///
/// It holds one signature, two paths for each level and, for XMSS, 70 kB at n = 32.
///
/// ```
/// use winterleaf::{PreparedVerifier, Signer};
///
/// let mut signer = Signer::ephemeral("XMSSMT-SHA2_20/4_256".parse()?)?;
/// let mut verifier = PreparedVerifier::new(signer.verifying_key());
/// for message in [b"left ", b"right"] {
///     signer.prepare()?;
///     verifier.prepare()?;
///     // Only this is on the critical path.
///     verifier.verify(message, signer.sign(message)?.as_ref())?;
/// }
/// # Ok::<(), winterleaf::Error>(())
/// ```
#[cfg(feature = "alloc")]
#[derive(Debug)]
pub struct PreparedVerifier(Prepared);

#[cfg(feature = "alloc")]
#[derive(Debug)]
enum Prepared {
    Lms(lms::PreparedVerifier),
    Xmss(xmss::PreparedVerifier),
    /// Its signatures fall anywhere, so there is nothing to prepare or remember.
    #[cfg(feature = "sphincs")]
    Sphincs(sphincs::VerifyingKey),
}

#[cfg(feature = "alloc")]
impl PreparedVerifier {
    /// A verifier that expects index 0.
    pub fn new(key: VerifyingKey) -> Self {
        Self(match key {
            VerifyingKey::Lms(key) => Prepared::Lms(lms::PreparedVerifier::new(key)),
            VerifyingKey::Xmss(key) => Prepared::Xmss(xmss::PreparedVerifier::new(key)),
            #[cfg(feature = "sphincs")]
            VerifyingKey::Sphincs(key) => Prepared::Sphincs(key),
        })
    }

    /// Says which index will come next. Otherwise it is the one after the highest accepted.
    pub fn expect_index(&mut self, index: u64) {
        match &mut self.0 {
            Prepared::Lms(verifier) => verifier.expect_index(index),
            Prepared::Xmss(verifier) => verifier.expect_index(index),
            #[cfg(feature = "sphincs")]
            Prepared::Sphincs(_) => {}
        }
    }

    /// Derives the keys, bitmasks and first blocks of the expected index. Only XMSS has any.
    pub fn prepare(&mut self) -> Result<()> {
        match &mut self.0 {
            Prepared::Lms(verifier) => verifier.prepare(),
            Prepared::Xmss(verifier) => verifier.prepare(),
            #[cfg(feature = "sphincs")]
            Prepared::Sphincs(_) => Ok(()),
        }
    }

    /// Returns `Ok` only if `signature` is the key's, for `message`.
    pub fn verify(&mut self, message: &[u8], signature: &[u8]) -> Result<()> {
        each_scheme!(Prepared: &mut self.0, verifier => verifier.verify(message, signature))
    }
}
