//! A plain signer and a shared one behind one type, so that certificates and CMS are signed in one way.

use core::ops::DerefMut;

use crate::error::Result;
use crate::{Params, SharedSigner, SharedSigning, Signature, Signer, Signing, VerifyingKey};

/// What signs certificates and CMS: a [`Signer`] or a [`SharedSigner`], also in a `Box` or behind a
/// lock's guard. It cannot be implemented outside this crate.
///
/// Pass either as `&mut signer`. As with `&File` and `io::Write`, a `&SharedSigner` is a signer too,
/// so it needs no lock and no clone.
///
/// ```
/// use winterleaf::pkix::{SelfSigned, cms};
/// use winterleaf::{SharedSigner, Signer};
///
/// fn sign_manifest(mut signer: &SharedSigner, certificate: &[u8]) -> winterleaf::Result<Vec<u8>> {
///     cms::Builder::new().certificate(certificate)?.sign_attached(&mut signer, b"manifest")
/// }
///
/// let mut shared = SharedSigner::new(Signer::ephemeral("HSS_SHA256_M32_H5_W4".parse()?)?)?;
/// let certificate = SelfSigned::new("CN=Release key")?.sign(&mut shared)?;
/// let object = sign_manifest(&shared, &certificate)?;
/// cms::SignedData::from_bytes(&object)?.verify_attached(&shared.verifying_key())?;
/// # Ok::<(), winterleaf::Error>(())
/// ```
pub trait AsSigner {
    // No other crate can name the type that this returns, which seals the trait.
    #[doc(hidden)]
    fn as_signer(&mut self) -> SignerRef<'_>;
}

impl AsSigner for Signer {
    fn as_signer(&mut self) -> SignerRef<'_> {
        SignerRef::Plain(self)
    }
}

impl AsSigner for SharedSigner {
    fn as_signer(&mut self) -> SignerRef<'_> {
        SignerRef::Shared(self)
    }
}

impl AsSigner for &SharedSigner {
    fn as_signer(&mut self) -> SignerRef<'_> {
        SignerRef::Shared(self)
    }
}

// The compiler does not dereference an argument whose type is generic, so this does it instead.
impl<D: DerefMut<Target: AsSigner>> AsSigner for D {
    fn as_signer(&mut self) -> SignerRef<'_> {
        D::Target::as_signer(self)
    }
}

/// A borrowed signer of either kind.
#[derive(Debug)]
pub enum SignerRef<'a> {
    Plain(&'a mut Signer),
    Shared(&'a SharedSigner),
}

impl<'a> SignerRef<'a> {
    pub(super) fn params(&self) -> Params {
        match self {
            Self::Plain(signer) => signer.params(),
            Self::Shared(signer) => signer.params(),
        }
    }

    pub(super) fn sign(&mut self, message: &[u8]) -> Result<Signature> {
        match self {
            Self::Plain(signer) => signer.sign(message),
            Self::Shared(signer) => signer.sign(message),
        }
    }

    pub(super) fn start(self) -> Result<Stream<'a>> {
        match self {
            Self::Plain(signer) => signer.start().map(Stream::Plain),
            Self::Shared(signer) => signer.start().map(Stream::Shared),
        }
    }
}

impl signature::Keypair for SignerRef<'_> {
    type VerifyingKey = VerifyingKey;

    fn verifying_key(&self) -> VerifyingKey {
        match self {
            Self::Plain(signer) => signer.verifying_key(),
            Self::Shared(signer) => signer.verifying_key(),
        }
    }
}

/// A signature of either kind of signer that takes its message in parts.
pub(super) enum Stream<'a> {
    Plain(Signing<'a>),
    Shared(SharedSigning),
}

impl Stream<'_> {
    pub(super) fn update(&mut self, bytes: &[u8]) {
        match self {
            Self::Plain(signing) => signing.update(bytes),
            Self::Shared(signing) => signing.update(bytes),
        }
    }

    pub(super) fn finish(self) -> Result<Signature> {
        match self {
            Self::Plain(signing) => signing.finish(),
            Self::Shared(signing) => signing.finish(),
        }
    }
}
