//! The bottom layers of a group of signatures, side by side.
//!
//! For each, this computes what the plain verifier does with the message's digest and
//! `root_from_signature` (RFC 8554 Algorithm 6a, RFC 8391 Algorithm 13). It compares nothing.

use alloc::vec::Vec;

use super::share::Pair;
use crate::error::Result;
use crate::layer::{Layer, Layers};
use crate::tweak::{Chain, Claim, HashResult, TweakableHash, advance_all};
use crate::verify::prepared::PublicKey;
use crate::verify::walk::PublicKeyRef;

/// The most signatures in a group. They fill every lane twice, and their nodes stay in the cache.
pub(super) const GROUP_LEN: usize = 64;

/// A well-formed signature that waits for its group.
pub(super) struct Member<'a> {
    /// Its place among the pairs that were given.
    pub(super) place: usize,
    pub(super) bottom: Layer<'a>,
    message: &'a [u8],
}

impl<'a> Member<'a> {
    pub(super) fn parse(key: &'a impl PublicKey, place: usize, pair: &Pair<'a>) -> Result<Self> {
        let layers = key.layers(pair.signature)?;
        let bottom = layers.layer(layers.count() - 1, key.as_key_ref().public_seed)?;
        Ok(Self { place, bottom, message: pair.message })
    }

    /// Sorting by this brings together what can share a batch: signatures of one shape, then of one
    /// tree, and then of messages of one length. No verdict depends on the order.
    pub(super) fn order(&self) -> impl Ord + use<> {
        let Layer { tree, shape, .. } = self.bottom;
        // HSS tells its trees apart by a random `I`, and XMSS^MT by their index.
        let seed_start = tree.public_seed.first_chunk().map_or(0, |&it| u64::from_be_bytes(it));
        (shape.height, shape.wots.end(), seed_start ^ tree.index, self.message.len())
    }

    fn claim(&self) -> Claim<'a> {
        let Layer { tree, position, randomizer, path, .. } = self.bottom;
        Claim { tree, position, randomizer, message: self.message, path }
    }
}

/// The results for one group, and the room to compute them, which the next group uses again.
#[derive(Default)]
pub(super) struct BottomLayers {
    n: usize,
    digests: Vec<u8>,
    roots: Vec<u8>,
    chains: Vec<Chain>,
    nodes: Vec<u8>,
}

impl BottomLayers {
    /// Computes the digest and the root of each of `group`, which are one or more of one shape.
    pub(super) fn compute<T: TweakableHash>(
        &mut self,
        key: &PublicKeyRef<'_, T>,
        group: &[&Member<'_>],
    ) -> HashResult {
        let wots = group[0].bottom.shape.wots;
        let n = wots.n();
        self.n = n;
        self.digests.resize(group.len() * n, 0);
        self.roots.resize(group.len() * n, 0);
        self.nodes.clear();

        let claims = Vec::from_iter(group.iter().map(|member| member.claim()));
        key.tweak.digest_claims(&claims, key.root, &mut self.digests)?;

        // A call takes the chains of any leaves, but of only one tree.
        let mut digests = self.digests.chunks_exact(n);
        for same_tree in group.chunk_by(|a, b| a.bottom.tree == b.bottom.tree) {
            let first_node = self.nodes.len();
            self.chains.clear();
            for (member, digest) in same_tree.iter().zip(&mut digests) {
                self.chains.extend(wots.rest_of_chains(member.bottom.position.leaf, digest));
                self.nodes.extend_from_slice(member.bottom.ots);
            }
            let tree = key.tweak.tree(&same_tree[0].bottom.tree)?;
            advance_all(key.tweak, &tree, &self.chains, &mut self.nodes[first_node..])?;
        }

        key.tweak.climb_claims(&claims, wots.chains(), &mut self.nodes, &mut self.roots)
    }

    /// The digest of the message of member `i`.
    pub(super) fn digest(&self, i: usize) -> &[u8] {
        &self.digests[i * self.n..][..self.n]
    }

    /// The root to which the bottom layer of member `i` leads.
    pub(super) fn root(&self, i: usize) -> &[u8] {
        &self.roots[i * self.n..][..self.n]
    }
}
