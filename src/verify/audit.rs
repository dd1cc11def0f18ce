//! Finding one-time keys that signed twice.

use alloc::collections::BTreeMap;
use alloc::vec::Vec;

use super::Verification;
#[cfg(feature = "std")]
use super::bulk::{BulkKey, BulkVerifier, Detail};
use crate::error::Result;
use crate::layer::Layer;

/// Verifies signatures, and reports every one-time key, at any layer, that signed two values.
///
/// `L` is your label for a signature. Memory grows by about 300 bytes for each distinct value.
///
/// ```
/// use winterleaf::{Audit, Options, hazmat};
///
/// let mut audit = Audit::new();
/// for message in ["original", "restored"] {
///     // The same key at the same index, as after restoring a backup.
///     let params = "LMS_SHA256_M32_H5_W4".parse()?;
///     let mut signer = hazmat::signer_from_seed(params, &[7; 48], 3, Options::new())?;
///     let (key, signature) = (signer.verifying_key(), signer.sign(message.as_bytes())?);
///
///     let mut verification = key.start(&signature)?;
///     verification.update(message.as_bytes());
///     audit.record(verification, message)?;
/// }
/// let reuse = audit.reused().next().unwrap();
/// assert_eq!((reuse.leaf, reuse.signatures), (3, vec![&"original", &"restored"]));
/// # Ok::<(), winterleaf::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Audit<L> {
    /// The distinct values that each one-time key has signed.
    seen: BTreeMap<OneTimeKey, Vec<Sighting<L>>>,
}

/// A value that a one-time key signed, and the label of the first signature that showed it.
#[derive(Clone, Debug)]
struct Sighting<L> {
    value: Vec<u8>,
    label: L,
}

/// All that an LMS or XMSS one-time secret depends on, beside the seed.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct OneTimeKey {
    level: usize,
    tree: u64,
    leaf: u32,
    public_seed: Vec<u8>,
}

/// What one layer of a signature shows: that a one-time key signed a value.
#[derive(Clone, Debug)]
pub struct Signed {
    key: OneTimeKey,
    value: Vec<u8>,
}

impl Signed {
    pub(super) fn new(level: usize, layer: &Layer<'_>, value: &[u8]) -> Self {
        let key = OneTimeKey {
            level,
            tree: layer.tree.index,
            leaf: layer.position.leaf,
            public_seed: layer.tree.public_seed.to_vec(),
        };
        Self { key, value: value.to_vec() }
    }
}

/// A one-time key that signed different values. Its whole key can no longer be trusted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reuse<'a, L> {
    /// The level of its tree, with 0 at the top.
    pub level: usize,
    /// Its leaf in that tree.
    pub leaf: u32,
    /// For each value, the first signature that showed it.
    pub signatures: Vec<&'a L>,
}

impl<L: Clone> Audit<L> {
    /// An audit that has seen nothing.
    pub fn new() -> Self {
        Self { seen: BTreeMap::new() }
    }

    /// Finishes `verification`, and records the signature under `label` only if it is valid.
    pub fn record(&mut self, verification: Verification<'_>, label: L) -> Result<()> {
        let mut signed = Vec::new();
        verification.finish_observed(|level, layer, value| {
            signed.push(Signed::new(level, layer, value));
        })?;
        self.add(signed, &label);
        Ok(())
    }

    /// Verifies each `(message, signature, label)` as [`BulkVerifier::verify`] does, records the
    /// valid ones in their order, and returns the verdicts.
    #[cfg(feature = "std")]
    #[must_use = "a signature that is not valid is not recorded"]
    pub fn record_many<M: AsRef<[u8]>, S: AsRef<[u8]>>(
        &mut self,
        verifier: &BulkVerifier<impl BulkKey>,
        items: impl IntoIterator<Item = (M, S, L)>,
    ) -> Vec<Result<()>> {
        let mut verdicts = Vec::new();
        for (label, outcome) in verifier.outcomes(items.into_iter(), Detail::Signed) {
            verdicts.push(outcome.map(|signed| self.add(signed, &label)));
        }
        verdicts
    }

    /// Records the layers of a valid signature.
    fn add(&mut self, layers: Vec<Signed>, label: &L) {
        for Signed { key, value } in layers {
            let sightings = self.seen.entry(key).or_insert_with(|| Vec::with_capacity(1));
            if sightings.iter().all(|known| known.value != value) {
                sightings.push(Sighting { value, label: label.clone() });
            }
        }
    }

    /// Every reuse so far, from the top level down.
    pub fn reused(&self) -> impl Iterator<Item = Reuse<'_, L>> {
        let reused = self.seen.iter().filter(|(_, sightings)| sightings.len() > 1);
        reused.map(|(key, sightings)| Reuse {
            level: key.level,
            leaf: key.leaf,
            signatures: sightings.iter().map(|sighting| &sighting.label).collect(),
        })
    }
}

impl<L: Clone> Default for Audit<L> {
    fn default() -> Self {
        Self::new()
    }
}
