//! The public key of a shared signer, and the traits of the `signature` crate.

use super::{Shared, SharedSigner};
use crate::params::Params;
use crate::sign::signer::built_in_verifying_key;
use crate::signature_bytes::Signature;
use crate::tweak::TweakableHash;
use crate::tweak::any::Tweak;
use crate::verify::{PublicKeyRef, VerifyingKey};
use crate::{lms, xmss};

/// The parameters of a [`SharedSigner`] over the hash `T`, which decide the type of its public key.
///
/// Use it as a bound. It cannot be implemented outside this crate.
pub trait KeyParams<T>: Copy {
    /// [`VerifyingKey`], [`lms::VerifyingKey`] or [`xmss::VerifyingKey`].
    type VerifyingKey: Clone;

    #[doc(hidden)]
    fn verifying_key(self, key: PublicKeyRef<'_, T>) -> Self::VerifyingKey;
}

impl KeyParams<Tweak> for Params {
    type VerifyingKey = VerifyingKey;

    fn verifying_key(self, key: PublicKeyRef<'_, Tweak>) -> VerifyingKey {
        let params = self.stateful().expect("only a stateful key can be shared");
        built_in_verifying_key(params, key.public_seed, key.root)
    }
}

impl<T: TweakableHash + Clone> KeyParams<T> for lms::Params {
    type VerifyingKey = lms::VerifyingKey<T>;

    fn verifying_key(self, key: PublicKeyRef<'_, T>) -> Self::VerifyingKey {
        lms::VerifyingKey::new(key.tweak.clone(), self, key.public_seed, key.root)
    }
}

impl<T: TweakableHash + Clone> KeyParams<T> for xmss::Params {
    type VerifyingKey = xmss::VerifyingKey<T>;

    fn verifying_key(self, key: PublicKeyRef<'_, T>) -> Self::VerifyingKey {
        xmss::VerifyingKey::new(key.tweak.clone(), self, key.public_seed, key.root)
    }
}

impl<P: KeyParams<T>, T: TweakableHash> SharedSigner<P, T> {
    /// The public key.
    pub fn verifying_key(&self) -> P::VerifyingKey {
        let Shared { tweak, public_seed, root, .. } = &*self.shared;
        self.params.verifying_key(PublicKeyRef { tweak, public_seed, root })
    }
}

impl<P: KeyParams<T>, T: TweakableHash> signature::Keypair for SharedSigner<P, T> {
    type VerifyingKey = P::VerifyingKey;

    fn verifying_key(&self) -> P::VerifyingKey {
        Self::verifying_key(self)
    }
}

/// Call `try_sign`: the trait's `sign` panics on an error, and every key ends with one.
///
/// The `signature` crate makes every `Signer` an `AsyncSigner` too, in a way that cannot be
/// overridden, and that blocks while no index is ready. [`SharedSigner::sign_async`] never blocks.
impl<P: Copy, T: TweakableHash> signature::Signer<Signature> for SharedSigner<P, T> {
    fn try_sign(&self, message: &[u8]) -> signature::Result<Signature> {
        Ok(Self::sign(self, message)?)
    }
}
