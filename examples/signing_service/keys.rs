//! The service's keys, and the rotation from one to the next.
//!
//! The choice of key depends only on what each has left. So there is nothing to save, and it is
//! right after a restart and on every replica.

use winterleaf::ledger::KeyId;
use winterleaf::{Error, SharedSigner, SharedSigning, Signer, StoreErrorKind};

/// A key that has a successor retires with this many signatures left. With those its owner can
/// still sign a certificate for a new key, or a notice of revocation.
const KEPT_AT_RETIREMENT: u64 = 4;

pub struct Keys {
    /// They are in the order of their use. There is at least one.
    signers: Vec<SharedSigner>,
}

impl Keys {
    pub fn share(signers: Vec<Signer>) -> winterleaf::Result<Self> {
        let signers = signers.into_iter().map(SharedSigner::new).collect::<Result<_, _>>()?;
        Ok(Self { signers })
    }

    pub fn all(&self) -> &[SharedSigner] {
        &self.signers
    }

    /// The key that the next request will try first.
    pub fn current(&self) -> &SharedSigner {
        self.all_but_last().iter().find(|signer| !is_retired(signer)).unwrap_or(self.last())
    }

    /// Starts a signature with the first key that has not retired. The last key signs to its end.
    pub async fn start(&self) -> winterleaf::Result<(KeyId, SharedSigning)> {
        for signer in self.all_but_last() {
            if is_retired(signer) {
                continue;
            }
            match signer.start_async().await {
                // Other threads or replicas can take a key's last indices after the check above.
                Err(Error::Exhausted) => continue,
                // A replica cannot go back to indices that others have returned below its own.
                Err(Error::Store(error)) if error.kind() == StoreErrorKind::IndexCount => continue,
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

    fn all_but_last(&self) -> &[SharedSigner] {
        &self.signers[..self.signers.len() - 1]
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
