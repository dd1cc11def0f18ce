//! The walk from a message, up through each layer of its signature, to the public root.
//!
//! | standard | here |
//! | --- | --- |
//! | RFC 8554 Algorithm 6 and §6.3, HSS verification | [`PublicKeyRef::walk`] |
//! | RFC 8391 Algorithms 14 and 17, `XMSS_verify` and `XMSSMT_verify` | the same |
//! | FIPS 205 Algorithm 13, `ht_verify` | the same |
//! | RFC 8554 Algorithm 6a; RFC 8391 Algorithm 13, `XMSS_rootFromSig` | [`root_from_signature`] |

use super::digest::{MessageDigest, digest_child_key};
use crate::bytes::copy;
use crate::error::{Error, Result, SignatureError};
use crate::layer::{Layer, Layers};
use crate::tweak::{HashResult, TweakableHash, with_node};

/// What verification needs of a public key.
#[derive(Debug)]
pub struct PublicKeyRef<'a, T> {
    pub(crate) tweak: &'a T,
    /// `I` of RFC 8554, or `SEED` of RFC 8391.
    pub(crate) public_seed: &'a [u8],
    /// `T[1]` of RFC 8554, or `root` of RFC 8391.
    pub(crate) root: &'a [u8],
}

/// What the walk is to do after one layer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Step {
    /// The node is now the root that the layer leads to, and the layer above must vouch for it.
    Continue,
    /// From the node at hand on, the walk would hash exactly the bytes that it did for a signature
    /// which was accepted, so it would accept again. The plain verifier never says this.
    #[cfg_attr(not(feature = "alloc"), allow(dead_code))]
    AlreadyVerified,
}

impl<'a, T: TweakableHash> PublicKeyRef<'a, T> {
    /// The verification of LMS and HSS (RFC 8554 Algorithm 6 and §6.3), and `XMSS_verify` and
    /// `XMSSMT_verify` (RFC 8391 Algorithms 14 and 17).
    ///
    /// ```text
    /// value = the digest of the message
    /// for each layer, from the bottom up:
    ///     root = the root to which the layer's one-time signature of value, and its path, lead
    ///     value = root, or in HSS the digest of that tree's public key, which must end in root
    /// accept if the last root is the public key's
    /// ```
    ///
    /// `digest_message` writes the value that the bottom layer signs. `verify_layer` turns the value
    /// that a layer signs into that layer's root; in a plain verifier it is [`root_from_signature`].
    ///
    /// RFC 8554 checks the levels of HSS from the top down, and this goes from the bottom up, as RFC
    /// 8391 does. Each level must pass either way, so the order does not change the verdict.
    #[inline]
    pub(super) fn walk(
        &self,
        signature: &impl Layers<'a>,
        digest_message: impl FnOnce(&Layer<'a>, &T::Tree, &mut [u8]) -> HashResult,
        mut verify_layer: impl FnMut(usize, &Layer<'a>, &T::Tree, &mut [u8]) -> HashResult<Step>,
    ) -> Result<()> {
        with_node::<T, _>(self.root.len(), |node| {
            // At each level, `node` goes from the root of the level below, to the value that this
            // level signs, to this level's root. The bottom level has no root below it, and starts
            // from the message: `take` gives that in the first round only. It is inside the loop so
            // that a boot ROM has one copy of the body.
            let mut digest_message = Some(digest_message);
            for level in (0..signature.count()).rev() {
                let layer = signature.layer(level, self.public_seed)?;
                // Moving the tree out of its `Result` would take twice its stack.
                let tree = self.tweak.tree(&layer.tree);
                let tree = tree.as_ref().map_err(|error| *error)?;

                // Make `node` the value that this layer signs. In XMSS^MT it is that already.
                if let Some(digest_message) = digest_message.take() {
                    digest_message(&layer, tree, node)?;
                } else if let Some(child_key) = layer.child_key {
                    // The layer below must have led to the root with which its public key ends.
                    let child_root = child_key.get(child_key.len() - node.len()..);
                    expect_root(node, child_root.unwrap_or_default())?;
                    let Layer { position, randomizer, .. } = layer;
                    digest_child_key(self.tweak, tree, position, randomizer, child_key, node)?;
                }

                if verify_layer(level, &layer, tree, node)? == Step::AlreadyVerified {
                    return Ok(());
                }
            }
            expect_root(node, self.root)
        })
    }

    /// The plain verifier, for the message that `feed` passes on in chunks.
    #[inline]
    pub(crate) fn verify(
        &self,
        signature: &impl Layers<'a>,
        feed: impl FnOnce(&mut dyn FnMut(&[u8])),
    ) -> Result<()> {
        self.verify_observed(signature, self.digest_chunks(feed), |_, _, _| {})
    }

    /// The plain verifier. It shows `observe` each level, its layer, and the value that it signed.
    #[inline]
    pub(crate) fn verify_observed(
        &self,
        signature: &impl Layers<'a>,
        digest_message: impl FnOnce(&Layer<'a>, &T::Tree, &mut [u8]) -> HashResult,
        mut observe: impl FnMut(usize, &Layer<'_>, &[u8]),
    ) -> Result<()> {
        self.walk(signature, digest_message, |level, layer, tree, node| {
            observe(level, layer, node);
            root_from_signature(self.tweak, tree, layer, node)?;
            Ok(Step::Continue)
        })
    }

    /// A `digest_message` for the chunks that `feed` passes on. It runs inside the walk, so the
    /// digest's state and the chains share their stack.
    #[inline]
    pub(super) fn digest_chunks(
        &self,
        feed: impl FnOnce(&mut dyn FnMut(&[u8])),
    ) -> impl FnOnce(&Layer<'a>, &T::Tree, &mut [u8]) -> HashResult {
        |bottom, tree, digest| {
            let mut message = MessageDigest::start(
                self.tweak,
                tree,
                bottom.position,
                bottom.randomizer,
                self.root,
            );
            feed(&mut |bytes| message.update(self.tweak, bytes));
            message.finish(self.tweak, digest)
        }
    }

    /// Starts the digest of a message that will come later, in parts.
    pub(crate) fn start_message(&self, signature: &impl Layers<'a>) -> Result<MessageDigest<T>> {
        let bottom = signature.layer(signature.count() - 1, self.public_seed)?;
        let tree = self.tweak.tree(&bottom.tree)?;
        let message =
            MessageDigest::start(self.tweak, &tree, bottom.position, bottom.randomizer, self.root);
        Ok(message.checked()?)
    }
}

/// RFC 8554 Algorithm 6a, and `XMSS_rootFromSig` of RFC 8391 (Algorithm 13). It turns `node` from the
/// digest that was signed into the root that `layer` leads to.
///
/// Steps 1 and 2 of Algorithm 6a check the type codes and lengths, which parsing the layer has done.
#[inline]
pub(super) fn root_from_signature<T: TweakableHash>(
    tweak: &T,
    tree: &T::Tree,
    layer: &Layer<'_>,
    node: &mut [u8],
) -> HashResult {
    let leaf = layer.position.leaf;
    // Step 3: the one-time signature gives a candidate for the one-time public key, and so a leaf.
    with_node::<T, _>(node.len(), |digest| {
        copy(digest, node);
        layer.shape.wots.leaf_from_signature(tweak, tree, leaf, digest, layer.ots, node)
    })?;
    // Step 4: the authentication path leads from that leaf to a candidate for the root.
    tweak.climb(tree, leaf, node, layer.path)
}

#[inline(always)]
fn expect_root(computed: &[u8], expected: &[u8]) -> Result<()> {
    if same(computed, expected) { Ok(()) } else { Err(Error::Signature(SignatureError::Mismatch)) }
}

/// `a == b` would link `memcmp`, which is larger. Both are public, so the time does not matter.
#[inline(never)]
fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && (0..a.len()).all(|i| a[i] == b[i])
}
