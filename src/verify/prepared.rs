//! A verifier for a stream of signatures from one signer.
//!
//! It runs the plain verifier's walk, and leaves it early only where that is sure to accept: when it
//! has reached a node of an accepted signature, and every byte from there on is the same too.

use alloc::{borrow::ToOwned, vec::Vec};
use core::fmt;

use super::upper::unchanged_levels;
use super::walk::{PublicKeyRef, Step};
use crate::bytes::{MAX_N, copy};
use crate::error::Result;
use crate::layer::{Layer, Layers, Shape, capacity};
use crate::tweak::{HashResult, TreeId, TweakableHash};

/// How many bottom trees a verifier remembers a signature of. Each replica of a signer has its own.
const REMEMBERED_TREES: usize = 4;

/// A key that a [`PreparedVerifier`] takes: an [`lms::VerifyingKey`](crate::lms::VerifyingKey) or an
/// [`xmss::VerifyingKey`](crate::xmss::VerifyingKey).
///
/// Use it as a bound. It cannot be implemented outside this crate.
pub trait PublicKey {
    /// The key's tweakable hash.
    type Tweak: TweakableHash;

    #[doc(hidden)]
    fn as_key_ref(&self) -> PublicKeyRef<'_, Self::Tweak>;

    /// Checks that `signature` is well formed.
    #[doc(hidden)]
    fn layers<'a>(&self, signature: &'a [u8]) -> Result<impl Layers<'a> + use<'a, Self>>;

    /// The one-time key that signs with `index`, if it has tweaks that can be derived ahead.
    #[doc(hidden)]
    fn one_time_key(&self, index: u64) -> Option<OneTimeKeyId<'_>>;
}

/// All that the tweaks of a one-time key depend on.
#[derive(Debug)]
pub struct OneTimeKeyId<'a> {
    pub(super) tree: TreeId<'a>,
    pub(super) shape: Shape,
    pub(super) leaf: u32,
}

/// A prepared verifier over the public key `K`.
///
/// It is named [`lms::PreparedVerifier`](crate::lms::PreparedVerifier) or
/// [`xmss::PreparedVerifier`](crate::xmss::PreparedVerifier), and works as
/// [the one for any scheme](crate::PreparedVerifier) does.
pub struct PreparedVerifier<K> {
    key: K,
    expected_index: u64,
    /// The index after the highest that was accepted.
    next_index: u64,
    /// The index that `tweaks` were derived for.
    prepared_index: Option<u64>,
    tweaks: Vec<u8>,
    /// The last accepted signature of each of the last few bottom trees, the newest first.
    accepted: Vec<Accepted>,
    /// The ancestors of the signature in hand. They count only once it has been accepted.
    new_ancestors: Vec<Vec<u8>>,
}

/// A signature that was accepted.
#[derive(Default)]
struct Accepted {
    signature: Vec<u8>,
    /// For each level, the nodes from its leaf up to just below its root.
    ancestors: Vec<Vec<u8>>,
    /// Whether it has the last leaf of its bottom tree.
    ends_tree: bool,
}

/// What the verifier learns from a valid signature.
struct Checked {
    /// Its index. LMS has no use for that, and gives 0.
    index: u64,
    /// The place in `accepted` of the signature of the same bottom tree.
    same_tree: Option<usize>,
    /// Whether it has the last leaf of that tree.
    ends_tree: bool,
}

impl<K: PublicKey> PreparedVerifier<K> {
    /// A verifier that expects index 0.
    pub fn new(key: K) -> Self {
        Self {
            key,
            expected_index: 0,
            next_index: 0,
            prepared_index: None,
            tweaks: Vec::new(),
            accepted: Vec::new(),
            new_ancestors: Vec::new(),
        }
    }

    /// Says which index will come next. Otherwise it is the one after the highest accepted.
    pub fn expect_index(&mut self, index: u64) {
        self.expected_index = index;
    }

    /// Derives the keys, bitmasks and first blocks of the expected index. LMS has none.
    pub fn prepare(&mut self) -> Result<()> {
        if self.prepared_index == Some(self.expected_index) {
            return Ok(());
        }
        let Some(id) = self.key.one_time_key(self.expected_index) else { return Ok(()) };
        let tweak = self.key.as_key_ref().tweak;
        let wots = id.shape.wots;

        // If the hash fails, the tweaks are those of no index.
        self.prepared_index = None;
        self.tweaks.resize(tweak.tweaks_len(wots.chains(), wots.end()), 0);
        let tree = tweak.tree(&id.tree)?;
        tweak.derive_tweaks(&tree, id.leaf, wots.chains(), wots.end(), &mut self.tweaks)?;
        self.prepared_index = Some(self.expected_index);
        Ok(())
    }

    /// Returns `Ok` only if `signature` is the key's, for `message`.
    pub fn verify(&mut self, message: &[u8], signature: &[u8]) -> Result<()> {
        let checked = self.check(message, signature)?;
        self.remember(signature, &checked);
        self.next_index = self.next_index.max(checked.index.saturating_add(1));
        self.expected_index = self.next_index;
        Ok(())
    }

    /// Puts `signature` first. It replaces the one of its own bottom tree, or else one whose tree has
    /// ended, so that a stream from one signer needs room for only one. Failing that, the oldest goes.
    fn remember(&mut self, signature: &[u8], checked: &Checked) {
        let ended_tree = self.accepted.iter().position(|accepted| accepted.ends_tree);
        let outdated = checked.same_tree.or(ended_tree);
        if outdated.is_none() && self.accepted.len() < REMEMBERED_TREES {
            self.accepted.push(Accepted::default());
        }
        let replaced = outdated.unwrap_or(self.accepted.len() - 1);
        self.accepted[..=replaced].rotate_right(1);

        let newest = &mut self.accepted[0];
        signature.clone_into(&mut newest.signature);
        core::mem::swap(&mut newest.ancestors, &mut self.new_ancestors);
        newest.ends_tree = checked.ends_tree;
    }

    /// The place of the accepted signature that shares the most upper layers with `layers`, and how
    /// many those are. Of several, it is the newest.
    fn closest<'a>(&self, layers: &impl Layers<'a>) -> Option<(usize, usize)> {
        let mut closest = None;
        for (place, accepted) in self.accepted.iter().enumerate() {
            let known = self.key.layers(&accepted.signature).ok()?;
            let unchanged = unchanged_levels(layers, &known);
            if closest.is_none_or(|(_, most)| unchanged > most) {
                closest = Some((place, unchanged));
            }
        }
        closest
    }

    /// Verifies `signature`. Nothing changes but `new_ancestors`, so a signature that is refused
    /// leaves no trace.
    fn check(&mut self, message: &[u8], signature: &[u8]) -> Result<Checked> {
        let key = self.key.as_key_ref();
        let layers = self.key.layers(signature)?;
        let bottom = layers.count() - 1;

        // An accepted signature vouches for a tree only if every layer above it is unchanged.
        let (place, unchanged_levels) = self.closest(&layers).unwrap_or((0, 0));
        let nothing = Accepted::default();
        let closest = self.accepted.get(place).unwrap_or(&nothing);
        let accepted = self.key.layers(&closest.signature).ok();
        let accepted_layer = |level: usize| accepted.as_ref()?.layer(level, key.public_seed).ok();
        let same_tree = (accepted.is_some() && unchanged_levels == bottom).then_some(place);

        // Where the walk stops early, the accepted signature's ancestors are this one's too.
        self.new_ancestors.clone_from(&closest.ancestors);
        self.new_ancestors.resize(layers.count(), Vec::new());

        let Layer { position, shape, .. } = layers.layer(bottom, key.public_seed)?;
        let index = position.index;
        let digest_message = key.digest_chunks(|update| update(message));
        key.walk(&layers, digest_message, |level, layer, tree, node| {
            let is_prepared = level == bottom && self.prepared_index == Some(index);
            let tweaks = is_prepared.then_some(&self.tweaks[..]);
            let digest = &mut [0; MAX_N][..node.len()];
            copy(digest, node);
            let wots = layer.shape.wots;
            let leaf = layer.position.leaf;
            wots.leaf_from_signature_with(key.tweak, tree, tweaks, leaf, digest, layer.ots, node)?;

            let mut known = None;
            if level <= unchanged_levels
                && let Some(accepted) = accepted_layer(level)
                && accepted.tree == layer.tree
                && accepted.shape == layer.shape
                && let Some(ancestors) = closest.ancestors.get(level)
            {
                known = Some(KnownPath {
                    leaf: accepted.position.leaf,
                    ancestors,
                    path: accepted.path,
                });
            }
            climb_until_known(key.tweak, tree, layer, known, node, &mut self.new_ancestors[level])
        })?;
        let ends_tree = u64::from(position.leaf) + 1 == capacity(shape.height);
        Ok(Checked { index, same_tree, ends_tree })
    }
}

/// The way of the accepted signature through one tree.
#[derive(Clone, Copy)]
struct KnownPath<'a> {
    leaf: u32,
    /// The nodes from its leaf up to just below the root.
    ancestors: &'a [u8],
    /// Their siblings.
    path: &'a [u8],
}

impl KnownPath<'_> {
    /// Whether `layer`, which has reached `node` at `height`, would from there on hash the very same
    /// pairs of nodes as this path did.
    fn is_joined_by(&self, layer: &Layer<'_>, height: usize, node: &[u8]) -> bool {
        let here = height * node.len()..(height + 1) * node.len();
        let above = here.end..;
        let sibling = &layer.path[here.clone()];
        let known_node = &self.ancestors[here.clone()];
        let known_sibling = &self.path[here];
        let same_pair = match (layer.position.leaf ^ self.leaf) >> height {
            // The two leaves are under the same node.
            0 => node == known_node && sibling == known_sibling,
            // They are under the two children of one parent.
            1 => node == known_sibling && sibling == known_node,
            _ => false,
        };
        same_pair && layer.path[above.clone()] == self.path[above]
    }
}

/// Turns `node` from a leaf into the root, and records each node on the way in `ancestors`. It stops
/// where it joins `known`.
fn climb_until_known<T: TweakableHash>(
    tweak: &T,
    tree: &T::Tree,
    layer: &Layer<'_>,
    known: Option<KnownPath<'_>>,
    node: &mut [u8],
    ancestors: &mut Vec<u8>,
) -> HashResult<Step> {
    let n = node.len();
    let mut pair = [0; 2 * MAX_N];
    ancestors.resize(layer.path.len(), 0);
    for (height, sibling) in layer.path.chunks(n).enumerate() {
        copy(&mut ancestors[height * n..][..n], node);
        if known.is_some_and(|known| known.is_joined_by(layer, height, node)) {
            return Ok(Step::AlreadyVerified);
        }
        let node_index = layer.position.leaf >> height;
        let side = (node_index & 1) as usize;
        copy(&mut pair[side * n..][..n], node);
        copy(&mut pair[(1 - side) * n..][..n], sibling);
        tweak.parents(tree, height as u32, node_index >> 1, &mut pair[..2 * n])?;
        copy(node, &pair[..n]);
    }
    Ok(Step::Continue)
}

impl<K: fmt::Debug> fmt::Debug for PreparedVerifier<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreparedVerifier")
            .field("key", &self.key)
            .field("expected", &self.expected_index)
            .finish_non_exhaustive()
    }
}
