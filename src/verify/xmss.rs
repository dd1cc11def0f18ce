//! The public key of XMSS and XMSS^MT (RFC 8391 §4.1.7 and §4.2.2).

#[cfg(feature = "alloc")]
use super::prepared::{OneTimeKeyId, PublicKey};
use super::walk::PublicKeyRef;
use crate::bytes::{KeyBytes, Reader, part};
use crate::error::{KeyError, ParamsError, Result, Rule};
#[cfg(feature = "alloc")]
use crate::layer::{Layers, Location};
use crate::scheme::Scheme;
#[cfg(feature = "alloc")]
use crate::tweak::TreeId;
use crate::tweak::{TweakableHash, supports_suite};
use crate::xmss::{Params, ParsedSignature, Tweak, Verification};

/// An XMSS or XMSS^MT public key, over the hash `T`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyingKey<T = Tweak> {
    tweak: T,
    params: Params,
    /// `OID || root || SEED`.
    bytes: KeyBytes,
}

impl VerifyingKey {
    /// Reads a key of [`Scheme::Xmss`] or [`Scheme::XmssMt`], and picks the built-in hash that it
    /// names.
    pub fn from_bytes(scheme: Scheme, bytes: &[u8]) -> Result<Self> {
        let params = read_params(scheme, bytes)?;
        Self::pinned(params.tweak(), params, bytes)
    }
}

/// The standard set that a key's OID names.
fn read_params(scheme: Scheme, bytes: &[u8]) -> Result<Params> {
    if !matches!(scheme, Scheme::Xmss | Scheme::XmssMt) {
        return Err(Rule::XmssScheme.into());
    }
    let code = Reader(bytes).u32().ok_or(KeyError::Truncated)?;
    Ok(Params::from_oid(scheme, code).ok_or(KeyError::Type { code })?)
}

impl<T> VerifyingKey<T> {
    #[cfg(feature = "alloc")]
    pub(crate) fn new(tweak: T, params: Params, seed: &[u8], root: &[u8]) -> Self {
        Self { tweak, params, bytes: params.encode_key(seed, root) }
    }

    /// The RFC encoding.
    pub fn to_bytes(&self) -> KeyBytes {
        self.bytes
    }

    /// [`Scheme::Xmss`] or [`Scheme::XmssMt`].
    pub fn scheme(&self) -> Scheme {
        self.params.scheme()
    }

    /// The parameter set.
    pub fn params(&self) -> Params {
        self.params
    }

    /// Checks that `signature` is well formed for this key, without verifying it.
    pub fn parse<'a>(&self, signature: &'a [u8]) -> Result<ParsedSignature<'a>> {
        Ok(ParsedSignature::parse(self.params, signature)?)
    }
}

impl<T: TweakableHash> VerifyingKey<T> {
    /// Reads a key of [`Scheme::Xmss`] or [`Scheme::XmssMt`], which must name the hash `tweak`.
    pub fn from_bytes_with(tweak: T, scheme: Scheme, bytes: &[u8]) -> Result<Self> {
        Self::pinned(tweak, read_params(scheme, bytes)?, bytes)
    }

    /// Reads a key that must be of `params`. This is the one way to read a key of a non-standard set.
    pub fn pinned(tweak: T, params: Params, bytes: &[u8]) -> Result<Self> {
        let oid = Reader(bytes).u32().ok_or(KeyError::Truncated)?;
        if oid != params.oid {
            return Err(KeyError::OtherParams.into());
        }
        let expected = params.public_key_len();
        if bytes.len() != expected {
            return Err(KeyError::Length { expected, actual: bytes.len() }.into());
        }
        if !supports_suite(&tweak, params.suite()) {
            return Err(ParamsError::WrongHash.into());
        }
        Ok(Self { tweak, params, bytes: KeyBytes::concat(&[bytes]) })
    }

    /// Returns `Ok` only if `signature` is this key's, for `message`.
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> Result<()> {
        self.verify_chunks(signature, |update| update(message))
    }

    /// [`verify`](Self::verify), for a message that `feed` passes on in chunks. It takes less stack
    /// than [`start`](Self::start).
    ///
    /// The verdict is about the bytes that were passed on, and no others. **If `feed` cannot read a
    /// chunk, note that and refuse the message**, as the part before it may have a valid signature.
    #[inline]
    pub fn verify_chunks(
        &self,
        signature: &[u8],
        feed: impl FnOnce(&mut dyn FnMut(&[u8])),
    ) -> Result<()> {
        self.key_ref().verify(&self.parse(signature)?, feed)
    }

    /// Starts to verify `signature`, for a message that will come in parts.
    pub fn start<'a>(&'a self, signature: &'a [u8]) -> Result<Verification<'a, T>> {
        Verification::new(self.key_ref(), self.parse(signature)?)
    }

    fn key_ref(&self) -> PublicKeyRef<'_, T> {
        let n = self.params.suite().n;
        let root = part(&self.bytes, 4, n);
        let public_seed = part(&self.bytes, 4 + n, n);
        PublicKeyRef { tweak: &self.tweak, public_seed, root }
    }
}

#[cfg(feature = "alloc")]
impl<T: TweakableHash> PublicKey for VerifyingKey<T> {
    type Tweak = T;

    fn as_key_ref(&self) -> PublicKeyRef<'_, T> {
        self.key_ref()
    }

    fn layers<'a>(&self, signature: &'a [u8]) -> Result<impl Layers<'a> + use<'a, T>> {
        self.parse(signature)
    }

    fn one_time_key(&self, index: u64) -> Option<OneTimeKeyId<'_>> {
        if index >= self.params.capacity() {
            return None;
        }
        let shape = self.params.shape();
        let bottom = Location::new(index, 0, shape.height);
        let public_seed = self.key_ref().public_seed;
        let tree = TreeId { public_seed, layer: 0, index: bottom.tree, height: shape.height };
        Some(OneTimeKeyId { tree, shape, leaf: bottom.leaf })
    }
}

verifier_by_start!([T: TweakableHash] VerifyingKey<T>);

hash_by_bytes!([T] VerifyingKey<T>);
