//! Public keys and verification (§2.1).

use super::params::{CODE_LEN, MAX_N};
use super::{Params, aes};
use crate::bytes::{KeyBytes, Reader};
use crate::error::{KeyError, Result, SignatureError};

/// A public key. It needs neither `std` nor `alloc`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct VerifyingKey {
    params: Params,
    bytes: KeyBytes,
}

impl VerifyingKey {
    pub(super) fn new(params: Params, root: &[u8]) -> Self {
        Self { params, bytes: KeyBytes::concat(&[&params.code(), root]) }
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let (&code, root) = bytes.split_first_chunk().ok_or(KeyError::Truncated)?;
        let Some(params) = Params::from_code(code) else {
            return Err(KeyError::Type { code: u32::from_be_bytes(code) }.into());
        };
        let expected = params.public_key_len();
        if bytes.len() != expected {
            return Err(KeyError::Length { expected, actual: bytes.len() }.into());
        }
        Ok(Self::new(params, root))
    }

    /// A code that names the set, and the root.
    pub fn to_bytes(&self) -> KeyBytes {
        self.bytes
    }

    /// The parameter set.
    pub fn params(&self) -> Params {
        self.params
    }

    /// Returns `Ok` only if `signature` is this key's, for `message`.
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> Result<()> {
        let n = self.params.n();
        let winternitz = self.params.winternitz();
        SignatureError::check_len(signature, self.params.signature_len())?;
        let mut reader = Reader(signature);
        let leaf = reader.u32().ok_or(SignatureError::Truncated)?;
        let ots = reader.take(winternitz.signature_len()).ok_or(SignatureError::Truncated)?;
        if u64::from(leaf) >= self.params.capacity() {
            return Err(SignatureError::Index { index: leaf.into() }.into());
        }

        let mut digest = [0; MAX_N];
        aes::hash(&[message], &mut digest[..n]);
        let mut node = [0; MAX_N];
        winternitz.leaf_from_signature(&digest[..n], ots, &mut node[..n])?;

        // The rest of the signature is the authentication path.
        let mut index = leaf;
        while let Some(sibling) = reader.take(n) {
            let child = node;
            if index % 2 == 0 {
                aes::hash(&[&child[..n], sibling], &mut node[..n]);
            } else {
                aes::hash(&[sibling, &child[..n]], &mut node[..n]);
            }
            index /= 2;
        }

        let root = &self.bytes[CODE_LEN..];
        if node[..n] != *root {
            return Err(SignatureError::Mismatch.into());
        }
        Ok(())
    }
}
