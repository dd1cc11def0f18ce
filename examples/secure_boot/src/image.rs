//! Whether an image may run.

use std::io::{ErrorKind, Read};

use sha2::{Digest, Sha256};

use crate::refusal::{Half, Refusal};
use crate::store::{DualKey, Entry, Store, Variable};

const LABEL: &[u8] = b"winterleaf secure boot: image\0";
pub const CHUNK: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Firmware,
    Loader,
    Kernel,
}

impl Stage {
    /// HSS signs this and then the image itself, so it does not rely on collision resistance.
    pub fn header(self) -> Vec<u8> {
        [LABEL, &[self as u8]].concat()
    }

    /// Ed25519 takes its message whole, so it signs the image's digest.
    pub fn classical_message(self, digest: &[u8; 32]) -> Vec<u8> {
        [&self.header()[..], digest].concat()
    }
}

/// Which halves of a dual signature must verify. The device chooses, never the image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Policy {
    /// For a migration: as weak as the weaker scheme. Anyone can strip the HSS half, and a revoked
    /// subtree with it, so revoke that subtree's images by their hashes too.
    Either,
    /// As strong as the stronger scheme.
    Both,
}

/// One vendor's signature on an image. Nothing in it is trusted yet.
#[derive(Clone, Debug)]
pub struct DualSignature {
    pub key: DualKey,
    pub classical: Option<ed25519_dalek::Signature>,
    pub hash_based: Option<Vec<u8>>,
}

/// Checks each stage as the one before it would, and reads nothing after a refusal.
pub fn check_chain(
    store: &Store,
    policy: Policy,
    images: [(impl Read, &[DualSignature]); 3],
) -> Result<(), (Stage, Refusal)> {
    let stages = [Stage::Firmware, Stage::Loader, Stage::Kernel];
    for (stage, (image, signatures)) in stages.into_iter().zip(images) {
        check(store, policy, stage, image, signatures).map_err(|refusal| (stage, refusal))?;
    }
    Ok(())
}

/// Accepts an image if nothing about it is in dbx, and one vendor in db meets the policy.
///
/// It reads the image once, in memory that does not grow with it. Run only the very bytes that were
/// read here: a disk may answer differently the second time.
pub fn check(
    store: &Store,
    policy: Policy,
    stage: Stage,
    mut image: impl Read,
    signatures: &[DualSignature],
) -> Result<(), Refusal> {
    // Every signature is looked up in dbx before any is verified, so that a good one cannot outvote
    // a revoked one. One revoked key ends its pair, even if that key's half has been stripped.
    for DualSignature { key, hash_based, .. } in signatures {
        store.check_not_revoked(&key.hash_based, hash_based.as_deref())?;
        if store.holds(Variable::Dbx, &Entry::Classical(key.classical)) {
            return Err(Refusal::RevokedKey);
        }
    }

    // Each signature by a vendor in db, with the verification of its HSS half if it has one.
    let mut pending = Vec::new();
    for signature in signatures {
        if store.holds(Variable::Db, &signature.key.entry()) {
            let hss_half = signature.hash_based.as_deref();
            let verification = hss_half.map(|bytes| signature.key.hash_based.start(bytes));
            pending.push((signature, verification));
        }
    }
    let mut feed = |bytes: &[u8]| {
        for (_, verification) in &mut pending {
            if let Some(Ok(verification)) = verification {
                verification.update(bytes);
            }
        }
    };

    feed(&stage.header());
    let mut hash = Sha256::new();
    let mut chunk = [0; CHUNK];
    loop {
        match image.read(&mut chunk) {
            Ok(0) => break,
            Ok(len) => {
                hash.update(&chunk[..len]);
                feed(&chunk[..len]);
            }
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(Refusal::Unreadable(error.kind())),
        }
    }
    let digest = hash.finalize().into();
    if store.holds(Variable::Dbx, &Entry::Image(digest)) {
        return Err(Refusal::RevokedImage);
    }

    let message = stage.classical_message(&digest);
    let mut refusal = Refusal::NotInDb;
    for (DualSignature { key, classical, .. }, verification) in pending {
        let classical = half(classical.map(|it| key.classical.verify_strict(&message, &it)));
        let hash_based = half(verification.map(|started| started?.finish()));
        let is_met = match policy {
            Policy::Both => classical == Half::Good && hash_based == Half::Good,
            Policy::Either => classical == Half::Good || hash_based == Half::Good,
        };
        if is_met {
            return Ok(());
        }
        refusal = Refusal::Policy { classical, hash_based };
    }
    Err(refusal)
}

fn half<E>(outcome: Option<Result<(), E>>) -> Half {
    match outcome {
        Some(Ok(())) => Half::Good,
        Some(Err(_)) => Half::Bad,
        None => Half::Missing,
    }
}
