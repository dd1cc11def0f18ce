//! A signature as it is released.

use alloc::vec::Vec;
use core::fmt;
use core::hash::{Hash, Hasher};

use crate::scheme::Scheme;

/// A signature in its RFC encoding. Verification parses it; this type promises nothing about it.
///
/// Two signatures are equal if their bytes are.
#[derive(Clone)]
pub struct Signature {
    bytes: Vec<u8>,
    origin: Option<Origin>,
}

/// What a stateful signer knows of its signature, and the bytes alone do not tell.
#[derive(Clone, Copy)]
struct Origin {
    index: u64,
    #[cfg_attr(not(feature = "pkix"), allow(dead_code))]
    scheme: Scheme,
}

impl Signature {
    pub(crate) fn from_signer(bytes: Vec<u8>, scheme: Scheme, index: u64) -> Self {
        Self { bytes, origin: Some(Origin { index, scheme }) }
    }

    /// The scheme of the stateful signer that has just made this signature.
    #[cfg(feature = "pkix")]
    pub(crate) fn scheme(&self) -> Option<Scheme> {
        self.origin.map(|origin| origin.scheme)
    }

    /// The index that a stateful signer has just spent on this signature.
    ///
    /// It is `None` for one that was made from bytes, as only a key can tell what those mean: use
    /// [`VerifyingKey::parse`](crate::VerifyingKey::parse).
    ///
    /// ```
    /// # let mut signer = winterleaf::Signer::ephemeral("LMS_SHA256_M32_H5_W4".parse()?)?;
    /// assert_eq!(signer.sign(b"first")?.index(), Some(0));
    /// assert_eq!(signer.sign(b"second")?.index(), Some(1));
    /// # Ok::<(), winterleaf::Error>(())
    /// ```
    pub fn index(&self) -> Option<u64> {
        self.origin.map(|origin| origin.index)
    }
}

impl PartialEq for Signature {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl Eq for Signature {}

impl Hash for Signature {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bytes.hash(state);
    }
}

impl AsRef<[u8]> for Signature {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl core::ops::Deref for Signature {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl From<Vec<u8>> for Signature {
    fn from(bytes: Vec<u8>) -> Self {
        Self { bytes, origin: None }
    }
}

impl From<&[u8]> for Signature {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

impl From<Signature> for Vec<u8> {
    fn from(signature: Signature) -> Self {
        signature.bytes
    }
}

impl signature::SignatureEncoding for Signature {
    type Repr = Vec<u8>;
}

impl fmt::Debug for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Signature({} bytes)", self.bytes.len())
    }
}
