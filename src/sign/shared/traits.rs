//! The public key of a shared signer, and the traits of the `signature` crate.

use signature::Keypair;

use super::{Shared, SharedSigner};
use crate::sign::signer::built_in_verifying_key;
use crate::signature_bytes::Signature;
use crate::tweak::TweakableHash;
use crate::verify::VerifyingKey;
use crate::{lms, xmss};

impl SharedSigner {
    /// The public key.
    pub fn verifying_key(&self) -> VerifyingKey {
        let Shared { params, public_seed, root, .. } = &*self.shared;
        built_in_verifying_key(*params, public_seed, root)
    }
}

impl Keypair for SharedSigner {
    type VerifyingKey = VerifyingKey;

    fn verifying_key(&self) -> VerifyingKey {
        Self::verifying_key(self)
    }
}

macro_rules! typed_keypair {
    ($scheme:ident) => {
        impl<T: TweakableHash + Clone> SharedSigner<$scheme::Params, T> {
            /// The public key.
            pub fn verifying_key(&self) -> $scheme::VerifyingKey<T> {
                let Shared { tweak, public_seed, root, .. } = &*self.shared;
                $scheme::VerifyingKey::new(tweak.clone(), self.params, public_seed, root)
            }
        }

        impl<T: TweakableHash + Clone> Keypair for SharedSigner<$scheme::Params, T> {
            type VerifyingKey = $scheme::VerifyingKey<T>;

            fn verifying_key(&self) -> Self::VerifyingKey {
                Self::verifying_key(self)
            }
        }
    };
}

typed_keypair!(lms);
typed_keypair!(xmss);

/// Call `try_sign`: the trait's `sign` panics on an error, and every key ends with one.
///
/// The `signature` crate makes every `Signer` an `AsyncSigner` too, in a way that cannot be
/// overridden, and that blocks while no index is ready. [`SharedSigner::sign_async`] never blocks.
impl<P: Copy, T: TweakableHash> signature::Signer<Signature> for SharedSigner<P, T> {
    fn try_sign(&self, message: &[u8]) -> signature::Result<Signature> {
        Ok(Self::sign(self, message)?)
    }
}
