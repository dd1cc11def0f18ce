//! One LMS tree, with HSS framing or bare.
//!
//! RFC 9802 writes a single tree as HSS with one level, and so does the command line unless it is
//! given `--bare`. The library's `LMS_` sets are bare, so their keys and signatures are converted here.

use winterleaf::{Error, Params, Scheme, SignatureError, VerifyingKey};

/// What HSS puts before the LMS signature of a key with one level (RFC 8554 §6.2). The key gets as
/// many bytes.
pub const HSS_FRAMING: [u8; 4] = [0; 4];

/// How one LMS tree is written. No other set has a choice.
#[derive(Clone, Copy, PartialEq)]
pub enum Framing {
    Hss,
    Bare,
}

/// The bytes in a key and in a signature.
#[derive(Clone, Copy)]
pub struct Sizes {
    pub public_key: usize,
    pub signature: usize,
}

impl Sizes {
    /// As `export` and `sign` write them by default.
    pub fn written(params: Params) -> Self {
        let added = if params.scheme() == Scheme::Lms { HSS_FRAMING.len() } else { 0 };
        Self {
            public_key: params.public_key_len() + added,
            signature: params.signature_len() + added,
        }
    }

    /// As they write them with `--bare`, if the set is one LMS tree.
    pub fn bare(params: Params) -> Option<Self> {
        let is_one_tree = matches!(params, Params::Lms(set) if set.levels().len() == 1);
        let written = Self::written(params);
        is_one_tree.then(|| Self {
            public_key: written.public_key - HSS_FRAMING.len(),
            signature: written.signature - HSS_FRAMING.len(),
        })
    }
}

/// `key` as `export` writes it by default.
pub fn framed(key: &VerifyingKey) -> VerifyingKey {
    if key.scheme() == Scheme::Lms
        && let Some(with_framing) = key.reframed()
    {
        return with_framing;
    }
    key.clone()
}

/// `key` without framing, if it is one LMS tree.
pub fn bare(key: &VerifyingKey) -> Option<VerifyingKey> {
    framed(key).reframed()
}

/// `key`, with the framing that `signature` has: a key of one LMS tree takes either.
pub fn framed_like(key: &VerifyingKey, signature: &[u8]) -> winterleaf::Result<VerifyingKey> {
    let Err(error) = key.parse(signature) else { return Ok(key.clone()) };
    let Some(other) = key.reframed() else { return Err(error) };
    match other.parse(signature) {
        Ok(_) => Ok(other),
        // The type codes fit this framing, so this error says what is really wrong.
        Err(
            better @ Error::Signature(
                SignatureError::Truncated | SignatureError::TrailingBytes { .. },
            ),
        ) => Err(better),
        Err(_) => Err(error),
    }
}

/// A well-formed `signature` of the scheme `from`, in the framing of `to`. The two are the same, or
/// are those of a key and of what [`framed_like`] made of it.
pub fn reframe_signature(signature: Vec<u8>, from: Scheme, to: Scheme) -> Vec<u8> {
    match (from, to) {
        (Scheme::Lms, Scheme::Hss) => [&HSS_FRAMING[..], &signature].concat(),
        (Scheme::Hss, Scheme::Lms) => signature[HSS_FRAMING.len()..].to_vec(),
        _ => signature,
    }
}

/// Reads a key of `params`. If that is one LMS tree, `bytes` may be framed or bare.
pub fn pinned_in_either_framing(params: Params, bytes: &[u8]) -> winterleaf::Result<VerifyingKey> {
    const ONE_LEVEL: &[u8] = &[0, 0, 0, 1];

    let bare = bytes.strip_prefix(ONE_LEVEL).unwrap_or(bytes);
    match params.scheme() {
        Scheme::Lms => VerifyingKey::pinned(params, bare),
        Scheme::Hss if Sizes::bare(params).is_some() => {
            VerifyingKey::pinned(params, &[ONE_LEVEL, bare].concat())
        }
        _ => VerifyingKey::pinned(params, bytes),
    }
}
