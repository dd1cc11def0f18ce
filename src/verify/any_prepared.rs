//! The prepared verifier for any scheme, chosen at run time.

use super::VerifyingKey;
use crate::error::Result;
#[cfg(feature = "sphincs")]
use crate::sphincs;
use crate::{lms, xmss};

/// A verifier for a stream of signatures from one signer, at a lower latency.
///
/// It accepts exactly what [`VerifyingKey::verify`] accepts, in any order, so it accepts a replay
/// too. It remembers the last signature that it accepted from each of the last four bottom trees, and
/// hashes only up to where the next one joins the path and upper layers of one of those. For XMSS,
/// [`prepare`](Self::prepare) does two thirds of the rest before the message is there.
///
/// For an unbroken stream it holds one signature, two paths for each level and, for XMSS, 70 kB at
/// n = 32. Each further tree that it remembers adds a signature, and a path for each level.
///
/// ```
/// use winterleaf::{PreparedVerifier, Signer};
///
/// let mut signer = Signer::ephemeral("XMSSMT-SHA2_20/4_256".parse()?)?;
/// let mut verifier = PreparedVerifier::new(signer.verifying_key());
/// for message in [b"left ", b"right"] {
///     signer.prepare()?;
///     verifier.prepare()?;
///     // Only this is on the critical path.
///     verifier.verify(message, signer.sign(message)?.as_ref())?;
/// }
/// # Ok::<(), winterleaf::Error>(())
/// ```
#[derive(Debug)]
pub struct PreparedVerifier(Prepared);

#[derive(Debug)]
enum Prepared {
    Lms(lms::PreparedVerifier),
    Xmss(xmss::PreparedVerifier),
    /// Its signatures fall anywhere, so there is nothing to prepare or remember.
    #[cfg(feature = "sphincs")]
    Sphincs(sphincs::VerifyingKey),
}

impl PreparedVerifier {
    /// A verifier that expects index 0.
    pub fn new(key: VerifyingKey) -> Self {
        Self(match key {
            VerifyingKey::Lms(key) => Prepared::Lms(lms::PreparedVerifier::new(key)),
            VerifyingKey::Xmss(key) => Prepared::Xmss(xmss::PreparedVerifier::new(key)),
            #[cfg(feature = "sphincs")]
            VerifyingKey::Sphincs(key) => Prepared::Sphincs(key),
        })
    }

    /// Says which index will come next. Otherwise it is the one after the highest accepted.
    pub fn expect_index(&mut self, index: u64) {
        match &mut self.0 {
            Prepared::Lms(verifier) => verifier.expect_index(index),
            Prepared::Xmss(verifier) => verifier.expect_index(index),
            #[cfg(feature = "sphincs")]
            Prepared::Sphincs(_) => {}
        }
    }

    /// Derives the keys, bitmasks and first blocks of the expected index. Only XMSS has any.
    pub fn prepare(&mut self) -> Result<()> {
        match &mut self.0 {
            Prepared::Lms(verifier) => verifier.prepare(),
            Prepared::Xmss(verifier) => verifier.prepare(),
            #[cfg(feature = "sphincs")]
            Prepared::Sphincs(_) => Ok(()),
        }
    }

    /// Returns `Ok` only if `signature` is the key's, for `message`.
    pub fn verify(&mut self, message: &[u8], signature: &[u8]) -> Result<()> {
        each_scheme!(Prepared: &mut self.0, verifier => verifier.verify(message, signature))
    }
}
