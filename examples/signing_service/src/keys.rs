//! The service's keys, and the rotation from one to the next.
//!
//! The choice of key depends only on what each has left. So there is nothing to save, and it is
//! right after a restart and on every replica.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use winterleaf::ledger::KeyId;
use winterleaf::{
    Error, Params, SharedSigner, SharedSigning, Signer, StoreErrorKind, VerifyingKey,
};

/// A key that has a successor retires with this many signatures left. With those its owner can
/// still sign a certificate for a new key, or a notice of revocation.
const KEPT_AT_RETIREMENT: u64 = 4;

/// What is public of a key that will not sign here.
pub struct ClosedKey {
    pub id: KeyId,
    pub params: Params,
    pub public: VerifyingKey,
}

pub struct Keys {
    /// Those that had retired before the service started. Verifiers still need them.
    closed: Vec<ClosedKey>,
    /// They are in the order of their use. There is at least one.
    signers: Vec<SharedSigner>,
    /// How many of the first keys have no index left within the reach of this replica. It cannot go
    /// back to those that others have returned below its own, though they count as remaining.
    out_of_reach: AtomicUsize,
}

impl Keys {
    pub fn share(mut signers: Vec<Signer>) -> winterleaf::Result<Self> {
        // A shared signer prepares an index at once, which a crash would lose. So a key that has
        // already retired is closed, which also frees it for its owner.
        let mut closed = Vec::new();
        while signers.len() > 1 && signers[0].remaining() <= KEPT_AT_RETIREMENT {
            let retired = signers.remove(0);
            eprintln!("key {} has retired", retired.key_id());
            closed.push(ClosedKey {
                id: retired.key_id(),
                params: retired.params(),
                public: retired.verifying_key(),
            });
        }
        let signers = signers.into_iter().map(SharedSigner::new).collect::<Result<_, _>>()?;
        Ok(Self { closed, signers, out_of_reach: AtomicUsize::new(0) })
    }

    pub fn closed(&self) -> &[ClosedKey] {
        &self.closed
    }

    pub fn all(&self) -> &[SharedSigner] {
        &self.signers
    }

    /// The key that the next request will try first.
    pub fn current(&self) -> &SharedSigner {
        let mut signers = self.with_successors().map(|(_, signer)| signer);
        signers.find(|signer| !is_retired(signer)).unwrap_or(self.last())
    }

    /// Starts a signature with the first key that has not retired. The last key signs to its end.
    pub async fn start(&self) -> winterleaf::Result<(KeyId, SharedSigning)> {
        for (place, signer) in self.with_successors() {
            if is_retired(signer) {
                continue;
            }
            match signer.start_async().await {
                // Other threads or replicas can take a key's last indices after the check above.
                Err(Error::Exhausted) => continue,
                Err(Error::Store(error)) if error.kind() == StoreErrorKind::IndexCount => {
                    self.out_of_reach.fetch_max(place + 1, Relaxed);
                }
                // If unfinished uploads hold them, the error is `Busy`. A key that is merely
                // overloaded gives that too, which is no reason to begin the next one.
                Err(Error::Busy) if is_retired(signer) => continue,
                started => return Ok((signer.key_id(), started?)),
            }
        }
        let signing = self.last().start_async().await?;
        Ok((self.last().key_id(), signing))
    }

    /// Closes every key. Dropping them would too, but could not report a failure.
    pub fn close(&self) -> Result<(), Box<dyn std::error::Error>> {
        let mut outcome = Ok(());
        for signer in &self.signers {
            let failures_before = signer.status().failures;
            signer.shutdown();
            let status = signer.status();
            crate::log::last_error(signer, &status);
            if status.failures > failures_before {
                outcome =
                    Err("a key did not close cleanly, so its reserved indices are lost".into());
            }
        }
        outcome
    }

    /// The keys within reach that have a successor, each with its place among all.
    fn with_successors(&self) -> impl Iterator<Item = (usize, &SharedSigner)> {
        let all_but_last = &self.signers[..self.signers.len() - 1];
        all_but_last.iter().enumerate().skip(self.out_of_reach.load(Relaxed))
    }

    fn last(&self) -> &SharedSigner {
        &self.signers[self.signers.len() - 1]
    }
}

/// An aborted upload returns its index, so a key that has just retired may sign a few more times.
fn is_retired(signer: &SharedSigner) -> bool {
    let status = signer.status();
    let unclaimed = status.remaining.saturating_sub(status.waiting as u64);
    unclaimed <= KEPT_AT_RETIREMENT
}
