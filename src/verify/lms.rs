//! The public key of LMS and HSS (RFC 8554 §5.3 and §6.1).

#[cfg(feature = "alloc")]
use super::prepared::{OneTimeKeyId, PublicKey};
use super::walk::PublicKeyRef;
use crate::bytes::{KeyBytes, part};
use crate::error::{KeyError, ParamsError, Result};
#[cfg(feature = "alloc")]
use crate::layer::Layers;
use crate::lms::{ID_LEN, KeyHeader, Params, ParsedSignature, Verification};
use crate::scheme::Scheme;
use crate::tweak::{Prefix, TweakableHash, supports_suite};

/// An LMS or HSS public key, over the hash `T`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyingKey<T = Prefix> {
    tweak: T,
    header: KeyHeader,
    /// `I`.
    id: [u8; ID_LEN],
    /// The last 32 bytes of the key, which end in the root. A copy of a fixed size takes less code.
    tail: [u8; 32],
}

impl VerifyingKey {
    /// Reads a key of [`Scheme::Lms`] or [`Scheme::Hss`], and picks the built-in hash that it names.
    pub fn from_bytes(scheme: Scheme, bytes: &[u8]) -> Result<Self> {
        let header = KeyHeader::read(scheme, bytes)?;
        Self::read_body(header.top_params().tweak(), header, bytes)
    }

    /// The same tree under the other framing: bare LMS for one-level HSS, and the reverse.
    /// `None` if the key has several levels.
    pub fn reframed(&self) -> Option<Self> {
        Some(Self { header: self.header.reframed()?, ..self.clone() })
    }
}

impl<T> VerifyingKey<T> {
    /// The public key of a signer. It equals what `from_bytes` reads, unless only `pinned` can read it.
    #[cfg(feature = "alloc")]
    pub(crate) fn new(tweak: T, params: Params, id: &[u8], root: &[u8]) -> Self {
        let header = if params.is_standard() {
            KeyHeader::unpinned(&params)
        } else {
            KeyHeader::pinned(&params)
        };
        let mut key = Self { tweak, header, id: [0; ID_LEN], tail: [0; 32] };
        let body = [id, root].concat();
        key.id.copy_from_slice(id);
        key.tail.copy_from_slice(&body[body.len() - 32..]);
        key
    }

    #[inline]
    fn root(&self) -> &[u8] {
        let n = self.header.top.n();
        part(&self.tail, 32 - n, n)
    }

    /// The RFC encoding.
    pub fn to_bytes(&self) -> KeyBytes {
        self.header.top.encode_key(self.header.hss_levels, &self.id, self.root())
    }

    /// [`Scheme::Lms`] or [`Scheme::Hss`].
    pub fn scheme(&self) -> Scheme {
        self.header.top_params().scheme()
    }

    /// The parameter set, unless the key leaves its lower levels to each [`ParsedSignature`].
    pub fn params(&self) -> Option<Params> {
        self.header.params()
    }

    /// Whether this could be a key of `params`.
    pub fn fits(&self, params: &Params) -> bool {
        self.header == KeyHeader::pinned(params) || self.header == KeyHeader::unpinned(params)
    }

    /// Checks that `signature` is well formed for this key, without verifying it.
    pub fn parse<'a>(&self, signature: &'a [u8]) -> Result<ParsedSignature<'a>> {
        Ok(ParsedSignature::parse(&self.header, signature)?)
    }
}

impl<T: TweakableHash> VerifyingKey<T> {
    /// Reads a key of [`Scheme::Lms`] or [`Scheme::Hss`], which must name the hash `tweak`.
    #[inline]
    pub fn from_bytes_with(tweak: T, scheme: Scheme, bytes: &[u8]) -> Result<Self> {
        let header = KeyHeader::read_for(tweak.suite(), scheme, bytes)?;
        Self::read_body(tweak, header, bytes)
    }

    /// Reads a key that must be of `params`, and that accepts only signatures of `params`, at every
    /// level. This is the one way to read a key of a non-standard set.
    #[inline]
    pub fn pinned(tweak: T, params: Params, bytes: &[u8]) -> Result<Self> {
        let header = KeyHeader::pinned(&params);
        header.check_starts(bytes)?;
        Self::read_body(tweak, header, bytes)
    }

    /// Reads `I` and the root from a whole key, whose header has been checked.
    #[inline]
    fn read_body(tweak: T, header: KeyHeader, bytes: &[u8]) -> Result<Self> {
        let expected = header.key_len();
        let id = bytes.get(header.len()..).and_then(<[u8]>::first_chunk);
        let tail = bytes.last_chunk().filter(|_| bytes.len() == expected);
        let (Some(&id), Some(&tail)) = (id, tail) else {
            return Err(KeyError::Length { expected, actual: bytes.len() }.into());
        };
        if !supports_suite(&tweak, header.top.hashing.suite()) {
            return Err(ParamsError::WrongHash.into());
        }
        Ok(Self { tweak, header, id, tail })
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
        self.key_ref().verify(&ParsedSignature::unchecked(&self.header, signature), feed)
    }

    /// Starts to verify `signature`, for a message that will come in parts.
    pub fn start<'a>(&'a self, signature: &'a [u8]) -> Result<Verification<'a, T>> {
        Verification::new(self.key_ref(), ParsedSignature::unchecked(&self.header, signature))
    }

    fn key_ref(&self) -> PublicKeyRef<'_, T> {
        PublicKeyRef { tweak: &self.tweak, public_seed: &self.id, root: self.root() }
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

    /// LMS has nothing to derive, and an HSS key does not name its lower trees.
    fn one_time_key(&self, _: u64) -> Option<OneTimeKeyId<'_>> {
        None
    }
}

verifier_by_start!([T: TweakableHash] VerifyingKey<T>);

hash_by_bytes!([T] VerifyingKey<T>);
