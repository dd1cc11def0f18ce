//! XMSS_SIMPLE and XMSS_SIMPLE+PRE, as src/research/mod.rs lays them out.

use super::Signed;
use super::bytes::{Bytes, concat};
use super::layers::{self, SignedByTree};
use super::names::Construction;
use super::rfc8391::{Params, Position, PrivateKey, ReducedSignature, digits_with_checksum};

/// The first argument of `T`.
#[derive(Clone, Copy)]
enum Type {
    Step = 0,
    Leaf = 1,
    Parent = 2,
    Secret = 5,
}

struct Tree<'a> {
    key: &'a PrivateKey,
    /// `SEED | pad | layer | tree`, which starts every hash in this tree.
    prefix: Bytes,
}

impl Tree<'_> {
    /// The function `T`. The words are its `a`, `b` and `c`.
    fn t(&self, kind: Type, words: [u32; 3], input: &[u8]) -> Bytes {
        let Params { hash, n, .. } = self.key.params;
        let words = words.map(u32::to_be_bytes);
        hash(&concat(&[&self.prefix, &[kind as u8], words.as_flattened(), input]), n)
    }

    /// The value that is `steps` steps from the secret start of a chain.
    fn chain(&self, leaf: u32, chain: usize, steps: u32) -> Bytes {
        let chain = chain as u32;
        let mut node = self.t(Type::Secret, [leaf, chain, 0], &self.key.SK_SEED);
        for position in 0..steps {
            node = self.t(Type::Step, [leaf, chain, position], &node);
        }
        node
    }

    fn leaf(&self, leaf: u32) -> Bytes {
        let params = &self.key.params;
        let mut ends = Vec::new();
        for chain in 0..params.len() {
            ends.extend(self.chain(leaf, chain, params.w - 1));
        }
        self.t(Type::Leaf, [leaf, 0, 0], &ends)
    }

    fn sign(&self, leaf: u32, node: &[u8]) -> SignedByTree {
        let params = &self.key.params;
        let mut sig_ots = Vec::new();
        for (chain, digit) in digits_with_checksum(params, node).into_iter().enumerate() {
            sig_ots.push(self.chain(leaf, chain, digit));
        }

        let leaves = 1 << params.tree_height();
        let mut row: Vec<Bytes> = (0..leaves).map(|index| self.leaf(index)).collect();
        let mut auth = Vec::new();
        for height in 0..params.tree_height() {
            let sibling = (leaf >> height) ^ 1;
            auth.push(row[sibling as usize].clone());
            let mut row_above = Vec::new();
            for (index, pair) in row.chunks(2).enumerate() {
                row_above.push(self.t(Type::Parent, [0, height, index as u32], &pair.concat()));
            }
            row = row_above;
        }
        SignedByTree { signature: ReducedSignature { sig_ots, auth }, root: row.remove(0) }
    }
}

pub fn sign(
    params: Params,
    construction: Construction,
    seeds: &[u8],
    index: u64,
    message: &[u8],
) -> Signed {
    let pad: &[u8] = if construction == Construction::SimplePre { &[0; 32] } else { &[] };
    let sign_in_tree = |key: &PrivateKey, position: Position, node: &[u8]| {
        // The layer is cut to the last of its four bytes, and the tree keeps its eight.
        let layer_and_tree = &position.ADRS.bytes()[3..12];
        let prefix = concat(&[&key.SEED, pad, layer_and_tree]);
        Tree { key, prefix }.sign(position.idx_leaf, node)
    };
    layers::sign(params, seeds, index, message, sign_in_tree)
}
