//! Algorithms 2, 7 and 8 of RFC 8391, one hash at a time.
//!
//! A boot ROM runs these, as even one lane of a table would take a third of its stack. For the same
//! reason they derive each bitmask and then the key in the same room, where the RFC starts with the key.
//!
//! On 64-bit processors the built-in hashes use `batched` instead. On 32-bit ones the built-in SHA-256
//! uses `in_words` for `chain` and `RAND_HASH`. Both compute the same.

use super::{AnyWordTree, Domain, Masked, MaskedTree};
use crate::bytes::{MAX_N, copy, expect_len, part, part_mut, put, scratch, wrong_length, xor};
use crate::hash::{Hash, Purpose};
use crate::tweak::address::Address;
use crate::tweak::{Chain, HashResult};

// These are the values of an address's last word, keyAndMask (§2.5).
pub(super) const KEY: u32 = 0;
pub(super) const BM_0: u32 = 1;
pub(super) const BM_1: u32 = 2;

/// The most nodes that wait at once in an L-tree of up to 255 chain ends.
const LTREE_DEPTH: usize = 8;

impl<H: Hash> Masked<H> {
    /// `chain` (Algorithm 2). Each step is `tmp = F(KEY, tmp XOR BM)`.
    ///
    /// It is never inlined, so that its room and that of `rand_hash` use the same stack.
    #[inline(never)]
    pub(super) fn chain(
        &self,
        tree: &MaskedTree<H::State>,
        chain: &Chain,
        tmp: &mut [u8],
    ) -> HashResult {
        expect_len(tmp, self.n());
        scratch::<32, MAX_N, _>(H::MAX_LEN > 32, |room| {
            for position in chain.from..chain.to {
                let address = Address::Ots { leaf: chain.leaf, chain: chain.index, hash: position };
                let bitmask = self.prf(tree, &address, BM_0, room)?;
                xor(tmp, bitmask);
                let key = self.prf(tree, &address, KEY, room)?;
                self.keyed_hash(Purpose::Chains, Domain::F, key, tmp)?;
            }
            Ok(())
        })
    }

    /// `RAND_HASH` in the form that suits the hash.
    #[inline(always)]
    fn hash_pair(
        &self,
        tree: &MaskedTree<H::State>,
        purpose: Purpose,
        address: &Address,
        pair: &mut [u8],
    ) -> HashResult {
        if let Some(tree) = AnyWordTree::new(self, tree) {
            tree.rand_hash(address, pair);
            return Ok(());
        }
        self.rand_hash(tree, purpose, address, pair)
    }

    /// `RAND_HASH` (Algorithm 7), which is `H(KEY, (LEFT XOR BM_0) || (RIGHT XOR BM_1))`.
    ///
    /// `pair` is `LEFT || RIGHT`, and the result replaces `LEFT`.
    fn rand_hash(
        &self,
        tree: &MaskedTree<H::State>,
        purpose: Purpose,
        address: &Address,
        pair: &mut [u8],
    ) -> HashResult {
        scratch::<32, MAX_N, _>(H::MAX_LEN > 32, |room| {
            let Some((left, right)) = pair.split_at_mut_checked(self.n()) else { wrong_length() };
            let bm_0 = self.prf(tree, address, BM_0, room)?;
            xor(left, bm_0);
            let bm_1 = self.prf(tree, address, BM_1, room)?;
            xor(right, bm_1);
            let key = self.prf(tree, address, KEY, room)?;
            self.keyed_hash(purpose, Domain::H, key, pair)
        })
    }

    /// `ltree` (Algorithm 8), which compresses the `len` chain ends of the key of `leaf` into `out`.
    /// `end(i, node)` computes the end of chain `i`.
    ///
    /// The RFC goes level by level, and so needs the whole key in memory. This makes the same hashes
    /// depth first, so that at most one node of each level waits on a stack for its right sibling.
    #[inline]
    pub(super) fn ltree(
        &self,
        tree: &MaskedTree<H::State>,
        leaf: u32,
        len: usize,
        mut end: impl FnMut(usize, &mut [u8]) -> HashResult,
        out: &mut [u8],
    ) -> HashResult {
        let n = self.n();
        scratch::<{ LTREE_DEPTH * 32 }, { LTREE_DEPTH * MAX_N }, _>(H::MAX_LEN > 32, |stack| {
            // This is the offset of the newest node. Those below it are waiting.
            let mut top = 0;
            for i in 0..len {
                end(i, part_mut(stack, top, n))?;
                let mut height = 0;
                let mut index = i as u32;
                while index > 0 {
                    if index % 2 == 1 {
                        // The node is a right child, and its sibling is just below it.
                        top -= n;
                        let address = Address::LTree { leaf, height, index: index / 2 };
                        let pair = part_mut(stack, top, 2 * n);
                        self.hash_pair(tree, Purpose::KeyCompression, &address, pair)?;
                    } else if i + 1 < len {
                        // The node is a left child, and waits. After the last end no sibling can
                        // come, so it is lifted to the next level as it is.
                        break;
                    }
                    height += 1;
                    index /= 2;
                }
                top += n;
            }
            copy(out, part(stack, 0, n));
            Ok(())
        })
    }

    /// [`TweakableHash::parents`](crate::tweak::TweakableHash::parents), with one `RAND_HASH` for each
    /// pair.
    #[inline]
    pub(super) fn parents_in_turn(
        &self,
        tree: &MaskedTree<H::State>,
        height: u32,
        first: u32,
        nodes: &mut [u8],
    ) -> HashResult {
        let n = self.n();
        for i in 0..self.count_pairs(nodes) {
            let Some((earlier, rest)) = nodes.split_at_mut_checked(2 * i * n) else {
                wrong_length()
            };
            let pair = part_mut(rest, 0, 2 * n);
            let address = Address::HashTree { height, index: first + i as u32 };
            self.hash_pair(tree, Purpose::Tree, &address, pair)?;
            // The first parent is already where it belongs.
            if i > 0 {
                put(earlier, i * n, part(pair, 0, n));
            }
        }
        Ok(())
    }

    /// The number of pairs in `nodes`, which must hold nothing else.
    #[inline(always)]
    pub(super) fn count_pairs(&self, nodes: &[u8]) -> usize {
        let pair_len = 2 * self.n();
        // The division is checked so that it links no panic.
        let count = nodes.len().checked_div(pair_len).unwrap_or(0);
        expect_len(nodes, count * pair_len);
        count
    }
}
