//! The holders of secret keys. None of this runs on the device.

use ed25519_dalek::Signer as _;
use sha2::{Digest, Sha256};
use winterleaf::{Error, Result, Scheme, Signer, lms};

use crate::image::{DualSignature, Stage};
use crate::store::{DualKey, Entry, SignedUpdate, Update, subtrees};

/// The set is small, so that keys are quick to make. It has 32 subtrees of 32 signatures.
const PARAMS: &str = "HSS_SHA256_M32_H5_W4+H5_W4";
const SUBTREE_LEAVES: u64 = 32;

/// A real key would come from `Signer::create`, which keeps its state on disk.
fn hss_key() -> Result<(Signer, lms::VerifyingKey)> {
    let signer = Signer::ephemeral(PARAMS.parse()?)?;
    let public = signer.verifying_key().to_bytes();
    let key = lms::VerifyingKey::from_bytes(Scheme::Hss, public.as_ref())?;
    Ok((signer, key))
}

/// Signs updates, as a PK or a KEK.
pub struct Authority {
    signer: Signer,
    pub key: lms::VerifyingKey,
}

impl Authority {
    pub fn new() -> Result<Self> {
        let (signer, key) = hss_key()?;
        Ok(Self { signer, key })
    }

    pub fn sign(&mut self, update: Update) -> Result<SignedUpdate> {
        let signature = self.signer.sign(&update.signed_bytes())?.into();
        Ok(SignedUpdate { update, signer: self.key.clone(), signature })
    }
}

/// An image as it ships.
#[derive(Clone)]
pub struct Release {
    pub bytes: Vec<u8>,
    pub signature: DualSignature,
}

impl Release {
    /// The dbx entry that revokes the lowest tree of its HSS signature.
    pub fn subtree(&self) -> Option<Entry> {
        let DualSignature { key, hash_based, .. } = &self.signature;
        let tree = subtrees(&key.hash_based, hash_based.as_deref()?).pop()?;
        Some(Entry::Subtree(tree.to_vec()))
    }
}

/// Signs images, with both schemes.
pub struct Vendor {
    classical: ed25519_dalek::SigningKey,
    hash_based: Signer,
    pub key: DualKey,
}

impl Vendor {
    pub fn new() -> Result<Self> {
        let mut seed = [0; 32];
        getrandom::fill(&mut seed).map_err(|_| Error::Random)?;
        let classical = ed25519_dalek::SigningKey::from_bytes(&seed);
        let (hash_based, root) = hss_key()?;
        let key = DualKey { classical: classical.verifying_key(), hash_based: root };
        Ok(Self { classical, hash_based, key })
    }

    pub fn release(&mut self, stage: Stage, image: &[u8]) -> Result<Release> {
        let mut signing = self.hash_based.start()?;
        signing.update(&stage.header());
        signing.update(image);
        let hash_based = Some(signing.finish()?.into());
        let message = stage.classical_message(&Sha256::digest(image).into());
        let classical = Some(self.classical.sign(&message));
        let signature = DualSignature { key: self.key.clone(), classical, hash_based };
        Ok(Release { bytes: image.to_vec(), signature })
    }

    /// Spends what is left of a subtree that has signed, so that the next release is from another.
    pub fn leave_subtree(&mut self) -> Result<()> {
        for _ in 0..self.hash_based.remaining() % SUBTREE_LEAVES {
            drop(self.hash_based.start()?);
        }
        Ok(())
    }
}
