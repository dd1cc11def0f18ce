//! One thread's share of the signatures.
//!
//! Only the bottom layers are computed side by side. Each signature then goes through the plain
//! verifier's walk, which alone gives a verdict.

use alloc::vec::Vec;

use super::bottom::{BottomLayers, GROUP_LEN, Member};
use super::known::{Accepted, KnownTrees, TreeRoot};
use crate::bytes::copy;
use crate::error::{Result, SignatureError};
use crate::layer::Layers;
use crate::verify::VerifyingKey;
use crate::verify::audit::Signed;
use crate::verify::prepared::PublicKey;
use crate::verify::upper::unchanged_levels;
use crate::verify::walk::{Step, root_from_signature};

/// A message, and what should be its signature.
#[derive(Clone, Copy, Debug)]
pub struct Pair<'a> {
    pub(super) message: &'a [u8],
    pub(super) signature: &'a [u8],
}

impl Pair<'_> {
    pub(super) fn len(&self) -> usize {
        self.message.len().saturating_add(self.signature.len())
    }
}

/// What the caller wants to know of a valid signature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Only that it is valid.
    Verdict,
    /// What each of its layers signed, for an audit.
    Signed,
}

/// A verdict. The list is empty unless [`Detail::Signed`] was asked for.
pub(super) type Outcome = Result<Vec<Signed>>;

/// A key that a [`BulkVerifier`](crate::BulkVerifier) takes: a [`VerifyingKey`], or an
/// [`lms::VerifyingKey`](crate::lms::VerifyingKey) or an
/// [`xmss::VerifyingKey`](crate::xmss::VerifyingKey) over a hash that threads can share.
///
/// Use it as a bound. It cannot be implemented outside this crate.
pub trait BulkKey: Sync {
    /// The outcome of each of `pairs`, in their order.
    #[doc(hidden)]
    fn verify_share(&self, pairs: &[Pair<'_>], known: &KnownTrees, detail: Detail) -> Vec<Outcome>;
}

impl BulkKey for VerifyingKey {
    fn verify_share(&self, pairs: &[Pair<'_>], known: &KnownTrees, detail: Detail) -> Vec<Outcome> {
        match self {
            Self::Lms(key) => key.verify_share(pairs, known, detail),
            Self::Xmss(key) => key.verify_share(pairs, known, detail),
            // Its signatures fall anywhere among some 2^60 trees, so they have little to share.
            #[cfg(feature = "sphincs")]
            Self::Sphincs(_) => pairs.iter().map(|pair| verify_alone(self, pair, detail)).collect(),
        }
    }
}

/// The plain verifier's outcome.
#[cfg(feature = "sphincs")]
fn verify_alone(key: &VerifyingKey, pair: &Pair<'_>, detail: Detail) -> Outcome {
    let mut verification = key.start(pair.signature)?;
    verification.update(pair.message);
    let mut signed = Vec::new();
    verification.finish_observed(|level, layer, value| {
        if detail == Detail::Signed {
            signed.push(Signed::new(level, layer, value));
        }
    })?;
    Ok(signed)
}

impl<K: PublicKey + Sync> BulkKey for K {
    fn verify_share(&self, pairs: &[Pair<'_>], known: &KnownTrees, detail: Detail) -> Vec<Outcome> {
        let key = self.as_key_ref();

        // Every signature counts as refused until its walk says otherwise.
        let mut outcomes: Vec<Outcome> = Vec::with_capacity(pairs.len());
        let mut members = Vec::with_capacity(pairs.len());
        for (place, pair) in pairs.iter().enumerate() {
            match Member::parse(self, place, pair) {
                Ok(member) => {
                    members.push(member);
                    outcomes.push(Err(SignatureError::Mismatch.into()));
                }
                Err(malformed) => outcomes.push(Err(malformed)),
            }
        }

        let mut sorted = Vec::from_iter(&members);
        sorted.sort_by_cached_key(|member| member.order());
        // The signatures of one HSS key can differ in the parameters of their bottom trees.
        let same_shapes = sorted.chunk_by(|a, b| a.bottom.shape == b.bottom.shape);
        let mut bottoms = BottomLayers::default();
        for group in same_shapes.flat_map(|members| members.chunks(GROUP_LEN)) {
            let computed = bottoms.compute(&key, group);
            for (i, member) in group.iter().enumerate() {
                outcomes[member.place] = match computed {
                    Ok(()) => {
                        let signature = pairs[member.place].signature;
                        finish(self, signature, bottoms.digest(i), bottoms.root(i), known, detail)
                    }
                    Err(error) => Err(error.into()),
                };
            }
        }
        outcomes
    }
}

/// Walks a signature whose bottom layer signs `digest`, and leads to `bottom_root`.
///
/// The walk stops at the first root that is known, if the layers above it are those of the accepted
/// signature that led to that root. From there it would hash the very bytes that it did then.
fn finish(
    key: &impl PublicKey,
    signature: &[u8],
    digest: &[u8],
    bottom_root: &[u8],
    known: &KnownTrees,
    detail: Detail,
) -> Outcome {
    let key_ref = key.as_key_ref();
    let layers = key.layers(signature)?;
    let bottom = layers.count() - 1;
    let has_same_layers_above = |level: usize, accepted: &Accepted| {
        key.layers(&accepted.signature)
            .is_ok_and(|accepted| unchanged_levels(&layers, &accepted) >= level)
    };

    // Both lists of what was signed go from the bottom up.
    let mut signed_at_bottom = None;
    let mut signed_above = Vec::new();
    let mut new_trees = Vec::new();
    let give_digest = |_: &_, _: &_, node: &mut [u8]| {
        copy(node, digest);
        Ok(())
    };
    key_ref.walk(&layers, give_digest, |level, layer, tree, node| {
        if level < bottom {
            signed_above.push(Signed::new(level, layer, node));
            root_from_signature(key_ref.tweak, tree, layer, node)?;
        } else {
            signed_at_bottom = (detail == Detail::Signed).then(|| Signed::new(level, layer, node));
            copy(node, bottom_root);
        }
        // The walk itself compares the top root with the key's.
        if level == 0 {
            return Ok(Step::Continue);
        }

        let tree_root = TreeRoot::new(level, node);
        if let Some(accepted) = known.get(&tree_root)
            && has_same_layers_above(level, &accepted)
        {
            if detail == Detail::Signed || !new_trees.is_empty() {
                signed_above.extend_from_slice(accepted.signed_above(level));
            }
            return Ok(Step::AlreadyVerified);
        }
        new_trees.push(tree_root);
        Ok(Step::Continue)
    })?;

    // Only now, with the whole signature accepted, does it vouch for the trees on its way.
    if !new_trees.is_empty() {
        known.insert(new_trees, Accepted::new(signature, signed_above.clone()));
    }
    Ok(match detail {
        Detail::Verdict => Vec::new(),
        Detail::Signed => signed_at_bottom.into_iter().chain(signed_above).collect(),
    })
}
