//! Public keys and verification (FIPS 205 §9.3 and §10.3).

use super::digest::MessageDigest;
use super::walk::PublicKeyRef;
use crate::bytes::{KeyBytes, part, part_mut};
use crate::error::{KeyError, ParamsError, Result};
use crate::hash::{Hash, HashFunction};
use crate::layer::Layer;
use crate::sphincs::{Choice, Domain, Params, ParsedSignature};
use crate::tweak::{ForsKey, Sphincs};

/// A public key, over the [two hashes](Params::hashes) of its set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VerifyingKey<F = HashFunction, H = F> {
    pub(crate) tweak: Sphincs<F, H>,
    params: Params,
    bytes: KeyBytes,
}

impl VerifyingKey {
    /// Reads `PK.seed || PK.root`. The key of a reduced set has a private-use code before those.
    pub fn from_bytes(params: Params, bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_with(params.hashes(), params, bytes)
    }
}

impl<F, H> VerifyingKey<F, H> {
    /// The encoding that [`from_bytes`](VerifyingKey::from_bytes) reads.
    pub fn to_bytes(&self) -> KeyBytes {
        self.bytes
    }

    /// The parameter set.
    pub fn params(&self) -> Params {
        self.params
    }
}

impl<F: Hash, H: Hash> VerifyingKey<F, H> {
    /// [`from_bytes`](VerifyingKey::from_bytes) over hashes of your choice, so that no other is linked.
    pub fn from_bytes_with((narrow, wide): (F, H), params: Params, bytes: &[u8]) -> Result<Self> {
        if (narrow.function(), wide.function()) != params.hashes() {
            return Err(ParamsError::WrongHash.into());
        }
        let expected = params.public_key_len();
        if bytes.len() != expected {
            return Err(KeyError::Length { expected, actual: bytes.len() }.into());
        }
        if params.private_code().is_some_and(|code| bytes.first_chunk() != Some(&code)) {
            return Err(KeyError::OtherParams.into());
        }
        Ok(Self { tweak: params.tweak(narrow, wide), params, bytes: KeyBytes::concat(&[bytes]) })
    }

    /// Returns `Ok` only if `signature` is this key's, for `message` and the empty context.
    pub fn verify(&self, message: &[u8], signature: &[u8]) -> Result<()> {
        self.verify_with_context(message, &[], signature)
    }

    /// The same for a `context` of at most 255 bytes.
    pub fn verify_with_context(
        &self,
        message: &[u8],
        context: &[u8],
        signature: &[u8],
    ) -> Result<()> {
        let mut verification = self.start_with_context(context, signature)?;
        verification.update(message);
        verification.finish()
    }

    /// Starts to verify `signature`, for a message that will come in parts, and the empty context.
    pub fn start<'a>(&'a self, signature: &'a [u8]) -> Result<Verification<'a, F, H>> {
        self.start_with_context(&[], signature)
    }

    /// The same for a `context` of at most 255 bytes.
    pub fn start_with_context<'a>(
        &'a self,
        context: &[u8],
        signature: &'a [u8],
    ) -> Result<Verification<'a, F, H>> {
        self.start_in(Domain::pure(context)?, signature)
    }

    pub(crate) fn start_in<'a>(
        &'a self,
        domain: Domain<'_>,
        signature: &'a [u8],
    ) -> Result<Verification<'a, F, H>> {
        let signature = ParsedSignature::parse(self.params, signature)?;
        let message = self.key_ref().start_message(&signature)?;
        let mut verification = Verification { key: self, signature, message };
        domain.feed(|bytes| verification.update(bytes));
        Ok(verification)
    }

    pub(crate) fn key_ref(&self) -> PublicKeyRef<'_, Sphincs<F, H>> {
        let n = self.params.n();
        let len = self.params.public_key_len();
        let public_seed = part(&self.bytes, len - 2 * n, n);
        let root = part(&self.bytes, len - n, n);
        PublicKeyRef { tweak: &self.tweak, public_seed, root }
    }

    /// Ends the digest of a message, which chooses the keys that sign it.
    pub(crate) fn choose(&self, message: &mut MessageDigest<Sphincs<F, H>>) -> Result<Choice> {
        let mut room = [0; 64];
        let digest = part_mut(&mut room, 0, self.params.digest_len());
        message.finish(&self.tweak, digest)?;
        Ok(Choice::new(&self.params, digest))
    }

    /// Algorithm 20, from line 14 on. `observe` is shown each layer and the value that it signed.
    pub(crate) fn verify_chosen(
        &self,
        signature: &ParsedSignature<'_>,
        observe: impl FnMut(usize, &Layer<'_>, &[u8]),
    ) -> Result<()> {
        let leaves = signature.choice.fors_leaves(&self.params);
        let height = self.params.fors_height();
        // The bottom layer signs the public key of FORS, and not the message's digest itself.
        let fors_public_key = |bottom: &Layer<'_>, tree: &_, node: &mut [u8]| {
            let key = ForsKey { tweak: &self.tweak, tree, key_pair: bottom.position.leaf };
            key.recover(leaves, height, signature.fors(), node)
        };
        self.key_ref().verify_observed(signature, fors_public_key, observe)
    }
}

verifier_by_start!([F: Hash, H: Hash] VerifyingKey<F, H>);

hash_by_bytes!([F, H] VerifyingKey<F, H>);

/// A verification that takes its message in parts, in constant memory.
#[must_use = "nothing is verified until `finish` returns `Ok`"]
pub struct Verification<'a, F: Hash = HashFunction, H: Hash = F> {
    key: &'a VerifyingKey<F, H>,
    signature: ParsedSignature<'a>,
    message: MessageDigest<Sphincs<F, H>>,
}

impl<F: Hash, H: Hash> Verification<'_, F, H> {
    /// Takes the next part of the message. If the hash fails, [`finish`](Self::finish) says so.
    pub fn update(&mut self, bytes: &[u8]) {
        self.message.update(&self.key.tweak, bytes);
    }

    /// Returns `Ok` only if the signature is this key's, for the whole message.
    pub fn finish(self) -> Result<()> {
        self.finish_observed(|_, _, _| {})
    }

    /// Finishes, and shows `observe` each level, its layer, and the value that it signed.
    pub(super) fn finish_observed(
        mut self,
        observe: impl FnMut(usize, &Layer<'_>, &[u8]),
    ) -> Result<()> {
        self.signature.choice = self.key.choose(&mut self.message)?;
        self.key.verify_chosen(&self.signature, observe)
    }
}

opaque_debug!([F: Hash, H: Hash] Verification<'_, F, H>);

write_by_update!([F: Hash, H: Hash] Verification<'_, F, H>);
